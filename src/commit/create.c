/* create_table. */
#include "definitions.h"

bool column_check_name(Draft *draft, const char *name, Error *error)
{
    return name_check(name, error) &&
           (!text_starts_with(text_lower(draft->arena, name), "_ducklake_") ||
            error_set(error, ERROR_INVALID_REQUEST, "%s: DuckLake reserves the prefix _ducklake_", name));
}

static bool columns_number(Draft *draft, const Column *columns, size_t count, int64_t *next_id, Column **numbered,
                           Error *error)
{
    if (count > COLUMN_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "there are more than the limit of %d columns", COLUMN_LIMIT);
    *numbered = arena_copy(draft->arena, columns, count * sizeof(Column));
    for (size_t i = 0; i < count; i++) {
        if (column_find(columns, i, columns[i].name) != NULL)
            return error_set(error, ERROR_INVALID_REQUEST, "two columns are named %s", columns[i].name) ||
                   error_under_index(error, i);
        if (!column_number(draft, &(*numbered)[i], next_id, error))
            return error_under_index(error, i);
    }
    return true;
}

bool column_number(Draft *draft, Column *column, int64_t *next_id, Error *error)
{
    if (!column_check_name(draft, column->name, error))
        return false;
    if (!database_has_type(draft->workspace->database, column->type))
        return error_set(error, ERROR_UNSUPPORTED, "column %s: the lake's format has no type %s", column->name,
                         column->type_name);
    column->id = (*next_id)++;
    return columns_number(draft, column->children, column->child_count, next_id, &column->children, error) ||
           error_under_key(error, "children");
}

static bool bind_partition_key(Draft *draft, const PartitionBy *by, const Table *table, PartitionSpec *spec,
                               Error *error)
{
    const Column *column;

    if (!column_require(table->columns, table->column_count, by->column, &column, error))
        return false;
    if (!transform_accepts(by->transform, column->type))
        return error_set(error, ERROR_INVALID_REQUEST, "column %s, of type %s, cannot be partitioned by %s",
                         column->name, column->type_name, transform_name(draft->arena, by->transform));
    if (!database_has_transform(draft->workspace->database, by->transform))
        return error_set(error, ERROR_UNSUPPORTED, "a lake of format %s cannot be partitioned by %s",
                         database_format_version(draft->workspace->database),
                         transform_name(draft->arena, by->transform));
    VECTOR_EACH (key, &spec->keys) {
        if (key->column_id == column->id && key->transform.kind == by->transform.kind)
            return error_set(error, ERROR_INVALID_REQUEST, "the partition key on column %s is given twice",
                             column->name);
    }
    *VECTOR_ADD(draft->arena, &spec->keys) = (PartitionKey){column->id, by->transform};
    return true;
}

bool bind_partitioning(Draft *draft, const Operation *operation, const Table *table, PartitionSpec *spec, Error *error)
{
    *spec = (PartitionSpec){0};
    for (size_t i = 0; i < operation->partition_by.count; i++) {
        if (!bind_partition_key(draft, &operation->partition_by.items[i], table, spec, error))
            return error_under_item(error, "partition_by", i);
    }
    return true;
}

bool bind_sorting(Draft *draft, const Operation *operation, const Table *table, SortSpec *spec, Error *error)
{
    *spec = (SortSpec){0};
    for (size_t i = 0; i < operation->sort_by.count; i++) {
        SortKey *key = VECTOR_ADD(draft->arena, &spec->keys);
        const Column *column;

        /* DuckDB runs the expression on every insert, so only what Tarn can check is stored: a column's name. */
        *key = operation->sort_by.items[i];
        if (!column_resolve(draft->arena, table->columns, table->column_count, key->expression, &column, error))
            return error_under_item(error, "sort_by", i);
        if (column != column_find(table->columns, table->column_count, column->name))
            return error_set(error, ERROR_UNSUPPORTED, "only top-level columns can be sort keys") ||
                   error_under_item(error, "sort_by", i);
        key->expression = name_as_expression(draft->arena, column->name);
    }
    return true;
}

void write_partitioning(Draft *draft, int64_t table_id, PartitionSpec *spec)
{
    spec->id = draft->next.next_catalog_id++;
    store_set_partitioning(draft->store, table_id, draft->next.id, spec);
}

