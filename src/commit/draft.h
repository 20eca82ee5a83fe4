/* One commit while it is checked and turned into statements. */
#ifndef TARN_COMMIT_DRAFT_H
#define TARN_COMMIT_DRAFT_H

#include "workspace.h"

/* Rows on their way into an inlined table. */
typedef struct {
    int64_t table_id;
    const Column *columns; /* the layout that they were read in */
    size_t column_count, count;
    Value *values;      /* row after row */
    const char **cells; /* likewise */
    int64_t *row_ids;   /* NONE until a new row is given its id */
} NewRows;

typedef struct DeletedRows DeletedRows;

/* A table whose layout or inlined rows the commit changes. Its inlined table is chosen once the last layout is known.
 */
typedef struct {
    int64_t id;
    ObjectName name; /* kept up to date by renames */
    bool dropped;
    bool new_version;      /* it gets a row in ducklake_schema_versions */
    bool new_layout;       /* its columns changed */
    int64_t deleted_count; /* rows that the commit has deleted, less those that it has put back with their ids */
    bool is_truncated;
    IdList deleted_inlined_ids;
    VECTOR(const DeletedRows *) deleted_from_files;
    VECTOR(NewRows) rows;
} Touched;

typedef struct {
    Workspace *workspace;
    Store *store;
    Arena *arena;
    Commit *commit;
    Snapshot head; /* the snapshot before this one */
    Snapshot next; /* the one being made; its counters move as ids are taken */
    /* The snapshot at which names are looked up: `next` for a commit on its own, the lake's head in a group. */
    int64_t visible;
    Changes changes;
    IdList unlogged; /* the schemas and tables whose options it sets, and NONE for a tag */
    VECTOR(Touched) touched;
    bool tags_next;      /* a tag names `next`, and must name the head if no snapshot is made */
    bool is_provisional; /* an operation has left out its changes, until its storage tasks have run */
    Buffer results;
    JsonWriter result; /* inside the object of the operation being applied */
} Draft;

void draft_begin(Draft *draft, Workspace *workspace, Commit *commit, const Snapshot *head, int64_t visible);
/* Writes what was left until the end, the snapshot and the idempotency record, and sets the commit's reply. */
bool draft_finish(Draft *draft, int64_t time, Error *error);
void draft_free(Draft *draft);

void draft_log(Draft *draft, ChangeKind kind, int64_t id);
/* `name` is NULL for a schema. */
void draft_log_created(Draft *draft, ChangeKind kind, const TextList *schema, const char *name);
/* Takes back such an entry, if there is one: the commit has dropped or renamed what it created. */
void draft_unlog_created(Draft *draft, ChangeKind kind, const TextList *schema, const char *name);
/* Logs a drop. For what the commit itself has made, it takes back every entry with the id instead. */
void draft_log_dropped(Draft *draft, ChangeKind kind, int64_t id);
/* Whether this commit made the schema, table, view or macro. */
bool draft_made(const Draft *draft, int64_t id);
/* Every change to a definition must call this, or attached DuckDBs keep the old one. */
void draft_raise_schema_version(Draft *draft);
/* The pointer lasts until the next call. */
Touched *draft_touch(Draft *draft, const Table *table);
/* An id, a folder and, unless one is given, a uuid for a new schema, table or view. */
NewObject draft_new_object(Draft *draft, const char *name, int64_t schema_id, const char *uuid);

/* ---- What the writer saw ---- */

/* Whether a snapshot is one that the writer cannot have seen. */
bool draft_is_rival(const Draft *draft, int64_t snapshot);
/* Fails with `conflict` if others have changed the table's definition since the base snapshot. */
bool draft_check_unaltered(const Draft *draft, const WorkTable *table, Error *error);
/* `activity` completes "a commit that ...". */
bool draft_require_base(const Draft *draft, const char *activity, Error *error);
/* The operation's table. Fails with `conflict` if the name meant another table, or none, at the base snapshot. */
bool draft_find_table(Draft *draft, const Operation *operation, WorkTable **table, Error *error);
/* Turns table_not_found into a conflict if the table was there at the base snapshot. Always false. */
bool draft_explain_absence(Draft *draft, const ObjectName *name, Error *error);
/* The table as the writer saw it. False without a base snapshot, and for a table that this commit made. */
bool draft_table_at_base(Draft *draft, const WorkTable *table, Table *seen);
/* Fails with `conflict`. `rival` is the snapshot that got there first, or NONE. */
bool draft_conflict(const Draft *draft, int64_t rival, Error *error, const char *format, ...) PRINTF_LIKE(4);
/* Fails with already_exists if a table or view has the name, or with `conflict` if it took the name since the base. */
bool draft_refuse_taken(const Draft *draft, const char *kind, const char *name, int64_t taken_at, Error *error);

/* ---- Operations. Pointers in their errors are relative to the operation. ---- */

typedef bool Applier(Draft *draft, const Operation *operation, Error *error);

Applier apply_create_schema, apply_create_table, apply_import_files, apply_append, apply_rewrite;

/* Applies every operation of a commit that has the transaction to itself. */
bool draft_apply_all(Draft *draft, Error *error);
bool draft_check_requirements(Draft *draft, Error *error);
bool draft_check_reads(Draft *draft, Error *error);

#endif
