/*
 * The operations that a commit is made of. Each kind has a struct of its own, and Operation is the tagged union of them
 * all. Every struct begins with its target: the object that it names.
 *
 * The list at the end is the one place that enumerates the kinds. The enum, the union, the committer's table of
 * operation types and the table of decoders are all generated from it. src/commit/README.md says how to add one.
 */
#ifndef TARN_LAKE_COMMIT_OPERATIONS_H
#define TARN_LAKE_COMMIT_OPERATIONS_H

#include "tarn/lake/commit/defaults.h"
#include "tarn/lake/files.h"
#include "tarn/lake/iceberg.h"
#include "tarn/lake/loaded_files.h"
#include "tarn/lake/objects.h"
#include "tarn/lake/option_values.h"
#include "tarn/lake/rewrite.h"
#include "tarn/lake/table.h"

typedef enum {
    TARGET_LAKE,   /* it has no name */
    TARGET_SCHEMA, /* `name.schema` has all the parts of its name, and `name.name` is NULL */
    TARGET_TABLE,
    TARGET_VIEW,
    TARGET_MACRO,
    TARGET_TAG,      /* it has only `name.text` */
    TARGET_CONSUMER, /* likewise */
} TargetKind;

typedef struct {
    TargetKind kind;
    ObjectName name;
    int64_t id; /* NONE, or the id that a table of this name must have */
} OperationTarget;

/* ---- Schemas ---- */

typedef struct {
    OperationTarget schema;
    bool if_not_exists;
} CreateSchema;

typedef struct {
    OperationTarget schema;
    bool if_exists;
} DropSchema;

/* ---- Tables. A `to` is a new name, which may be quoted. Without a schema it stays in its own. ---- */

typedef struct {
    const char *column;
    Transform transform;
} PartitionBy;

typedef VECTOR(PartitionBy) PartitionByList;
typedef VECTOR(SortKey) SortByList;

typedef struct {
    OperationTarget table;
    VECTOR(Column) columns; /* their ids are NONE, unless files have them already */
    PartitionByList partition_by;
    SortByList sort_by;
    const char *comment, *uuid; /* each may be NULL */
    const char *folder;         /* complete, with its slash; NULL for the usual one */
    bool has_own_folder;        /* which is named after the uuid, whatever the table's name */
    bool if_not_exists, replace;
    bool keeps_grants; /* those of the table that it replaces pass to it */
} CreateTable;

typedef struct {
    OperationTarget table;
    bool if_exists;
} DropTable;

typedef struct {
    OperationTarget table;
    const char *to;
} RenameTable;

typedef struct {
    OperationTarget table;
    PartitionByList partition_by;
} SetPartitioning;

typedef struct {
    OperationTarget table;
    SortByList sort_by;
} SetSorting;

/* ---- Columns. A column is named by its path, such as `fare` or `address.city`. ---- */

typedef struct {
    OperationTarget table;
    Column column; /* its name is the path */
    bool if_not_exists;
} AddColumn;

typedef struct {
    OperationTarget table;
    const char *column;
    bool if_exists;
} DropColumn;

typedef struct {
    OperationTarget table;
    const char *column, *to;
} RenameColumn;

typedef struct {
    OperationTarget table;
    const char *column;
    /* What is NULL or unknown stays as it is. */
    const Column *new_type;
    const ColumnDefault *new_default;
    Truth nullable;
} AlterColumn;

/* Keeps later columns from taking ids up to this one, which files may have for columns that the table never had. */
typedef struct {
    OperationTarget table;
    int64_t last_id;
} ReserveColumnIds;

/* ---- Comments and options ---- */

typedef struct {
    OperationTarget object; /* a table or a view */
    const char *column;     /* NULL for the object's own comment */
    const char *comment;    /* NULL removes it */
} SetComment;

typedef struct {
    OperationTarget scope; /* the lake, a schema or a table */
    const OptionType *option;
    const char *value; /* from option_parse_value; NULL removes it */
} SetOption;

/* Of one object. DuckDB reads every table's and view's whenever any definition has changed. */
#define PROPERTY_LIMIT 1000
#define PROPERTIES_SIZE_LIMIT MEBIBYTE

typedef struct {
    OperationTarget object; /* a schema, a table or a view */
    /* The keys differ, and a NULL value removes its key. `comment` is the object's comment, except that a table's is
     * set only by set_comment. */
    Properties changes;
} SetProperties;

/* ---- Views and macros. SQL in DuckDB's dialect has passed sql_check. ---- */

typedef struct {
    OperationTarget view;
    ViewDefinition definition;
    bool if_not_exists, replace;
} CreateView;

typedef struct {
    OperationTarget view;
    bool if_exists;
} DropView;

typedef struct {
    OperationTarget view;
    const char *to;
} RenameView;

