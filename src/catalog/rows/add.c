/*
 * Choosing the reader and the thread for a body of rows. A small body is first tried at once, for the definition that
 * is cached, as a commit that can join a group. If anything stands in the way of that, commit.c takes over.
 */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "catalog/lake.h"
#include "pending.h"
#include "tarn/catalog/load.h"
#include "tarn/plan/definitions.h"

#define HELD_SIZE_LIMIT (32 * MEBIBYTE)
/* The event loop reads this much in about a millisecond. */
#define QUICK_SIZE_LIMIT ((size_t)512 * 1024)
#define QUICK_COLUMN_LIMIT 1000

void pending_begin_request(PendingRows *pending)
{
    const Upload *upload = &pending->posted->upload;

    pending->request = (CommitRequest){.base_snapshot = NONE, .note = upload->note, .key = upload->key};
}

Operation *pending_add_operation(PendingRows *pending, OperationKind kind)
{
    Operation *operation = VECTOR_ADD(pending->session->arena, &pending->request.operations);

    operation->kind = kind;
    operation->target = (OperationTarget){TARGET_TABLE, pending->posted->upload.table, NONE};
    return operation;
}

typedef struct {
    Arena *arena;
    HeldRows *held;
    size_t row_limit, arena_limit;
    bool fits;
} RowHolder;

static bool hold_row(void *context, const Value *values, Error *error)
{
    RowHolder *holder = context;

    holder->fits = holder->held->rows.count < holder->row_limit && arena_size(holder->arena) < holder->arena_limit;
    if (holder->fits)
        held_rows_add(holder->arena, holder->held, values);
    return holder->fits || error_set(error, ERROR_TOO_LARGE, "the rows are too many to be inlined");
}

bool pending_hold_rows(PendingRows *pending, Arena *arena, const ColumnPlan *plan, size_t row_limit, bool *fits)
{
    RowHolder holder = {.arena = arena,
                        .held = &pending->held,
                        .row_limit = row_limit,
                        .arena_limit = arena_size(arena) + MIN_OF(HELD_SIZE_LIMIT, pending->body.expansion_limit),
                        .fits = true};
    RowReceiver receiver = {.columns = plan->columns, .count = plan->count, .sink = hold_row, .context = &holder};

    pending->held = (HeldRows){.columns = plan->columns, .column_count = plan->count};
    bool read = rows_read(arena, &pending->body, &receiver, &pending->posted->outcome.bad_rows, pending->posted->error);

    *fits = holder.fits;
    return read || !holder.fits;
}

void pending_note_result(PendingRows *pending, const CommitResult *result)
{
    LoadOutcome *outcome = &pending->posted->outcome;

    outcome->commit = result;
    VECTOR_EACH (operation, &result->operations)
        outcome->row_count += MAX_OF(operation->rows, 0);
}

/* ---- On a thread of the uploads' own ---- */

static bool is_read_by_duckdb(const PostedRows *posted)
{
    return posted->upload.options.format == ROW_FORMAT_CSV || posted->upload.options.format == ROW_FORMAT_PARQUET;
}

static bool add_from_file(PendingRows *pending, const UploadFile *file)
{
    void *mapped = mmap(NULL, file->size, PROT_READ, MAP_SHARED, file->descriptor, 0);

    if (mapped == MAP_FAILED)
        return error_set(pending->posted->error, ERROR_UNAVAILABLE, "cannot read the body back: %s", strerror(errno));
    pending->body.bytes = (Bytes){mapped, file->size};
    pending->body.is_mapped = true;
    bool added = pending_add_rows(pending);

    munmap(mapped, file->size);
    return added;
}

static void add_blocking(WorkItem *item)
{
    PendingRows *pending = CONTAINER_OF(item, PendingRows, item);
    const CatalogSession *session = pending->session;
    PostedRows *posted = pending->posted;

    uploads_allow_blocking(session->lake, &pending->body);
    posted->outcome = (LoadOutcome){0};
    if (is_read_by_duckdb(posted))
        posted->succeeded = catalog_load_upload(session, &posted->upload, &posted->outcome, posted->error);
    else
        posted->succeeded = posted->file != NULL ? add_from_file(pending, posted->file) : pending_add_rows(pending);
    posted->done.run(&posted->done);
}

static void submit_blocking(PendingRows *pending)
{
    Uploads *uploads = pending->session->catalog->uploads;

    pending->item = (WorkItem){.run = add_blocking, .owner = pending->session->caller.name};
    pool_submit(pending->posted->file != NULL ? uploads->large_bodies : uploads->small_bodies, &pending->item);
}

/* ---- At once ---- */

/* Runs on the committer's thread. */
static void on_decided(WorkItem *item)
{
    PendingRows *pending = CONTAINER_OF(item, PendingRows, answer.done);
    PostedRows *posted = pending->posted;
    const CommitResult *result = pending->answer.result;

    /* A refusal may be due to a definition that was out of date, and a replay's bad rows are those of its own time. */
    if (result == NULL ? posted->error->code < ERROR_INTERNAL && posted->error->code != ERROR_IDEMPOTENCY_KEY_REUSED
                       : result->is_replay && posted->upload.options.skip_bad_rows) {
        submit_blocking(pending);
        return;
    }
    posted->succeeded = result != NULL;
    if (result != NULL)
        pending_note_result(pending, result);
    posted->done.run(&posted->done);
}

static bool read_for_cached_table(PendingRows *pending)
{
    const CatalogSession *session = pending->session;
    PostedRows *posted = pending->posted;
    ColumnPlan plan;
    Table table;
    bool fits;

    if (posted->file != NULL || posted->upload.source != NULL ||
        !definition_find_cached(session->lake->planner, session->arena, session->rights, &posted->upload.table,
                                &table) ||
        history_level(table.history, session->rights) < LEVEL_WRITE || table.column_count > QUICK_COLUMN_LIMIT)
        return false;
    int64_t row_limit = inlining_find(&session->catalog->uploads->inlining, session->lake, table.id);

    pending->body.expansion_limit = posted->may_block ? HELD_SIZE_LIMIT : QUICK_SIZE_LIMIT;
    /* Only a row makes the committer compare the columns. */
    return row_limit > 0 &&
           rows_plan_columns(session->arena, &pending->body, table.columns, table.column_count, &plan, posted->error) &&
           plan.changes.count == 0 && pending_hold_rows(pending, session->arena, &plan, (size_t)row_limit, &fits) &&
           fits && pending->held.rows.count > 0;
}

void catalog_add_rows(const CatalogSession *session, PostedRows *rows)
{
    PendingRows *pending = ARENA_NEW(session->arena, PendingRows);
    LoadOptions options = rows->upload.options;

    pending->session = session;
    pending->posted = rows;
    /* Explaining many bad rows can take too long for the event loop. */
    options.skip_bad_rows &= rows->may_block;
    pending->body = (RowBody){.bytes = rows->body, .options = &options};
    bool is_read = read_for_cached_table(pending);

    pending->body.options = &rows->upload.options;
    if (!is_read) {
        submit_blocking(pending);
        return;
    }
    pending_begin_request(pending);
    pending_add_operation(pending, OP_INSERT_ROWS)->insert_rows.rows = held_rows_input(&pending->held);
    pending->answer = (CommitAnswer){.done.run = on_decided, .error = rows->error};
    catalog_commit(session, &pending->request, rows->may_block, &pending->answer);
}
