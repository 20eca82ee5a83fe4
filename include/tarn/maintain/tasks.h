/*
 * Leasing flush and compaction tasks to an engine outside Tarn. Tarn plans each task, the engine writes the output
 * files, and Tarn verifies and commits them. Everything here blocks, and nothing checks a caller's rights: the catalog
 * module does.
 */
#ifndef TARN_MAINTAIN_TASKS_H
#define TARN_MAINTAIN_TASKS_H

#include "tarn/db/tasks.h"
#include "tarn/lake/jobs.h"
#include "tarn/lake/tasks.h"
#include "tarn/maintain.h"

typedef struct {
    JobType type; /* JOB_FLUSH or JOB_COMPACT */
    int64_t table_id;
    bool purge;
    int64_t limit; /* of tasks */
    int64_t expires_at;
} LeaseTerms;

typedef VECTOR(PlannedFile) PlannedFiles;

/*
 * Gets each task as it is leased. Its `inputs` and `mappings` are still empty: `files` has those files as the catalog
 * stores them. All of this lives in `arena`, which is freed after the call. Setting `*is_enough` ends the search.
 */
typedef bool LeaseHandler(void *context, Arena *arena, LeasedTask *task, const PlannedFiles *files, bool *is_enough,
                          Error *error);

/*
 * Plans and leases a table's tasks. `skipped` gets the reasons why files or rows were left out. A failure releases the
 * tasks that were leased so far.
 */
bool outside_tasks_lease(const LakeContext *lake, DbConnection *db, Arena *arena, const LeaseTerms *terms,
                         LeaseHandler *handle, void *context, TextList *skipped, Error *error);
/* The idempotency key under which the task's commit is recorded, so that an engine can send it again. */
const char *outside_task_key(Arena *arena, const char *task_id);
/* Verifies the outputs that the engine has written, and commits them. */
bool outside_task_commit(const LakeContext *lake, DbConnection *db, Arena *arena, const TaskRecord *record,
                         const char *author, const char *caller, const CommitResult **result, Error *error);

#endif