/* Gives a view another dialect, query and aliases. Unlike a replacement, it keeps its id, comment and properties. */
typedef struct {
    OperationTarget view;
    ViewDefinition definition;
} RedefineView;

typedef struct {
    OperationTarget macro;
    MacroDefinition implementations; /* at least one, and all of one type */
    bool if_not_exists, replace;
} CreateMacro;

typedef struct {
    OperationTarget macro;
    bool if_exists;
} DropMacro;

/* ---- Tags ---- */

typedef struct {
    OperationTarget tag;
    SnapshotChoice snapshot; /* AT_HEAD is the one that the commit makes */
    bool replace;
} CreateTag;

typedef struct {
    OperationTarget tag;
    bool if_exists;
} DropTag;

/* ---- Consumers of the change feed ---- */

typedef struct {
    OperationTarget consumer;
    OperationTarget table; /* without `name.text` it is found by its id, and may have been dropped */
    SnapshotChoice position;
    int64_t expected; /* where the consumer must be, if it exists */
} MoveConsumer;

/* ---- Adding data ---- */

/* What a writer says of one column of its file. */
typedef struct {
    const char *column;
    InputValue min, max;
    ColumnStats stats; /* without column_id, min and max */
} StatsSpec;

/* What a writer says of its file. */
typedef struct {
    const char *path;
    int64_t record_count, size_bytes;
    int64_t footer_size, partition_id; /* each may be NONE */
    const char *encryption_key;
    bool has_row_ids;
    InputRecord partition_values;
    VECTOR(StatsSpec) stats;
} FileSpec;

typedef struct {
    OperationTarget table;
    VECTOR(FileSpec) files;
} AppendFiles;

typedef struct {
    OperationTarget table;
    TextList paths; /* each may be a pattern */
    bool create, allow_missing, ignore_extra_columns, skip_loaded;
} ImportFiles;

/* Remembers the files that the commit's rows come from. */
typedef struct {
    OperationTarget table;
    LoadedFiles files;
    int64_t new_at; /* NONE, or a snapshot at which none had been loaded: it is a conflict if one has been since */
} NoteLoadedFiles;

typedef struct {
    OperationTarget table;
    InputRows rows;
    IdList row_ids; /* empty, or for an update the id that each row keeps */
} InsertRows;

/* A file whose footer Tarn has compared with the table's columns, as they are at this point of the commit. */
typedef struct {
    const char *path;        /* as its writer gave it, which is the one to check and to remember */
    const char *second_path; /* NULL, or a new link or copy in the table's folder, which the table gets instead */
    int64_t record_count, size_bytes, footer_size;
    ColumnStatsList stats;
    Mapping mapping; /* without its id; it has no fields if the file's own ids will do */
    FileBuckets buckets;
    const DeleteFile *deletes; /* NULL, or with only its path, count and sizes */
} InspectedFile;

typedef VECTOR(InspectedFile) InspectedFiles;

typedef struct {
    OperationTarget table;
    InspectedFiles files;
} AddFiles;

/* ---- Removing data ---- */

typedef struct {
    int64_t file_id;
    IdList positions;
} FilePositions;

typedef struct {
    OperationTarget table;
    VECTOR(FilePositions) files;
    IdList row_ids; /* of inlined rows */
} DeleteRows;

typedef struct {
    OperationTarget table;
    DeleteFiles files; /* without id and lifetime; each path is as the writer gave it */
} AddDeleteFiles;

typedef struct {
    OperationTarget table;
    IdList file_ids;
} DropFiles;

typedef struct {
    OperationTarget table;
} TruncateTable;

/* ---- Restoring, cloning and rewriting ---- */

typedef struct {
    OperationTarget table;
    SnapshotChoice to;
} RestoreTable;

typedef struct {
    OperationTarget table, from;
    SnapshotChoice at;
} CloneTable;

typedef struct {
    OperationTarget table, from;
} PublishTable;

typedef struct {
    OperationTarget table;
    SnapshotChoice snapshot;
} RevertSnapshot;

/* The outcome of a flush or a compaction. */
typedef struct {
    OperationTarget table;
    const Rewrite *rewrite;
} RewriteTable;

/* ---- The frame of an Iceberg commit ---- */

/* Fails with `conflict` if the table's definition has changed since a snapshot. */
typedef struct {
    OperationTarget table;
    int64_t since;
    bool with_rows;      /* or its rows, or the files that hold them */
    bool with_tags;      /* or the lake's tags */
    int64_t tags_digest; /* as they were */
} RequireUnchanged;

/* A file that its writer no longer needs once the commit has landed. */
typedef struct {
    const char *path; /* complete */
    int64_t size_bytes;
} SpentFile;

typedef VECTOR(SpentFile) SpentFiles;

