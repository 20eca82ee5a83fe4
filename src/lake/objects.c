/* Looking up an option in a list. */
#include "tarn/lake/objects.h"

#include "tarn/base/text.h"

const char *options_find(const ListedOptions *options, const char *key)
{
    VECTOR_EACH (option, options) {
        if (text_same_name(option->key, key))
            return option->value;
    }
    return NULL;
}
