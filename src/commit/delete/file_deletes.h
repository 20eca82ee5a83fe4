/* The deletes that hold for one data file now: as the catalog has them, and as a set of positions. */
#ifndef TARN_COMMIT_DELETE_FILE_DELETES_H
#define TARN_COMMIT_DELETE_FILE_DELETES_H

#include "commit/paths/table_files.h"

/* So that a bit for each row stays within 256 MiB. */
#define POSITION_SET_LIMIT (INT64_C(1) << 31)

/* It points into what db_load_deletes has read. */
typedef struct {
    int64_t file_id, record_count;
    VECTOR(const DeleteFile) files; /* ended ones too */
    VECTOR(const InlinedDelete) inlined;
} FileDeletes;

FileDeletes file_deletes_find(const DeleteFiles *files, const InlinedDeletes *inlined, int64_t file_id,
                              int64_t record_count);
/* By the catalog's counts, so too high if a row is deleted twice. */
int64_t file_deletes_count(const FileDeletes *deletes);
/* For a task's key: changes with the live delete files. */
const char *file_deletes_key(Arena *arena, const FileDeletes *deletes);

/* The same deletes in the commit's arena, for a task. */
typedef struct {
    int64_t file_id, record_count;
    VECTOR(TableFile) files;
    IdList inlined;
} KeptDeletes;

KeptDeletes file_deletes_keep(const CommitContext *context, const Table *table, const FileDeletes *deletes);

/* Positions in a file of `record_count` rows. The other members start as zero. */
typedef struct {
    int64_t record_count;
    int64_t count;
    uint8_t *bits;
} PositionSet;

/* An Int64Sink. Fails for a position outside the file. */
bool position_set_add(void *argument, int64_t position, Error *error);
bool position_set_has(const PositionSet *set, int64_t position);
void position_set_free(PositionSet *set);
/* Adds those of the delete files and the inlined ones. Blocks. */
bool position_set_read(PositionSet *set, const Storage *storage, Arena *scratch, const KeptDeletes *deletes,
                       Error *error);

#endif