/* It makes a snapshot even if nothing else has changed, because a streaming writer may be noting its position. */
typedef struct {
    OperationTarget table;
    ClientSnapshot snapshot;
    SpentFiles spent;
} NoteClientSnapshot;

/* ---- The list of kinds: X(enum constant, name and union member, struct) ---- */

/* Those that a request can hold. */
#define REQUEST_OPERATIONS(X)                                                                                          \
    X(OP_CREATE_SCHEMA, create_schema, CreateSchema)                                                                   \
    X(OP_DROP_SCHEMA, drop_schema, DropSchema)                                                                         \
    X(OP_CREATE_TABLE, create_table, CreateTable)                                                                      \
    X(OP_DROP_TABLE, drop_table, DropTable)                                                                            \
    X(OP_RENAME_TABLE, rename_table, RenameTable)                                                                      \
    X(OP_ADD_COLUMN, add_column, AddColumn)                                                                            \
    X(OP_DROP_COLUMN, drop_column, DropColumn)                                                                         \
    X(OP_RENAME_COLUMN, rename_column, RenameColumn)                                                                   \
    X(OP_ALTER_COLUMN, alter_column, AlterColumn)                                                                      \
    X(OP_SET_PARTITIONING, set_partitioning, SetPartitioning)                                                          \
    X(OP_SET_SORTING, set_sorting, SetSorting)                                                                         \
    X(OP_SET_COMMENT, set_comment, SetComment)                                                                         \
    X(OP_SET_OPTION, set_option, SetOption)                                                                            \
    X(OP_CREATE_VIEW, create_view, CreateView)                                                                         \
    X(OP_DROP_VIEW, drop_view, DropView)                                                                               \
    X(OP_RENAME_VIEW, rename_view, RenameView)                                                                         \
    X(OP_CREATE_MACRO, create_macro, CreateMacro)                                                                      \
    X(OP_DROP_MACRO, drop_macro, DropMacro)                                                                            \
    X(OP_CREATE_TAG, create_tag, CreateTag)                                                                            \
    X(OP_DROP_TAG, drop_tag, DropTag)                                                                                  \
    X(OP_MOVE_CONSUMER, move_consumer, MoveConsumer)                                                                   \
    X(OP_APPEND_FILES, append_files, AppendFiles)                                                                      \
    X(OP_IMPORT_FILES, import_files, ImportFiles)                                                                      \
    X(OP_INSERT_ROWS, insert_rows, InsertRows)                                                                         \
    X(OP_DELETE_ROWS, delete_rows, DeleteRows)                                                                         \
    X(OP_ADD_DELETE_FILES, add_delete_files, AddDeleteFiles)                                                           \
    X(OP_DROP_FILES, drop_files, DropFiles)                                                                            \
    X(OP_TRUNCATE_TABLE, truncate_table, TruncateTable)                                                                \
    X(OP_RESTORE_TABLE, restore_table, RestoreTable)                                                                   \
    X(OP_CLONE_TABLE, clone_table, CloneTable)                                                                         \
    X(OP_PUBLISH_TABLE, publish_table, PublishTable)                                                                   \
    X(OP_REVERT_SNAPSHOT, revert_snapshot, RevertSnapshot)

/* The others are made by maintenance and loads, and from Iceberg's requests. */
#define ALL_OPERATIONS(X)                                                                                              \
    REQUEST_OPERATIONS(X)                                                                                              \
    X(OP_SET_PROPERTIES, set_properties, SetProperties)                                                                \
    X(OP_REDEFINE_VIEW, redefine_view, RedefineView)                                                                   \
    X(OP_RESERVE_COLUMN_IDS, reserve_column_ids, ReserveColumnIds)                                                     \
    X(OP_ADD_FILES, add_files, AddFiles)                                                                               \
    X(OP_NOTE_LOADED_FILES, note_loaded_files, NoteLoadedFiles)                                                        \
    X(OP_REQUIRE_UNCHANGED, require_unchanged, RequireUnchanged)                                                       \
    X(OP_NOTE_CLIENT_SNAPSHOT, note_client_snapshot, NoteClientSnapshot)                                               \
    X(OP_REWRITE_TABLE, rewrite_table, RewriteTable)

#define OPERATION_CONSTANT(kind, name, Struct) kind,
#define OPERATION_MEMBER(kind, name, Struct) Struct name;

typedef enum {
    ALL_OPERATIONS(OPERATION_CONSTANT) OPERATION_KIND_COUNT,
} OperationKind;

typedef struct {
    OperationKind kind;
    union {
        OperationTarget target; /* valid for every kind, since each struct begins with one */
        ALL_OPERATIONS(OPERATION_MEMBER)
    };
} Operation;

/* Such as "create_table". */
const char *operation_name(OperationKind kind);

#endif
