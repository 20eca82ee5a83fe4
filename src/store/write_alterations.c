/* Changing and dropping tables and columns. */
#include "definitions.h"

void store_renew_row(Store *store, const char *table, const char *columns, const char *condition, Params params)
{
    store_execute(store,
                  arena_printf(store->scratch,
                               "WITH ended AS (UPDATE %s SET end_snapshot = $1 WHERE end_snapshot IS NULL"
                               " AND begin_snapshot < $1 AND %s RETURNING *)"
                               " INSERT INTO %s (begin_snapshot, %s) SELECT $1, %s FROM ended",
                               table, condition, table, columns, columns),
                  params);
}

void store_rename_table(Store *store, int64_t table_id, int64_t snapshot, const char *name)
{
    store_renew_row(store, "ducklake_table", "table_id, table_uuid, schema_id, table_name, path, path_is_relative",
                    "table_id = $2", PARAMS(param_int(store, snapshot), param_int(store, table_id)));
    store_execute(store, "UPDATE ducklake_table SET table_name = $2 WHERE table_id = $1 AND end_snapshot IS NULL",
                  PARAMS(param_int(store, table_id), name));
}

void store_drop_table(Store *store, int64_t table_id, int64_t snapshot, int64_t first_new_file_id)
{
    static const char *const OF_FILES[] = {
        "DELETE FROM ducklake_file_column_stats WHERE " SHORT_STATS_OF_TABLE " AND data_file_id >= $2",
        "DELETE FROM ducklake_file_column_stats WHERE " LONG_STATS_OF_TABLE " AND data_file_id >= $2",
        "DELETE FROM ducklake_file_partition_value WHERE table_id = $1 AND data_file_id >= $2",
    };
    static const char *const VERSIONED[] = {
        "ducklake_table",     "ducklake_column",    "ducklake_column_tag",  "ducklake_partition_info",
        "ducklake_sort_info", "ducklake_data_file", "ducklake_delete_file",
    };

    for (size_t i = 0; i < COUNT_OF(OF_FILES); i++)
        store_execute(store, OF_FILES[i], PARAMS(param_int(store, table_id), param_int(store, first_new_file_id)));
    for (size_t i = 0; i < COUNT_OF(VERSIONED); i++)
        store_end_rows(store, VERSIONED[i], "table_id = $2",
                       PARAMS(param_int(store, snapshot), param_int(store, table_id)));
    store_end_rows(store, "ducklake_tag", "object_id = $2",
                   PARAMS(param_int(store, snapshot), param_int(store, table_id)));
}

void store_erase_table(Store *store, int64_t table_id)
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
        "DELETE FROM tarn_registration WHERE table_id = $1",
    };

    for (size_t i = 0; i < COUNT_OF(STATEMENTS); i++)
        store_execute(store, STATEMENTS[i], PARAMS(param_int(store, table_id)));
    store_queue_once(store, arena_printf(store->scratch, "DROP TABLE IF EXISTS " INLINED_DELETES, table_id), NO_PARAMS,
                     NULL, NULL);
}

void store_change_column(Store *store, int64_t table_id, int64_t snapshot, const Column *column)
{
    store_renew_row(store, "ducklake_column", "table_id, column_id, column_order, parent_column",
                    "table_id = $2 AND column_id = $3",
                    PARAMS(param_int(store, snapshot), param_int(store, table_id), param_int(store, column->id)));
    store_execute(store,
                  "UPDATE ducklake_column SET column_name = $3, column_type = $4, initial_default = $5,"
                  " default_value = coalesce($6, 'NULL'), default_value_type = $7, default_value_dialect = 'duckdb',"
                  " nulls_allowed = $8 WHERE table_id = $1 AND column_id = $2 AND end_snapshot IS NULL",
                  PARAMS(param_int(store, table_id), param_int(store, column->id), column->name, column->type_name,
                         column->initial_default, column->default_value, column_default_type(column),
                         column->nullable ? "true" : "false"));
}

/* Infinities need no change, and a cast of anything else that is no float32 would fail the commit. */
#define WIDENED(bound)                                                                                                 \
    bound " = CASE WHEN " bound " !~ '^-?[0-9]+([.][0-9]+)?(e[-+]?[0-9]{1,3})?$' THEN " bound " WHEN abs(" bound       \
          "::numeric) BETWEEN 1e-45 AND 3.4028235e38 THEN " bound "::real::float8::text ELSE " bound " END"

