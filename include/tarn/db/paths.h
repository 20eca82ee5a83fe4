/* The files that the catalog knows, each with its complete path. tarn/db.h says how statements are queued. */
#ifndef TARN_DB_PATHS_H
#define TARN_DB_PATHS_H

#include "tarn/db.h"

/* ---- By id ---- */

/* A data file or a delete file. */
typedef struct {
    int64_t id, table_id;
    Lifetime life;
    const char *path; /* complete; NULL if the catalog has lost its table */
    const char *stored_path;
    int64_t size_bytes;
} CatalogFile;

typedef VECTOR(CatalogFile) CatalogFiles;

typedef struct {
    bool delete_files, ended_only;
    IdRange ids;
} FileWindow;

/* In ascending id. */
void db_read_catalog_files(DbConnection *db, Arena *arena, const FileWindow *window, CatalogFiles *files);
void db_read_delete_files_of(DbConnection *db, Arena *arena, int64_t table_id, const IdList *data_file_ids,
                             CatalogFiles *files);
/* The id that ends a window of `count` files from `first` on, or FOREVER if there are fewer. */
void db_read_window_end(DbConnection *db, bool delete_files, int64_t first, int64_t count, int64_t *last);

/* ---- By path ---- */

typedef struct {
    int64_t table_id; /* NONE for a file that waits to be removed */
    int64_t file_id;  /* of the data file, also for its delete files */
    const char *path; /* complete, as the catalog spells it */
} PathUse;

typedef VECTOR(PathUse) PathUses;

/* The data and delete files, of any snapshot, that are stored under one of `paths` or under an end of one. */
void db_read_path_uses(DbConnection *db, Arena *arena, const TextList *paths, PathUses *uses);
/* Quicker: only by tables, for paths whose first `root_size` bytes are the data path with its slash. */
void db_read_table_uses(DbConnection *db, Arena *arena, const TextList *paths, size_t root_size, PathUses *uses);

/* ---- Files that wait to be removed ---- */

typedef struct {
    int64_t id;
    const char *stored_path;
    const char *path;   /* complete */
    int64_t size_bytes; /* of the file that was scheduled; NONE if it is not known */
    bool has_footer_digest;
    int64_t footer_digest;
} ScheduledFile;

typedef VECTOR(ScheduledFile) ScheduledFiles;

/* Those scheduled before `cutoff`, by the hash of their path, from `*next` on. Moves that on, to FOREVER at the end.
 * Flushes. */
bool db_load_scheduled_files(DbConnection *db, Arena *arena, int64_t cutoff, int64_t limit, int64_t *next,
                             ScheduledFiles *files, Error *error);
void db_count_scheduled_files(DbConnection *db, int64_t cutoff, int64_t *count);
/* Sets `*was_scheduled`, unless that is NULL, if the row was still there. */
void db_unschedule_file(DbConnection *db, const ScheduledFile *file, bool *was_scheduled);

/* The complete path of every table that the catalog has, dropped or not. */
void db_read_table_folders(DbConnection *db, Arena *arena, TextList *folders);

#endif
