/*
 * What a commit needs from storage, where only the catalog under the writers' lock can say which files those are.
 *
 * An operation never waits for storage. It asks for a task by a key that names all the task's inputs. If the task has
 * not run yet, the operation goes on as if it had succeeded, but the attempt cannot commit. It is rolled back, the
 * tasks run outside the queue, and the commit joins the queue again. The next attempt finds their outcomes under the
 * same keys.
 */
#ifndef TARN_COMMIT_TRANSACTION_STORAGE_TASKS_H
#define TARN_COMMIT_TRANSACTION_STORAGE_TASKS_H

#include "commit/transaction/context.h"

typedef struct StorageTask StorageTask;

/* Runs beside other tasks of its commit, so it allocates from `scratch`, or through storage_task_keep. */
typedef bool StorageTaskRunner(StorageTask *task, const Storage *storage, Arena *scratch, Error *error);

/* The first member of a struct with the task's inputs and outputs, all of which live in the commit's arena. */
struct StorageTask {
    StorageTaskRunner *run; /* NULL for a LinkTask */
    bool done;
    const Error *failure;
    /* The rest is private. */
    StorageTasks *owner;
    bool is_pending;
    WorkItem item;
};

/* Gives a file a second path. These run last, and only if the others have succeeded. */
typedef struct {
    StorageTask task;
    FileDuplicate file;
} LinkTask;

/* What the commit keeps under `key` from one attempt to the next, or NULL. */
void *storage_tasks_find(Commit *commit, const char *key);
/* The same, but `size` zeroed bytes the first time. */
void *storage_tasks_find_or_add(Commit *commit, const char *key, size_t size, bool *is_new);
/* Copies an input to the commit's arena. */
IdList storage_tasks_keep_ids(Commit *commit, const IdList *ids);
/* Fails as the task did. One that has not run passes, but the attempt will be rolled back. */
bool storage_task_check(CommitContext *context, StorageTask *task, Error *error);
/* For a running task: copies an output to the commit's arena. */
void *storage_task_keep(StorageTask *task, const void *data, size_t size);

/* How many tasks this attempt has asked for that have not run yet. */
size_t storage_tasks_pending(const Commit *commit);
void storage_tasks_drop_pending(Commit *commit);
void storage_tasks_drop_pending_links(Commit *commit);
/* Runs them, up to the first failure. Blocks. */
void storage_tasks_run(Commit *commit, const Storage *storage);

#endif
