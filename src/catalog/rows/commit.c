/*
 * Adding a body's rows on a thread that may block. Each attempt reads the rows for the table as it then is, and its
 * commit fails if the table has changed meanwhile. Another attempt follows only if it has.
 */
#include <semaphore.h>

#include "early.h"
#include "tarn/db/idempotency.h"
#include "tarn/plan/definitions.h"

#define ATTEMPT_LIMIT 20

typedef struct {
    CommitAnswer answer;
    sem_t decided;
} AwaitedCommit;

static void on_decided(WorkItem *item)
{
    sem_post(&CONTAINER_OF(item, AwaitedCommit, answer.done)->decided);
}

static const CommitResult *commit_and_wait(const PendingRows *pending, Error *error)
{
    AwaitedCommit commit = {.answer = {.done.run = on_decided, .error = error}};

    sem_init(&commit.decided, 0, 0);
    catalog_commit(pending->session, &pending->request, true, &commit.answer);
    while (sem_wait(&commit.decided) != 0)
        continue;
    sem_destroy(&commit.decided);
    return commit.answer.result;
}

/* ---- Resends ---- */

/*
 * A resend must get its first result even if its rows would be refused now, and need not write them again. The
 * committer looks at a commit's key before anything else, so it is asked with one that could never land.
 */
static bool find_first_result(PendingRows *pending, const CommitResult **result)
{
    const CatalogSession *session = pending->session;
    const char *key = pending->posted->upload.key.text;
    Error *error = pending->posted->error;
    CommitRecords records = {0};
    DbConnection *db;

    if (!session_borrow_db(session, &db, error))
        return false;
    db_read_commit_records(db, session->arena, &(TextList){.items = &key, .count = 1}, &records);
    bool read = db_flush(db, error);

    db_release(db);
    if (!read || records.count == 0)
        return read;
    pending->held = (HeldRows){0};
    held_rows_add(session->arena, &pending->held, NULL);
    pending_begin_request(pending);
    pending_add_operation(pending, OP_INSERT_ROWS)->insert_rows.rows = held_rows_input(&pending->held);
    *result = commit_and_wait(pending, error);
    return *result != NULL || (error->code < ERROR_INTERNAL && error->code != ERROR_IDEMPOTENCY_KEY_REUSED);
}

static bool drop_row(void *context, const Value *values, Error *error)
{
    (void)context;
    (void)values;
    (void)error;
    return true;
}

static bool find_columns_of(const CatalogSession *session, const CommitResult *result, RowReceiver *receiver,
                            Error *error)
{
    ReadTransaction transaction = {.planner = session->lake->planner, .arena = session->arena};
    const TableHistory *history;

    if (!session_borrow_db(session, &transaction.db, error))
        return false;
    bool found =
        read_transaction_begin(&transaction, NULL, error) &&
        definition_find_by_id(&transaction, session->rights, result->operations.items[0].table_id, &history, error);

    db_release(transaction.db);
    if (found)
        receiver->columns = history_columns_at(session->arena, history, result->snapshot_id, &receiver->count);
    return found;
}

/* Bad rows are not stored. The same body and the same columns give them again. */
static bool find_first_bad_rows(PendingRows *pending, const CommitResult *result)
{
    PostedRows *posted = pending->posted;
    RowReceiver receiver = {.sink = drop_row};

    if (find_columns_of(pending->session, result, &receiver, posted->error) &&
        rows_read(pending->session->arena, &pending->body, &receiver, &posted->outcome.bad_rows, posted->error))
        return true;
    posted->outcome.bad_rows = (BadRows){0};
    if (posted->error->code < ERROR_INTERNAL)
        return true;
    posted->error->code = ERROR_COMMIT_UNKNOWN; /* `unavailable` would say that nothing was written */
    return false;
}

/* ---- Attempts ---- */

typedef struct {
    PendingRows *pending;
    pthread_mutex_t *turn; /* NULL unless it is held */
    WrittenRows written;
    const RowsAttempt *written_for; /* NULL unless those are all the files of an attempt */
    bool cannot_inline;             /* PostgreSQL has refused the rows */
    bool is_inlined;                /* in the last attempt */
    const CommitResult *result;
} RowsCommit;

static bool write_files(RowsCommit *commit, const RowsAttempt *attempt)
{
    const PendingRows *pending = commit->pending;
    PostedRows *posted = pending->posted;
    bool is_written = attempt_write_files(pending->session->lake, attempt, &pending->body, &commit->written,
                                          &posted->outcome.bad_rows, posted->error);

    commit->written_for = is_written ? attempt : NULL;
    return is_written;
}

