#include "column.h"

#include "tarn/base/text.h"
#include "tarn/parquet/first_rows.h"

/* Old versions of parquet-mr leave the header of a dictionary page out of a chunk's size. */
#define UNCOUNTED_BYTES 4096

enum {
    FOOTER_SCHEMA = 2,
    FOOTER_ROW_GROUPS = 4,
    FOOTER_ENCRYPTION_ALGORITHM = 8
};
enum {
    GROUP_COLUMNS = 1,
    GROUP_NUM_ROWS = 3
};
enum {
    CHUNK_METADATA = 3
};
enum {
    META_CODEC = 4,
    META_NUM_VALUES,
    META_STORED_SIZE = 7,
    META_DATA_OFFSET = 9,
    META_DICTIONARY_OFFSET = 11
};

typedef struct {
    int64_t codec, value_count, row_count, size, data_offset, dictionary_offset;
} Extent;

static void find_leaf(Thrift *thrift, ThriftField field, int64_t id, const char *name, WantedColumn *wanted)
{
    size_t count = thrift_enter_struct_list(thrift, field);
    int64_t below = 0; /* how many of the next elements lie inside a top-level group */
    int64_t leaf = 0;
    bool is_found_by_id = false;

    for (size_t i = 0; i < count; i++) {
        SchemaElement element = element_read(thrift);

        if (i == 0)
            continue;
        bool has_id = id != NONE && element.field_id == id;

        if (below == 0 &&
            (has_id || (!is_found_by_id && name != NULL && bytes_compare(element.name, bytes_of(name)) == 0))) {
            is_found_by_id = has_id;
            wanted->leaf = leaf;
            wanted->element = element;
        }
        below += MIN_OF(MAX_OF(element.child_count, 0), (int64_t)count) - (below > 0);
        leaf += element.child_count <= 0;
    }
}

bool column_open(Bytes footer, int64_t id, const char *name, PhysicalType physical, WantedColumn *wanted, Error *error)
{
    Thrift thrift = thrift_open(footer);

    *wanted = (WantedColumn){.leaf = NONE};
    for (ThriftField field = {0}; thrift_next_field(&thrift, &field);) {
        if (field.id == FOOTER_SCHEMA) {
            find_leaf(&thrift, field, id, name, wanted);
            continue;
        }
        if (field.id == FOOTER_ROW_GROUPS) {
            wanted->row_groups = thrift;
            wanted->row_group_count = thrift_enter_struct_list(&wanted->row_groups, field);
        }
        wanted->is_encrypted |= field.id == FOOTER_ENCRYPTION_ALGORITHM;
        thrift_skip(&thrift, field);
    }
    if (thrift.failed || wanted->row_groups.failed)
        return pages_refuse_damaged(error);
    if (wanted->is_encrypted)
        return error_set(error, ERROR_UNSUPPORTED, "the file is encrypted");
    return wanted->leaf == NONE ||
           (wanted->element.physical == physical && wanted->element.child_count <= 0 &&
            wanted->element.repetition != REPETITION_REPEATED) ||
           error_set(error, ERROR_UNSUPPORTED, "column %s is not a plain %s", name != NULL ? name : "of row ids",
                     physical == PHYSICAL_INT64   ? "int64"
                     : physical == PHYSICAL_BYTES ? "string"
                                                  : "value");
}

static void read_metadata(Thrift *thrift, ThriftField outer, Extent *extent)
{
    thrift_enter_struct(thrift, outer);
    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        int64_t *target = field.id == META_CODEC               ? &extent->codec
                          : field.id == META_NUM_VALUES        ? &extent->value_count
                          : field.id == META_STORED_SIZE       ? &extent->size
                          : field.id == META_DATA_OFFSET       ? &extent->data_offset
                          : field.id == META_DICTIONARY_OFFSET ? &extent->dictionary_offset
                                                               : NULL;

        if (target == NULL)
            thrift_skip(thrift, field);
        else
            *target = thrift_read_int(thrift, field);
    }
}

/* Some writers give a dictionary's offset as zero when there is none. */
static int64_t start_of(const Extent *extent)
{
    return extent->dictionary_offset > 0 ? MIN_OF(extent->dictionary_offset, extent->data_offset) : extent->data_offset;
}

static void read_columns(Thrift *thrift, ThriftField list, int64_t leaf, Extent *extent)
{
    size_t count = thrift_enter_struct_list(thrift, list);

    for (size_t i = 0; i < count; i++) {
        for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
            if ((int64_t)i == leaf && field.id == CHUNK_METADATA)
                read_metadata(thrift, field, extent);
            else
                thrift_skip(thrift, field);
        }
    }
}

