/* What the catalog has of one table, read into memory outside the writers' lock. These block. */
#ifndef TARN_COMMIT_CLONE_CONTENTS_H
#define TARN_COMMIT_CLONE_CONTENTS_H

#include "commit/delete/file_deletes.h"
#include "tarn/db/clones.h"

/* The rows of one inlined table, in its own layout. */
typedef struct {
    const char *name;
    const Column *columns;
    size_t column_count;
    InlinedRows rows;
} InlinedPart;

typedef struct {
    Table table;
    DataFiles files; /* in ascending id, without partition values */
    VECTOR(InlinedPart) inlined;
    DeleteFiles delete_files;
    InlinedDeletes inlined_deletes;
    FileOrigins origins;
    Mappings mappings;
    TableStats stats;
} TableContents;

/* The table as it was defined at `defined_at`, with the files and rows that `since` or any later snapshot has. */
bool contents_read(DbConnection *db, Arena *arena, int64_t table_id, int64_t defined_at, int64_t since,
                   TableContents *contents, Error *error);
/* Fails once the arena has grown past what a commit may take. */
bool contents_check_memory(const Arena *arena, Error *error);

FileDeletes contents_deletes(const TableContents *contents, const DataFile *file);
/* The first file with the bytes of a data file or delete file, which may be that file. */
int64_t contents_origin(const TableContents *contents, int64_t file_id);
/* Whether any are dated after the snapshot. A file may be so only because a rewrite has made it. */
bool contents_has_later_files(const TableContents *contents, int64_t snapshot);
bool contents_has_later_inlined_rows(const TableContents *contents, int64_t snapshot);
/* As of the newest snapshot, and by the catalog's counts of deletes. */
TableCounts contents_count(const TableContents *contents);
int64_t table_count_notes(const Table *table);

/* What some snapshots did to a table, as far as the log says. */
typedef struct {
    EffectSet effects;     /* all that are possible */
    bool is_complete;      /* no entry has expired */
    int64_t first_insert;  /* NONE if none inserted rows */
    IdList replacing;      /* the snapshots that both deleted and inserted rows, ascending */
    bool has_duckdb_merge; /* of any table, since it may be a clone of this one */
    /* The first of `replacing` after such a merge that also altered the table, as a publish does; or FOREVER. */
    int64_t first_publish_after_merge;
} TableLog;

/* Of the snapshots after `after`, up to and including `through`. */
bool table_log_read(DbConnection *db, Arena *arena, int64_t table_id, int64_t after, int64_t through, TableLog *log,
                    Error *error);
/* Whether one of them may have had any of these effects. */
bool table_log_allows(const TableLog *log, EffectSet effects);

#endif
