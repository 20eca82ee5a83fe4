/* GeoParquet 1 marks geometries only in the footer's key-value pairs. DuckDB obeys that, and then yields no blob. */
#include "file.h"
#include "tarn/base/text.h"
#include "tarn/json.h"

#define GEO_MEMORY_LIMIT (16 * MEBIBYTE)

enum {
    PAIR_KEY = 1,
    PAIR_VALUE,
};

static Bytes find_value(Thrift *thrift, size_t pair_count, const char *wanted)
{
    for (size_t i = 0; i < pair_count; i++) {
        Bytes key = bytes_of("");
        Bytes value = bytes_of("");

        for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
            if (field.id == PAIR_KEY)
                key = thrift_read_bytes(thrift, field);
            else if (field.id == PAIR_VALUE)
                value = thrift_read_bytes(thrift, field);
            else
                thrift_skip(thrift, field);
        }
        if (bytes_compare(key, bytes_of(wanted)) == 0)
            return value;
    }
    return (Bytes){0};
}

static void mark_geometries(const json_t *columns, ParquetFile *file)
{
    for (size_t i = 0; i < file->root.child_count; i++) {
        FileField *field = &file->root.children[i];
        const char *encoding = json_string_value(json_object_get(json_object_get(columns, field->name), "encoding"));

        if (field->type.id == TYPE_BLOB && text_equal(encoding, "WKB")) {
            LeafColumn *leaf = &file->leaves[field->leaf - file->leaves];

            field->type.id = leaf->type.id = TYPE_GEOMETRY;
            leaf->form = BOUND_UNUSABLE;
        }
    }
}

bool geoparquet_apply(Thrift *thrift, size_t pair_count, ParquetFile *file, Error *error)
{
    Bytes text = find_value(thrift, pair_count, "geo");

    if (text.data == NULL)
        return true;
    Arena *scratch = arena_new();
    json_t *document = NULL;
    bool is_json = json_parse(scratch, text, GEO_MEMORY_LIMIT, &document, error);

    if (is_json)
        mark_geometries(json_object_get(document, "columns"), file);
    arena_free(scratch);
    /* Text that is not JSON is someone else's use of the key. */
    return is_json || error->code != ERROR_TOO_LARGE || error_context(error, "the footer's GeoParquet metadata");
}
