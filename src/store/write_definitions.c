/* Writing tables, columns, partitioning, sorting, comments and options. */
#include "definitions.h"

void store_end_rows(Store *store, const char *table, const char *condition, Params params)
{
    store_execute(store,
                  arena_printf(store->scratch, "DELETE FROM %s WHERE begin_snapshot = $1 AND %s", table, condition),
                  params);
    store_execute(store,
                  arena_printf(store->scratch, "UPDATE %s SET end_snapshot = $1 WHERE end_snapshot IS NULL AND %s",
                               table, condition),
                  params);
}

void store_create_table(Store *store, const NewObject *table)
{
    store_execute(store,
                  "INSERT INTO ducklake_table (table_id, table_uuid, begin_snapshot, schema_id, table_name, path,"
                  " path_is_relative) VALUES ($1, $2, $3, $4, $5, $6, true)",
                  PARAMS(param_int(store, table->id), table->uuid, param_int(store, table->snapshot),
                         param_int(store, table->schema_id), table->name, table->path));
}

void store_read_uuid_use(Store *store, const char *uuid, bool *is_taken)
{
    store_queue(store, "SELECT EXISTS (SELECT FROM ducklake_table WHERE table_uuid = $1)", PARAMS(uuid), take_bool,
                is_taken);
}

const char *column_default_type(const Column *column)
{
    return type_is_nested(column->type) ? "" : column->default_is_expression ? "expression" : "literal";
}

void store_add_column(Store *store, int64_t table_id, int64_t snapshot, int64_t parent, const Column *column)
{
    Bulk *bulk = bulk_row_of(
        store,
        "INSERT INTO ducklake_column (column_id, column_order, begin_snapshot, table_id, parent_column, column_name,"
        " column_type, initial_default, default_value, default_value_type, nulls_allowed, default_value_dialect)"
        " SELECT unnest($1::bigint[]), unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::bigint[]),"
        " unnest($4::bigint[]), unnest($5::text[]), unnest($6::text[]), unnest($7::text[]), unnest($8::text[]),"
        " unnest($9::text[]), unnest($10::boolean[]), 'duckdb'",
        10);

    bulk_int(bulk, column->id);
    bulk_int(bulk, snapshot);
    bulk_int(bulk, table_id);
    bulk_optional(bulk, parent);
    bulk_text(bulk, column->name);
    bulk_text(bulk, column->type_name);
    bulk_text(bulk, column->initial_default);
    bulk_text(bulk, column->default_value == NULL ? "NULL" : column->default_value);
    bulk_text(bulk, column_default_type(column));
    bulk_bool(bulk, column->nullable);
    if (column->comment != NULL)
        store_set_comment(store, table_id, column->id, snapshot, column->comment);
    for (size_t i = 0; i < column->child_count; i++)
        store_add_column(store, table_id, snapshot, column->id, &column->children[i]);
}

void store_add_schema_version(Store *store, int64_t table_id, const Snapshot *snapshot)
{
    store_execute(
        store, "INSERT INTO ducklake_schema_versions (begin_snapshot, schema_version, table_id) VALUES ($1, $2, $3)",
        PARAMS(param_int(store, snapshot->id), param_int(store, snapshot->schema_version), param_int(store, table_id)));
}

