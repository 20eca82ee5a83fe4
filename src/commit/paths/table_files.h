/* A table's files in storage, as the tasks of storage_tasks.h open, check and link them. */
#ifndef TARN_COMMIT_PATHS_TABLE_FILES_H
#define TARN_COMMIT_PATHS_TABLE_FILES_H

#include "commit/prepare/storage_tasks.h"
#include "commit/transaction/context.h"

/* That one operation gives second paths. */
#define COPIED_FILE_LIMIT 100000

/* For a storage task, it lives in the commit's arena. */
typedef struct {
    const char *path;     /* complete and normalised */
    const char *confines; /* the table's folder, if the caller may not follow a link out of it; or NULL */
    bool is_encrypted;
    bool is_deletion_vector;
} TableFile;

/* Normalised, and with its slash. */
const char *folder_normalize(Arena *arena, const char *folder);
/* The complete, normalised path of a file of the catalog, in the context's arena. */
const char *table_file_path(const CommitContext *context, const Table *table, const char *path, bool is_relative);
TableFile table_file_of_data(const CommitContext *context, const Table *table, const DataFile *file);
TableFile table_file_of_deletes(const CommitContext *context, const Table *table, const DeleteFile *file);
/* The same without a context, and without what the catalog says of the file's format. */
TableFile table_file_locate(Arena *arena, const Table *table, bool is_confined, const char *path, bool is_relative);

/* ---- For tasks. These block. ---- */

bool table_file_check_confined(const Storage *storage, Arena *arena, const TableFile *file, Error *error);
/* Fails with invalid_file unless the file exists, and has `size` bytes if that is not NONE. */
bool table_file_check_size(const Storage *storage, Arena *arena, const TableFile *file, int64_t size, Error *error);
bool table_file_open_parquet(const Storage *storage, Arena *arena, const TableFile *file, StoredParquet *stored,
                             Error *error);
/* Gives `sink` the positions in a delete file of either format. */
bool table_file_read_positions(const Storage *storage, Arena *arena, const TableFile *file, Int64Sink *sink,
                               void *argument, Error *error);

/* ---- For operations ---- */

/* table_file_check_size as a task. `purpose` is in its key. */
bool table_file_check_present(CommitContext *context, const char *purpose, const TableFile *file, int64_t size,
                              Error *error);

typedef struct {
    const char *owner; /* with `file_id`, tells apart the second paths of one file */
    int64_t file_id;
    const char *from;        /* complete and normalised */
    const char *folder;      /* of the table that gets the path, from folder_normalize */
    const char *from_folder; /* likewise, of the table that has the file; NULL if that is the same */
    const char *prefix;      /* of its name */
    bool has_path_values;
} SecondPath;

/* A new path in the table's folder, which gives the same name=value folders as `from`. Nothing is made there. */
const char *second_path_choose(Arena *arena, const SecondPath *request);
/* Fails if the new path would give a column another value than the old one does. */
bool second_path_check_values(Arena *arena, const FileDuplicate *link, Error *error);
/* Links or copies the file to such a path, which it gives relative to the folder. The file must exist. */
bool second_path_make(CommitContext *context, const SecondPath *request, const char **path, Error *error);

#endif
