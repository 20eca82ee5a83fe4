/* Changing and dropping tables and columns. */
#include "db/ducklake/sql.h"
#include "definitions.h"
#include "tarn/base/text.h"

void db_renew_row(DbConnection *db, const char *table, const char *columns, const char *condition, Params params)
{
    db_execute(db,
               arena_printf(db->scratch,
                            "WITH ended AS (UPDATE %s SET end_snapshot = $1 WHERE end_snapshot IS NULL"
                            " AND begin_snapshot < $1 AND %s RETURNING *)"
                            " INSERT INTO %s (begin_snapshot, %s) SELECT $1, %s FROM ended",
                            table, condition, table, columns, columns),
               params);
}

void db_rename_table(DbConnection *db, int64_t table_id, int64_t snapshot, int64_t schema_id, const char *name)
{
    db_renew_row(db, "ducklake_table", "table_id, table_uuid, schema_id, table_name, path, path_is_relative",
                 "table_id = $2", PARAMS(param_int(db, snapshot), param_int(db, table_id)));
    db_execute(db,
               "UPDATE ducklake_table SET schema_id = $2, table_name = $3 WHERE table_id = $1 AND end_snapshot IS NULL",
               PARAMS(param_int(db, table_id), param_int(db, schema_id), name));
}

void db_pin_table_folder(DbConnection *db, int64_t table_id, const char *folder)
{
    db_execute(db, "UPDATE ducklake_table SET path = $2, path_is_relative = false WHERE table_id = $1",
               PARAMS(param_int(db, table_id), folder));
}

void db_drop_table(DbConnection *db, int64_t table_id, int64_t snapshot, IdRange new_ids)
{
    static const char *const OF_FILES[] = {
        "DELETE FROM ducklake_file_column_stats WHERE " SHORT_STATS_OF_TABLE " AND data_file_id BETWEEN $2 AND $3",
        "DELETE FROM ducklake_file_column_stats WHERE " LONG_STATS_OF_TABLE " AND data_file_id BETWEEN $2 AND $3",
        "DELETE FROM ducklake_file_partition_value WHERE table_id = $1 AND data_file_id BETWEEN $2 AND $3",
        "DELETE FROM ducklake_file_variant_stats WHERE table_id = $1 AND data_file_id BETWEEN $2 AND $3",
        "DELETE FROM tarn_file_copy WHERE table_id = $1 AND data_file_id BETWEEN $2 AND $3",
    };
    static const char *const VERSIONED[] = {
        "ducklake_table",     "ducklake_column",    "ducklake_column_tag",  "ducklake_partition_info",
        "ducklake_sort_info", "ducklake_data_file", "ducklake_delete_file",
    };

    for (size_t i = 0; i < COUNT_OF(OF_FILES); i++)
        db_execute(db, OF_FILES[i],
                   PARAMS(param_int(db, table_id), param_int(db, new_ids.first), param_int(db, new_ids.last)));
    for (size_t i = 0; i < COUNT_OF(VERSIONED); i++)
        db_end_rows(db, VERSIONED[i], "table_id = $2", PARAMS(param_int(db, snapshot), param_int(db, table_id)));
    db_end_rows(db, "ducklake_tag", "object_id = $2", PARAMS(param_int(db, snapshot), param_int(db, table_id)));
}

void db_erase_table(DbConnection *db, int64_t table_id)
{
    static const char *const STATEMENTS[] = {
        ("DELETE FROM ducklake_name_mapping"
         " WHERE mapping_id IN (SELECT mapping_id FROM ducklake_column_mapping WHERE table_id = $1)"),
        "DELETE FROM ducklake_column_mapping WHERE table_id = $1",
        "DELETE FROM ducklake_partition_column WHERE table_id = $1",
        "DELETE FROM ducklake_sort_expression WHERE table_id = $1",
        "DELETE FROM ducklake_table_stats WHERE table_id = $1",
        "DELETE FROM ducklake_table_column_stats WHERE table_id = $1",
        "DELETE FROM ducklake_metadata WHERE scope = 'table' AND scope_id = $1",
        "DELETE FROM tarn_clone WHERE table_id = $1",
        "DELETE FROM tarn_loaded_file WHERE table_id = $1",
        "DELETE FROM tarn_registration WHERE table_id = $1",
    };

    for (size_t i = 0; i < COUNT_OF(STATEMENTS); i++)
        db_execute(db, STATEMENTS[i], PARAMS(param_int(db, table_id)));
    db_queue_once(db, arena_printf(db->scratch, "DROP TABLE IF EXISTS " INLINED_DELETES, table_id), NO_PARAMS, NULL,
                  NULL);
}

void db_change_column(DbConnection *db, int64_t table_id, int64_t snapshot, const Column *column)
{
    db_renew_row(db, "ducklake_column", "table_id, column_id, column_order, parent_column",
                 "table_id = $2 AND column_id = $3",
                 PARAMS(param_int(db, snapshot), param_int(db, table_id), param_int(db, column->id)));
    db_execute(db,
               "UPDATE ducklake_column SET column_name = $3, column_type = $4, initial_default = $5,"
               " default_value = coalesce($6, 'NULL'), default_value_type = $7, default_value_dialect = 'duckdb',"
               " nulls_allowed = $8 WHERE table_id = $1 AND column_id = $2 AND end_snapshot IS NULL",
               PARAMS(param_int(db, table_id), param_int(db, column->id), column->name, column->type_name,
                      column->initial_default, column->default_value, column_default_type(column),
                      column->nullable ? "true" : "false"));
}

