/*
 * What clone_table, publish_table and revert_snapshot share. Each gives a table files and rows of a source, which for a
 * revert is the table's own past, and may take others away.
 *
 * A storage task reads the catalog, decides on a plan, and makes the links and delete files that it needs. Under the
 * writers' lock the operation only checks that the plan still holds, and writes it.
 */
#ifndef TARN_COMMIT_CLONE_TRANSFER_H
#define TARN_COMMIT_CLONE_TRANSFER_H

#include "file_rows.h"
#include "tarn/base/thread.h"

#define CHANGES_TABLE (EFFECT_INSERTS | EFFECT_DELETES | EFFECT_ALTERS | EFFECT_DROPS)
/* The effects after which a row may be gone, or in another place. */
#define MOVES_ROWS (EFFECT_ENDS_ROWS | EFFECT_MERGES | EFFECT_EDITS_HISTORY)

/* What happens to one data file. Zeroed is nothing. */
typedef struct {
    const DataFile *ended;   /* of the table */
    const DataFile *reduced; /* of the table, which stays and gets the deletes below */
    const DataFile *copied;  /* of the source, which the table gets with the deletes below */
    FileDuplicate link;      /* of the copy */
    bool is_linked;          /* by an earlier plan */
    int64_t visible_count;   /* of the copy's rows */

    IdList positions;              /* inlined deletes */
    const DeleteFile *delete_file; /* NULL, or one that has been written, or one of the source's */
    FileDuplicate delete_link;     /* without `from` if it has been written */
} FileChange;

typedef struct {
    const char *inlined_table;
    IdList row_ids;
} EndedRows;

typedef struct Transfer Transfer;

typedef struct {
    const Transfer *transfer;
    Arena *arena;
    pthread_mutex_t mutex; /* guards the arena while files are worked on in parallel */
    const Storage *storage;
    DbConnection *db; /* in a transaction that reads, until plan_end_reading */
    Snapshot head;    /* as that saw it */
    Snapshot at;      /* the snapshot whose files it copies, which must not expire */
    TableContents source;

    VECTOR(FileChange) files; /* those that are copied ascend by id */
    VECTOR(EndedRows) ended_rows;
    VECTOR(NewRow) added_rows; /* in the layout of `source.table` */
    _Atomic(int64_t) inlined_delete_count;

    TableCounts counts; /* of the source, if it is another table */
    bool has_bounds;    /* the source's table-level bounds cover all that is added */
} TransferPlan;

typedef struct {
    const char *name;   /* such as "clone" */
    const char *prefix; /* of the new paths */
    bool (*decide)(TransferPlan *plan, Error *error);
    /* The effects that make a plan stale: on the table, on the table if it is to lose rows, and on the source. */
    EffectSet spoils_table, spoils_removal, spoils_source;
} TransferType;

/* It lives in the commit's arena. */
struct Transfer {
    StorageTask task;
    const TransferType *type;
    Database *database;
    bool is_confined;
    /* The operation sets what it needs of these. */
    int64_t table_id, source_id;
    const char *folder; /* the table's, from folder_normalize */
    SnapshotChoice snapshot;

    TransferPlan *plan; /* NULL until the task has succeeded */
};

/* ---- Under the writers' lock: transfer.c ---- */

/* The one that the commit keeps for this operation. `table_id` is NONE for a table that each attempt makes anew. */
Transfer *transfer_find(CommitContext *context, const TransferType *type, int64_t table_id, int64_t source_id);
/* Sets `*plan` if there is one that still holds. Otherwise that is NULL, and the attempt has become provisional. */
bool transfer_await(CommitContext *context, Transfer *transfer, const TransferPlan **plan, Error *error);
/* Plans are made from what has been committed, so this refuses a table that an earlier operation has changed. */
bool transfer_check_committed(CommitContext *context, const Table *table, const char *key, Error *error);
/* Whether a later operation of the commit may change the table. */
bool transfer_is_followed(const CommitContext *context, const ObjectName *name);

/* ---- For `decide`: plan.c ---- */

/* Gives the connection back. Call it before any file is read. */
void plan_end_reading(TransferPlan *plan);
/* Records the source's files that another client has imported, so that their record can go along with them. */
bool plan_keep_registrations(TransferPlan *plan, Error *error);
void plan_make_room(TransferPlan *plan, size_t file_count);
/* Adds a row of an inlined table of the source. */
bool plan_add_row(TransferPlan *plan, const InlinedPart *part, const InlinedRow *row, Error *error);
/* The same row in the layout of `source.table`. */
bool plan_convert_row(const TransferPlan *plan, const InlinedPart *part, const InlinedRow *row, NewRow *converted,
                      Error *error);
void plan_end_row(TransferPlan *plan, const InlinedPart *part, const InlinedRow *row);

/* Several threads may call the rest at once, each for its own change. */
FileRows plan_file_rows(const TransferPlan *plan, Arena *scratch, const TableContents *contents, const DataFile *file);
/* Copies to the plan's arena. */
void *plan_keep(TransferPlan *plan, const void *data, size_t size);
/* Copies a file of the source as it is at `plan->at`. */
bool plan_copy_file(TransferPlan *plan, const FileRows *rows, FileChange *change, Error *error);
/* Copies it without these rows. */
bool plan_copy_part(TransferPlan *plan, const FileRows *rows, const PositionSet *hidden, FileChange *change,
                    Error *error);
/*
 * Deletes rows from a file of the table, which has `hidden` already. It ends if none is left. Without `*is_reduced`
 * the file cannot take that many deletes, and must be replaced by a copy.
 */
bool plan_reduce_file(TransferPlan *plan, const FileRows *rows, const PositionSet *hidden, const PositionSet *removed,
                      FileChange *change, bool *is_reduced, Error *error);

/* ---- Writing a plan: apply.c ---- */

bool plan_adds(const TransferPlan *plan);
bool plan_removes(const TransferPlan *plan);
/* Fills the result of an operation that has nothing to write. */
void plan_report_nothing(CommitContext *context);
/*
 * Writes the files, deletes and rows, logs that, and fills the operation's result. `table` has the definition that it
 * is to have. The caller updates the bounds and the next row id, and then retires the table.
 */
bool plan_apply(CommitContext *context, const TransferPlan *plan, CachedTable *table, Error *error);
/* The same for a source that is another table, with its statistics. Its imports after the snapshot go along. */
bool plan_apply_other(CommitContext *context, const TransferPlan *plan, CachedTable *table, int64_t imported_after,
                      Error *error);

/* ---- Definitions: definition.c ---- */

/*
 * Gives a table the columns, partitioning, sort order, comments and properties that `source` has at a snapshot.
 * `table` is its present definition.
 */
bool definition_copy(CommitContext *context, const Table *source, int64_t at, const Table *table, bool *has_changed,
                     Error *error);
/* Records the versions of columns that the source's files may hold and the table has never had. */
bool definition_copy_former_columns(CommitContext *context, const Table *source, int64_t at, const Table *table,
                                    Error *error);
/* The id of a partitioning of the table that has the keys of one of the source's. It adds one if it must. */
int64_t definition_copy_partitioning(CommitContext *context, const Table *source, int64_t partition_id,
                                     const Table *table);
/* Respells the bounds of the files from `first_file_id` on, where a float32 column at `at` is float64 in `wanted`. */
void definition_widen_float_bounds(CommitContext *context, const TableHistory *history, int64_t at, const Table *wanted,
                                   int64_t first_file_id);

#endif
