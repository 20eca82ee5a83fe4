/* S3's XML documents, read with expat. */
#include <expat.h>
#include <string.h>

#include "s3.h"
#include "tarn/base/buffer.h"
#include "tarn/base/text.h"

#define PATH_LIMIT 256

typedef struct {
    XML_Parser parser;
    Arena *arena;
    Fields *elements;
    Buffer path, text;
    bool is_leaf;
} Reading;

static void on_start(void *context, const char *name, const char **attributes)
{
    Reading *reading = context;

    (void)attributes;
    buffer_printf(&reading->path, "/%s", name);
    reading->text.size = 0;
    reading->is_leaf = true;
    if (reading->path.size > PATH_LIMIT)
        XML_StopParser(reading->parser, XML_FALSE);
}

static void on_text(void *context, const char *text, int size)
{
    buffer_add(&((Reading *)context)->text, text, (size_t)size);
}

static void on_end(void *context, const char *name)
{
    Reading *reading = context;

    if (reading->is_leaf)
        *VECTOR_ADD(reading->arena, reading->elements) =
            (Field){arena_copy_text(reading->arena, buffer_text(&reading->path) + 1),
                    arena_copy_text(reading->arena, buffer_text(&reading->text))};
    reading->is_leaf = false;
    reading->path.size -= strlen(name) + 1;
}

bool s3_read_xml(Arena *arena, Bytes document, Fields *elements)
{
    Reading reading = {.parser = XML_ParserCreate(NULL),
                       .arena = arena,
                       .elements = elements,
                       .path = {0},
                       .text = {0},
                       .is_leaf = false};
    /* A copy keeps its connection alive with blanks, which XML allows only after its declaration. */
    size_t blanks = strspn(document.data, " \r\n");

    *elements = (Fields){0};
    XML_SetUserData(reading.parser, &reading);
    XML_SetElementHandler(reading.parser, on_start, on_end);
    XML_SetCharacterDataHandler(reading.parser, on_text);
    bool read = XML_Parse(reading.parser, document.data + blanks, (int)(document.size - blanks), true) == XML_STATUS_OK;

    XML_ParserFree(reading.parser);
    buffer_free(&reading.path);
    buffer_free(&reading.text);
    return read;
}

const char *s3_find_element(const Fields *elements, const char *path)
{
    VECTOR_EACH (element, elements) {
        if (text_equal(element->name, path))
            return element->value;
    }
    return NULL;
}
