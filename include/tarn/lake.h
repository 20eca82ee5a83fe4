/* The model of a lake: snapshots, changes, schemas, tables and files. No I/O. */
#ifndef TARN_LAKE_H
#define TARN_LAKE_H

#include "tarn/lake/rights.h"
#include "tarn/value.h"

/* ---- Snapshots ---- */

#define FOREVER INT64_MAX

/* The snapshots in which a catalog row holds: from `begin`, up to but not including `end`. */
typedef struct {
    int64_t begin, end;
} Lifetime;

static inline bool lifetime_holds(Lifetime life, int64_t snapshot)
{
    return life.begin <= snapshot && snapshot < life.end;
}

typedef struct {
    int64_t id;
    int64_t time; /* microseconds from 1970 */
    int64_t schema_version, next_catalog_id, next_file_id;
} Snapshot;

/* Which snapshot a read wants. Zeroed is the newest. */
typedef struct {
    enum {
        AT_HEAD,
        AT_ID,
        AT_TIME,
        AT_TAG,
    } kind;
    int64_t number; /* the id or the time */
    const char *tag;
    int64_t time_of_id; /* the time that the caller knows the id by, or 0 */
    bool is_position;   /* the caller builds on what it read there, so an id alone must be beyond doubt */
} SnapshotChoice;

/* A duration such as `12h` or `7 days`. Refuses one that is negative, or has a unit that could be mistaken. */
bool duration_read(Arena *arena, const char *text, Interval *duration, Error *error);
/* The same as a length, where a month may count as 30 days. */
bool duration_parse(Arena *arena, const char *text, int64_t *micros, Error *error);
/* A timestamp, or a duration that leads by the calendar from `now` into the future (`direction` 1) or past (-1). */
bool time_parse_relative(Arena *arena, const char *text, int64_t now, int direction, int64_t *time, Error *error);

/* ---- changes_made, in the order in which DuckDB writes it ---- */

typedef enum {
    CHANGE_UNKNOWN,
    CHANGE_DROPPED_SCHEMA,
    CHANGE_DROPPED_TABLE,
    CHANGE_DROPPED_VIEW,
    CHANGE_DROPPED_SCALAR_MACRO,
    CHANGE_DROPPED_TABLE_MACRO,
    CHANGE_CREATED_SCHEMA,
    CHANGE_CREATED_TABLE,
    CHANGE_CREATED_VIEW,
    CHANGE_CREATED_SCALAR_MACRO,
    CHANGE_CREATED_TABLE_MACRO,
    CHANGE_INSERTED_INTO_TABLE,
    CHANGE_DELETED_FROM_TABLE,
    CHANGE_ALTERED_TABLE,
    CHANGE_ALTERED_VIEW,
    CHANGE_INLINED_INSERT,
    CHANGE_INLINED_DELETE,
    CHANGE_INLINE_FLUSH,
    CHANGE_MERGE_ADJACENT,
    CHANGE_REWRITE_DELETE,
    CHANGE_COMPACTED_TABLE,
    CHANGE_KIND_COUNT,
} ChangeKind;

typedef struct {
    ChangeKind kind;
    int64_t id;    /* NONE for the created_* kinds */
    TextList name; /* the parts of what a created_* kind made; for CHANGE_UNKNOWN, the text that was not understood */
} Change;

typedef VECTOR(Change) Changes;

/* Never fails: whatever is not understood, NULL and the empty text included, becomes CHANGE_UNKNOWN. */
Changes changes_parse(Arena *arena, const char *text);
/* Leaves out repeated ids. */
const char *changes_format(Arena *arena, const Changes *changes);
const char *change_kind_name(ChangeKind kind);

/* ---- Names ---- */

#define NAME_LENGTH_LIMIT 1024
#define TEXT_LENGTH_LIMIT MEBIBYTE

/* A table, view or macro as a request names it. */
typedef struct {
    TextList schema; /* outermost first; `main` if none was given */
    const char *name;
    const char *text; /* qualified, and quoted where needed: equal objects have texts that differ only in case */
} ObjectName;

bool object_name_parse(Arena *arena, const char *text, ObjectName *name, Error *error);
bool schema_name_parse(Arena *arena, const char *text, TextList *parts, Error *error);
/* The parts, and then `last` unless it is NULL, as one SQL name. */
const char *name_join(Arena *arena, const TextList *parts, const char *last);
/* A column's name as DuckDB's SQL reads it: quoted only if it has to be. */
const char *name_as_expression(Arena *arena, const char *name);
/* Refuses an empty name and one past the limit. */
bool name_check(const char *name, Error *error);
/* Refuses a comment, a message or the like that is past the limit. It may be NULL. `key` is its member in a request. */
bool text_check_length(const char *key, const char *text, Error *error);

/* A catalog path, which is either complete or relative to `folder`. */
const char *path_resolve(Arena *arena, const char *folder, const char *path, bool is_relative);

typedef struct {
    int64_t id;
    Lifetime life;
    TextList name;    /* outermost first */
    IdList lineage;   /* the id of each part of the name */
    const char *path; /* complete */
} Schema;

/* ---- Tables ---- */

typedef struct {
    Lifetime life;
    Schema schema;
    const char *name;
    const char *text; /* as ObjectName.text */
    const char *path; /* complete */
} TableVersion;

typedef struct {
    Lifetime life;
    int64_t parent; /* a column id, or NONE */
    int64_t order;
    Column column; /* without children and comment */
} ColumnVersion;