void store_set_partitioning(Store *store, int64_t table_id, int64_t snapshot, const PartitionSpec *spec)
{
    const char *params[] = {param_int(store, snapshot), param_int(store, table_id), param_int(store, spec->id)};

    /* A spec of this same snapshot is deleted, unless files were added under it. */
    store_execute(
        store,
        "WITH unused AS (DELETE FROM ducklake_partition_info p WHERE begin_snapshot = $1 AND table_id = $2"
        " AND NOT EXISTS (SELECT FROM ducklake_data_file WHERE table_id = $2 AND partition_id = p.partition_id)"
        " RETURNING partition_id)"
        " DELETE FROM ducklake_partition_column WHERE table_id = $2 AND partition_id IN (TABLE unused)",
        (Params){params, 2});
    store_execute(store,
                  "UPDATE ducklake_partition_info SET end_snapshot = $1 WHERE table_id = $2 AND end_snapshot IS NULL",
                  (Params){params, 2});
    store_execute(store,
                  "INSERT INTO ducklake_partition_info (begin_snapshot, table_id, partition_id) VALUES ($1, $2, $3)",
                  (Params){params, 3});
    VECTOR_EACH (key, &spec->keys) {
        store_execute(store,
                      "INSERT INTO ducklake_partition_column (table_id, partition_id, partition_key_index, column_id,"
                      " transform) VALUES ($1, $2, $3, $4, $5)",
                      PARAMS(params[1], params[2], param_int(store, key - spec->keys.items),
                             param_int(store, key->column_id), transform_name(store->scratch, key->transform)));
    }
}

void store_set_sorting(Store *store, int64_t table_id, int64_t snapshot, const SortSpec *spec)
{
    const char *params[] = {param_int(store, snapshot), param_int(store, table_id), param_int(store, spec->id)};

    store_execute(store,
                  "DELETE FROM ducklake_sort_expression WHERE table_id = $2 AND sort_id IN"
                  " (SELECT sort_id FROM ducklake_sort_info WHERE begin_snapshot = $1 AND table_id = $2)",
                  (Params){params, 2});
    store_end_rows(store, "ducklake_sort_info", "table_id = $2", (Params){params, 2});
    if (spec->keys.count > 0)
        store_execute(store, "INSERT INTO ducklake_sort_info (begin_snapshot, table_id, sort_id) VALUES ($1, $2, $3)",
                      (Params){params, 3});
    VECTOR_EACH (key, &spec->keys) {
        store_execute(store,
                      "INSERT INTO ducklake_sort_expression (table_id, sort_id, sort_key_index, expression, dialect,"
                      " sort_direction, null_order) VALUES ($1, $2, $3, $4, $5, $6, $7)",
                      PARAMS(params[1], params[2], param_int(store, key - spec->keys.items), key->expression,
                             key->dialect, key->direction, key->null_order));
    }
}

void store_set_comment(Store *store, int64_t object_id, int64_t column_id, int64_t snapshot, const char *comment)
{
    const char *at = param_int(store, snapshot);
    const char *object = param_int(store, object_id);
    const char *column = param_optional(store, column_id);

    if (column == NULL)
        store_end_rows(store, "ducklake_tag", "object_id = $2 AND key = 'comment'", PARAMS(at, object));
    else
        store_end_rows(store, "ducklake_column_tag", "table_id = $2 AND column_id = $3 AND key = 'comment'",
                       PARAMS(at, object, column));
    if (comment != NULL && column == NULL)
        store_execute(store,
                      "INSERT INTO ducklake_tag (begin_snapshot, object_id, key, value) VALUES ($1, $2, 'comment', $3)",
                      PARAMS(at, object, comment));
    else if (comment != NULL)
        store_execute(store,
                      "INSERT INTO ducklake_column_tag (begin_snapshot, table_id, column_id, key, value)"
                      " VALUES ($1, $2, $3, 'comment', $4)",
                      PARAMS(at, object, column, comment));
}

void store_set_option(Store *store, int64_t schema_id, int64_t table_id, const char *key, const char *value)
{
    const char *scope = table_id != NONE ? "table" : schema_id != NONE ? "schema" : NULL;
    const char *params[] = {key, scope, param_optional(store, MAX_OF(table_id, schema_id)), value};

    store_execute(store,
                  "DELETE FROM ducklake_metadata"
                  " WHERE key = $1 AND scope IS NOT DISTINCT FROM $2 AND scope_id IS NOT DISTINCT FROM $3",
                  (Params){params, 3});
    if (value != NULL)
        store_execute(store, "INSERT INTO ducklake_metadata (key, scope, scope_id, value) VALUES ($1, $2, $3, $4)",
                      (Params){params, 4});
}
