/* The statements on tarn_task. */
#include "tarn/db/tasks.h"

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "task_plans.h"

#define UNEXPIRED "expires_at > clock_timestamp()"

bool db_add_task(DbConnection *db, const TaskRecord *task, bool *added, Error *error)
{
    const Rewrite *rewrite = &task->rewrite;
    const IdList inlined_rows = {.items = &(int64_t){INLINED_ROWS_LEASE}, .count = 1};
    const IdList *leased = rewrite->kind == REWRITE_FLUSH_ROWS ? &inlined_rows : &rewrite->file_ids;

    *added = false;
    db_begin(db);
    db_execute(db, "SELECT pg_advisory_xact_lock(" LEASES_LOCK ")", NO_PARAMS);
    db_queue(db,
             "INSERT INTO tarn_task (task_id, table_id, job_id, file_ids, expectation, expires_at)"
             " SELECT $1, $2, $3, $4, $5, $6 WHERE NOT EXISTS (SELECT FROM tarn_task"
             "  WHERE table_id = $2::bigint AND file_ids && $4::bigint[] AND " UNEXPIRED ") RETURNING true",
             PARAMS(rewrite->task_id, param_int(db, rewrite->table_id), param_optional(db, task->job_id),
                    param_ids(db, leased), stored_plan_write(db->scratch, task), param_time(db, task->expires_at)),
             take_bool, added);
    return db_end(db, error);
}

void db_read_leased_files(DbConnection *db, Arena *arena, int64_t table_id, IdList *file_ids)
{
    db_queue(db, "SELECT unnest(file_ids) FROM tarn_task WHERE table_id = $1 AND " UNEXPIRED,
             PARAMS(param_int(db, table_id)), take_ids, ROW_TARGET(db, arena, file_ids));
}

static bool take_task(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;
    TaskRecord *task = target->result;

    (void)error;
    *task = (TaskRecord){.rewrite = {.task_id = row_text(target->arena, row, 0), .table_id = row_int(row, 1)},
                         .job_id = row_int(row, 2),
                         .expires_at = row_time(row, 4)};
    stored_plan_read(target->arena, row_text(target->arena, row, 3), task);
    return true;
}

void db_read_task(DbConnection *db, Arena *arena, const char *id, TaskRecord *task)
{
    *task = (TaskRecord){0};
    db_queue(
        db,
        "SELECT task_id, table_id, job_id, expectation, expires_at FROM tarn_task WHERE task_id = $1 AND " UNEXPIRED,
        PARAMS(id), take_task, ROW_TARGET(db, arena, task));
}

void db_renew_task(DbConnection *db, const char *id, int64_t expires_at, bool *renewed)
{
    *renewed = false;
    db_queue(db, "UPDATE tarn_task SET expires_at = $2 WHERE task_id = $1 AND " UNEXPIRED " RETURNING true",
             PARAMS(id, param_time(db, expires_at)), take_bool, renewed);
}

void db_remove_task(DbConnection *db, const char *id, bool *removed)
{
    *removed = false;
    db_queue(db, "DELETE FROM tarn_task WHERE task_id = $1 RETURNING " UNEXPIRED, PARAMS(id), take_bool, removed);
}

void db_remove_stale_tasks(DbConnection *db, bool of_jobs)
{
    db_execute(db, "DELETE FROM tarn_task WHERE NOT " UNEXPIRED " OR ($1 AND job_id IS NOT NULL)",
               PARAMS(of_jobs ? "t" : "f"));
}

void db_read_task_ids(DbConnection *db, Arena *arena, TextList *ids)
{
    db_queue(db, "SELECT task_id FROM tarn_task", NO_PARAMS, take_texts, ROW_TARGET(db, arena, ids));
}
