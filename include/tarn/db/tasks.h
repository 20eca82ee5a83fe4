/*
 * The statements on tarn_task, which has a row for each flush or compaction task that someone is working on. The row is
 * the task's lease: until it expires, no other task gets the same files. tarn/db.h says how statements are queued.
 */
#ifndef TARN_DB_TASKS_H
#define TARN_DB_TASKS_H

#include "tarn/db.h"
#include "tarn/lake/rewrite.h"

/* Among the leased file ids, this stands for the table's inlined rows. */
#define INLINED_ROWS_LEASE NONE

typedef struct {
    Rewrite rewrite;         /* as planned; its kind is REWRITE_KIND_COUNT if a newer Tarn has stored it */
    int64_t layout_snapshot; /* the outputs have the columns that the table had at this snapshot */
    ExpectedLeaves leaves;
    int64_t job_id; /* NONE if an outside engine has the lease */
    int64_t expires_at;
} TaskRecord;

/* One transaction. `*added` is false if one of the files is leased to another task. */
bool db_add_task(DbConnection *db, const TaskRecord *task, bool *added, Error *error);
/* The files of a table that are leased, in no order. */
void db_read_leased_files(DbConnection *db, Arena *arena, int64_t table_id, IdList *file_ids);
/* `task->rewrite.task_id` is NULL if there is no such task, or its lease has expired. */
void db_read_task(DbConnection *db, Arena *arena, const char *id, TaskRecord *task);
void db_renew_task(DbConnection *db, const char *id, int64_t expires_at, bool *renewed);
/* `*removed` is false if it was gone or had expired. */
void db_remove_task(DbConnection *db, const char *id, bool *removed);
/* Removes the tasks that have expired and, with `of_jobs`, those that an earlier leader's jobs left behind. */
void db_remove_stale_tasks(DbConnection *db, bool of_jobs);
void db_read_task_ids(DbConnection *db, Arena *arena, TextList *ids);

#endif
