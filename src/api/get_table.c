/* One table's definition. */
#include "codec.h"
#include "get_common.h"
#include "handlers.h"

/* A struct's field is named by its dotted path. NULL if the table has no such column. */
static const char *name_column(Arena *arena, const Column *columns, size_t count, int64_t id)
{
    for (const Column *column = columns; count > 0; column++, count--) {
        if (column->id == id)
            return column->name;
        const char *inner = name_column(arena, column->children, column->child_count, id);

        if (inner != NULL)
            return arena_printf(arena, "%s.%s", column->name, inner);
    }
    return NULL;
}

static void write_partitioning(Arena *arena, JsonWriter *out, const Table *table)
{
    const PartitionSpec *spec = table->partitioning == NULL ? &(PartitionSpec){.id = NONE} : table->partitioning;

    writer_key(out, "partition_id");
    if (spec->id == NONE)
        writer_null(out);
    else
        writer_int(out, spec->id);
    writer_member_array(out, "partition_by");
    VECTOR_EACH (key, &spec->keys) {
        writer_begin_object(out);
        writer_member_text(out, "column", name_column(arena, table->columns, table->column_count, key->column_id));
        writer_member_int(out, "column_id", key->column_id);
        writer_member_text(out, "transform", transform_name(arena, key->transform));
        writer_end_object(out);
    }
    writer_end_array(out);
}

static void write_sorting(JsonWriter *out, const Table *table)
{
    const SortSpec *spec = table->sorting == NULL ? &(SortSpec){.id = NONE} : table->sorting;

    writer_member_array(out, "sort_by");
    VECTOR_EACH (key, &spec->keys) {
        writer_begin_object(out);
        writer_member_text(out, "expression", key->expression);
        writer_member_text(out, "direction", key->direction);
        writer_member_text(out, "null_order", key->null_order);
        writer_end_object(out);
    }
    writer_end_array(out);
}

static void write_definition(Call *call, JsonWriter *out, const Table *table)
{
    writer_member_int(out, "id", table->id);
    writer_member_text(out, "uuid", table->history->uuid);
    get_write_schema_name(call, out, "schema", &table->version->schema.name);
    writer_member_text(out, "name", table->version->name);
    writer_member_text(out, "table", table->version->text);
    writer_member_text(out, "path", table->version->path);
    writer_member_text(out, "comment", table->comment);
    get_write_columns(call, out, table->columns, table->column_count);
    write_partitioning(call->arena, out, table);
    write_sorting(out, table);
}

/* As it was known at `snapshot`. */
static void write_history(JsonWriter *out, const TableHistory *history, int64_t snapshot)
{
    writer_member_object(out, "history");
    writer_member_array(out, "names");
    VECTOR_EACH (version, &history->versions) {
        if (version->life.begin > snapshot)
            continue;
        writer_begin_object(out);
        writer_member_text(out, "table", version->text);
        encode_lifetime(out, version->life, snapshot);
        writer_end_object(out);
    }
    writer_end_array(out);
    writer_member_array(out, "columns");
    VECTOR_EACH (version, &history->columns) {
        if (version->life.begin > snapshot)
            continue;
        writer_begin_object(out);
        writer_member_int(out, "id", version->column.id);
        if (version->parent != NONE)
            writer_member_int(out, "parent_id", version->parent);
        writer_member_text(out, "name", version->column.name);
        writer_member_text(out, "type", version->column.type_name);
        writer_member_bool(out, "nullable", version->column.nullable);
        writer_member_text(out, "default", version->column.default_value);
        encode_lifetime(out, version->life, snapshot);
        writer_end_object(out);
    }
    writer_end_array(out);
    writer_end_object(out);
}

bool read_table(Call *call, Store *store, JsonWriter *out)
{
    Error *error = &call->error;
    ObjectName name;
    Snapshot snapshot;
    int64_t id;
    TableHistory history;
    Table table;
    ListedOptions options;
    bool with_history;

    if (!get_switch(call, "history", &with_history) || !object_name_parse(call->arena, call->parameter, &name, error) ||
        !get_queried_snapshot(call, store, &snapshot) ||
        !store_find_table(store, call->arena, call->rights, &name, snapshot.id, &id, error) ||
        !store_load_table(store, call->arena, id, &history, error))
        return false;
    if (!history_table_at(call->arena, &history, snapshot.id, &table))
        return error_set(error, ERROR_TABLE_NOT_FOUND, "there is no table %s", name.text);
    if (!store_list_options(store, call->arena, table.version->schema.id, id, &options, error))
        return false;
    writer_begin_object(out);
    get_write_snapshot(out, "snapshot", &snapshot);
    write_definition(call, out, &table);
    get_write_options(out, &options);
    if (with_history)
        write_history(out, &history, snapshot.id);
    writer_end_object(out);
    return true;
}
