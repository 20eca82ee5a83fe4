/*
 * Browsing a lake: its description, its history, and the schemas, tables, views, macros and tags that it holds.
 *
 * Every call blocks, reads one state of the lake, and sees every commit that finished before it was made. It shows only
 * what the session's rights allow, and fails for a hidden object just as for a missing one. A page may end before its
 * limit, to bound its size or the time that it takes; only a `next.start` of NONE ends a list. A request's `at` chooses
 * the snapshot of a first page, and later pages stay at the cursor's. Results live in the session's arena.
 */
#ifndef TARN_CATALOG_BROWSE_H
#define TARN_CATALOG_BROWSE_H

#include "tarn/catalog.h"
#include "tarn/lake/actions.h"
#include "tarn/lake/counts.h"
#include "tarn/lake/objects.h"
#include "tarn/lake/page.h"
#include "tarn/lake/snapshot.h"

/* ---- The lake ---- */

typedef struct {
    const char *format_version;
    bool is_encrypted;
    Truth owns_data_path; /* unknown for a read-only lake, and until the owner file has been read */
    Snapshot head;
    ListedOptions options;
} LakeDescription;

bool catalog_describe_lake(const CatalogSession *session, LakeDescription *description, Error *error);

typedef struct {
    Tags tags; /* by name */
    PageCursor next;
} TagList;

/* Needs the right to read the whole lake. Tags have no history, so a later page shows them as they are by then. */
bool catalog_list_tags(const CatalogSession *session, const PageRequest *page, TagList *list, Error *error);

/* ---- Snapshots ---- */

typedef struct {
    Snapshot snapshot;
    Changes changes;    /* those that the caller may see */
    CommitNote note;    /* empty if any part of the commit is hidden from the caller */
    const char *caller; /* who made it; NULL if that is not known, and where the note is hidden */
    /* Only if the request is `with_actions`. */
    Actions actions;  /* those that the caller may see; in the list of a table, that table's */
    bool follows_gap; /* the snapshot before it has expired, so its counts include what was done in those */
} SnapshotDescription;

bool catalog_describe_snapshot(const CatalogSession *session, int64_t id, SnapshotDescription *description,
                               Error *error);

typedef struct {
    const ObjectName *table; /* NULL, or the table whose snapshots are wanted, by its name at `at` */
    SnapshotChoice at;       /* the newest one to list */
    PageRequest page;
    bool with_actions; /* it then also lists every snapshot that follows a gap */
} SnapshotListRequest;

typedef struct {
    VECTOR(SnapshotDescription) snapshots; /* newest first */
    PageCursor next;
} SnapshotList;

/* Leaves out the snapshots in which the caller may see no change. */
bool catalog_list_snapshots(const CatalogSession *session, const SnapshotListRequest *request, SnapshotList *list,
                            Error *error);

/* ---- Schemas, tables, views and macros ---- */

typedef struct {
    ObjectKind kind;
    const TextList *schema;    /* NULL for all. Of schemas, it selects that one and those directly in it. */
    const char *with_property; /* NULL, or a key that the objects must have */
    bool with_definitions;
    SnapshotChoice at;
    PageRequest page;
} ObjectListRequest;

typedef struct {
    Snapshot snapshot;
    ListedObjects objects; /* in ascending id */
    /* With definitions, the array for the kind has one item for each object. The others are NULL. */
    TableDetails *tables;
    ViewDefinition *views;
    MacroDefinition *macros;
    PageCursor next;
} ObjectList;

bool catalog_list_objects(const CatalogSession *session, const ObjectListRequest *request, ObjectList *list,
                          Error *error);

/* At the head. A caller who may read only some tables in the schema finds it, but gets no properties. */
bool catalog_read_schema_properties(const CatalogSession *session, const TextList *name, Properties *properties,
                                    Error *error);

typedef struct {
    Snapshot snapshot;
    Table table;           /* its history may go on after `snapshot` */
    ListedOptions options; /* those in effect now, since DuckLake keeps no history of them */
} TableDescription;

/* Takes one round trip to PostgreSQL if the table's definition is cached. */
bool catalog_describe_table(const CatalogSession *session, const ObjectName *name, const SnapshotChoice *at,
                            TableDescription *description, Error *error);

typedef struct {
    Snapshot snapshot;
    ListedObject object;
    ViewDefinition definition;
    Properties properties; /* its comment is among them */
} ViewDescription;

bool catalog_describe_view(const CatalogSession *session, const ObjectName *name, const SnapshotChoice *at,
                           ViewDescription *description, Error *error);

/* ---- Counts of rows and files ---- */

/* The ids may come in any order, and repeat. */
typedef struct {
    const ObjectName *table; /* by its name at the last of the snapshots; NULL to go by `table_ids` */
    IdList table_ids;
    IdList snapshots; /* empty for the head */
} CountsRequest;

typedef struct {
    int64_t table_id;
    TableCounts *counts; /* one for each of the result's snapshots */
} CountedTable;

typedef struct {
    IdList snapshots;            /* ascending */
    VECTOR(CountedTable) tables; /* in ascending id */
} CountsResult;

/* May read Parquet files, up to a budget for the whole call. Past that, counts are marked as not exact. */
bool catalog_count(const CatalogSession *session, const CountsRequest *request, CountsResult *result, Error *error);

typedef struct {
    Snapshot snapshot;
    int64_t rows, size_bytes; /* a flushed or merged file's bytes are shared among the snapshots of its rows */
    bool has_exact_rows, has_exact_size;
    bool follows_gap;
} GrowthPoint;

typedef struct {
    VECTOR(GrowthPoint) points; /* oldest first; of a long history a selection, which has the peaks and troughs */
    int64_t snapshot_count;     /* from which they were selected */
    bool is_complete;           /* false if older snapshots were left out */
} Growth;

/* A table's rows and size at the snapshots that changed it or follow a gap, up to `at`. It reads files likewise. */
bool catalog_trace_growth(const CatalogSession *session, const ObjectName *name, const SnapshotChoice *at,
                          Growth *growth, Error *error);

#endif
