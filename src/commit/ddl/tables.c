/* Dropping and renaming tables, and changing their partitioning, sorting and comments. */
#include "commit/transaction/memory_budget.h"
#include "definitions.h"
#include "schemas.h"
#include "tarn/base/text.h"

bool alter_begin(CommitContext *context, const Operation *operation, CachedTable **table, Error *error)
{
    if (!memory_budget_check(memory_budget_of(context), 0, error) ||
        !context_find_table(context, operation, table, error) || !context_check_unaltered(context, *table, error))
        return false;
    context->result->table_id = (*table)->table.id;
    return true;
}

void alter_end(CommitContext *context, CachedTable *table, Alteration alteration)
{
    ChangedTable *changed = context_note_changed_table(context, &table->table);

    changed->new_version |= alteration >= ALTERED_VERSION;
    changed->new_layout |= alteration == ALTERED_LAYOUT;
    if (!context_made(context, table->table.id))
        context_log(context, CHANGE_ALTERED_TABLE, table->table.id);
    context_raise_schema_version(context);
    writer_cache_retire(context->cache, table);
}

void drop_table(CommitContext *context, CachedTable *table)
{
    const TableVersion *version = table->table.version;
    int64_t id = table->table.id;

    context_note_changed_table(context, &table->table)->dropped = true;
    writer_cache_retire(context->cache, table);
    db_drop_table(context->db, id, context->next.id, context->head.next_file_id);
    if (context_made(context, id))
        db_erase_table(context->db, id);
    context_unlog_created(context, CHANGE_CREATED_TABLE, &version->schema.name, version->name);
    context_log_dropped(context, CHANGE_DROPPED_TABLE, id);
}

bool apply_drop_table(CommitContext *context, const Operation *operation, Error *error)
{
    CachedTable *table;
    Schema schema;
    NamedObject holder = {.id = NONE};
    Error lookup;

    if (context_find_table(context, operation, &table, error)) {
        context->result->table_id = table->table.id;
        drop_table(context, table);
        return true;
    }
    if (!operation->if_exists || !error_is_unknown_name(error))
        return false;
    if (error->code == ERROR_TABLE_NOT_FOUND && !find_holder(context, &operation->table, &schema, &holder, &lookup)) {
        *error = lookup;
        return false;
    }
    /* if_exists does not excuse mistaking a view for a table. */
    return holder.id == NONE;
}

bool find_holder(CommitContext *context, const ObjectName *name, Schema *schema, NamedObject *holder, Error *error)
{
    if (!schemas_find(context, &name->schema, schema, error))
        return false;
    db_read_named_object(context->db, schema->id, name->name, context->visible, holder);
    return db_flush(context->db, error);
}

bool bind_new_name(CommitContext *context, const Schema *schema, int64_t id, const char *to, ObjectName *name,
                   Error *error)
{
    TextList parts;
    NamedObject holder;

    if (!name_split(context->arena, to, &parts, error) || !name_check(parts.items[parts.count - 1], error))
        return error_under_key(error, "to");
    const char *last = parts.items[parts.count - 1];

    *name = (ObjectName){schema->name, last, name_join(context->arena, &schema->name, last)};
    if (parts.count > 1 && !text_same_name(name_join(context->arena, &parts, NULL), name->text)) {
        error_fill(error, ERROR_UNSUPPORTED, "a rename cannot leave schema %s",
                   name_join(context->arena, &schema->name, NULL));
        error_fill_hint(error, "put a name that has a dot in double quotes");
        return error_under_key(error, "to");
    }
    db_read_named_object(context->db, schema->id, last, context->visible, &holder);
    return db_flush(context->db, error) &&
           (holder.id == NONE || holder.id == id ||
            context_refuse_taken(context, holder.is_view ? "view" : "table", name->text, holder.begin, error) ||
            error_under_key(error, "to"));
}

bool apply_rename_table(CommitContext *context, const Operation *operation, Error *error)
{
    CachedTable *table;
    ObjectName name;

    if (!alter_begin(context, operation, &table, error))
        return false;
    const TableVersion *version = table->table.version;

    if (!bind_new_name(context, &version->schema, table->table.id, operation->to, &name, error))
        return false;
    if (text_equal(name.name, version->name))
        return true;
    db_rename_table(context->db, table->table.id, context->next.id, name.name);
    context_unlog_created(context, CHANGE_CREATED_TABLE, &name.schema, version->name);
    context_log_created(context, CHANGE_CREATED_TABLE, &name.schema, name.name);
    context_note_changed_table(context, &table->table)->name = name;
    alter_end(context, table, ALTERED_VERSION);
    return true;
}

static bool same_partitioning(const PartitionSpec *now, const PartitionSpec *wanted)
{
    if (now == NULL || now->keys.count != wanted->keys.count)
        return now == NULL && wanted->keys.count == 0;
    for (size_t i = 0; i < now->keys.count; i++) {
        const PartitionKey *a = &now->keys.items[i];
        const PartitionKey *b = &wanted->keys.items[i];

        if (a->column_id != b->column_id || a->transform.kind != b->transform.kind ||
            a->transform.bucket_count != b->transform.bucket_count)
            return false;
    }
    return true;
}

bool apply_set_partitioning(CommitContext *context, const Operation *operation, Error *error)
{
    CachedTable *table;
    PartitionSpec spec;

    if (!alter_begin(context, operation, &table, error) ||
        !bind_partitioning(context, operation, &table->table, &spec, error))
        return false;
    if (same_partitioning(table->table.partitioning, &spec))
        return true;
    write_partitioning(context, table->table.id, &spec);
    if (spec.keys.count > 0)
        context->result->partition_id = spec.id;
    alter_end(context, table, ALTERED_VERSION);
    return true;
}

static bool same_sorting(const SortSpec *now, const SortSpec *wanted)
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

bool apply_set_sorting(CommitContext *context, const Operation *operation, Error *error)
{
    CachedTable *table;
    SortSpec spec;

    if (!alter_begin(context, operation, &table, error) ||
        !bind_sorting(context, operation, &table->table, &spec, error))
        return false;
    if (same_sorting(table->table.sorting, &spec))
        return true;
    write_sorting(context, table->table.id, &spec);
    alter_end(context, table, ALTERED_NOTES);
    return true;
}

bool apply_set_comment(CommitContext *context, const Operation *operation, Error *error)
{
    CachedTable *table;
    const Column *column = NULL;

    if (operation->view.name != NULL)
        return set_view_comment(context, operation, error);
    if (!alter_begin(context, operation, &table, error))
        return false;
    const Table *now = &table->table;

    if (operation->column != NULL &&
        !column_resolve(context->arena, now->columns, now->column_count, operation->column, &column, error))
        return error_under_key(error, "column");
    if (text_equal(column == NULL ? now->comment : column->comment, operation->comment))
        return true;
    db_set_comment(context->db, now->id, column == NULL ? NONE : column->id, context->next.id, operation->comment);
    alter_end(context, table, ALTERED_NOTES);
    return true;
}
