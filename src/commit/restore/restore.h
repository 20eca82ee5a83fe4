/* restore_table. docs/api/writing.md says what it does, and why. */
#ifndef TARN_COMMIT_RESTORE_RESTORE_H
#define TARN_COMMIT_RESTORE_RESTORE_H

#include "commit/delete/deletes.h"
#include "tarn/db/restore.h"

#define RESTORE_POSITION_LIMIT 2000000

typedef struct {
    CommitContext *context;
    Snapshot target;
    Table table; /* at the target */
    RestoreScope scope;
    bool same_layout; /* the table is there now, with the target's columns */
    /* What has been done so far. */
    int64_t definitions_changed, rows_ended, rows_added;
    int64_t files_ended, files_added, positions_hidden;
    int64_t records_added, bytes_added;
    bool revives_file;
} Restore;

/* Makes the table's live files and their deletes read as they did at the target. */
bool restore_files(Restore *restore, Error *error);

/* These add to `positions`, and fail once the restore would be past its limit. The reads are storage tasks. */
bool restore_add_position(Restore *restore, IdList *positions, int64_t position, Error *error);
/* The rows of a merged or flushed file that were inserted after the target. */
bool restore_read_later_rows(Restore *restore, const DataFile *file, IdList *positions, Error *error);
/*
 * What a delete file had deleted by the target, if `*must_read`. That becomes true if the file has later deletes;
 * otherwise it can be used as it is.
 */
bool restore_read_deletes(Restore *restore, const DeleteFile *file, bool *must_read, IdList *positions, Error *error);

#endif
