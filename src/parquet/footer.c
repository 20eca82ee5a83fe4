/* A file's tail, and the top level of its footer. */
#include <string.h>

#include "file.h"

enum {
    FOOTER_SCHEMA = 2,
    FOOTER_NUM_ROWS,
    FOOTER_ROW_GROUPS,
    FOOTER_KEY_VALUES,
    FOOTER_CREATED_BY,
    FOOTER_COLUMN_ORDERS,
    FOOTER_ENCRYPTION_ALGORITHM,
};

enum {
    ORDER_OF_TYPE = 1,
    ORDER_IEEE_754,
};

typedef struct {
    Thrift items;
    size_t count;
} StructList;

/* Row groups cannot be understood without fields that come after them, so a first pass only finds the parts. */
typedef struct {
    StructList schema, row_groups, key_values, column_orders;
    int64_t record_count;
    Bytes created_by;
    bool is_encrypted;
} FooterOutline;

static bool refuse_encrypted(Error *error)
{
    error_fill(error, ERROR_UNSUPPORTED, "the file is encrypted");
    return error_hint(error, "import a decrypted copy");
}

static bool refuse_damaged(Error *error)
{
    return error_set(error, ERROR_INVALID_FILE, "the Parquet footer is damaged and cannot be decoded");
}

bool parquet_footer_size(Bytes tail, int64_t file_size, int64_t *footer_size, Error *error)
{
    if (tail.size < PARQUET_TAIL_SIZE || file_size < PARQUET_MAGIC_SIZE + PARQUET_TAIL_SIZE)
        return error_set(error, ERROR_INVALID_FILE, "not a Parquet file, or cut off: it has only %" PRId64 " bytes",
                         file_size);
    const uint8_t *length = (const uint8_t *)tail.data + tail.size - PARQUET_TAIL_SIZE;
    const uint8_t *magic = length + PARQUET_TAIL_SIZE - PARQUET_MAGIC_SIZE;

    if (memcmp(magic, "PARE", PARQUET_MAGIC_SIZE) == 0)
        return refuse_encrypted(error);
    if (memcmp(magic, "PAR1", PARQUET_MAGIC_SIZE) != 0)
        return error_set(error, ERROR_INVALID_FILE, "not a Parquet file, or cut off: it does not end in PAR1");
    int64_t size = length[0] | length[1] << 8 | length[2] << 16 | (int64_t)length[3] << 24;

    if (size == 0 || size > file_size - PARQUET_MAGIC_SIZE - PARQUET_TAIL_SIZE)
        return error_set(error, ERROR_INVALID_FILE,
                         "the file is damaged: it has %" PRId64 " bytes, and claims a footer of %" PRId64, file_size,
                         size);
    if (size > (int64_t)PARQUET_FOOTER_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the footer has %" PRId64 " bytes, and the limit is %zu MiB", size,
                         PARQUET_FOOTER_LIMIT / MEBIBYTE);
    *footer_size = size;
    return true;
}

static StructList pass_list(Thrift *thrift, ThriftField field)
{
    StructList list = {.items = *thrift};

    list.count = thrift_enter_struct_list(&list.items, field);
    thrift_skip(thrift, field);
    thrift->failed |= list.items.failed;
    return list;
}

static bool read_outline(Bytes footer, FooterOutline *outline)
{
    Thrift thrift = thrift_open(footer);

    for (ThriftField field = {0}; thrift_next_field(&thrift, &field);) {
        switch (field.id) {
        case FOOTER_SCHEMA:
            outline->schema = pass_list(&thrift, field);
            break;
        case FOOTER_NUM_ROWS:
            outline->record_count = thrift_read_int(&thrift, field);
            break;
        case FOOTER_ROW_GROUPS:
            outline->row_groups = pass_list(&thrift, field);
            break;
        case FOOTER_KEY_VALUES:
            outline->key_values = pass_list(&thrift, field);
            break;
        case FOOTER_CREATED_BY:
            outline->created_by = thrift_read_bytes(&thrift, field);
            break;
        case FOOTER_COLUMN_ORDERS:
            outline->column_orders = pass_list(&thrift, field);
            break;
        default:
            outline->is_encrypted |= field.id == FOOTER_ENCRYPTION_ALGORITHM;
            thrift_skip(&thrift, field);
        }
    }
    return !thrift.failed && outline->record_count >= 0;
}

