/*
 * Copying a table's catalog rows from an earlier snapshot. Rows are copied whole, with only the named values changed,
 * so these statements serve every version of the format and every layout of an inlined table.
 */
#include "tarn/db/restore.h"

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"

/* A source of rows `copy`: each row `old` with some values replaced. */
#define CHANGED(values) "jsonb_populate_record(old.*, jsonb_build_object(" values ")) copy"
#define LIVE_AGAIN "'begin_snapshot', $3::bigint, 'end_snapshot', NULL"
#define COUNTED(statement) "WITH done AS (" statement " RETURNING 1) SELECT count(*) FROM done"
#define AT_TARGET(row) row ".begin_snapshot <= $2 AND (" row ".end_snapshot IS NULL OR " row ".end_snapshot > $2)"
#define SCOPE(db, scope)                                                                                               \
    param_int(db, (scope)->table_id), param_int(db, (scope)->target), param_int(db, (scope)->snapshot)

void db_hold_snapshot(DbConnection *db, int64_t id, bool *exists)
{
    *exists = false;
    db_queue(db, "SELECT true FROM ducklake_snapshot WHERE snapshot_id = $1 FOR KEY SHARE", PARAMS(param_int(db, id)),
             take_bool, exists);
}

void db_read_former_table(DbConnection *db, int64_t schema_id, const char *name, int64_t target, int64_t *table_id)
{
    *table_id = NONE;
    db_queue(db,
             "SELECT table_id FROM ducklake_table o WHERE schema_id = $1 AND " SAME_NAME(
                 "table_name", "$3") " AND " LAST_SCHEMA("table") " = $1"
                                                                  " AND EXISTS (SELECT FROM ducklake_table t WHERE "
                                                                  "t.table_id = o.table_id AND " AT_TARGET(
                                                                      "t") ")"
                                                                           " ORDER BY end_snapshot DESC LIMIT 1",
             PARAMS(param_int(db, schema_id), param_int(db, target), name), take_int, table_id);
}

void db_revive_table(DbConnection *db, const RestoreScope *scope, int64_t schema_id, const char *name)
{
    /* An expiry that is under way still takes the table for dead. This makes it fail instead of removing the rest. */
    db_execute(db, "UPDATE ducklake_table SET end_snapshot = end_snapshot WHERE table_id = $1",
               PARAMS(param_int(db, scope->table_id)));
    db_execute(
        db,
        "INSERT INTO ducklake_table SELECT copy.* FROM ducklake_table old, " CHANGED(
            LIVE_AGAIN
            ", 'table_name', $4::text, 'schema_id', $5::bigint") " WHERE old.table_id = $1 AND " AT_TARGET("old"),
        PARAMS(SCOPE(db, scope), name, param_int(db, schema_id)));
}

/* clang-format off */
/* In these, $4 is the table whose rows at the target are wanted, and `key` the column that names a table. */
#define CONTENT(row, key) "to_jsonb(" row ".*) - 'begin_snapshot' - 'end_snapshot' - '" key "'"
#define WANTED(key) "old." key " = $4 AND " AT_TARGET("old")
#define IS_LIVE(key) "live." key " = $1 AND live.end_snapshot IS NULL"
#define END_UNWANTED(table, key)                                                                                       \
    COUNTED("UPDATE " table " live SET end_snapshot = $3 WHERE " IS_LIVE(key) " AND " CONTENT("live", key)             \
            " NOT IN (SELECT " CONTENT("old", key) " FROM " table " old WHERE " WANTED(key) ")")
#define ADD_MISSING(table, key)                                                                                        \
    COUNTED("INSERT INTO " table " SELECT copy.* FROM " table " old, " CHANGED(LIVE_AGAIN ", '" key "', $1::bigint")   \
            " WHERE " WANTED(key) " AND " CONTENT("old", key)                                                          \
            " NOT IN (SELECT " CONTENT("live", key) " FROM " table " live WHERE " IS_LIVE(key) ")")
#define RESTORE(table, key) END_UNWANTED(table, key), ADD_MISSING(table, key)
/* clang-format on */

void db_copy_definition(DbConnection *db, int64_t from_id, const RestoreScope *scope, int64_t *count)
{
    static const char *const STATEMENTS[] = {RESTORE("ducklake_column", "table_id"),
                                             RESTORE("ducklake_column_tag", "table_id"),
                                             RESTORE("ducklake_tag", "object_id")};

    for (size_t i = 0; i < COUNT_OF(STATEMENTS); i++)
        db_queue(db, STATEMENTS[i], PARAMS(SCOPE(db, scope), param_int(db, from_id)), add_count, count);
}

void db_restore_definition(DbConnection *db, const RestoreScope *scope, int64_t *count)
{
    /* A partitioning or sorting comes back under its old id, which its keys and the table's files refer to. */
    static const char *const STATEMENTS[] = {RESTORE("ducklake_partition_info", "table_id"),
                                             RESTORE("ducklake_sort_info", "table_id")};

    db_copy_definition(db, scope->table_id, scope, count);
    for (size_t i = 0; i < COUNT_OF(STATEMENTS); i++)
        db_queue(db, STATEMENTS[i], PARAMS(SCOPE(db, scope), param_int(db, scope->table_id)), add_count, count);
}

#define IN_NO_SNAPSHOT CHANGED("'table_id', $2::bigint, 'begin_snapshot', $3::bigint, 'end_snapshot', $3::bigint")
#define COLUMN_KEY "old.column_id, old.column_name, old.column_type"

