/* set_partitioning and set_sorting, and the same keys in a new table. */
#include "commit/operation.h"
#include "definitions.h"
#include "tarn/base/text.h"

static bool bind_partition_key(CommitContext *context, const PartitionBy *by, const Table *table, PartitionSpec *spec,
                               Error *error)
{
    const Column *column;

    if (!column_require(table->columns, table->column_count, by->column, &column, error))
        return false;
    if (!transform_accepts(by->transform, column->type))
        return error_set(error, ERROR_INVALID_REQUEST, "column %s, of type %s, cannot be partitioned by %s",
                         column->name, column->type_name, transform_name(context->arena, by->transform));
    if (!database_has_transform(context->cache->database, by->transform))
        return error_set(error, ERROR_UNSUPPORTED, "a lake of format %s cannot be partitioned by %s",
                         database_format_version(context->cache->database),
                         transform_name(context->arena, by->transform));
    VECTOR_EACH (key, &spec->keys) {
        if (key->column_id == column->id && key->transform.kind == by->transform.kind)
            return error_set(error, ERROR_INVALID_REQUEST, "the partition key on column %s is given twice",
                             column->name);
    }
    *VECTOR_ADD(context->arena, &spec->keys) = (PartitionKey){column->id, by->transform};
    return true;
}

bool bind_partitioning(CommitContext *context, const PartitionByList *keys, const Table *table, PartitionSpec *spec,
                       Error *error)
{
    *spec = (PartitionSpec){0};
    for (size_t i = 0; i < keys->count; i++) {
        if (!bind_partition_key(context, &keys->items[i], table, spec, error))
            return error_under_item(error, "partition_by", i);
    }
    return true;
}

void write_partitioning(CommitContext *context, int64_t table_id, PartitionSpec *spec)
{
    spec->id = context->next.next_catalog_id++;
    db_set_partitioning(context->db, table_id, context->next.id, spec);
}

static bool apply_set_partitioning(CommitContext *context, const SetPartitioning *set, Error *error)
{
    CachedTable *table;
    PartitionSpec spec;

    if (!alter_begin(context, &set->table, &table, error) ||
        !bind_partitioning(context, &set->partition_by, &table->table, &spec, error))
        return false;
    if (partition_keys_equal(table->table.partitioning, &spec))
        return true;
    write_partitioning(context, table->table.id, &spec);
    if (spec.keys.count > 0)
        context->result->partition_id = spec.id;
    alter_end(context, table, ALTERED_VERSION);
    return true;
}

DEFINE_OPERATION(set_partitioning, apply_set_partitioning, .level = LEVEL_ADMIN);

bool bind_sorting(CommitContext *context, const SortByList *keys, const Table *table, SortSpec *spec, Error *error)
{
    *spec = (SortSpec){0};
    for (size_t i = 0; i < keys->count; i++) {
        SortKey *key = VECTOR_ADD(context->arena, &spec->keys);
        const Column *column;

        /* DuckDB runs the expression on every insert, so only what Tarn can check is stored: a column's name. */
        *key = keys->items[i];
        if (!column_resolve(context->arena, table->columns, table->column_count, key->expression, &column, error))
            return error_under_item(error, "sort_by", i);
        if (column != column_find(table->columns, table->column_count, column->name)) {
            error_fill(error, ERROR_UNSUPPORTED, "only top-level columns can be sort keys");
            return error_under_item(error, "sort_by", i);
        }
        key->expression = name_as_expression(context->arena, column->name);
    }
    return true;
}

void write_sorting(CommitContext *context, int64_t table_id, SortSpec *spec)
{
    spec->id = context->next.next_catalog_id++;
    db_set_sorting(context->db, table_id, context->next.id, spec);
}

bool same_sorting(const SortSpec *now, const SortSpec *wanted)
{
    if (now == NULL || now->keys.count != wanted->keys.count)
        return now == NULL && wanted->keys.count == 0;
    for (size_t i = 0; i < now->keys.count; i++) {
        const SortKey *a = &now->keys.items[i];
        const SortKey *b = &wanted->keys.items[i];

        if (!text_equal(a->expression, b->expression) || !text_equal(a->direction, b->direction) ||
            !text_equal(a->null_order, b->null_order))
            return false;
    }
    return true;
}

static bool apply_set_sorting(CommitContext *context, const SetSorting *set, Error *error)
{
    CachedTable *table;
    SortSpec spec;

    if (!alter_begin(context, &set->table, &table, error) ||
        !bind_sorting(context, &set->sort_by, &table->table, &spec, error))
        return false;
    if (same_sorting(table->table.sorting, &spec))
        return true;
    write_sorting(context, table->table.id, &spec);
    alter_end(context, table, ALTERED_NOTES);
    return true;
}

DEFINE_OPERATION(set_sorting, apply_set_sorting, .level = LEVEL_ADMIN);
