/* Classifying and removing snapshots, and then removing the tables and definitions that no remaining snapshot has. */
#include "tarn/db/expire.h"

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"
#include "tarn/db/actions.h"
#include "tarn/db/outlines.h"
#include "tarn/db/row_history.h"

static bool take_bounds(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *(ExpiryBounds *)target->result = (ExpiryBounds){.head = row_int(row, 0),
                                                     .consumer_position = row_int(row, 1),
                                                     .consumer = row_text(target->arena, row, 2),
                                                     .consumer_table_id = row_int(row, 3),
                                                     .consumer_owner = row_text(target->arena, row, 4)};
    return true;
}

void db_read_expiry_bounds(DbConnection *db, Arena *arena, ExpiryBounds *bounds)
{
    /* A feed needs the consumer's own snapshot, or the table's first if that is later. */
    db_queue(db,
             "SELECT " NEWEST_SNAPSHOT ", snapshot_id, name, table_id, moved_by FROM (SELECT) one LEFT JOIN ("
             " SELECT c.* FROM tarn_consumer c JOIN (SELECT table_id, min(begin_snapshot) AS created"
             "  FROM ducklake_table WHERE table_id IN (SELECT table_id FROM tarn_consumer)"
             "  GROUP BY table_id HAVING bool_or(end_snapshot IS NULL)) t USING (table_id)"
             " WHERE EXISTS (SELECT FROM ducklake_snapshot s WHERE s.snapshot_id = greatest(c.snapshot_id, created))"
             " ORDER BY snapshot_id, consumer_id LIMIT 1) slowest ON true",
             NO_PARAMS, take_bounds, ROW_TARGET(db, arena, bounds));
}

static bool take_judged(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;
    SnapshotRetention retention = row_bool(row, 1)   ? SNAPSHOT_RECENT
                                  : row_bool(row, 2) ? SNAPSHOT_TAGGED
                                  : row_bool(row, 3) ? SNAPSHOT_UNSEEN
                                                     : SNAPSHOT_EXPIRABLE;

    (void)error;
    *VECTOR_ADD(target->arena, (ClassifiedSnapshots *)target->result) =
        (ClassifiedSnapshot){row_int(row, 0), retention, row_is_null(row, 4) ? NONE : row_time(row, 4)};
    return true;
}

void db_classify_snapshots(DbConnection *db, Arena *arena, IdRange ids, int64_t cutoff, int64_t seen_by_all,
                           int64_t limit, ClassifiedSnapshots *classified)
{
    db_queue(db,
             "SELECT snapshot_id, snapshot_time IS NULL OR snapshot_time >= $3,"
             " snapshot_id IN (SELECT snapshot_id FROM tarn_tag), snapshot_id > $5, snapshot_time"
             " FROM ducklake_snapshot WHERE snapshot_id BETWEEN $1 AND $2 ORDER BY snapshot_id LIMIT $4",
             PARAMS(param_int(db, ids.first), param_int(db, ids.last), param_time(db, cutoff), param_int(db, limit),
                    param_int(db, seen_by_all)),
             take_judged, ROW_TARGET(db, arena, classified));
}

static bool take_scoped_option(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (ScopedOptions *)target->result) =
        (ScopedOption){.schema_id = row_int(row, 0),
                       .table_id = row_int(row, 1),
                       .life = row_lifetime(row, 2),
                       .value = row_text(target->arena, row, 4)};
    return true;
}

/* An object has a row for each of its names. */
#define SCOPED_OPTIONS(ids, kind)                                                                                      \
    "SELECT " ids ", min(begin_snapshot), CASE WHEN bool_and(end_snapshot IS NOT NULL) THEN max(end_snapshot) END,"    \
    " value FROM ducklake_metadata JOIN ducklake_" kind " ON " kind "_id = scope_id"                                   \
    " WHERE key = $1 AND scope = '" kind "' GROUP BY scope_id, value"

void db_read_scoped_options(DbConnection *db, Arena *arena, const char *key, ScopedOptions *options)
{
    db_queue(db,
             SCOPED_OPTIONS("scope_id, NULL::bigint", "schema") " UNION ALL " SCOPED_OPTIONS("NULL, scope_id", "table"),
             PARAMS(key), take_scoped_option, ROW_TARGET(db, arena, options));
}

