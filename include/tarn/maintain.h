/* Maintenance: jobs, the scheduler, and the tasks of flush and compaction. See src/maintain/README.md. */
#ifndef TARN_MAINTAIN_H
#define TARN_MAINTAIN_H

#include "tarn/commit.h"
#include "tarn/db/jobs.h"
#include "tarn/duckdb/columns.h"

typedef enum {
    SCHEDULING_AUTOMATIC, /* on if Tarn created the lake */
    SCHEDULING_ON,
    SCHEDULING_OFF,
} Scheduling;

typedef struct {
    Scheduling scheduling;
    int64_t interval_seconds;
    size_t flush_rows; /* inlined rows and deletes at which the scheduler flushes a table */
    DuckdbOptions duckdb;
} MaintenanceOptions;

/* What maintenance knows of a lake. It does not change. */
typedef struct {
    const char *name;
    const MaintenanceOptions *options;
    Database *database;
    const Storage *storage;
    Committer *committer;   /* NULL if the lake is read-only */
    bool distrusts_writers; /* so a link in a table's folder is not followed */
    Ownership *ownership;   /* NULL if the lake is read-only */
    /* A file in one of these is no orphan. */
    TextList other_lakes, landing_places;
} LakeContext;

/* ---- Jobs ---- */

#define REMOVALS_LIMIT 1000000

/*
 * Checks a job that has its type and options, gives it defaults and queues it. `older_than` is as a request spells it,
 * or NULL. Blocks.
 */
bool job_submit(const LakeContext *lake, DbConnection *db, Arena *arena, const char *older_than, JobRecord *job,
                Error *error);
/* Runs a check without recording it, and writes its result as JSON. Blocks. */
bool job_check_now(const LakeContext *lake, DbConnection *db, int64_t table_id, Buffer *result, Error *error);

/* The thread that runs a lake's jobs, while this replica is the one that does. */
typedef struct Maintainer Maintainer;

Maintainer *maintainer_start(const LakeContext *lake);
/* Has it look for a job now. */
void maintainer_wake(Maintainer *maintainer);
/* A job under way stays unfinished, for the next start or another replica. Call it before the committer stops. */
void maintainer_stop(Maintainer *maintainer);

typedef struct {
    Counter jobs[JOB_TYPE_COUNT][JOB_STATE_COUNT]; /* that have finished here */
    /* These are zero on a replica that does not lead, and the last three while nothing is scheduled. */
    Counter leads, unfinished_jobs, consumer_lag_seconds;
    Counter pending_files, pending_bytes; /* scheduled for deletion */
    Counter pending_since;                /* when the first of those was, or zero */
    Counter inlined_rows, inlined_deletes, small_files;
} MaintenanceMetrics;

const MaintenanceMetrics *maintainer_metrics(const Maintainer *maintainer);

/* ---- Tasks ---- */

typedef struct {
    int64_t position, snapshot;
} DatedPosition;

typedef VECTOR(DatedPosition) DatedPositions;

/* A data file that a compaction reads. */
typedef struct {
    DataFile file;
    const char *path; /* complete */
    const Mapping *mapping;
    DeleteFiles delete_files;
    InlinedDeletes inlined_deletes;
    const ParquetFile *footer;
    const Column *fields;
    size_t field_count;
    const Column *row_id_field, *snapshot_field; /* NULL if there is none to use */
    Origin *origins;                             /* one for each of the task's columns */
    uint8_t *deleted;                            /* a bit for each row; NULL if none is */
    int64_t deleted_count;
} Source;

/* The contents of one output of a flush. */
typedef struct {
    InlinedRows rows;
    bool keeps_order; /* a delete file names their positions */
    const char *data_file_path;
    DatedPositions positions; /* ascending */
} Part;

/* What the outputs must hold in a column without children. */
typedef struct {
    int64_t column_id;
    int64_t least_values; /* that are not NULL */
    bool may_have_nan;
    /* Of a 128-bit integer: whether some values may fit only a double, and whether a double could round some. */
    bool has_doubles, needs_decimal;
} MinValueCount;

typedef struct {
    const char *expression; /* SQL over the output's columns */
    const Column *column;   /* if it is no more than that */
    bool descending, nulls_first;
} Ordering;

typedef struct {
    Arena *arena;
    Rewrite rewrite;
    Table table; /* at the snapshot of planning */
    ListedOptions options;
    int64_t layout_snapshot; /* the outputs have the table's columns of then */
    const Column *columns;
    size_t column_count;
    VECTOR(MinValueCount) min_counts; /* depth first */
    VECTOR(Ordering) order;
    VECTOR(Source) sources;
    VECTOR(Part) parts; /* of a flush: one for each output */
    int64_t expires_at;
} Task;

extern const char *const REWRITE_KIND_NAMES[REWRITE_KIND_COUNT];

/* Finds one table's tasks, and hands them over one at a time. */
typedef struct TaskSearch {
    const LakeContext *lake;
    DbConnection *db; /* outside any transaction, also when it calls back */
    int64_t table_id;
    bool is_routine; /* the scheduler's: it leaves what is not yet worth the work */
    bool purge;      /* rewrites every file that has a deleted row */
    bool respects_opt_out;
    bool changes_nothing;
    /* Joins 128-bit integers that are stored as doubles with exact ones. Such a task fails if a value has 39 digits. */
    bool mixes_wide_integers;
    int setbacks; /* passes in a row that lost a race; each makes the next take fewer files at once */
    /* The task lasts for the call. Failing, or setting `enough`, ends the search. */
    bool (*take)(struct TaskSearch *search, Task *task, Error *error);
    /* Hears why something is left as it is. */
    void (*skip)(struct TaskSearch *search, const char *table, const char *reason);
    bool enough;
    bool met_lease;  /* it has left inlined rows to someone else's task */
    int64_t pending; /* tasks that are known to follow */
} TaskSearch;

/* Everything below blocks. */
bool search_flush_tasks(TaskSearch *search, Error *error);
bool search_compaction_tasks(TaskSearch *search, Error *error);

/* Records a task until `expires_at`, unless someone else has its files. `job_id` may be NONE. */
bool task_lease(DbConnection *db, Task *task, int64_t job_id, int64_t expires_at, bool *leased, Error *error);
/* As much of a leased task as its commit needs. */
bool task_load(DbConnection *db, Arena *arena, const TaskRecord *record, Task *task, Error *error);
const char *task_output_path(const Task *task, const RewriteOutput *output);
/* The codec that the outputs should have. */
const char *task_compression(const Task *task);
/* The idempotency key of an outside engine's commit. */
const char *task_commit_key(Arena *arena, const char *task_id);
/* Reads the outputs, holds them against the plan, and commits them. `key` may be NULL. */
bool task_commit(const LakeContext *lake, Task *task, const char *author, const char *key, const CommitResult **result,
                 Error *error);

#endif
