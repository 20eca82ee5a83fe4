#include "output.h"

#include "describe.h"
#include "tarn/base/parallel.h"
#include "tarn/commit/file_layout.h"
#include "tarn/lake/option_defaults.h"

/* A file is in memory until it is stored. */
#define FILE_SIZE_LIMIT (128 * MEBIBYTE)
#define FILE_COUNT_LIMIT 50000
#define UNSTORED_SIZE (16 * MEBIBYTE)
#define DESCRIPTIONS_LIMIT (512 * MEBIBYTE)
#define NAME_BYTES 16
#define DECIMAL_DIGITS 38

/* As in a flush, a 128-bit integer is a decimal, since the double that DuckDB writes would round it. */
static Column *columns_as_stored(Arena *arena, const Column *columns, size_t count)
{
    Column *stored = arena_copy(arena, columns, count * sizeof(Column));

    for (size_t i = 0; i < count; i++) {
        stored[i].nullable = true;
        stored[i].children = columns_as_stored(arena, columns[i].children, columns[i].child_count);
        if (columns[i].type.id == TYPE_INT128 || columns[i].type.id == TYPE_UINT128)
            stored[i].type = (Type){.id = TYPE_DECIMAL, .precision = DECIMAL_DIGITS};
    }
    return stored;
}

bool output_open(Arena *arena, const RowBody *body, const FileDestination *destination, WrittenRows *written,
                 FileOutput *output, Error *error)
{
    static const FilePartition NO_PARTITION = {.id = NONE};
    const Table *table = destination->table;

    *output = (FileOutput){.arena = arena,
                           .body = body,
                           .destination = destination,
                           .written = written,
                           .stored_columns = columns_as_stored(arena, table->columns, table->column_count),
                           .options = file_write_options(destination->options),
                           .file_size = MIN_OF((size_t)options_target_file_size(destination->options), FILE_SIZE_LIMIT),
                           .name = text_random(arena, NAME_BYTES),
                           .partition = &NO_PARTITION};
    output->options.uses_second_thread = true;
    for (size_t i = 0; i < table->column_count; i++) {
        if (!parquet_can_write(&table->columns[i])) {
            error_fill(error, ERROR_UNSUPPORTED, "these rows need a file, and Tarn does not write column %s, a %s",
                       table->columns[i].name, table->columns[i].type_name);
            return error_hint(error, "write them with DuckDB");
        }
    }
    return true;
}

static bool store_file(void *context, size_t index, Arena *scratch, Error *error)
{
    const FileOutput *output = context;
    const TextList *paths = &output->written->paths;
    const char *path = paths->items[paths->count - output->unstored_count + index];
    const Storage *storage = output->body->storage;

    return (!output->destination->refuses_links ||
            storage_check_own_file(storage, scratch, output->destination->folder, path, error)) &&
           storage_create(storage, path, (Bytes){output->unstored[index].data, output->unstored[index].size}, error);
}

static void free_unstored(FileOutput *output)
{
    while (output->unstored_count > 0)
        buffer_free(&output->unstored[--output->unstored_count]);
    output->unstored_size = 0;
}

bool output_store(FileOutput *output, Error *error)
{
    bool stored = output->unstored_count == 0 || parallel_each(output->unstored_count, store_file, output, error);

    free_unstored(output);
    return stored;
}

static const char *next_name(const FileOutput *output)
{
    const Table *table = output->destination->table;
    const char *folder = output->partition->id == NONE
                             ? ""
                             : file_partition_folder(output->arena, output->destination->options, table->partitioning,
                                                     table->columns, table->column_count, &output->partition->values);

    return arena_printf(output->arena, "%sducklake-%s-%zu.parquet", folder, output->name, output->written->paths.count);
}

bool output_check_room(const FileOutput *output, size_t file_count, Error *error)
{
    if (file_count < FILE_COUNT_LIMIT && arena_size(output->arena) <= DESCRIPTIONS_LIMIT)
        return true;
    error_fill(error, ERROR_TOO_LARGE, "the rows need more than the limit of %d files, or of %zu MiB to describe them",
               FILE_COUNT_LIMIT, DESCRIPTIONS_LIMIT / MEBIBYTE);
    return error_hint(error, "split them into smaller requests, with fewer partitions in each");
}

bool output_end_file(FileOutput *output, Error *error)
{
    WrittenRows *written = output->written;

    if (output->writer == NULL)
        return true;
    if (!output_check_room(output, written->paths.count, error))
        return false;
    Buffer *file = &output->unstored[output->unstored_count++];
    FileSpec *spec = VECTOR_ADD(output->arena, &written->append.files);

    parquet_writer_finish(output->writer, file);
    output->writer = NULL;
    output->unstored_size += file->size;
    spec->path = path_resolve(output->arena, output->destination->folder, next_name(output), true);
    *VECTOR_ADD(output->arena, &written->paths) = spec->path;
    if (!describe_file(output, (Bytes){file->data, file->size}, spec, error))
        return false;
    return (output->unstored_count < STORED_AT_ONCE && output->unstored_size < UNSTORED_SIZE) ||
           output_store(output, error);
}

bool output_add_row(FileOutput *output, const Value *values, Error *error)
{
    if (output->writer == NULL)
        output->writer =
            parquet_writer_new(output->stored_columns, output->destination->table->column_count, output->options);
    parquet_writer_add_row(output->writer, values);
    return !parquet_writer_is_full(output->writer, output->file_size) || output_end_file(output, error);
}

void output_close(FileOutput *output)
{
    parquet_writer_free(output->writer);
    free_unstored(output);
}

typedef struct {
    const Storage *storage;
    const TextList *paths;
} FileRemoval;

static bool remove_file(void *context, size_t index, Arena *scratch, Error *error)
{
    const FileRemoval *removal = context;

    /* Storage that cannot be reached would keep each of the others waiting as long. */
    return storage_remove(removal->storage, scratch, removal->paths->items[index], error) ||
           error->storage_fault != STORAGE_FAULT_UNREACHABLE;
}

void written_rows_remove(const Storage *storage, WrittenRows *written)
{
    Error ignored;

    if (written->paths.count > 0)
        (void)parallel_each(written->paths.count, remove_file, &(FileRemoval){storage, &written->paths}, &ignored);
    *written = (WrittenRows){0};
}