static bool make_request(RowsCommit *commit, const RowsAttempt *attempt)
{
    PendingRows *pending = commit->pending;
    const WrittenRows *written = &commit->written;

    commit->is_inlined = pending->posted->file == NULL && attempt->inlined_row_limit > 0 && !commit->cannot_inline &&
                         commit->written_for == NULL;
    if ((commit->is_inlined && !pending_hold_rows(pending, attempt->arena, &attempt->plan, attempt->inlined_row_limit,
                                                  &commit->is_inlined)) ||
        (!commit->is_inlined && commit->written_for == NULL && !write_files(commit, attempt)))
        return false;
    const HeldRows *inlined = commit->is_inlined ? &pending->held : &written->inlined;

    /* Inlined rows bring their own check of the columns, and by themselves they can join a group. */
    if (commit->is_inlined && !attempt_changes_definition(attempt) && attempt->source.count == 0)
        pending_begin_request(pending);
    else
        attempt_begin_request(pending, attempt);
    if (!commit->is_inlined)
        pending_add_operation(pending, OP_APPEND_FILES)->append_files.files = written->append.files;
    if (commit->is_inlined || inlined->rows.count > 0)
        pending_add_operation(pending, OP_INSERT_ROWS)->insert_rows.rows = held_rows_input(inlined);
    return true;
}

static void remove_files(RowsCommit *commit)
{
    written_rows_remove(commit->pending->session->lake->storage, &commit->written);
    commit->written_for = NULL;
}

/* Small bodies that change one table take turns, or else one of them could lose every race. */
static bool take_turn(RowsCommit *commit)
{
    const PendingRows *pending = commit->pending;

    if (commit->turn != NULL || pending->posted->file != NULL)
        return false;
    commit->turn = uploads_find_turn(pending->session->catalog->uploads, pending->posted->upload.table.text);
    pthread_mutex_lock(commit->turn);
    return true;
}

static bool skip_loaded(RowsCommit *commit, const RowsAttempt *attempt)
{
    PendingRows *pending = commit->pending;
    CommitResult *result = ARENA_NEW(pending->session->arena, CommitResult);

    result->snapshot_id = attempt->destination.head.id;
    result->snapshot_time = attempt->destination.head.time;
    pending->posted->outcome = (LoadOutcome){.files_skipped = 1};
    remove_files(commit);
    commit->result = result;
    /* The one that loaded it may have been a copy of this request. */
    if (pending->posted->upload.key.text == NULL || !find_first_result(pending, &commit->result) ||
        commit->result == NULL)
        commit->result = result;
    pending->posted->outcome.files_skipped = commit->result == result;
    return true;
}

static RowsAttempt *new_attempt(const PendingRows *pending)
{
    RowsAttempt *attempt = ARENA_NEW(pending->session->arena, RowsAttempt);

    attempt->arena = pending->session->arena;
    return attempt;
}

static bool make_attempts(RowsCommit *commit)
{
    PendingRows *pending = commit->pending;
    Error *error = pending->posted->error;
    const RowsAttempt *refused = NULL;
    Error refusal = {0};

    for (int count = 0; count < ATTEMPT_LIMIT; count++) {
        RowsAttempt *attempt = new_attempt(pending);

        if (!attempt_find_table(pending, attempt))
            return false;
        if (attempt->is_loaded)
            return skip_loaded(commit, attempt);
        if (refused != NULL && !attempt_finds_change(refused, attempt)) {
            if (!commit->is_inlined || (refusal.code != ERROR_UNSUPPORTED && refusal.code != ERROR_TOO_LARGE))
                break;
            commit->cannot_inline = true;
        }
        if (!attempt_plan(pending, attempt))
            return false;
        if (commit->written_for != NULL && !attempt_can_keep_files(commit->written_for, attempt))
            remove_files(commit);
        if ((refused != NULL || attempt_changes_definition(attempt)) && commit->written_for == NULL &&
            take_turn(commit)) {
            refused = NULL;
            continue;
        }
        if (!make_request(commit, attempt))
            return false;
        commit->result = commit_and_wait(pending, &refusal);
        if (commit->result != NULL)
            return true;
        if (refusal.code >= ERROR_INTERNAL)
            break;
        refused = attempt;
    }
    *error = refusal;
    return false;
}

bool pending_add_rows(PendingRows *pending)
{
    PostedRows *posted = pending->posted;
    RowsCommit commit = {.pending = pending};

    if (posted->upload.key.text != NULL && !find_first_result(pending, &commit.result))
        return false;
    if (commit.result == NULL && posted->file != NULL && posted->file->early != NULL)
        commit.written_for = early_reading_finish(posted->file->early, posted->file->size, &commit.written);
    bool added = commit.result != NULL || make_attempts(&commit);

    if (commit.turn != NULL)
        pthread_mutex_unlock(commit.turn);
    if (added ? commit.result->is_replay : posted->error->code != ERROR_COMMIT_UNKNOWN)
        remove_files(&commit);
    if (!added)
        return false;
    pending_note_result(pending, commit.result);
    return !commit.result->is_replay || !posted->upload.options.skip_bad_rows ||
           find_first_bad_rows(pending, commit.result);
}