static Extent read_row_group(Thrift *thrift, int64_t leaf)
{
    Extent extent = {.codec = NONE,
                     .value_count = NONE,
                     .row_count = NONE,
                     .size = NONE,
                     .data_offset = NONE,
                     .dictionary_offset = NONE};

    for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
        if (field.id == GROUP_COLUMNS)
            read_columns(thrift, field, leaf, &extent);
        else if (field.id == GROUP_NUM_ROWS)
            extent.row_count = thrift_read_int(thrift, field);
        else
            thrift_skip(thrift, field);
    }
    return extent;
}

bool column_next_chunk(Arena *arena, const ParquetSource *source, WantedColumn *wanted, int64_t *allowance,
                       ColumnChunk *chunk, Error *error)
{
    Extent extent = read_row_group(&wanted->row_groups, wanted->leaf);
    int64_t start = start_of(&extent);

    *chunk = (ColumnChunk){.codec = extent.codec,
                           .value_count = extent.row_count,
                           .is_optional = wanted->element.repetition == REPETITION_OPTIONAL,
                           .allowance = allowance};
    if (extent.row_count == 0 && !wanted->row_groups.failed)
        return true;
    if (wanted->row_groups.failed || extent.value_count != extent.row_count || extent.row_count < 0 ||
        extent.row_count > PARQUET_ROW_LIMIT || start < 0 || extent.size <= 0 || extent.size > source->size - start)
        return pages_refuse_damaged(error);
    if (extent.size > (int64_t)PARQUET_CHUNK_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "one row group's column is larger than the limit of %zu MiB",
                         PARQUET_CHUNK_LIMIT / MEBIBYTE);
    return pages_spend(allowance, extent.size, error) &&
           source->read(source->context, arena, start, (size_t)extent.size, &chunk->bytes, error);
}

/* The offset past the last of a row group's chunks. */
static int64_t find_end_of_chunks(Thrift *thrift, ThriftField list, int64_t file_size)
{
    int64_t end = 0;

    for (size_t left = thrift_enter_struct_list(thrift, list); left > 0; left--) {
        Extent extent = {.size = NONE, .data_offset = NONE};

        for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
            if (field.id == CHUNK_METADATA)
                read_metadata(thrift, field, &extent);
            else
                thrift_skip(thrift, field);
        }
        int64_t start = start_of(&extent);
        bool is_sound = start >= 0 && extent.size >= 0 && extent.size <= file_size - start;

        end = MAX_OF(end, is_sound ? start + extent.size : file_size);
    }
    return end;
}

int64_t parquet_size_of_first_rows(const ParquetSource *source, int64_t row_count)
{
    WantedColumn none;
    int64_t end = 0;

    if (!column_open(source->footer, NONE, NULL, PHYSICAL_INT64, &none, &(Error){0}))
        return source->size;
    Thrift *thrift = &none.row_groups;

    for (size_t i = 0; i < none.row_group_count && row_count > 0; i++) {
        int64_t rows = 0;

        for (ThriftField field = {0}; thrift_next_field(thrift, &field);) {
            int64_t group_end = 0;

            if (field.id == GROUP_COLUMNS)
                group_end = find_end_of_chunks(thrift, field, source->size);
            else if (field.id == GROUP_NUM_ROWS)
                rows = thrift_read_int(thrift, field);
            else
                thrift_skip(thrift, field);
            end = MAX_OF(end, group_end);
        }
        row_count -= MAX_OF(rows, 0);
    }
    return thrift->failed ? source->size : MIN_OF(end + UNCOUNTED_BYTES, source->size);
}

static bool read_int64(const ParquetSource *source, int64_t id, const char *name, Int64Sink *sink, void *context,
                       bool *found, Error *error)
{
    WantedColumn wanted;

    if (!column_open(source->footer, id, name, PHYSICAL_INT64, &wanted, error))
        return false;
    Arena *arena = arena_new();
    bool ok = true;

    *found = wanted.leaf != NONE;
    for (size_t i = 0; ok && *found && i < wanted.row_group_count; i++) {
        ColumnChunk chunk;

        ok = column_next_chunk(arena, source, &wanted, NULL, &chunk, error) &&
             pages_read(arena, &chunk, &(ValueOutput){sink, context, error});
        arena_reset(arena);
    }
    arena_free(arena);
    return ok;
}

bool parquet_read_int64_column(const ParquetSource *source, const char *name, Int64Sink *sink, void *context,
                               bool *found, Error *error)
{
    return read_int64(source, NONE, name, sink, context, found, error);
}

bool parquet_read_int64_field(const ParquetSource *source, int64_t field_id, Int64Sink *sink, void *context,
                              bool *found, Error *error)
{
    return read_int64(source, field_id, NULL, sink, context, found, error);
}
