/* GET one table: its definition, its options, and on request the names and columns that it has had. */
#include "api/codec/codec.h"
#include "api/handlers.h"
#include "members.h"
#include "query.h"
#include "tarn/catalog/browse.h"
#include "tarn/catalog/iceberg.h"
#include "tarn/catalog/related.h"
#include "tarn/lake/keys.h"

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

static void write_partitioning(JsonWriter *out, Arena *arena, const Table *table)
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

static void write_sorting(JsonWriter *out, Arena *arena, const Table *table)
{
    const SortSpec *spec = table->sorting == NULL ? &(SortSpec){.id = NONE} : table->sorting;

    json_begin_member_array(out, "sort_by");
    VECTOR_EACH (key, &spec->keys) {
        const Column *column = sort_key_column(arena, key, table->columns, table->column_count);

        json_begin_object(out);
        json_write_member_text(out, "expression", key->expression);
        json_write_optional_int(out, "column_id", column == NULL ? NONE : column->id);
        json_write_member_text(out, "direction", key->direction);
        json_write_member_text(out, "null_order", key->null_order);
        json_end_object(out);
    }
    json_end_array(out);
}

static void write_definition(JsonWriter *out, Arena *arena, const Table *table)
{
    json_write_member_int(out, "id", table->id);
    json_write_member_text(out, "uuid", table->history->uuid);
    member_write_schema_name(out, arena, "schema", &table->version->schema.name);
    json_write_member_text(out, "name", table->version->name);
    json_write_member_text(out, "table", table->version->text);
    json_write_member_text(out, "path", table->version->path);
    json_write_member_text(out, "comment", table->comment);
    member_write_columns(out, arena, table->columns, table->column_count);
    write_partitioning(out, arena, table);
    write_sorting(out, arena, table);
}

/* Leaves out whatever happened after `snapshot`. */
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

static void write_verdict(JsonWriter *out, const IcebergVerdict *verdict)
{
    json_begin_member_object(out, "iceberg");
    json_write_member_bool(out, "servable", verdict->refusal == NULL);
    json_write_optional_text(out, "refusal", verdict->refusal);
    json_write_optional_int(out, "copied_bytes", verdict->copied_bytes);
    json_end_object(out);
}

static void write_original(JsonWriter *out, const CloneOriginal *original)
{
    json_begin_member_object(out, "clone_of");
    json_write_member_int(out, "id", original->table.id);
    json_write_member_text(out, "table", original->table.name);
    json_write_member_text(out, "level", level_name(original->table.level));
    json_write_member_int(out, "snapshot", original->snapshot);
    json_end_object(out);
}

bool get_table(Call *call, JsonWriter *out)
{
    bool with_history;
    bool checks_iceberg;
    IcebergVerdict verdict;
    ObjectName name;
    SnapshotChoice at;
    TableDescription description;
    CloneOriginal original = {0};

    if (!query_read_flag(call, "history", &with_history) || !query_read_flag(call, "check_iceberg", &checks_iceberg) ||
        !object_name_parse(call->arena, call->parameter, &name, &call->error) ||
        !query_read_snapshot_choice(call, &at) ||
        !catalog_describe_table(&call->session, &name, &at, &description, &call->error) ||
        !catalog_judge_iceberg(&call->session, &description.table, description.snapshot.id, checks_iceberg, &verdict,
                               &call->error))
        return false;
    if (with_history && !catalog_find_original(&call->session, description.table.id, &original, &call->error))
        return false;
    json_begin_object(out);
    member_write_snapshot(out, "snapshot", &description.snapshot);
    write_definition(out, call->arena, &description.table);
    member_write_options(out, call->arena, &description.options);
    json_write_member_text(out, "level", level_name(history_level(description.table.history, call->session.rights)));
    write_verdict(out, &verdict);
    if (original.table.level != LEVEL_NONE)
        write_original(out, &original);
    if (with_history)
        write_history(out, description.table.history, description.snapshot.id);
    json_end_object(out);
    return true;
}