static bool take_other_clients(void *context, const Row *row, Error *error)
{
    (void)error;
    *(OtherClients *)context = (OtherClients){row_int(row, 0), row_bool(row, 1), row_bool(row, 2)};
    return true;
}

void db_read_other_clients(DbConnection *db, OtherClients *clients)
{
    /*
     * Every role may read each backend's horizon, and a row from before that is seen. Its last statement is hidden from
     * other roles. Tarn's own transactions check the head again, and vacuum has no user.
     */
    db_queue(db,
             "WITH other AS (SELECT * FROM pg_stat_activity WHERE datname = current_database()"
             " AND usesysid IS NOT NULL AND application_name IS DISTINCT FROM 'tarn')"
             " SELECT (SELECT snapshot_id FROM ducklake_snapshot"
             "  WHERE (age(xmin) BETWEEN 0 AND (SELECT max(age(backend_xmin)) FROM other)) IS NOT TRUE ORDER BY 1 "
             "DESC LIMIT 1),"
             " EXISTS (TABLE other), EXISTS (SELECT FROM other WHERE state IS NULL OR state LIKE '%aborted%'"
             "  OR query ILIKE 'rollback%' AND state_change > clock_timestamp() - interval '4 seconds')",
             NO_PARAMS, take_other_clients, clients);
}

void db_remove_snapshots(DbConnection *db, IdRange ids)
{
    const char *first = param_int(db, ids.first);
    const char *last = param_int(db, ids.last);

    db_execute(db, "DELETE FROM ducklake_snapshot WHERE snapshot_id BETWEEN $1 AND $2", PARAMS(first, last));
    db_execute(db, "DELETE FROM ducklake_snapshot_changes WHERE snapshot_id BETWEEN $1 AND $2", PARAMS(first, last));
    db_forget_row_history(db, ids);
    db_forget_actions(db, ids);
    db_prune_outlines(db);
}

void db_remove_delete_files(DbConnection *db, const IdList *ids)
{
    db_execute(db, "DELETE FROM ducklake_delete_file WHERE delete_file_id = ANY ($1)", PARAMS(param_ids(db, ids)));
}

void db_read_dead_tables(DbConnection *db, Arena *arena, const KeptSnapshots *kept, int64_t first, int64_t limit,
                         IdList *ids)
{
    db_queue(db,
             "SELECT table_id FROM ducklake_table r WHERE table_id >= $3 GROUP BY table_id"
             " HAVING bool_and((" UNREACHABLE ") IS TRUE) ORDER BY 1 LIMIT $4",
             PARAMS(KEPT_PARAMS(db, kept), param_int(db, first), param_int(db, limit)), take_ids,
             ROW_TARGET(db, arena, ids));
}

void db_read_file_ids(DbConnection *db, Arena *arena, int64_t table_id, int64_t limit, IdList *ids)
{
    db_queue(db,
             "SELECT data_file_id FROM ducklake_data_file WHERE table_id BETWEEN $1 AND $1 ORDER BY table_id, "
             "data_file_id LIMIT $2",
             PARAMS(param_int(db, table_id), param_int(db, limit)), take_ids, ROW_TARGET(db, arena, ids));
}

void db_read_own_grace_in_use(DbConnection *db, int64_t table_id, bool *is_in_use)
{
    db_queue(db,
             "SELECT EXISTS (SELECT FROM ducklake_table t JOIN ducklake_metadata ON key = 'delete_older_than'"
             " AND (scope, scope_id) IN (('table', t.table_id), ('schema', t.schema_id)) WHERE t.table_id = $1"
             " AND EXISTS (SELECT FROM ducklake_files_scheduled_for_deletion f"
             "  WHERE strpos('/' || $2 || f.path, '/' || ltrim(t.path, '/')) > 0))",
             PARAMS(param_int(db, table_id), db->database->data_path), take_bool, is_in_use);
}

