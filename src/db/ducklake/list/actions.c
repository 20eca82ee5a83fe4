/* What the catalog shows of the actions in a page of snapshots. */
#include "tarn/db/actions.h"

#include "db/ducklake/sql.h"

/* A clone has columns that hold in no snapshot. */
#define IS_REAL_COLUMN "c.end_snapshot IS DISTINCT FROM c.begin_snapshot"
/* IS TRUE keeps it a look-up in a hash table. */
#define IN_PAGE " IN (SELECT unnest($2::bigint[])) IS TRUE"
#define OBJECTS(kind, number)                                                                                          \
    " UNION ALL SELECT " kind "_id, " number ", begin_snapshot, end_snapshot, schema_id, " kind "_name"                \
    " FROM ducklake_" kind
/* The numbers are ObjectKinds. */
#define ALL_OBJECTS                                                                                                    \
    "SELECT schema_id AS id, 0 AS kind, begin_snapshot, end_snapshot, schema_id, NULL AS name"                         \
    " FROM ducklake_schema" OBJECTS("table", "1") OBJECTS("view", "2") OBJECTS("macro", "3")

static bool take_version(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (ObjectVersions *)target->result) = (ObjectVersion){
        .id = row_int(row, 0),
        .kind = (ObjectKind)row_int(row, 1),
        .life = row_lifetime(row, 2),
        .schema_id = row_int(row, 4),
        .name = row_text(target->arena, row, 5),
        .first_column = row_int(row, 6),
    };
    return true;
}

void db_read_object_versions(DbConnection *db, Arena *arena, const IdList *ids, const IdList *snapshots,
                             ObjectVersions *versions)
{
    db_queue(
        db,
        "WITH objects AS NOT MATERIALIZED (" ALL_OBJECTS ") SELECT id, kind::bigint, begin_snapshot, end_snapshot,"
        " schema_id, name, (SELECT min(c.begin_snapshot) FROM ducklake_column c WHERE table_id = id AND " IS_REAL_COLUMN
        ")"
        " FROM objects WHERE id = ANY ($1::bigint[] ||"
        "  ARRAY(SELECT id FROM objects WHERE begin_snapshot = ANY ($2::bigint[]))) ORDER BY 1, 3",
        PARAMS(param_ids(db, ids), param_ids(db, snapshots)), take_version, ROW_TARGET(db, arena, versions));
}

static bool take_column_change(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (Actions *)target->result) =
        (Action){.snapshot = row_int(row, 0), .id = row_int(row, 1), .kind = ACTION_CHANGE_COLUMNS};
    return true;
}

void db_read_column_changes(DbConnection *db, Arena *arena, const IdList *tables, const IdList *snapshots,
                            Actions *actions)
{
    db_queue(db,
             "SELECT DISTINCT at, table_id FROM ducklake_column c,"
             " LATERAL (VALUES (begin_snapshot), (end_snapshot)) changed (at)"
             " WHERE table_id = ANY ($1::bigint[]) AND at" IN_PAGE " AND " IS_REAL_COLUMN " ORDER BY 1, 2",
             PARAMS(param_ids(db, tables), param_ids(db, snapshots)), take_column_change,
             ROW_TARGET(db, arena, actions));
}

static bool take_written(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (WrittenFilesList *)target->result) = (WrittenFiles){
        .snapshot = row_int(row, 0),
        .table_id = row_int(row, 1),
        .rows = row_int(row, 2),
        .size_bytes = row_int(row, 3),
        .digest = row_text(target->arena, row, 4),
    };
    return true;
}

/* A catalog may claim any numbers. */
#define TOTAL(column) "least(greatest(sum(" column "), 0), 9223372036854775807)::bigint"
#define WRITTEN(snapshot, digest, from)                                                                                \
    "SELECT " snapshot " AS at, table_id, " TOTAL("record_count") ", " TOTAL(                                          \
        "file_size_bytes") ", " digest " AS digest FROM " from " table_id = ANY ($1::bigint[]) AND " snapshot IN_PAGE  \
                           " GROUP BY 1, 2"
#define UNMERGED WRITTEN("begin_snapshot", "NULL::text", "ducklake_data_file WHERE partial_max IS NULL AND")
#define REGISTERED WRITTEN("snapshot_id", "sum(digest)::text", "tarn_registration WHERE")

void db_read_written_files(DbConnection *db, Arena *arena, const IdList *tables, const IdList *snapshots,
                           bool has_registrations, WrittenFilesList *written)
{
    db_queue(db,
             has_registrations ? "SELECT DISTINCT ON (1, 2) * FROM (" REGISTERED " UNION ALL " UNMERGED ") known"
                                 " ORDER BY 1, 2, 3 DESC, 5"
                               : UNMERGED " ORDER BY 1, 2",
             PARAMS(param_ids(db, tables), param_ids(db, snapshots)), take_written, ROW_TARGET(db, arena, written));
}

void db_read_snapshots_after_gaps(DbConnection *db, Arena *arena, IdRange range, IdList *snapshots)
{
    db_queue(db,
             "SELECT snapshot_id FROM (SELECT snapshot_id, lag(snapshot_id, 1, -1::bigint) OVER (ORDER BY"
             "  snapshot_id) AS previous FROM ducklake_snapshot WHERE snapshot_id BETWEEN $1::bigint - 1 AND $2) s"
             " WHERE snapshot_id >= $1 AND previous < snapshot_id - 1 ORDER BY 1",
             PARAMS(param_int(db, range.first), param_int(db, range.last)), take_ids, ROW_TARGET(db, arena, snapshots));
}
