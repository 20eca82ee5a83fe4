/* The columns of a Parquet file, from its footer. */
#include <string.h>

#include "formats.h"
#include "tarn/commit/stored_parquet.h"

/* The logical type TIMESTAMP(isAdjustedToUTC = true, unit = NANOS) in Thrift, and where its flag is. */
static const char UTC_NANOS[] = {'\x8C', '\x11', '\x1C', '\x3C', 0, 0, 0};
#define UTC_FLAG 1
#define THRIFT_FALSE '\x12'

typedef struct {
    const ParquetFile *file;
    const Column *fields;
    size_t count;
} DecodedFooter;

static bool decode(Arena *arena, Bytes footer, int64_t size, DecodedFooter *decoded, Error *error)
{
    if (!parquet_decode_footer(arena, footer, size, &decoded->file, error))
        return false;
    decoded->fields = parquet_columns(arena, decoded->file, &decoded->count);
    return true;
}

static size_t count_unreadable(const Column *fields, size_t count)
{
    size_t found = 0;

    for (size_t i = 0; i < count; i++)
        found += (fields[i].type.id == TYPE_UNKNOWN) + count_unreadable(fields[i].children, fields[i].child_count);
    return found;
}

/*
 * DuckDB 1.5 cuts the nanoseconds off a timestamp that is adjusted to UTC, but not off any other. So it gets a copy
 * whose footer lacks that flag, and each value can be checked. The schema comes first in a footer.
 */
static bool keep_nanoseconds(LoadRun *run, LoadInput *input, const StoredParquet *stored, Arena *scratch,
                             DecodedFooter *decoded, Error *error)
{
    const Storage *storage = run->folder.storage;
    size_t unreadable = count_unreadable(decoded->fields, decoded->count);
    size_t size = stored->source.footer.size;
    size_t changed = 0;

    if (unreadable == 0)
        return true;
    char *ending = arena_alloc(scratch, size + PARQUET_TAIL_SIZE);

    memcpy(ending, stored->source.footer.data, size);
    memcpy(ending + size, stored->tail.data + stored->tail.size - PARQUET_TAIL_SIZE, PARQUET_TAIL_SIZE);
    for (char *at = ending;
         changed < unreadable && (at = memmem(at, (size_t)(ending + size - at), UTC_NANOS, sizeof UTC_NANOS)) != NULL;
         changed++)
        at[UTC_FLAG] = THRIFT_FALSE;
    if (!decode(scratch, (Bytes){ending, size}, input->size, decoded, error))
        return false;
    if (changed == 0 || count_unreadable(decoded->fields, decoded->count) != unreadable - changed)
        return decode(scratch, stored->source.footer, input->size, decoded, error);
    input->name = arena_printf(run->arena, "%s+", input->name);
    return storage_copy_with_ending(storage, stored->path, input->size, (Bytes){ending, size + PARQUET_TAIL_SIZE},
                                    duckdb_file_path(&run->folder, input->name), error);
}

/* `written` is the field as the file has it, and `field` as DuckDB will read it. */
static SourceColumn describe(Arena *arena, Arena *scratch, const DecodedFooter *footer, const Column *written,
                             const Column *field)
{
    SourceColumn source = {.name = arena_copy_text(arena, field->name),
                           .kind = SOURCE_PARQUET,
                           .type = field->type,
                           .is_utc = written->type.id == TYPE_UNKNOWN && field->type.id == TYPE_TIMESTAMP_NS};
    ColumnStats stats;

    source.is_all_null = !type_is_nested(field->type) &&
                         parquet_field_stats(scratch, footer->file, footer->fields, field, field, &stats) &&
                         stats.value_count == 0;
    for (size_t i = 0; i < field->child_count; i++)
        *VECTOR_ADD(arena, &source.children) =
            describe(arena, scratch, footer, &written->children[i], &field->children[i]);
    return source;
}

static bool read_columns(LoadRun *run, LoadInput *input, Arena *scratch, Error *error)
{
    StoredParquet stored;
    DecodedFooter written;

    if (!stored_parquet_open(run->folder.storage, scratch, duckdb_file_path(&run->folder, input->name), &stored,
                             error)) {
        if (error->code == ERROR_INVALID_FILE)
            error_fill(error, ERROR_INVALID_FILE, "it is not a whole Parquet file");
        return false;
    }
    if (!decode(scratch, stored.source.footer, input->size, &written, error))
        return false;
    DecodedFooter read = written;

    if (!keep_nanoseconds(run, input, &stored, scratch, &read, error))
        return false;
    input->row_count = parquet_record_count(read.file);
    for (size_t i = 0; i < read.count; i++)
        *VECTOR_ADD(run->arena, &input->columns.children) =
            describe(run->arena, scratch, &read, &written.fields[i], &read.fields[i]);
    return true;
}

bool parquet_prepare(LoadRun *run, LoadInput *input, Error *error)
{
    Arena *scratch = arena_new();
    bool is_read = read_columns(run, input, scratch, error);

    arena_free(scratch);
    return is_read || input_blame(input, NONE, error);
}