bool db_remove_table(DbConnection *db, Arena *arena, int64_t table_id, Error *error)
{
    static const char *const TABLES[] = {
        "ducklake_table",
        "ducklake_table_stats",
        "ducklake_table_column_stats",
        "ducklake_partition_info",
        "ducklake_partition_column",
        "ducklake_column",
        "ducklake_column_tag",
        "ducklake_sort_info",
        "ducklake_sort_expression",
        "ducklake_schema_versions",
        "ducklake_inlined_data_tables",
        "ducklake_column_mapping",
        "tarn_clone",
        "tarn_file_copy",
        "tarn_grant",
        "tarn_iceberg_commit",
        "tarn_loaded_file",
        "tarn_outline",
        "tarn_registration",
        "tarn_rewrite",
        "tarn_task",
    };
    InlinedTables inlined = {0};

    db_read_inlined_tables(db, arena, table_id, &inlined);
    if (!db_flush(db, error))
        return false;
    const char *id = param_int(db, table_id);

    db_execute(db,
               "DELETE FROM ducklake_name_mapping WHERE mapping_id = ANY (ARRAY(SELECT mapping_id FROM "
               "ducklake_column_mapping WHERE table_id = $1))",
               PARAMS(id));
    db_execute(db, "DELETE FROM ducklake_tag WHERE object_id = $1", PARAMS(id));
    db_execute(db, "DELETE FROM ducklake_metadata WHERE scope = 'table' AND scope_id = $1", PARAMS(id));
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        db_execute(db, arena_printf(db->scratch, "DELETE FROM %s WHERE table_id = $1", TABLES[i]), PARAMS(id));
    *VECTOR_ADD(arena, &inlined) = (InlinedTable){.name = arena_printf(arena, INLINED_DELETES, table_id)};
    VECTOR_EACH (table, &inlined)
        db_queue_once(db, arena_printf(db->scratch, "DROP TABLE IF EXISTS %s", sql_name(db, table->name)), NO_PARAMS,
                      NULL, NULL);
    return db_flush(db, error);
}

void db_remove_dead_definitions(DbConnection *db, const KeptSnapshots *kept)
{
    Params params = PARAMS(KEPT_PARAMS(db, kept));

    db_execute(db, "DELETE FROM ducklake_view r WHERE " UNREACHABLE, params);
    db_execute(db, "DELETE FROM ducklake_tag r WHERE " UNREACHABLE, params);
    db_execute(db,
               "WITH gone AS (DELETE FROM ducklake_macro r WHERE " UNREACHABLE " RETURNING macro_id),"
               " bodies AS (DELETE FROM ducklake_macro_impl WHERE macro_id IN (TABLE gone))"
               " DELETE FROM ducklake_macro_parameters WHERE macro_id IN (TABLE gone)",
               params);
    /* A table's folder is found through its schema, so that goes last. */
    db_execute(
        db,
        arena_printf(db->scratch,
                     "WITH gone AS (DELETE FROM ducklake_schema r WHERE " UNREACHABLE
                     " AND NOT EXISTS (SELECT FROM ducklake_table o WHERE o.schema_id = r.schema_id)"
                     " AND NOT EXISTS (SELECT FROM ducklake_schema o WHERE %s = r.schema_id) RETURNING schema_id),"
                     " grants AS (DELETE FROM tarn_grant WHERE coalesce(name_schema_id, schema_id) IN (TABLE gone)),"
                     " properties AS (DELETE FROM ducklake_tag WHERE object_id IN (TABLE gone))"
                     " DELETE FROM ducklake_metadata WHERE scope = 'schema' AND scope_id IN (TABLE gone)",
                     db->database->format->parent_schema),
        params);
}

void db_read_inlining_tables(DbConnection *db, Arena *arena, IdList *ids)
{
    db_queue(db,
             "SELECT table_id FROM ducklake_inlined_data_tables UNION SELECT substring(relname FROM "
             "'\\d+$')::bigint FROM pg_class"
             " WHERE relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'ducklake_snapshot'::regclass)"
             " AND relname ~ '^ducklake_inlined_delete_\\d{1,18}$' ORDER BY 1",
             NO_PARAMS, take_ids, ROW_TARGET(db, arena, ids));
}
