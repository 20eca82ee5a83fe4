/* Reading from Parquet files which of their rows, or deletes, came after the target. */
#include "authorize.h"
#include "restore.h"

#define POSITION_COLUMN "pos"

typedef struct {
    Restore *restore;
    const char *path;
    Arena *arena;
    StoredParquet file;
    IdList *positions;
    size_t next; /* the first of `positions` that is still the number of a row in a delete file */
    int64_t row;
    bool has_later;
} Reading;

bool restore_add_position(Restore *restore, IdList *positions, int64_t position, Error *error)
{
    if (restore->positions_hidden++ == RESTORE_POSITION_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "the restore would store more than the limit of %d deleted positions",
                         RESTORE_POSITION_LIMIT) ||
               error_hint(error, "read the table at that snapshot, and overwrite it with the result");
    *VECTOR_ADD(restore->draft->arena, positions) = position;
    return true;
}

/* Call end_reading whatever this returns. */
static bool begin_reading(Reading *reading, const char *path, bool is_relative, const char *key, Error *error)
{
    const Storage *storage = reading->restore->draft->workspace->storage;

    reading->arena = arena_new();
    reading->path = path_resolve(reading->arena, reading->restore->table.version->path, path, is_relative);
    if (key != NULL)
        return error_set(error, ERROR_UNSUPPORTED, "the file is encrypted");
    return confine_source(reading->restore->draft, &reading->restore->table, reading->path, error) &&
           stored_parquet_open(storage, reading->arena, reading->path, &reading->file, error);
}

static bool end_reading(Reading *reading, bool ok, Error *error)
{
    if (!ok)
        error_prefix_message(error, "cannot tell what %.1000s held at snapshot %" PRId64, reading->path,
                             reading->restore->target.id);
    arena_free(reading->arena);
    return ok;
}

/* With `found` NULL, the file must have the column. */
static bool read_column(Reading *reading, const char *name, Int64Sink *sink, bool *found, Error *error)
{
    bool exists;

    reading->row = 0;
    if (!parquet_read_int64_column(&reading->file.source, name, sink, reading, &exists, error))
        return false;
    if (found != NULL)
        *found = exists;
    return exists || found != NULL || error_set(error, ERROR_INVALID_FILE, "it has no column %s", name);
}

static bool take_later_row(void *context, int64_t snapshot, Error *error)
{
    Reading *reading = context;
    int64_t row = reading->row++;

    return snapshot <= reading->restore->target.id ||
           restore_add_position(reading->restore, reading->positions, row, error);
}

bool restore_read_later_rows(Restore *restore, const DataFile *file, IdList *positions, Error *error)
{
    Reading reading = {.restore = restore, .positions = positions};
    bool ok = begin_reading(&reading, file->path, file->path_is_relative, file->encryption_key, error) &&
              read_column(&reading, SNAPSHOT_COLUMN, take_later_row, NULL, error) &&
              (reading.row == file->record_count ||
               error_set(error, ERROR_INVALID_FILE, "it has %" PRId64 " rows, and the catalog says %" PRId64,
                         reading.row, file->record_count));

    return end_reading(&reading, ok, error);
}

static bool is_parquet(const DeleteFile *file)
{
    return file->format == NULL || text_same_name(file->format, "parquet");
}

static bool note_later(void *context, int64_t snapshot, Error *error)
{
    Reading *reading = context;

    (void)error;
    reading->has_later |= snapshot > reading->restore->target.id;
    return true;
}

bool restore_has_later_deletes(Restore *restore, const DeleteFile *file, bool *has_later, Error *error)
{
    Reading reading = {.restore = restore};
    bool found;

    /* A flush leaves partial_max out of the delete files that it backdates, but their ids show that they are newer. */
    *has_later = file->partial_max > restore->target.id;
    if (file->partial_max != NONE || file->id < restore->target.next_file_id || !is_parquet(file))
        return true;
    bool ok = begin_reading(&reading, file->path, file->path_is_relative, file->encryption_key, error) &&
              read_column(&reading, SNAPSHOT_COLUMN, note_later, &found, error);

    *has_later = reading.has_later;
    return end_reading(&reading, ok, error);
}

static bool take_earlier_row(void *context, int64_t snapshot, Error *error)
{
    Reading *reading = context;
    int64_t row = reading->row++;

    return snapshot > reading->restore->target.id ||
           restore_add_position(reading->restore, reading->positions, row, error);
}

static bool replace_row_by_position(void *context, int64_t position, Error *error)
{
    Reading *reading = context;
    IdList *positions = reading->positions;

    (void)error;
    if (reading->next < positions->count && positions->items[reading->next] == reading->row)
        positions->items[reading->next++] = position;
    reading->row++;
    return true;
}

static bool take_position(void *context, int64_t position, Error *error)
{
    Reading *reading = context;

    return restore_add_position(reading->restore, reading->positions, position, error);
}

bool restore_read_deletes(Restore *restore, const DeleteFile *file, IdList *positions, Error *error)
{
    Reading reading = {.restore = restore, .positions = positions, .next = positions->count};
    bool dated;

    if (!is_parquet(file))
        return error_set(error, ERROR_UNSUPPORTED,
                         "%.1000s holds deletes from after snapshot %" PRId64 ", and Tarn cannot read its format, %s",
                         file->path, restore->target.id, file->format);
    bool ok = begin_reading(&reading, file->path, file->path_is_relative, file->encryption_key, error) &&
              read_column(&reading, SNAPSHOT_COLUMN, take_earlier_row, &dated, error) &&
              read_column(&reading, POSITION_COLUMN, dated ? replace_row_by_position : take_position, NULL, error);

    return end_reading(&reading, ok, error);
}
