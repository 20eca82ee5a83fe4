/*
 * One attempt to apply one commit, inside the committer's transaction. Operations check the catalog and queue their
 * statements through the context, which also gathers what can only be written at the end: the snapshot with its list of
 * changes, the inlined rows, and the result.
 */
#ifndef TARN_COMMIT_TRANSACTION_CONTEXT_H
#define TARN_COMMIT_TRANSACTION_CONTEXT_H

#include "writer_cache.h"

/* A row on its way into an inlined table. Its values and cells are those that values.h has parsed. */
typedef struct {
    int64_t row_id; /* NONE until a new row is given its id */
    const Value *values;
    const char *const *cells; /* the same values as PostgreSQL's text; NULL for NULL */
} NewRow;

typedef struct {
    const Column *columns; /* the layout that they were parsed for */
    size_t column_count, count;
    NewRow *items;
} NewRows;

typedef struct DeletedRows DeletedRows;
typedef struct BoundOperations BoundOperations;
typedef struct CommentedTable CommentedTable;
typedef struct GroupReads GroupReads;

/* A table whose layout or inlined rows the commit changes. Its inlined table is chosen at the end. */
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
} ChangedTable;

typedef struct {
    WriterCache *cache;
    DbConnection *db;
    Arena *arena;
    Commit *commit;
    Snapshot head; /* the snapshot before this one */
    Snapshot next; /* the one being made; its counters move as ids are taken */
    /* The snapshot at which names are looked up: `next` for an exclusive commit, the lake's head in a group. */
    int64_t visible;
    bool is_shared;                 /* it is being bound in a group, and may change nothing */
    bool leaves_group;              /* it has turned out to need a transaction of its own */
    const BoundOperations *earlier; /* those of the commits before it in its group */
    GroupReads *group_reads;        /* NULL unless it is being bound in a group */
    const char *unread_cause;       /* NULL, or why a column of a file could not be read */
    Changes changes;
    IdList unlogged; /* the schemas and tables whose options it sets, and NONE for a tag */
    VECTOR(ChangedTable) changed;
    CommentedTable *commented; /* by the run of set_comment that is being applied */
    bool tags_next;            /* a tag names `next`, and must name the head if no snapshot is made */
    bool is_provisional;       /* an operation has left out its changes, so this attempt will be rolled back */
    size_t values_size;        /* of the parsed values that the operations so far have used */
    size_t deferred_count;     /* the operations that were skipped, because their values have yet to be parsed */
    size_t position;           /* of the operation that is being applied */
    OperationResult *result;   /* that operation's */
    const char *summary;       /* NULL, or what its clones, publishes, reverts and restores did */

    /* See staging.h. */
    int64_t first_file_id; /* of this attempt; the head's next one, unless it has staged details */
    bool may_stage;
    size_t staged_count; /* the calls so far whose details were not written at once */
} CommitContext;

void context_begin(CommitContext *context, WriterCache *cache, Commit *commit, const Snapshot *head, int64_t visible);
/* Writes what was left until the end, the snapshot and the idempotency record, and sets the commit's result. */
bool context_finish(CommitContext *context, int64_t time, Error *error);
/* Call it before each operation is applied. */
void context_begin_operation(CommitContext *context, size_t position);
/* Gives up binding the commit in its group. Always false. */
bool context_leave_group(CommitContext *context, Error *error);
/* What the `prepare` of the current operation has read. */
const void *context_prepared(const CommitContext *context);

/* ---- The snapshot's list of changes, and its ids ---- */

void context_log(CommitContext *context, ChangeKind kind, int64_t id);
/* `name` is NULL for a schema. */
void context_log_created(CommitContext *context, ChangeKind kind, const TextList *schema, const char *name);
/* Takes back such an entry, if there is one: the commit has dropped or renamed what it created. */
void context_unlog_created(CommitContext *context, ChangeKind kind, const TextList *schema, const char *name);
/* Logs a drop. For what the commit itself has made, it takes back every entry with the id instead. */
void context_log_dropped(CommitContext *context, ChangeKind kind, int64_t id);
/* Whether this commit made the schema, table, view or macro. */
bool context_made(const CommitContext *context, int64_t id);
/* Every change to a definition must call this, or attached DuckDBs keep the old one. */
void context_raise_schema_version(CommitContext *context);
/* The pointer lasts until the next call. */
ChangedTable *context_note_changed_table(CommitContext *context, const Table *table);
/* An id, a folder and, unless one is given, a uuid for a new schema, table or view. */
NewObject context_new_object(CommitContext *context, const char *name, int64_t schema_id, const char *uuid);

/* ---- What the writer saw ---- */

/* Whether a snapshot is one that the writer cannot have seen. */
bool context_is_concurrent(const CommitContext *context, int64_t snapshot);
/* Fails with `conflict` if others have changed the table's definition since the base snapshot. */
bool context_check_unaltered(const CommitContext *context, const Table *table, Error *error);
/* `activity` completes "a commit that ...". */
bool context_require_base(const CommitContext *context, const char *activity, Error *error);
/* Fails with `conflict` if the name meant another table, or none, at the base snapshot. */
bool context_find_table(CommitContext *context, const OperationTarget *target, CachedTable **table, Error *error);
/* Turns table_not_found into a conflict if the table was there at the base snapshot. */
void context_explain_absence(CommitContext *context, const ObjectName *name, Error *error);
/* The table as the writer saw it. False without a base snapshot, and for a table that this commit made. */
bool context_table_at_base(CommitContext *context, const CachedTable *table, Table *seen);
/* Fails with `conflict`. `conflicting` is the snapshot that got there first, or NONE. */
bool context_conflict(const CommitContext *context, int64_t conflicting, Error *error, const char *format, ...)
    PRINTF_LIKE(4);
/*
 * The same for a conflict that no later commit can undo, so that a client may remove the commit's files. One over a
 * name or a column is not permanent, because a second rename or a restore can take it back.
 */
bool context_permanent_conflict(const CommitContext *context, int64_t conflicting, Error *error, const char *format,
                                ...) PRINTF_LIKE(4);
/*
 * Refuses a name that another object has: with already_exists, or with `conflict` if it took the name since the base.
 * `key` is the operation's member that has the name.
 */
bool context_refuse_taken(const CommitContext *context, const char *key, const char *kind, const char *name,
                          int64_t taken_at, Error *error);

/* ---- The commit's conditions ---- */

bool context_check_requirements(CommitContext *context, Error *error);
bool context_check_reads(CommitContext *context, Error *error);

#endif