void db_copy_former_columns(DbConnection *db, int64_t from_id, int64_t table_id, int64_t snapshot,
                            const FormerColumns *columns)
{
    db_queue_once(db,
                  "INSERT INTO ducklake_column SELECT DISTINCT ON (" COLUMN_KEY ") copy.*"
                  " FROM ducklake_column old, " IN_NO_SNAPSHOT " WHERE old.table_id = $1 AND (" COLUMN_KEY ")"
                  " IN (SELECT unnest($4::bigint[]), unnest($5::text[]), unnest($6::text[])) IS TRUE"
                  " ORDER BY " COLUMN_KEY ", old.nulls_allowed DESC",
                  PARAMS(param_int(db, from_id), param_int(db, table_id), param_int(db, snapshot),
                         param_ids(db, &columns->ids), param_texts(db, &columns->names),
                         param_texts(db, &columns->type_names)),
                  NULL, NULL);
}

void db_copy_former_partitioning(DbConnection *db, int64_t from_id, int64_t old_id, int64_t table_id, int64_t new_id,
                                 int64_t snapshot)
{
    db_execute(db,
               "WITH keys AS (INSERT INTO ducklake_partition_column (table_id, partition_id, partition_key_index,"
               " column_id, transform) SELECT $3, $4, partition_key_index, column_id, transform"
               " FROM ducklake_partition_column WHERE table_id = $1 AND partition_id = $2)"
               " INSERT INTO ducklake_partition_info (table_id, partition_id, begin_snapshot, end_snapshot)"
               " VALUES ($3::bigint, $4::bigint, $5, $5)",
               PARAMS(param_int(db, from_id), param_int(db, old_id), param_int(db, table_id), param_int(db, new_id),
                      param_int(db, snapshot)));
}

void db_copy_table_options(DbConnection *db, int64_t from_id, int64_t table_id)
{
    db_execute(db,
               "INSERT INTO ducklake_metadata (key, value, scope, scope_id) SELECT key, value, scope, $2"
               " FROM ducklake_metadata WHERE scope = 'table' AND scope_id = $1",
               PARAMS(param_int(db, from_id), param_int(db, table_id)));
}

/*
 * A copy keeps the id of the imported file, below which no file can hold its rows. A publish must not bring back the
 * records that the clone was given, or each round would double them. OFFSET keeps that one look-up for each.
 */
void db_copy_imports(DbConnection *db, int64_t from_id, const char *from_folder, const char *folder, int64_t after,
                     const RestoreScope *scope)
{
    db_execute(db,
               "INSERT INTO tarn_registration (table_id, data_file_id, snapshot_id, path, path_is_relative,"
               " row_id_start, record_count, file_size_bytes, digest_kind, digest)"
               " SELECT $1, data_file_id, $3, whole_path, false, row_id_start, record_count, file_size_bytes,"
               " digest_kind, digest FROM tarn_registration old,"
               " LATERAL (SELECT CASE WHEN path_is_relative THEN $5 || path ELSE path END) p (whole_path)"
               " WHERE table_id = $4 AND snapshot_id > $6 AND snapshot_id <= $2"
               " AND (digest_kind = 0 OR NOT path_is_relative)"
               " AND ($6 < 0 OR NOT EXISTS (SELECT FROM tarn_registration known WHERE known.table_id = $1"
               "  AND hashtextextended(known.path, 0) IN (hashtextextended(whole_path, 0),"
               "   hashtextextended(substr(whole_path, length($7::text) + 1), 0))"
               "  AND known.data_file_id = old.data_file_id OFFSET 0))",
               PARAMS(SCOPE(db, scope), param_int(db, from_id), from_folder, param_int(db, after), folder));
}

void db_restore_inlined_rows(DbConnection *db, const RestoreScope *scope, const InlinedTable *table, int64_t *ended,
                             int64_t *added)
{
    const char *name = sql_name(db, table->name);
    const char *begin = arena_printf(db->scratch, "%sbegin_snapshot", db->database->format->inlined_prefix);
    const char *end = arena_printf(db->scratch, "%send_snapshot", db->database->format->inlined_prefix);
    Params params = PARAMS(param_int(db, scope->target), param_int(db, scope->snapshot));

    db_queue(
        db,
        arena_printf(db->scratch, COUNTED("UPDATE %s SET %s = $2 WHERE %s > $1 AND %s IS NULL"), name, end, begin, end),
        params, add_count, ended);
    db_queue(db,
             arena_printf(db->scratch,
                          COUNTED("INSERT INTO %s SELECT copy.* FROM %s old, " CHANGED(
                              "'%s', $2::bigint, '%s', NULL") " WHERE old.%s <= $1 AND old.%s > $1"),
                          name, name, begin, end, begin, end),
             params, add_count, added);
}

void db_count_restored_rows(DbConnection *db, int64_t table_id, int64_t record_count, int64_t size_bytes)
{
    db_execute(db,
               "UPDATE ducklake_table_stats SET record_count = record_count + $2,"
               " file_size_bytes = file_size_bytes + $3 WHERE table_id = $1",
               PARAMS(param_int(db, table_id), param_int(db, record_count), param_int(db, size_bytes)));
}

void db_forget_table_bounds(DbConnection *db, int64_t table_id)
{
    db_execute(db, "DELETE FROM ducklake_table_column_stats WHERE table_id = $1", PARAMS(param_int(db, table_id)));
}