typedef struct {
    Lifetime life;
    int64_t column_id; /* NONE for the table's own */
    const char *text;
} Comment;

typedef struct {
    int64_t column_id;
    Transform transform;
} PartitionKey;

typedef struct {
    int64_t id;
    Lifetime life;
    VECTOR(PartitionKey) keys;
} PartitionSpec;

typedef struct {
    const char *expression, *dialect, *direction, *null_order;
} SortKey;

typedef struct {
    int64_t id;
    Lifetime life;
    VECTOR(SortKey) keys;
} SortSpec;

/* Every definition that a table has had. */
typedef struct {
    int64_t id;
    const char *uuid;
    VECTOR(TableVersion) versions; /* oldest first; none if there is no such table */
    VECTOR(ColumnVersion) columns; /* by parent, then order */
    VECTOR(Comment) comments;
    VECTOR(PartitionSpec) partitionings;
    VECTOR(SortSpec) sortings;
} TableHistory;

/* A table at one snapshot. It points into its history. */
typedef struct {
    int64_t id;
    const TableHistory *history;
    const TableVersion *version;
    const Column *columns;
    size_t column_count;
    const char *comment;
    const PartitionSpec *partitioning; /* NULL if it has no keys */
    const SortSpec *sorting;           /* likewise */
} Table;

/* NULL if the table did not exist then. */
const TableVersion *history_version_at(const TableHistory *history, int64_t snapshot);
/* False if the table did not exist then. */
bool history_table_at(Arena *arena, const TableHistory *history, int64_t snapshot, Table *table);
/* Gives each column the widest type that it had from `since` to `snapshot`. Only a restore narrows one. */
void table_widen_types(Table *table, int64_t since, int64_t snapshot);
/* The columns alone, whether or not the table's own row still holds. */
const Column *history_columns_at(Arena *arena, const TableHistory *history, int64_t snapshot, size_t *count);
/* The table's own for a `column_id` of NONE. NULL if there is none. */
const char *history_comment_at(const TableHistory *history, int64_t column_id, int64_t snapshot);
const PartitionSpec *history_partitioning(const TableHistory *history, int64_t partition_id);
/*
 * Whether a column is a partition key whose stored values can be trusted. They were hashed and written in the type of
 * their time, which only a change between signed integers of up to 64 bits leaves alone.
 */
bool history_can_prune_partitions(const TableHistory *history, int64_t column_id);
/* Whether this version of a column is float32, and its present one float64. */
bool history_is_widened_float(const TableHistory *history, const ColumnVersion *old);
/* Whether `wanted` has one value in each row: it is among `columns`, or reached from them through structs only. */
bool columns_hold_per_row(const Column *columns, size_t count, const Column *wanted);
/* Whether two column lists have the same ids, names and types, at every depth. */
bool columns_same_layout(const Column *a, size_t a_count, const Column *b, size_t b_count);

/* ---- Rows and files ---- */

typedef struct {
    int64_t id;
    Lifetime life;
    const char *path;
    bool path_is_relative; /* to the table's folder */
    bool is_parquet;
    int64_t record_count, size_bytes;
    int64_t footer_size, row_id_start, partition_id, mapping_id, partial_max; /* each may be NONE */
    const char *encryption_key;
    TextList partition_values; /* in key order, NULL for SQL NULL; fewer than the keys if the catalog lacks some */
} DataFile;

typedef struct {
    int64_t id, data_file_id;
    Lifetime life;
    const char *path;
    bool path_is_relative;
    const char *format;
    int64_t delete_count, size_bytes, footer_size, partial_max; /* each may be NONE */
    const char *encryption_key;
} DeleteFile;

/* A row of a data file that was deleted in the catalog, without a delete file. */
typedef struct {
    int64_t file_id, position, snapshot;
} InlinedDelete;

typedef VECTOR(DeleteFile) DeleteFiles;
typedef VECTOR(InlinedDelete) InlinedDeletes;

/* A PostgreSQL table that holds rows of one layout. */
typedef struct {
    const char *name;
    int64_t schema_version;
    int64_t snapshot; /* one at which the table had that layout; NONE if the catalog does not say */
} InlinedTable;

typedef VECTOR(InlinedTable) InlinedTables;

/* The columns of an inlined table. */
const Column *history_inlined_columns(Arena *arena, const TableHistory *history, const InlinedTable *inlined,
                                      size_t *count);

typedef struct {
    int64_t row_id;
    Lifetime life;
    const Value *values;
} InlinedRow;

/* A row of ducklake_name_mapping. */
typedef struct {
    int64_t id, parent; /* within the mapping; the parent may be NONE */
    const char *name;
    int64_t column_id;
    bool is_partition;
} MappingField;

typedef struct {
    int64_t id;
    VECTOR(MappingField) fields;
} Mapping;

typedef VECTOR(Mapping) Mappings;

const Mapping *mappings_find(const Mappings *mappings, int64_t id);

/* ---- Table-level statistics, which DuckDB trusts and Tarn only maintains ---- */

typedef struct {
    int64_t column_id;
    Truth contains_null, contains_nan;
    const char *min, *max;
    bool has_extra;
} TableColumnStats;

typedef struct {
    bool exists;
    int64_t record_count, next_row_id, size_bytes;
    VECTOR(TableColumnStats) columns;
} TableStats;

#endif
