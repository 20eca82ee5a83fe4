/*
 * Running SQL in the DuckDB command-line program. Each use gets a temporary folder, which is the program's working
 * directory and all that its SQL can reach: inputs are copied in, and results are read back from files.
 */
#ifndef TARN_DUCKDB_H
#define TARN_DUCKDB_H

#include "tarn/storage.h"

/* DuckDB's own memory limit leaves out its code, its Parquet buffers and what its allocator keeps. */
#define DUCKDB_MANAGED_SHARE 0.5

typedef struct {
    const char *program; /* NULL: beside Tarn's own program, or else on the PATH */
    const char *work_dir;
    size_t memory; /* of one process */
} DuckdbOptions;

/* Fails with `unsupported`, and says what to install. `purpose` completes "... need the DuckDB program". */
bool duckdb_find(const DuckdbOptions *options, Arena *arena, const char *purpose, const char **program, Error *error);
/* Removes the folders that a killed Tarn left behind, with copies of rows in them. */
void duckdb_remove_abandoned_folders(const DuckdbOptions *options);

typedef struct {
    const DuckdbOptions *options;
    Arena *arena;
    const char *path;
    int descriptor;         /* holds the lock that tells the folder from an abandoned one */
    const Storage *storage; /* of the folder alone, for storage_copy */
} DuckdbFolder;

/* Makes an empty folder. After a success, close it. */
bool duckdb_open_folder(const DuckdbOptions *options, const Storage *storage, Arena *arena, DuckdbFolder *folder,
                        Error *error);
/* Removes the folder with all that is in it. */
void duckdb_close_folder(DuckdbFolder *folder);
const char *duckdb_file_path(const DuckdbFolder *folder, const char *name);
bool duckdb_write_file(const DuckdbFolder *folder, const char *name, Bytes contents, Error *error);
/* Puts a file of `storage` in the folder: as a hard link where there can be one, or else as a copy. Do not write to it.
 */
bool duckdb_add_file(const DuckdbFolder *folder, const char *name, const Storage *storage, const char *path,
                     Error *error);
/* Whether a local path is on the folder's file system. */
bool duckdb_can_link(const DuckdbFolder *folder, const char *path);
/* Has the system begin to write a file of the folder to disk, or all the files below a folder in it. */
void duckdb_start_writeback(const DuckdbFolder *folder, const char *name);
/* Removes a file of the folder, or a folder in it with all that it holds. */
void duckdb_remove(const DuckdbFolder *folder, const char *name);
/* Reads a file that the SQL wrote, of at most `limit` bytes, into the folder's arena. */
bool duckdb_read_file(const DuckdbFolder *folder, const char *name, size_t limit, Bytes *contents, Error *error);

typedef struct {
    const char *program;  /* from duckdb_find */
    const char *settings; /* NULL, or SET statements, which run before the configuration is locked */
    Bytes sql;
    int niceness;
    size_t threads;          /* 0 for one */
    int64_t timeout_seconds; /* 0 for none */
    /* May be NULL. It is called every few milliseconds, and stops the program by failing. */
    bool (*poll)(void *context, Error *error);
    void *context;
    /* 0 for none. DuckDB's own limit does not count what an expression takes, such as repeat(text, 1000000). */
    size_t memory_ceiling;
} DuckdbScript;

/*
 * Runs the SQL up to its first error, and blocks. That error is `internal`, with "DuckDB failed: " and the first line
 * of DuckDB's message. Passing the timeout or the ceiling is `too_large`.
 */
bool duckdb_execute(const DuckdbFolder *folder, const DuckdbScript *script, Error *error);

#endif