/* Infinities need no change, and a cast of anything else that is no float32 would fail the commit. */
#define WIDENED(bound)                                                                                                 \
    bound " = CASE WHEN " bound " !~ '^-?[0-9]+([.][0-9]+)?(e[-+]?[0-9]{1,3})?$' THEN " bound " WHEN abs(" bound       \
          "::numeric) BETWEEN 1e-45 AND 3.4028235e38 THEN " bound "::real::float8::text ELSE " bound " END"

void db_widen_float_bounds(DbConnection *db, int64_t table_id, int64_t column_id, int64_t first_file_id)
{
    db_execute(db,
               "UPDATE ducklake_file_column_stats SET " WIDENED("min_value") ", " WIDENED(
                   "max_value") " WHERE table_id = $1 AND column_id = $2 AND data_file_id >= $3 AND " SHORT_BOUNDS
                                " AND data_file_id IN (SELECT data_file_id FROM ducklake_data_file"
                                "  WHERE table_id = $1 AND data_file_id >= $3 AND end_snapshot IS NULL)",
               PARAMS(param_int(db, table_id), param_int(db, column_id), param_int(db, first_file_id)));
}

void db_read_highest_field_id(DbConnection *db, int64_t table_id, int64_t next_file_id, int64_t *id)
{
    db_queue(db,
             "SELECT greatest(0,"
             " (SELECT max(column_id) FROM ducklake_file_column_stats WHERE table_id = $1 AND " SHORT_BOUNDS
             "  AND data_file_id < $2),"
             " (SELECT max(column_id) FROM ducklake_file_column_stats WHERE " LONG_STATS_OF_TABLE
             "  AND data_file_id < $2),"
             " (SELECT max(column_id) FROM ducklake_table_column_stats WHERE table_id = $1),"
             " (SELECT max(target_field_id) FROM ducklake_name_mapping"
             "  WHERE mapping_id IN (SELECT mapping_id FROM ducklake_column_mapping WHERE table_id = $1)))",
             PARAMS(param_int(db, table_id), param_int(db, next_file_id)), take_int, id);
}

void db_drop_column(DbConnection *db, int64_t table_id, int64_t snapshot, const Column *column)
{
    /* A row that began in this snapshot stays, holding in none: the highest id on record decides the next one. */
    db_execute(db,
               "UPDATE ducklake_column SET end_snapshot = $1"
               " WHERE table_id = $2 AND column_id = $3 AND end_snapshot IS NULL",
               PARAMS(param_int(db, snapshot), param_int(db, table_id), param_int(db, column->id)));
    db_set_column_comments(db, table_id, snapshot, &(IdList){&(int64_t){column->id}, 1, 1},
                           &(TextList){&(const char *){NULL}, 1, 1});
    db_put_column_stats(db, table_id, &(TableColumnStats){.column_id = column->id}, ROW_DELETE);
    for (size_t i = 0; i < column->child_count; i++)
        db_drop_column(db, table_id, snapshot, &column->children[i]);
}

void db_read_file_with_nulls(DbConnection *db, int64_t table_id, const IdList *column_ids, int64_t filled_before,
                             int64_t *file_id)
{
    *file_id = NONE;
    /* For some types DuckDB writes both counts as zero whatever the data, so they must add up. */
    db_queue(db,
             "SELECT data_file_id FROM ducklake_data_file f WHERE table_id = $1 AND end_snapshot IS NULL"
             " AND record_count > 0 AND NOT coalesce("
             "  (SELECT bool_or(coalesce(null_count = 0 AND coalesce(value_count, record_count) = record_count,"
             "   false)) FROM ducklake_file_column_stats s"
             "   WHERE s.table_id = $1 AND s.column_id = ANY ($2) AND s.data_file_id = f.data_file_id"
             "   AND " SHORT_BOUNDS "),"
             "  coalesce(partial_max, begin_snapshot) < $3) LIMIT 1",
             PARAMS(param_int(db, table_id), param_ids(db, column_ids), param_int(db, filled_before)), take_int,
             file_id);
}

static bool take_row_id(void *context, const Row *row, Error *error)
{
    return text_to_count(row->cells[0].data, context) ||
           error_set(error, ERROR_INTERNAL, "an inlined row has the id %s", row->cells[0].data);
}

void db_read_inlined_null(DbConnection *db, const InlinedTable *table, const char *column, int64_t *row_id)
{
    const char *prefix = db->database->format->inlined_prefix;

    *row_id = NONE;
    db_queue_once(db,
                  arena_printf(db->scratch,
                               "SELECT coalesce(%srow_id, 0) FROM %s WHERE %send_snapshot IS NULL AND %s IS NULL"
                               " LIMIT 1",
                               prefix, sql_name(db, table->name), prefix,
                               column == NULL ? "NULL" : sql_name(db, column)),
                  NO_PARAMS, take_row_id, row_id);
}
