/* The statements of a commit. tarn/store.h says how they are queued. */
#ifndef TARN_STORE_WRITE_H
#define TARN_STORE_WRITE_H

#include "tarn/store.h"

/* ---- The transaction ---- */

typedef struct {
    Snapshot head;
    int64_t now; /* the database's clock */
    bool requires_message;
} WriteState;

/* Begins a transaction and waits for the other Tarn writers of this lake. */
void store_begin_write(Store *store);
/* Its lock, for a transaction of store_begin that needs it only for its last part. */
void store_lock_writers(Store *store);
void store_read_write_state(Store *store, WriteState *state);
/* Each store_insist_* fails the transaction with a transient error unless it holds. This one ignores `now`. */
void store_insist_on_write_state(Store *store, const WriteState *state);
/* Takes a snapshot id ahead of its row, which keeps DuckDB from committing until the transaction ends. */
void store_claim_snapshot(Store *store, int64_t id);
/*
 * Commits, unless a snapshot above `newest_id` exists. Fails with commit_unknown if the connection is lost with COMMIT
 * under way; any other failure wrote nothing.
 */
bool store_commit(Store *store, int64_t newest_id, Error *error);

/* Gives each inlined table made after `since` its row in ducklake_schema_versions if it has none, and commits. */
bool store_commit_missing_schema_versions(Store *store, const Snapshot *since, Error *error);

#define RIVAL_NAME_SIZE 32

/* Names a transaction, other than Tarn's and the `ignored`, that has lost a race and is trying again; else "". */
void store_read_retrying_rival(Store *store, const TextList *ignored, char name[RIVAL_NAME_SIZE]);

typedef struct {
    const char *author, *message, *extra_info;
} CommitNote;

/* Consecutive store_add_* calls are gathered into one statement per catalog table, snapshots first. */
void store_add_snapshot(Store *store, const Snapshot *snapshot, const char *changes, const CommitNote *note);

/* ---- Definitions ---- */

typedef struct {
    int64_t id, snapshot;
    int64_t schema_id; /* of a table, or a nested schema's parent; otherwise NONE */
    const char *uuid, *name;
    const char *path; /* relative */
} NewObject;

void store_create_schema(Store *store, const NewObject *schema);
void store_create_table(Store *store, const NewObject *table);
/* Whether any table, a dropped one too, has this uuid. */
void store_read_uuid_use(Store *store, const char *uuid, bool *is_taken);
/* Adds the column and all its fields. `parent` may be NONE. */
void store_add_column(Store *store, int64_t table_id, int64_t snapshot, int64_t parent, const Column *column);
void store_add_schema_version(Store *store, int64_t table_id, const Snapshot *snapshot);
/* Each of these begins at `snapshot`, and ends what it replaces. */
void store_set_partitioning(Store *store, int64_t table_id, int64_t snapshot, const PartitionSpec *spec);
void store_set_sorting(Store *store, int64_t table_id, int64_t snapshot, const SortSpec *spec);
/* `column_id` is NONE for a table's or view's own comment. NULL clears it. */
void store_set_comment(Store *store, int64_t object_id, int64_t column_id, int64_t snapshot, const char *comment);

/* ---- Files ---- */

void store_add_file(Store *store, int64_t table_id, const DataFile *file, const ColumnStats *stats, size_t stats_count);
void store_add_mapping(Store *store, int64_t table_id, const Mapping *mapping);
void store_read_mapping_ids(Store *store, Arena *arena, int64_t table_id, IdList *ids);

/* ---- Inlined rows ---- */

/* Fails with `unsupported`, saying why, if rows with these columns cannot be inlined. */
bool store_check_inlinable(const Store *store, Arena *arena, const Table *table, Error *error);
/* Returns its name. */
const char *store_create_inlined_table(Store *store, Arena *arena, const Table *table, int64_t schema_version);
/* `cells` has one text, or NULL, for each of the table's columns. */
void store_add_inlined_row(Store *store, const char *inlined_table, const Table *table, int64_t row_id,
                           int64_t snapshot, const char *const *cells);

/* ---- Table-level statistics ---- */

void store_read_table_stats(Store *store, Arena *arena, int64_t table_id, TableStats *stats);

typedef enum {
    ROW_INSERT,
    ROW_UPDATE,
    ROW_DELETE,
} RowChange;

/* Gathered like store_add_*. Change each row at most once between two other statements. */
void store_put_table_stats(Store *store, int64_t table_id, const TableStats *stats);
void store_put_column_stats(Store *store, int64_t table_id, const TableColumnStats *stats, RowChange change);

#endif
