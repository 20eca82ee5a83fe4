/* Finding a column or a field of an input by its name. */
#include "run.h"
#include "tarn/base/text.h"

const SourceColumn *source_find_child(const SourceColumn *parent, const char *name, size_t likely)
{
    for (size_t i = 0; i < parent->children.count; i++) {
        const SourceColumn *child = &parent->children.items[(likely + i) % parent->children.count];

        if (text_same_name(child->name, name))
            return child;
    }
    return NULL;
}