void store_widen_float_bounds(Store *store, int64_t table_id, int64_t column_id, int64_t first_file_id)
{
    store_execute(store,
                  "UPDATE ducklake_file_column_stats SET " WIDENED("min_value") ", " WIDENED(
                      "max_value") " WHERE table_id = $1 AND column_id = $2 AND data_file_id >= $3 AND " SHORT_BOUNDS
                                   " AND data_file_id IN (SELECT data_file_id FROM ducklake_data_file"
                                   "  WHERE table_id = $1 AND data_file_id >= $3 AND end_snapshot IS NULL)",
                  PARAMS(param_int(store, table_id), param_int(store, column_id), param_int(store, first_file_id)));
}

void store_read_highest_field_id(Store *store, int64_t table_id, int64_t *id)
{
    store_queue(store,
                "SELECT greatest(0,"
                " (SELECT max(column_id) FROM ducklake_file_column_stats WHERE table_id = $1 AND " SHORT_BOUNDS "),"
                " (SELECT max(column_id) FROM ducklake_file_column_stats WHERE " LONG_STATS_OF_TABLE "),"
                " (SELECT max(column_id) FROM ducklake_table_column_stats WHERE table_id = $1),"
                " (SELECT max(target_field_id) FROM ducklake_name_mapping"
                "  WHERE mapping_id IN (SELECT mapping_id FROM ducklake_column_mapping WHERE table_id = $1)))",
                PARAMS(param_int(store, table_id)), take_int, id);
}

void store_drop_column(Store *store, int64_t table_id, int64_t snapshot, const Column *column)
{
    /* A row that began in this snapshot stays, holding in none: the highest id on record decides the next one. */
    store_execute(store,
                  "UPDATE ducklake_column SET end_snapshot = $1"
                  " WHERE table_id = $2 AND column_id = $3 AND end_snapshot IS NULL",
                  PARAMS(param_int(store, snapshot), param_int(store, table_id), param_int(store, column->id)));
    store_set_comment(store, table_id, column->id, snapshot, NULL);
    store_put_column_stats(store, table_id, &(TableColumnStats){.column_id = column->id}, ROW_DELETE);
    for (size_t i = 0; i < column->child_count; i++)
        store_drop_column(store, table_id, snapshot, &column->children[i]);
}

void store_read_file_with_nulls(Store *store, int64_t table_id, const IdList *column_ids, int64_t filled_before,
                                int64_t *file_id)
{
    *file_id = NONE;
    /* For some types DuckDB writes both counts as zero whatever the data, so they must add up. */
    store_queue(store,
                "SELECT data_file_id FROM ducklake_data_file f WHERE table_id = $1 AND end_snapshot IS NULL"
                " AND record_count > 0 AND NOT coalesce("
                "  (SELECT bool_or(coalesce(null_count = 0 AND coalesce(value_count, record_count) = record_count,"
                "   false)) FROM ducklake_file_column_stats s"
                "   WHERE s.table_id = $1 AND s.column_id = ANY ($2) AND s.data_file_id = f.data_file_id"
                "   AND " SHORT_BOUNDS "),"
                "  coalesce(partial_max, begin_snapshot) < $3) LIMIT 1",
                PARAMS(param_int(store, table_id), param_ids(store, column_ids), param_int(store, filled_before)),
                take_int, file_id);
}

static bool take_row_id(void *context, const Row *row, Error *error)
{
    return text_to_count(row->cells[0].data, context) ||
           error_set(error, ERROR_INTERNAL, "an inlined row has the id %s", row->cells[0].data);
}

void store_read_inlined_null(Store *store, const InlinedTable *table, const char *column, int64_t *row_id)
{
    const char *prefix = store->database->format->inlined_prefix;

    *row_id = NONE;
    store_queue_once(store,
                     arena_printf(store->scratch,
                                  "SELECT coalesce(%srow_id, 0) FROM %s WHERE %send_snapshot IS NULL AND %s IS NULL"
                                  " LIMIT 1",
                                  prefix, sql_name(store, table->name), prefix,
                                  column == NULL ? "NULL" : sql_name(store, column)),
                     NO_PARAMS, take_row_id, row_id);
}
