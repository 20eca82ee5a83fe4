/*
 * The statements on tarn_loaded_file. What a table remembers has a history like its rows, so that a load which is taken
 * back can be made again. `snapshot` is the one that is being made. tarn/db.h says how statements are queued.
 */
#ifndef TARN_DB_LOADED_FILES_H
#define TARN_DB_LOADED_FILES_H

#include "tarn/db.h"
#include "tarn/lake/loaded_files.h"

/* An earlier load of a file's name. */
typedef struct {
    size_t position; /* among the files that were asked for */
    int64_t snapshot;
    bool has_same_content;
} EarlierLoad;

typedef VECTOR(EarlierLoad) EarlierLoads;

/* Those that the table has come to remember after the snapshot `since`, which may be NONE. Oldest first. */
void db_read_earlier_loads(DbConnection *db, Arena *arena, int64_t table_id, int64_t since, const LoadedFiles *files,
                           EarlierLoads *loads);
/* The positions of the files that are live data files of the table, under their complete paths. */
void db_read_files_in_use(DbConnection *db, Arena *arena, int64_t table_id, const LoadedFiles *files,
                          IdList *positions);
void db_add_loaded_files(DbConnection *db, int64_t table_id, const LoadedFiles *files, int64_t snapshot);
/* For a restore, a clone and a publish: the table then remembers just what `from_id` did at `from_snapshot`. */
void db_copy_loaded_files(DbConnection *db, int64_t from_id, int64_t from_snapshot, int64_t table_id, int64_t snapshot);
/* For a revert: forgets the files that came in `reverted`, and remembers those that went in it. */
void db_revert_loaded_files(DbConnection *db, int64_t table_id, int64_t reverted, int64_t snapshot);
void db_forget_loaded_files(DbConnection *db, int64_t table_id, int64_t snapshot);

#endif
