/* Dropping and renaming tables, and changing their partitioning, sorting and comments. */
#include "definitions.h"
#include "room.h"
#include "schemas.h"

bool alter_begin(Draft *draft, const Operation *operation, WorkTable **table, Error *error)
{
    if (!room_check(room_of(draft), 0, error) || !draft_find_table(draft, operation, table, error) ||
        !draft_check_unaltered(draft, *table, error))
        return false;
    writer_member_int(&draft->result, "table_id", (*table)->table.id);
    return true;
}

void alter_end(Draft *draft, WorkTable *table, Alteration alteration)
{
    Touched *touched = draft_touch(draft, &table->table);

    touched->new_version |= alteration >= ALTERED_VERSION;
    touched->new_layout |= alteration == ALTERED_LAYOUT;
    if (!draft_made(draft, table->table.id))
        draft_log(draft, CHANGE_ALTERED_TABLE, table->table.id);
    draft_raise_schema_version(draft);
    workspace_retire(draft->workspace, table);
}

void drop_table(Draft *draft, WorkTable *table)
{
    const TableVersion *version = table->table.version;
    int64_t id = table->table.id;

    draft_touch(draft, &table->table)->dropped = true;
    workspace_retire(draft->workspace, table);
    store_drop_table(draft->store, id, draft->next.id, draft->head.next_file_id);
    if (draft_made(draft, id))
        store_erase_table(draft->store, id);
    draft_unlog_created(draft, CHANGE_CREATED_TABLE, &version->schema.name, version->name);
    draft_log_dropped(draft, CHANGE_DROPPED_TABLE, id);
}

bool apply_drop_table(Draft *draft, const Operation *operation, Error *error)
{
    WorkTable *table;
    Schema schema;
    NamedObject holder = {.id = NONE};
    Error lookup;

    if (draft_find_table(draft, operation, &table, error)) {
        writer_member_int(&draft->result, "table_id", table->table.id);
        drop_table(draft, table);
        return true;
    }
    if (!operation->if_exists || !error_is_unknown_name(error))
        return false;
    if (error->code == ERROR_TABLE_NOT_FOUND && !find_holder(draft, &operation->table, &schema, &holder, &lookup)) {
        *error = lookup;
        return false;
    }
    /* if_exists does not excuse mistaking a view for a table. */
    return holder.id == NONE;
}

bool find_holder(Draft *draft, const ObjectName *name, Schema *schema, NamedObject *holder, Error *error)
{
    if (!schemas_find(draft, &name->schema, schema, error))
        return false;
    store_read_named_object(draft->store, schema->id, name->name, draft->visible, holder);
    return store_flush(draft->store, error);
}

bool bind_new_name(Draft *draft, const Schema *schema, int64_t id, const char *to, ObjectName *name, Error *error)
{
    TextList parts;
    NamedObject holder;

    if (!name_split(draft->arena, to, &parts, error) || !name_check(parts.items[parts.count - 1], error))
        return error_under_key(error, "to");
    const char *last = parts.items[parts.count - 1];

    *name = (ObjectName){schema->name, last, name_join(draft->arena, &schema->name, last)};
    if (parts.count > 1 && !text_same_name(name_join(draft->arena, &parts, NULL), name->text)) {
        error_fill(error, ERROR_UNSUPPORTED, "a rename cannot leave schema %s",
                   name_join(draft->arena, &schema->name, NULL));
        error_fill_hint(error, "put a name that has a dot in double quotes");
        return error_under_key(error, "to");
    }
    store_read_named_object(draft->store, schema->id, last, draft->visible, &holder);
    return store_flush(draft->store, error) &&
           (holder.id == NONE || holder.id == id ||
            draft_refuse_taken(draft, holder.is_view ? "view" : "table", name->text, holder.begin, error) ||
            error_under_key(error, "to"));
}

bool apply_rename_table(Draft *draft, const Operation *operation, Error *error)
{
    WorkTable *table;
    ObjectName name;

    if (!alter_begin(draft, operation, &table, error))
        return false;
    const TableVersion *version = table->table.version;

    if (!bind_new_name(draft, &version->schema, table->table.id, operation->to, &name, error))
        return false;
    if (text_equal(name.name, version->name))
        return true;
    store_rename_table(draft->store, table->table.id, draft->next.id, name.name);
    draft_unlog_created(draft, CHANGE_CREATED_TABLE, &name.schema, version->name);
    draft_log_created(draft, CHANGE_CREATED_TABLE, &name.schema, name.name);
    draft_touch(draft, &table->table)->name = name;
    alter_end(draft, table, ALTERED_VERSION);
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

bool apply_set_partitioning(Draft *draft, const Operation *operation, Error *error)
{
    WorkTable *table;
    PartitionSpec spec;

    if (!alter_begin(draft, operation, &table, error) ||
        !bind_partitioning(draft, operation, &table->table, &spec, error))
        return false;
    if (same_partitioning(table->table.partitioning, &spec))
        return true;
    write_partitioning(draft, table->table.id, &spec);
    if (spec.keys.count > 0)
        writer_member_int(&draft->result, "partition_id", spec.id);
    alter_end(draft, table, ALTERED_VERSION);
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

bool apply_set_sorting(Draft *draft, const Operation *operation, Error *error)
{
    WorkTable *table;
    SortSpec spec;

    if (!alter_begin(draft, operation, &table, error) || !bind_sorting(draft, operation, &table->table, &spec, error))
        return false;
    if (same_sorting(table->table.sorting, &spec))
        return true;
    write_sorting(draft, table->table.id, &spec);
    alter_end(draft, table, ALTERED_NOTES);
    return true;
}

bool apply_set_comment(Draft *draft, const Operation *operation, Error *error)
{
    WorkTable *table;
    const Column *column = NULL;

    if (operation->view.name != NULL)
        return set_view_comment(draft, operation, error);
    if (!alter_begin(draft, operation, &table, error))
        return false;
    const Table *now = &table->table;

    if (operation->column != NULL &&
        !column_resolve(draft->arena, now->columns, now->column_count, operation->column, &column, error))
        return error_under_key(error, "column");
    if (text_equal(column == NULL ? now->comment : column->comment, operation->comment))
        return true;
    store_set_comment(draft->store, now->id, column == NULL ? NONE : column->id, draft->next.id, operation->comment);
    alter_end(draft, table, ALTERED_NOTES);
    return true;
}
