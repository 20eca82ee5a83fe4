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

#define CONTENT(row) "to_jsonb(" row ".*) - 'begin_snapshot' - 'end_snapshot'"
#define END_UNWANTED(table, key)                                                                                       \
    COUNTED("UPDATE " table " live SET end_snapshot = $3 WHERE " key " = $1 AND end_snapshot IS NULL AND " CONTENT(    \
        "live") " NOT IN (SELECT " CONTENT("old") " FROM " table " old WHERE old." key                                 \
                                                  " = $1 AND " AT_TARGET("old") ")")
#define ADD_MISSING(table, key)                                                                                        \
    COUNTED("INSERT INTO " table " SELECT copy.* FROM " table                                                          \
            " old, " CHANGED(LIVE_AGAIN) " WHERE old." key " = $1"                                                     \
                                         " AND " AT_TARGET("old") " AND " CONTENT("old") " NOT IN (SELECT " CONTENT(   \
                                             "live") " FROM " table " live"                                            \
                                                     " WHERE live." key " = $1 AND live.end_snapshot IS NULL)")
#define RESTORE(table, key) END_UNWANTED(table, key), ADD_MISSING(table, key)

void db_restore_definition(DbConnection *db, const RestoreScope *scope, int64_t *count)
{
    /* A partitioning or sorting comes back under its old id, which its keys and the table's files refer to. */
    static const char *const STATEMENTS[] = {
        RESTORE("ducklake_column", "table_id"),    RESTORE("ducklake_partition_info", "table_id"),
        RESTORE("ducklake_sort_info", "table_id"), RESTORE("ducklake_column_tag", "table_id"),
        RESTORE("ducklake_tag", "object_id"),
    };

    for (size_t i = 0; i < COUNT_OF(STATEMENTS); i++)
        db_queue(db, STATEMENTS[i], PARAMS(SCOPE(db, scope)), add_count, count);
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
