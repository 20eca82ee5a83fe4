/* Giving one table the definition of another. Columns keep their ids, and partitionings and sort orders get new ones.
 */
#include "transfer.h"

#include "commit/ddl/definitions.h"
#include "tarn/base/text.h"
#include "tarn/db/restore.h"

bool definition_copy(CommitContext *context, const Table *source, int64_t at, const Table *table, bool *has_changed,
                     Error *error)
{
    PartitionSpec partitioning = source->partitioning == NULL ? (PartitionSpec){0} : *source->partitioning;
    SortSpec sorting = source->sorting == NULL ? (SortSpec){0} : *source->sorting;
    int64_t count = 0;

    db_copy_definition(context->db, source->id, &(RestoreScope){table->id, at, context->next.id}, &count);
    if (!db_flush(context->db, error))
        return false;
    *has_changed = count > 0;
    if (!partition_keys_equal(table->partitioning, &partitioning)) {
        write_partitioning(context, table->id, &partitioning);
        *has_changed = true;
    }
    if (!same_sorting(table->sorting, &sorting)) {
        write_sorting(context, table->id, &sorting);
        *has_changed = true;
    }
    return true;
}

/*
 * Files keep their bounds and partition values in the type of their time. Iceberg's readers also go by the names that a
 * column has had, and by whether it has ever allowed NULL. A wider type would only widen the change feed.
 */
static bool is_missed(const Table *table, const Column *former)
{
    const Column *present = column_find_id(table->columns, table->column_count, former->id);

    VECTOR_EACH (version, &table->history->columns) {
        const Column *known = &version->column;

        if (known->id == former->id && type_equal(known->type, former->type) && text_equal(known->name, former->name) &&
            known->nullable >= former->nullable)
            return false;
    }
    return present == NULL || type_equal(former->type, present->type) || type_can_promote(former->type, present->type);
}

bool definition_copy_former_columns(CommitContext *context, const Table *source, int64_t at, const Table *table,
                                    Error *error)
{
    FormerColumns missed = {0};
    int64_t highest = 0;

    VECTOR_EACH (version, &source->history->columns) {
        if (lifetime_holds(version->life, at) || !is_missed(table, &version->column))
            continue;
        *VECTOR_ADD(context->arena, &missed.ids) = version->column.id;
        *VECTOR_ADD(context->arena, &missed.names) = version->column.name;
        *VECTOR_ADD(context->arena, &missed.type_names) = version->column.type_name;
    }
    if (missed.ids.count > 0)
        db_copy_former_columns(context->db, source->id, table->id, context->next.id, &missed);
    /* A column that DuckDB adds and drops in one transaction has no version, yet files can hold its id. */
    db_read_highest_field_id(context->db, source->id, context->next.next_file_id, &highest);
    if (!db_flush(context->db, error))
        return false;
    if (highest > MAX_OF(history_last_column_id(source->history), history_last_column_id(table->history)))
        db_reserve_column_id(context->db, table->id, context->next.id, highest);
    return true;
}

int64_t definition_copy_partitioning(CommitContext *context, const Table *source, int64_t partition_id,
                                     const Table *table)
{
    const PartitionSpec *wanted = history_partitioning(source->history, partition_id);

    if (wanted == NULL)
        return NONE;
    if (table->partitioning != NULL && partition_keys_equal(table->partitioning, wanted))
        return table->partitioning->id;
    VECTOR_EACH (spec, &table->history->partitionings) {
        if (partition_keys_equal(spec, wanted))
            return spec->id;
    }
    int64_t id = context->next.next_catalog_id++;

    db_copy_former_partitioning(context->db, source->id, partition_id, table->id, id, context->next.id);
    return id;
}

void definition_widen_float_bounds(CommitContext *context, const TableHistory *history, int64_t at, const Table *wanted,
                                   int64_t first_file_id)
{
    VECTOR_EACH (version, &history->columns) {
        if (version->column.type.id != TYPE_FLOAT32 || !lifetime_holds(version->life, at))
            continue;
        const Column *column = column_find_id(wanted->columns, wanted->column_count, version->column.id);

        if (column != NULL && column->type.id == TYPE_FLOAT64)
            db_widen_float_bounds(context->db, history->id, column->id, first_file_id);
    }
}
