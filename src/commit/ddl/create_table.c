/* create_table. */
#include "definitions.h"
#include "tarn/base/text.h"

bool column_check_name(CommitContext *context, const char *name, Error *error)
{
    return name_check(name, error) &&
           (!text_starts_with(text_lower(context->arena, name), "_ducklake_") ||
            error_set(error, ERROR_INVALID_REQUEST, "%s: DuckLake reserves the prefix _ducklake_", name));
}

static bool columns_number(CommitContext *context, const Column *columns, size_t count, int64_t *next_id,
                           Column **numbered, Error *error)
{
    if (count > COLUMN_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "there are more than the limit of %d columns", COLUMN_LIMIT);
    *numbered = arena_copy(context->arena, columns, count * sizeof(Column));
    for (size_t i = 0; i < count; i++) {
        if (column_find(columns, i, columns[i].name) != NULL) {
            error_fill(error, ERROR_INVALID_REQUEST, "two columns are named %s", columns[i].name);
            return error_under_index(error, i);
        }
        if (!column_number(context, &(*numbered)[i], next_id, error))
            return error_under_index(error, i);
    }
    return true;
}

bool column_number(CommitContext *context, Column *column, int64_t *next_id, Error *error)
{
    if (!column_check_name(context, column->name, error))
        return false;
    if (!database_has_type(context->cache->database, column->type))
        return error_set(error, ERROR_UNSUPPORTED, "column %s: the lake's format has no type %s", column->name,
                         column->type_name);
    column->id = (*next_id)++;
    return columns_number(context, column->children, column->child_count, next_id, &column->children, error) ||
           error_under_key(error, "children");
}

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

bool bind_partitioning(CommitContext *context, const Operation *operation, const Table *table, PartitionSpec *spec,
                       Error *error)
{
    *spec = (PartitionSpec){0};
    for (size_t i = 0; i < operation->partition_by.count; i++) {
        if (!bind_partition_key(context, &operation->partition_by.items[i], table, spec, error))
            return error_under_item(error, "partition_by", i);
    }
    return true;
}

bool bind_sorting(CommitContext *context, const Operation *operation, const Table *table, SortSpec *spec, Error *error)
{
    *spec = (SortSpec){0};
    for (size_t i = 0; i < operation->sort_by.count; i++) {
        SortKey *key = VECTOR_ADD(context->arena, &spec->keys);
        const Column *column;

        /* DuckDB runs the expression on every insert, so only what Tarn can check is stored: a column's name. */
        *key = operation->sort_by.items[i];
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

void write_partitioning(CommitContext *context, int64_t table_id, PartitionSpec *spec)
{
    spec->id = context->next.next_catalog_id++;
    db_set_partitioning(context->db, table_id, context->next.id, spec);
}

void write_sorting(CommitContext *context, int64_t table_id, SortSpec *spec)
{
    spec->id = context->next.next_catalog_id++;
    db_set_sorting(context->db, table_id, context->next.id, spec);
}

/* Gives the uuid in the catalog's spelling. It may name the table's folder, so no other table may have had it. */
static bool claim_uuid(CommitContext *context, const char *given, const char **uuid, Error *error)
{
    const Type type = {.id = TYPE_UUID};
    Value value;
    Buffer text = {0};
    bool is_taken = false;

    if (!value_parse(context->arena, type, TEXT_API, bytes_of(given), &value, error)) {
        error->code = ERROR_INVALID_REQUEST;
        return false;
    }
    value_format(&text, type, TEXT_DUCKDB, &value);
    *uuid = buffer_finish(&text, context->arena);
    db_read_uuid_use(context->db, *uuid, &is_taken);
    return db_flush(context->db, error) &&
           (!is_taken || error_set(error, ERROR_ALREADY_EXISTS, "another table has the uuid %s", *uuid));
}

static bool write_table(CommitContext *context, const Operation *operation, const Schema *schema, int64_t *table_id,
                        Error *error)
{
    const char *name = operation->table.name;
    const char *uuid = NULL;

    if (operation->uuid != NULL && !claim_uuid(context, operation->uuid, &uuid, error))
        return error_under_key(error, "uuid");
    NewObject object = context_new_object(context, name, schema->id, uuid);
    TableVersion version = {.schema = *schema, .name = name, .text = name_join(context->arena, &schema->name, name)};
    int64_t next_column_id = 1;
    Column *columns;
    PartitionSpec partitioning;
    SortSpec sorting;

    if (!columns_number(context, operation->columns.items, operation->columns.count, &next_column_id, &columns, error))
        return error_under_key(error, "columns");
    Table table = {.id = object.id, .version = &version, .columns = columns, .column_count = operation->columns.count};

    if (!bind_partitioning(context, operation, &table, &partitioning, error) ||
        !bind_sorting(context, operation, &table, &sorting, error))
        return false;
    *table_id = object.id;
    db_create_table(context->db, &object);
    if (ownership_is_owner(context->cache->ownership) == TRUTH_TRUE)
        storage_prepare_shared_folder(context->cache->storage, context->arena,
                                      path_resolve(context->arena, schema->path, object.path, true));
    for (size_t i = 0; i < table.column_count; i++)
        db_add_column(context->db, table.id, context->next.id, NONE, &columns[i]);
    if (operation->comment != NULL)
        db_set_comment(context->db, table.id, NONE, context->next.id, operation->comment);
    context_log_created(context, CHANGE_CREATED_TABLE, &schema->name, name);
    context_note_changed_table(context, &table)->new_version = true;
    if (partitioning.keys.count > 0)
        write_partitioning(context, table.id, &partitioning);
    if (sorting.keys.count > 0)
        write_sorting(context, table.id, &sorting);
    return true;
}

bool create_table(CommitContext *context, const Operation *operation, int64_t *table_id, bool *created, Error *error)
{
    Schema schema;
    NamedObject holder;
    CachedTable *replaced;

    if (!find_holder(context, &operation->table, &schema, &holder, error))
        return error_under_key(error, "table");
    if (operation->replace && holder.id != NONE && !holder.is_view) {
        if (!context_find_table(context, operation, &replaced, error))
            return false;
        drop_table(context, replaced);
        holder.id = NONE;
    }
    *table_id = holder.id;
    *created = holder.id == NONE;
    if (*created)
        return write_table(context, operation, &schema, table_id, error);
    if (operation->if_not_exists && !holder.is_view)
        return true;
    (void)context_refuse_taken(context, holder.is_view ? "view" : "table", operation->table.text, holder.begin, error);
    return error_under_key(error, "table");
}

bool apply_create_table(CommitContext *context, const Operation *operation, Error *error)
{
    int64_t table_id;
    bool created;

    if (!create_table(context, operation, &table_id, &created, error))
        return false;
    context->result->table_id = table_id;
    context->result->created = created ? TRUTH_TRUE : TRUTH_FALSE;
    return true;
}
