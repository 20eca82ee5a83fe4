/*
 * The data files that an operation deletes from. Conflicts are decided for each file and position, so two writers can
 * delete from one table at the same time.
 */
#ifndef TARN_COMMIT_DELETE_TARGETS_H
#define TARN_COMMIT_DELETE_TARGETS_H

#include "deletes.h"
#include "file_deletes.h"

/* The data files that an operation names, with all their deletes. */
typedef struct {
    CommitContext *context;
    const Table *table;
    IdList ids;
    FileStates states; /* once loaded, one for each id */
    DeleteFiles delete_files;
    InlinedDeletes positions;
    SnapshotLookup base;
} DeleteTargets;

/* One of them. */
typedef struct {
    const FileState *state;
    const DeleteFile *delete_file; /* the live one, or NULL */
    FileDeletes deletes;
} DeleteTarget;

/* Finds the table, and loads the files with these ids. It refuses an id that is given twice. */
bool delete_targets_load(CommitContext *context, const OperationTarget *table, const IdList *file_ids,
                         DeleteTargets *targets, Error *error);
/* Fails with `conflict` unless the file is live. */
bool delete_targets_find(const DeleteTargets *targets, int64_t file_id, DeleteTarget *target, Error *error);
/* Fails with `conflict` if the file has a delete file newer than the base, or with `inlined_too` any newer delete. */
bool delete_target_check_unchanged(const DeleteTargets *targets, const DeleteTarget *target, bool inlined_too,
                                   Error *error);

#endif
