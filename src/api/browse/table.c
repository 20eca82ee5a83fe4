/* One table's definition. */
#include "api/codec/codec.h"
#include "api/handlers.h"
#include "common.h"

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

    json_write_key(out, "partition_id");
    if (spec->id == NONE)
        json_write_null(out);
    else
        json_write_int(out, spec->id);
    json_begin_member_array(out, "partition_by");
    VECTOR_EACH (key, &spec->keys) {
        json_begin_object(out);
        json_write_member_text(out, "column", name_column(arena, table->columns, table->column_count, key->column_id));
        json_write_member_int(out, "column_id", key->column_id);
        json_write_member_text(out, "transform", transform_name(arena, key->transform));
        json_end_object(out);
    }
    json_end_array(out);
}

static void write_sorting(JsonWriter *out, const Table *table)
{
    const SortSpec *spec = table->sorting == NULL ? &(SortSpec){.id = NONE} : table->sorting;

    json_begin_member_array(out, "sort_by");
    VECTOR_EACH (key, &spec->keys) {
        json_begin_object(out);
        json_write_member_text(out, "expression", key->expression);
        json_write_member_text(out, "direction", key->direction);
        json_write_member_text(out, "null_order", key->null_order);
        json_end_object(out);
    }
    json_end_array(out);
}

static void write_definition(Call *call, JsonWriter *out, const Table *table)
{
    json_write_member_int(out, "id", table->id);
    json_write_member_text(out, "uuid", table->history->uuid);
    get_write_schema_name(call, out, "schema", &table->version->schema.name);
    json_write_member_text(out, "name", table->version->name);
    json_write_member_text(out, "table", table->version->text);
    json_write_member_text(out, "path", table->version->path);
    json_write_member_text(out, "comment", table->comment);
    get_write_columns(call, out, table->columns, table->column_count);
    write_partitioning(call->arena, out, table);
    write_sorting(out, table);
}

/* As it was known at `snapshot`. */
static void write_history(JsonWriter *out, const TableHistory *history, int64_t snapshot)
{
    json_begin_member_object(out, "history");
    json_begin_member_array(out, "names");
    VECTOR_EACH (version, &history->versions) {
        if (version->life.begin > snapshot)
            continue;
        json_begin_object(out);
        json_write_member_text(out, "table", version->text);
        encode_lifetime(out, version->life, snapshot);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_member_array(out, "columns");
    VECTOR_EACH (version, &history->columns) {
        if (version->life.begin > snapshot)
            continue;
        json_begin_object(out);
        json_write_member_int(out, "id", version->column.id);
        if (version->parent != NONE)
            json_write_member_int(out, "parent_id", version->parent);
        json_write_member_text(out, "name", version->column.name);
        json_write_member_text(out, "type", version->column.type_name);
        json_write_member_bool(out, "nullable", version->column.nullable);
        json_write_member_text(out, "default", version->column.default_value);
        encode_lifetime(out, version->life, snapshot);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

bool read_table(Call *call, DbConnection *db, JsonWriter *out)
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
        !get_queried_snapshot(call, db, &snapshot) ||
        !db_find_table(db, call->arena, call->rights, &name, snapshot.id, &id, error) ||
        !db_load_table(db, call->arena, id, &history, error))
        return false;
    if (!history_table_at(call->arena, &history, snapshot.id, &table))
        return error_set(error, ERROR_TABLE_NOT_FOUND, "there is no table %s", name.text);
    if (!db_list_options(db, call->arena, table.version->schema.id, id, &options, error))
        return false;
    json_begin_object(out);
    get_write_snapshot(out, "snapshot", &snapshot);
    write_definition(call, out, &table);
    get_write_options(out, &options);
    if (with_history)
        write_history(out, &history, snapshot.id);
    json_end_object(out);
    return true;
}