static bool written_by(const FooterOutline *outline, const char *prefix)
{
    return outline->created_by.size >= strlen(prefix) && memcmp(outline->created_by.data, prefix, strlen(prefix)) == 0;
}

static void apply_column_orders(StructList *orders, ParquetFile *file)
{
    for (size_t i = 0; i < file->leaf_count; i++) {
        LeafColumn *leaf = &file->leaves[i];
        int order = orders->count == file->leaf_count ? thrift_read_union_tag(&orders->items) : 0;

        leaf->has_own_order = order == ORDER_OF_TYPE || (order == ORDER_IEEE_754 && type_is_float(leaf->type));
        if (orders->count > 0 && !leaf->has_own_order)
            leaf->form = BOUND_UNUSABLE;
    }
}

/* Early releases of Arrow's C++ writer compared decimals' bytes wrongly, and left NULL parents out of null counts. */
static void distrust_old_writers(const FooterOutline *outline, ParquetFile *file)
{
    bool before_arrow_4 = written_by(outline, "parquet-cpp version");
    bool before_arrow_6 = before_arrow_4 || written_by(outline, "parquet-cpp-arrow version 4.") ||
                          written_by(outline, "parquet-cpp-arrow version 5.");

    for (size_t i = 0; i < file->leaf_count; i++) {
        LeafColumn *leaf = &file->leaves[i];

        leaf->miscounts_nulls = before_arrow_6 && leaf->is_nested;
        if (before_arrow_4 && leaf->form == BOUND_BIG_ENDIAN)
            leaf->form = BOUND_UNUSABLE;
    }
}

static bool decode(Arena *arena, Bytes footer, int64_t file_size, bool is_of_lake, const ParquetFile **file,
                   Error *error)
{
    FooterOutline outline = {.record_count = NONE};

    if (footer.size > PARQUET_FOOTER_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the footer is larger than the limit of %zu MiB",
                         PARQUET_FOOTER_LIMIT / MEBIBYTE);
    if (file_size < (int64_t)footer.size + PARQUET_MAGIC_SIZE + PARQUET_TAIL_SIZE || !read_outline(footer, &outline))
        return refuse_damaged(error);
    if (outline.is_encrypted)
        return refuse_encrypted(error);
    ParquetFile *result = ARENA_NEW(arena, ParquetFile);
    int64_t data_end = file_size - PARQUET_TAIL_SIZE - (int64_t)footer.size;

    result->is_of_lake = is_of_lake;
    result->record_count = outline.record_count;
    result->row_group_count = (int64_t)outline.row_groups.count;
    bool ok = schema_read(arena, &outline.schema.items, outline.schema.count, result, error) &&
              geoparquet_apply(&outline.key_values.items, outline.key_values.count, result, error);

    if (ok) {
        apply_column_orders(&outline.column_orders, result);
        distrust_old_writers(&outline, result);
        ok = row_groups_read(arena, &outline.row_groups.items, data_end, result, error);
    }
    /* Whatever else went wrong after a decoding failure is only its echo. */
    if (outline.schema.items.failed || outline.key_values.items.failed || outline.row_groups.items.failed)
        return refuse_damaged(error);
    if (ok)
        *file = result;
    return ok;
}

bool parquet_decode_footer(Arena *arena, Bytes footer, int64_t file_size, const ParquetFile **file, Error *error)
{
    return decode(arena, footer, file_size, false, file, error);
}

bool parquet_decode_lake_footer(Arena *arena, Bytes footer, int64_t file_size, const ParquetFile **file, Error *error)
{
    return decode(arena, footer, file_size, true, file, error);
}

int64_t parquet_record_count(const ParquetFile *file)
{
    return file->record_count;
}

int64_t parquet_row_group_count(const ParquetFile *file)
{
    return file->row_group_count;
}
