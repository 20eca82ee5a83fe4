/* Reading from Parquet files which of their rows, or deletes, came after the target. */
#include "commit/paths/table_files.h"
#include "restore.h"
#include "tarn/base/text.h"

#define POSITION_COLUMN "pos"

typedef struct {
    StorageTask task;
    TableFile file;
    int64_t target;
    int64_t record_count;    /* of a data file */
    _Atomic(int64_t) *total; /* of the positions that the restore's tasks have found */
    bool must_read;          /* a delete file; the task sets it if it finds a delete after the target */
    IdList positions;
} PositionsTask;

typedef struct {
    PositionsTask *task;
    Arena *scratch;
    StoredParquet file;
    IdList positions;
    size_t next; /* the first of `positions` that is still the number of a row in a delete file */
    int64_t row;
} Reading;

static bool refuse_too_many(Error *error)
{
    error_fill(error, ERROR_TOO_LARGE, "the restore would store more than the limit of %d deleted positions",
               RESTORE_POSITION_LIMIT);
    return error_hint(error, "read the table at that snapshot, and overwrite it with the result");
}

bool restore_add_position(Restore *restore, IdList *positions, int64_t position, Error *error)
{
    if (restore->positions_hidden++ == RESTORE_POSITION_LIMIT)
        return refuse_too_many(error);
    *VECTOR_ADD(restore->context->arena, positions) = position;
    return true;
}

static bool take_position(void *argument, int64_t position, Error *error)
{
    Reading *reading = argument;

    if ((*reading->task->total)++ >= RESTORE_POSITION_LIMIT)
        return refuse_too_many(error);
    *VECTOR_ADD(reading->scratch, &reading->positions) = position;
    return true;
}

static bool end_reading(Reading *reading, bool ok, Error *error)
{
    PositionsTask *task = reading->task;
    size_t count = reading->positions.count;

    if (!ok)
        return error_context(error, "cannot tell what %.1000s held at snapshot %" PRId64, task->file.path,
                             task->target);
    task->positions =
        (IdList){storage_task_keep(&task->task, reading->positions.items, count * sizeof(int64_t)), count, count};
    return true;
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

static bool take_later_row(void *argument, int64_t snapshot, Error *error)
{
    Reading *reading = argument;
    int64_t row = reading->row++;

    return snapshot <= reading->task->target || take_position(reading, row, error);
}

static bool read_later_rows(StorageTask *self, const Storage *storage, Arena *scratch, Error *error)
{
    PositionsTask *task = CONTAINER_OF(self, PositionsTask, task);
    Reading reading = {.task = task, .scratch = scratch};
    bool ok = table_file_open_parquet(storage, scratch, &task->file, &reading.file, error) &&
              read_column(&reading, SNAPSHOT_COLUMN, take_later_row, NULL, error) &&
              (reading.row == task->record_count ||
               error_set(error, ERROR_INVALID_FILE, "it has %" PRId64 " rows, and the catalog says %" PRId64,
                         reading.row, task->record_count));

    return end_reading(&reading, ok, error);
}

static bool note_later(void *argument, int64_t snapshot, Error *error)
{
    Reading *reading = argument;

    (void)error;
    reading->task->must_read |= snapshot > reading->task->target;
    return true;
}

static bool take_earlier_row(void *argument, int64_t snapshot, Error *error)
{
    Reading *reading = argument;
    int64_t row = reading->row++;

    return snapshot > reading->task->target || take_position(reading, row, error);
}

static bool replace_row_by_position(void *argument, int64_t position, Error *error)
{
    Reading *reading = argument;
    IdList *positions = &reading->positions;

    (void)error;
    if (reading->next < positions->count && positions->items[reading->next] == reading->row)
        positions->items[reading->next++] = position;
    reading->row++;
    return true;
}

static bool read_earlier_deletes(StorageTask *self, const Storage *storage, Arena *scratch, Error *error)
{
    PositionsTask *task = CONTAINER_OF(self, PositionsTask, task);
    Reading reading = {.task = task, .scratch = scratch};
    bool dated;
    bool ok = table_file_open_parquet(storage, scratch, &task->file, &reading.file, error) &&
              (task->must_read || read_column(&reading, SNAPSHOT_COLUMN, note_later, &dated, error));

    if (ok && task->must_read)
        ok = read_column(&reading, SNAPSHOT_COLUMN, take_earlier_row, &dated, error) &&
             read_column(&reading, POSITION_COLUMN, dated ? replace_row_by_position : take_position, NULL, error);
    return end_reading(&reading, ok, error);
}

/* Replaces `*task`, which is a request, with the outcome. Until the task has run, there are no positions. */
static bool add_outcome(Restore *restore, PositionsTask *task, IdList *positions, Error *error)
{
    Commit *commit = restore->context->commit;
    Arena *arena = restore->context->arena;
    const char *scope = arena_printf(arena, "restore %" PRId64 " %" PRId64, restore->table.id, restore->target.id);
    bool is_new;
    PositionsTask *kept = storage_tasks_find_or_add(
        commit, arena_printf(arena, "%s %d %s", scope, task->must_read, task->file.path), sizeof *kept, &is_new);

    if (is_new) {
        *kept = *task;
        kept->target = restore->target.id;
        kept->total = storage_tasks_find_or_add(commit, scope, sizeof *kept->total, &is_new);
    }
    if (!storage_task_check(restore->context, &kept->task, error))
        return false;
    *task = *kept;
    VECTOR_EACH (position, &task->positions) {
        if (!restore_add_position(restore, positions, *position, error))
            return false;
    }
    return true;
}

bool restore_read_later_rows(Restore *restore, const DataFile *file, IdList *positions, Error *error)
{
    PositionsTask task = {.task.run = read_later_rows,
                          .file = table_file_of_data(restore->context, &restore->table, file),
                          .record_count = file->record_count};

    return add_outcome(restore, &task, positions, error);
}

bool restore_read_deletes(Restore *restore, const DeleteFile *file, bool *must_read, IdList *positions, Error *error)
{
    bool is_parquet = file->format == NULL || text_same_name(file->format, "parquet");
    /* A flush leaves partial_max out of the delete files that it backdates, but their ids show that they are newer. */
    bool may_have_later = file->partial_max == NONE && file->id >= restore->target.next_file_id && is_parquet;

    *must_read |= file->partial_max > restore->target.id;
    if (!*must_read && !may_have_later)
        return true;
    if (!is_parquet)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%.1000s holds deletes from after snapshot %" PRId64 ", and Tarn cannot read its format, %s",
                         file->path, restore->target.id, file->format);
    PositionsTask task = {.task.run = read_earlier_deletes,
                          .file = table_file_of_deletes(restore->context, &restore->table, file),
                          .must_read = *must_read};
    bool read = add_outcome(restore, &task, positions, error);

    *must_read = task.must_read;
    return read;
}
