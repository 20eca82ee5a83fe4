/* Leasing tasks to outside engines, and committing what they have written. */
#include "search.h"
#include "tarn/maintain/tasks.h"

#define SKIP_REASON_LIMIT 100

typedef struct {
    TaskSearch search;
    Arena *arena;
    const LeaseTerms *terms;
    LeaseHandler *handle;
    void *context;
    TextList *skipped;
    TextList leased_ids;
} LeaseSearch;

static LeasedTask describe(const Task *task)
{
    const Rewrite *rewrite = &task->rewrite;
    LeasedTask leased = {.id = rewrite->task_id,
                         .expires_at = task->expires_at,
                         .kind = rewrite->kind,
                         .snapshot = rewrite->snapshot,
                         .table = task->table,
                         .compression = task_compression(task),
                         .sort_keys = task->sort_keys};

    leased.table.columns = task->columns;
    leased.table.column_count = task->column_count;
    VECTOR_EACH (leaf, &task->leaves) {
        if (leaf->needs_decimal)
            *VECTOR_ADD(task->arena, &leased.decimal_column_ids) = leaf->column_id;
    }
    for (size_t i = 0; i < rewrite->outputs.count; i++)
        *VECTOR_ADD(task->arena, &leased.outputs) =
            (TaskOutput){.path = task_output_path(task, &rewrite->outputs.items[i]),
                         .row_count = rewrite->outputs.items[i].row_count,
                         .contents = i < task->contents.count ? &task->contents.items[i] : NULL};
    return leased;
}

static PlannedFiles list_sources(const Task *task)
{
    PlannedFiles files = {0};

    VECTOR_EACH (source, &task->sources)
        *VECTOR_ADD(task->arena, &files) = (PlannedFile){.file = source->file,
                                                         .delete_files = source->delete_files.items,
                                                         .delete_file_count = source->delete_files.count,
                                                         .deletes = source->inlined_deletes.items,
                                                         .delete_count = source->inlined_deletes.count,
                                                         .mapping = source->mapping};
    return files;
}

static bool lease_task(TaskSearch *search, Task *task, Error *error)
{
    LeaseSearch *leasing = CONTAINER_OF(search, LeaseSearch, search);
    bool is_leased;
    bool is_enough = false;

    if (!task_lease(search->db, task, NONE, leasing->terms->expires_at, &is_leased, error))
        return false;
    if (is_leased) {
        LeasedTask leased = describe(task);
        PlannedFiles files = list_sources(task);

        *VECTOR_ADD(leasing->arena, &leasing->leased_ids) = arena_copy_text(leasing->arena, leased.id);
        if (!leasing->handle(leasing->context, task->arena, &leased, &files, &is_enough, error))
            return false;
    }
    /* A table's inlined rows are leased to one task at a time. */
    search->is_done = (int64_t)leasing->leased_ids.count == leasing->terms->limit || is_enough ||
                      task->rewrite.kind == REWRITE_FLUSH_ROWS;
    return true;
}

static void note_skip(TaskSearch *search, const char *table, const char *reason)
{
    LeaseSearch *leasing = CONTAINER_OF(search, LeaseSearch, search);

    (void)table;
    if (leasing->skipped->count < SKIP_REASON_LIMIT)
        *VECTOR_ADD(leasing->arena, leasing->skipped) = arena_copy_text(leasing->arena, reason);
    else
        search->is_done = true;
}

/* The engine will never hear of these tasks. If the database is out of reach, their leases expire instead. */
static void release_all(DbConnection *db, const TextList *ids)
{
    bool removed;

    VECTOR_EACH (id, ids)
        db_remove_task(db, *id, &removed);
    (void)db_flush(db, &(Error){0});
}

bool outside_tasks_lease(const LakeContext *lake, DbConnection *db, Arena *arena, const LeaseTerms *terms,
                         LeaseHandler *handle, void *context, TextList *skipped, Error *error)
{
    LeaseSearch leasing = {.search = {.lake = lake,
                                      .db = db,
                                      .table_id = terms->table_id,
                                      .purge = terms->purge,
                                      .on_task = lease_task,
                                      .on_skip = note_skip},
                           .arena = arena,
                           .terms = terms,
                           .handle = handle,
                           .context = context,
                           .skipped = skipped};

    *skipped = (TextList){0};
    if (!ownership_check(lake->ownership, error))
        return false;
    db_remove_stale_tasks(db, false);
    if (!db_flush(db, error))
        return false;
    if ((terms->type == JOB_FLUSH ? search_flush_tasks : search_compaction_tasks)(&leasing.search, error))
        return true;
    release_all(db, &leasing.leased_ids);
    return false;
}

const char *outside_task_key(Arena *arena, const char *task_id)
{
    return arena_printf(arena, "tarn-task-%s", task_id);
}

bool outside_task_commit(const LakeContext *lake, DbConnection *db, Arena *arena, const TaskRecord *record,
                         const char *author, const char *caller, const CommitResult **result, Error *error)
{
    Task task;

    return task_load(db, arena, record, &task, error) &&
           task_commit(lake, &task, author, caller, outside_task_key(arena, record->rewrite.task_id), result, error);
}