void write_sorting(Draft *draft, int64_t table_id, SortSpec *spec)
{
    spec->id = draft->next.next_catalog_id++;
    store_set_sorting(draft->store, table_id, draft->next.id, spec);
}

/* Gives the uuid in the catalog's spelling. It may name the table's folder, so no other table may have had it. */
static bool claim_uuid(Draft *draft, const char *given, const char **uuid, Error *error)
{
    const Type type = {.id = TYPE_UUID};
    Value value;
    Buffer text = {0};
    bool is_taken = false;

    if (!value_parse(draft->arena, type, TEXT_API, bytes_of(given), &value, error)) {
        error->code = ERROR_INVALID_REQUEST;
        return false;
    }
    value_format(&text, type, TEXT_DUCKDB, &value);
    *uuid = buffer_finish(&text, draft->arena);
    store_read_uuid_use(draft->store, *uuid, &is_taken);
    return store_flush(draft->store, error) &&
           (!is_taken || error_set(error, ERROR_ALREADY_EXISTS, "another table has the uuid %s", *uuid));
}

static bool write_table(Draft *draft, const Operation *operation, const Schema *schema, int64_t *table_id, Error *error)
{
    const char *name = operation->table.name;
    const char *uuid = NULL;

    if (operation->uuid != NULL && !claim_uuid(draft, operation->uuid, &uuid, error))
        return error_under_key(error, "uuid");
    NewObject object = draft_new_object(draft, name, schema->id, uuid);
    TableVersion version = {.schema = *schema, .name = name, .text = name_join(draft->arena, &schema->name, name)};
    int64_t next_column_id = 1;
    Column *columns;
    PartitionSpec partitioning;
    SortSpec sorting;

    if (!columns_number(draft, operation->columns.items, operation->columns.count, &next_column_id, &columns, error))
        return error_under_key(error, "columns");
    Table table = {.id = object.id, .version = &version, .columns = columns, .column_count = operation->columns.count};

    if (!bind_partitioning(draft, operation, &table, &partitioning, error) ||
        !bind_sorting(draft, operation, &table, &sorting, error))
        return false;
    *table_id = object.id;
    store_create_table(draft->store, &object);
    if (ownership_is_owner(draft->workspace->ownership) == TRUTH_TRUE)
        storage_prepare_shared_folder(draft->workspace->storage, draft->arena,
                                      path_resolve(draft->arena, schema->path, object.path, true));
    for (size_t i = 0; i < table.column_count; i++)
        store_add_column(draft->store, table.id, draft->next.id, NONE, &columns[i]);
    if (operation->comment != NULL)
        store_set_comment(draft->store, table.id, NONE, draft->next.id, operation->comment);
    draft_log_created(draft, CHANGE_CREATED_TABLE, &schema->name, name);
    draft_touch(draft, &table)->new_version = true;
    if (partitioning.keys.count > 0)
        write_partitioning(draft, table.id, &partitioning);
    if (sorting.keys.count > 0)
        write_sorting(draft, table.id, &sorting);
    return true;
}

bool create_table(Draft *draft, const Operation *operation, int64_t *table_id, bool *created, Error *error)
{
    Schema schema;
    NamedObject holder;
    WorkTable *replaced;

    if (!find_holder(draft, &operation->table, &schema, &holder, error))
        return error_under_key(error, "table");
    if (operation->replace && holder.id != NONE && !holder.is_view) {
        if (!draft_find_table(draft, operation, &replaced, error))
            return false;
        drop_table(draft, replaced);
        holder.id = NONE;
    }
    *table_id = holder.id;
    *created = holder.id == NONE;
    if (*created)
        return write_table(draft, operation, &schema, table_id, error);
    return (operation->if_not_exists && !holder.is_view) ||
           draft_refuse_taken(draft, holder.is_view ? "view" : "table", operation->table.text, holder.begin, error) ||
           error_under_key(error, "table");
}

bool apply_create_table(Draft *draft, const Operation *operation, Error *error)
{
    int64_t table_id;
    bool created;

    if (!create_table(draft, operation, &table_id, &created, error))
        return false;
    writer_member_int(&draft->result, "table_id", table_id);
    writer_member_bool(&draft->result, "created", created);
    return true;
}
