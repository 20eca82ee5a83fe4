/* Leasing tasks to outside engines, and renewing, releasing and committing them. */
#include "tarn/catalog/tasks.h"

#include "catalog/scan/resolve.h"
#include "checks.h"
#include "tarn/base/clock.h"
#include "tarn/commit/idempotency.h"
#include "tarn/maintain/tasks.h"

#define TASK_LIMIT 100
#define DEFAULT_LEASE "1h"
#define LONGEST_LEASE_MICROS (INT64_C(7) * 24 * 3600 * 1000000)

static bool choose_expiry(Arena *arena, const char *duration, int64_t *expires_at, Error *error)
{
    int64_t micros;

    if (!duration_parse(arena, duration == NULL ? DEFAULT_LEASE : duration, &micros, error))
        return error_under_key(error, "lease");
    if (micros <= 0 || micros > LONGEST_LEASE_MICROS) {
        error_fill(error, ERROR_INVALID_REQUEST, "a lease is longer than nothing, and within the limit of 7 days");
        return error_under_key(error, "lease");
    }
    *expires_at = clock_wall_micros() + micros;
    return true;
}

static bool check_request(const LeaseRequest *request, Error *error)
{
    if (request->type != JOB_FLUSH && request->type != JOB_COMPACT) {
        error_fill(error, ERROR_INVALID_REQUEST, "a task's type is flush or compact");
        return error_under_key(error, "type");
    }
    if (request->limit < 1 || request->limit > TASK_LIMIT) {
        error_fill(error, ERROR_INVALID_REQUEST, "limit must be from 1 to %d tasks", TASK_LIMIT);
        return error_under_key(error, "limit");
    }
    return true;
}

/* A merge keeps each row's snapshot, so the engine gets its inputs with their history. */
static bool resolve_and_send(void *context, Arena *arena, LeasedTask *task, const PlannedFiles *files, bool *is_enough,
                             Error *error)
{
    TaskSink *sink = context;
    ResolveOptions options = {.table = &task->table,
                              .snapshot = task->snapshot,
                              .with_history = task->kind == REWRITE_MERGE,
                              .since = task->snapshot};

    VECTOR_EACH (file, files) {
        if (!resolve_file(&options, arena, file, VECTOR_ADD(arena, &task->inputs), error))
            return false;
        mappings_add_copy(arena, &task->mappings, file->mapping);
    }
    if (!sink->receive(sink, task, error))
        return false;
    *is_enough = sink->is_full;
    return true;
}

bool catalog_lease_tasks(const CatalogSession *session, const LeaseRequest *request, TaskSink *sink, TextList *skipped,
                         Error *error)
{
    LeaseTerms terms = {.type = request->type, .purge = request->purge, .limit = request->limit};
    DbConnection *db;

    if (!check_request(request, error) || !choose_expiry(session->arena, request->duration, &terms.expires_at, error) ||
        !admin_borrow_db_to_write(session, &db, error))
        return false;
    bool leased = admin_find_table(session, db, request->table, &terms.table_id, error) &&
                  outside_tasks_lease(&session->lake->context, db, session->arena, &terms, resolve_and_send, sink,
                                      skipped, error);

    db_release(db);
    return leased;
}

/*
 * Fails with not_found if the lease has ended, belongs to one of Tarn's jobs, or is on a table that the caller is no
 * admin of.
 */
static bool find_task(const CatalogSession *session, DbConnection *db, const char *id, TaskRecord *record,
                      TaskLease *lease, Error *error)
{
    const char *table_name = NULL;
    bool is_admin = false;

    db_read_task(db, session->arena, id, record);
    if (!db_flush(db, error))
        return false;
    if (record->rewrite.task_id != NULL && record->job_id == NONE &&
        !admin_label_table(session, db, record->rewrite.table_id, &table_name, &is_admin, error))
        return false;
    if (!is_admin)
        return error_set(error, ERROR_NOT_FOUND, "there is no such task, or its lease has ended");
    *lease = (TaskLease){record->rewrite.task_id, table_name, record->expires_at};
    return true;
}

/* With `expires_at` NONE, it ends the lease. */
static bool change_lease(const CatalogSession *session, DbConnection *db, const char *id, int64_t expires_at,
                         TaskLease *lease, Error *error)
{
    TaskRecord record;
    bool was_leased;

    if (!find_task(session, db, id, &record, lease, error))
        return false;
    if (expires_at == NONE)
        db_remove_task(db, id, &was_leased);
    else
        db_renew_task(db, id, expires_at, &was_leased);
    if (!db_flush(db, error))
        return false;
    lease->expires_at = expires_at == NONE ? clock_wall_micros() : expires_at;
    return was_leased || error_set(error, ERROR_NOT_FOUND, "the task's lease has just ended");
}

bool catalog_renew_task(const CatalogSession *session, const char *id, const char *duration, TaskLease *lease,
                        Error *error)
{
    int64_t expires_at;
    DbConnection *db;

    *lease = (TaskLease){0};
    if (!choose_expiry(session->arena, duration, &expires_at, error) || !admin_borrow_db_to_write(session, &db, error))
        return false;
    bool renewed = change_lease(session, db, id, expires_at, lease, error);

    db_release(db);
    return renewed;
}

bool catalog_release_task(const CatalogSession *session, const char *id, TaskLease *lease, Error *error)
{
    DbConnection *db;

    *lease = (TaskLease){0};
    if (!admin_borrow_db_to_write(session, &db, error))
        return false;
    bool released = change_lease(session, db, id, NONE, lease, error);

    db_release(db);
    return released;
}

/*
 * A repeated commit finds the lease gone, and the first result under the task's key. Another caller may have sent it,
 * so this one's rights are checked on the result. If there is none, `error` stays as it is.
 */
static bool replay(const CatalogSession *session, DbConnection *db, const char *id, const CommitResult **result,
                   Error *error)
{
    Error failure;
    KeyLookup lookup = {.arena = session->arena,
                        .asked = {.key = outside_task_key(session->arena, id), .caller = session_caller_name(session)},
                        .error = &failure};

    if (!idempotency_find_result(db, &lookup, result)) {
        *error = failure;
        return false;
    }
    return *result != NULL && idempotency_check_readable(db, session->arena, session->rights, *result, error);
}

bool catalog_commit_task(const CatalogSession *session, const char *id, const char *author, TaskLease *lease,
                         const CommitResult **result, Error *error)
{
    bool committed = false;
    TaskRecord record;
    DbConnection *db;

    *lease = (TaskLease){0};
    if (!text_check_length("author", author, error) || !admin_borrow_db_to_write(session, &db, error))
        return false;
    if (find_task(session, db, id, &record, lease, error))
        committed = outside_task_commit(&session->lake->context, db, session->arena, &record, author,
                                        session->caller.name, result, error);
    else if (error->code == ERROR_NOT_FOUND)
        committed = replay(session, db, id, result, error);
    db_release(db);
    return committed;
}
