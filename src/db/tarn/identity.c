/* Reading a catalog's identity from PostgreSQL's system tables. */
#include "tarn/db/identity.h"

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "tarn/base/text.h"

static bool take_identity(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    *(CatalogIdentity *)target->result = (CatalogIdentity){
        .cluster = row_text(target->arena, row, 0),
        .database = row_text(target->arena, row, 1),
        .database_oid = row_int(row, 2),
        .schema = row_text(target->arena, row, 3),
        .schema_oid = row_int(row, 4),
        .server_start = row_time(row, 5),
    };
    return !row_bool(row, 6) || error_set(error, ERROR_UNAVAILABLE, "PostgreSQL is a standby");
}

bool db_read_identity(DbConnection *db, Arena *arena, CatalogIdentity *identity, Error *error)
{
    db_queue(db,
             "SELECT (SELECT system_identifier::text FROM pg_control_system()), datname::text, d.oid::bigint,"
             " nspname::text, n.oid::bigint, pg_postmaster_start_time(), pg_is_in_recovery()"
             " FROM pg_database d, pg_namespace n WHERE datname = current_database()"
             " AND n.oid = (SELECT relnamespace FROM pg_class WHERE oid = 'ducklake_metadata'::regclass)",
             NO_PARAMS, take_identity, ROW_TARGET(db, arena, identity));
    return db_flush(db, error);
}

bool db_is_same_catalog(DbConnection *db, const CatalogIdentity *own, const CatalogIdentity *other, bool *is_same,
                        Error *error)
{
    bool same_schema_name = text_equal(own->schema, other->schema);

    *is_same = false;
    if (!text_equal(own->cluster, other->cluster))
        return true;
    if (own->database_oid != other->database_oid) {
        if (same_schema_name && text_equal(own->database, other->database))
            db_queue(db, "SELECT NOT EXISTS (SELECT FROM pg_database WHERE oid::bigint = $1)",
                     PARAMS(param_int(db, other->database_oid)), take_bool, is_same);
    } else if (own->schema_oid == other->schema_oid) {
        *is_same = true;
    } else if (same_schema_name) {
        db_queue(db, "SELECT NOT EXISTS (SELECT FROM pg_namespace WHERE oid::bigint = $1)",
                 PARAMS(param_int(db, other->schema_oid)), take_bool, is_same);
    }
    return db_flush(db, error);
}

/* Only a restore adds the primary keys after all tables. REINDEX renews the index's OID, and pg_upgrade the other. */
#define WAS_RESTORED                                                                                                   \
    "EXISTS (SELECT FROM pg_constraint WHERE conrelid = 'ducklake_snapshot'::regclass"                                 \
    " AND contype = 'p' AND least(oid, conindid) > 'ducklake_table'::regclass::oid)"
#define HAS_NEW_DATA_PATH                                                                                              \
    "EXISTS (SELECT FROM ducklake_metadata WHERE key = 'data_path'"                                                    \
    " AND age(xmin) < (SELECT max(age(xmin)) FROM ducklake_metadata))"
/* The original's folder was there before any snapshot that followed the first file in it. */
#define IS_FOLDER_YOUNGER                                                                                              \
    "EXISTS (SELECT FROM ducklake_snapshot WHERE snapshot_id > (SELECT min(begin_snapshot) FROM ducklake_data_file"    \
    " WHERE path_is_relative) AND " IS_RESTORED_SNAPSHOT                                                               \
    " HAVING max(snapshot_time) < $1::timestamptz - interval '1 minute')"

bool db_may_share_files(DbConnection *db, int64_t folder_birth, bool *may_share, Error *error)
{
    db_queue(db, "SELECT " WAS_RESTORED " AND NOT " HAS_NEW_DATA_PATH " AND NOT " IS_FOLDER_YOUNGER,
             PARAMS(folder_birth == 0 ? NULL : param_time(db, folder_birth)), take_bool, may_share);
    return db_flush(db, error);
}
