/* drop_table and rename_table, and the first and last step of every alteration of a table. */
#include "commit/operation.h"
#include "commit/transaction/memory_budget.h"
#include "definitions.h"
#include "tarn/base/text.h"

bool alter_begin(CommitContext *context, const OperationTarget *target, CachedTable **table, Error *error)
{
    if (!memory_budget_check(memory_budget_of(context), 0, error) ||
        !context_find_table(context, target, table, error) ||
        !context_check_unaltered(context, &(*table)->table, error))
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
    db_drop_table(context->db, id, context->next.id, (IdRange){context->first_file_id, context->next.next_file_id - 1});
    if (context_made(context, id))
        db_erase_table(context->db, id);
    context_unlog_created(context, CHANGE_CREATED_TABLE, &version->schema.name, version->name);
    context_log_dropped(context, CHANGE_DROPPED_TABLE, id);
}

static bool apply_drop_table(CommitContext *context, const DropTable *drop, Error *error)
{
    CachedTable *table;
    Schema schema;
    NamedObject holder = {.id = NONE};
    Error lookup;

    if (context_find_table(context, &drop->table, &table, error)) {
        context->result->table_id = table->table.id;
        drop_table(context, table);
        return true;
    }
    if (!drop->if_exists || !error_is_unknown_name(error))
        return false;
    if (error->code == ERROR_TABLE_NOT_FOUND && !find_holder(context, &drop->table.name, &schema, &holder, &lookup)) {
        *error = lookup;
        return false;
    }
    /* if_exists does not excuse mistaking a view for a table. */
    return holder.id == NONE;
}

DEFINE_OPERATION(drop_table, apply_drop_table, .level = LEVEL_ADMIN, .replaces_rows = operation_always);

/* The folder stays where it is, so it can no longer be stored as relative to the schema's. */
static bool pin_folder(CommitContext *context, const Table *table, Error *error)
{
    if (database_stores_relative_path(context->cache->database)) {
        error_fill(error, ERROR_UNSUPPORTED, "a table cannot leave its schema while the lake's data path is relative");
        error_fill_hint(error, "`tarn claim --moved-to FOLDER` records an absolute one");
        return error_under_key(error, "to");
    }
    db_pin_table_folder(context->db, table->id, table->version->path);
    return true;
}

static bool apply_rename_table(CommitContext *context, const RenameTable *rename, Error *error)
{
    CachedTable *table;
    Schema schema;
    ObjectName name;

    if (!alter_begin(context, &rename->table, &table, error) ||
        !bind_new_name(context, &rename->table.name, table->table.id, rename->to, &schema, &name, error))
        return false;
    const TableVersion *version = table->table.version;
    bool moves = schema.id != version->schema.id;

    if (!moves && text_equal(name.name, version->name))
        return true;
    if (moves && !pin_folder(context, &table->table, error))
        return false;
    db_rename_table(context->db, table->table.id, context->next.id, schema.id, name.name);
    context_unlog_created(context, CHANGE_CREATED_TABLE, &version->schema.name, version->name);
    context_log_created(context, CHANGE_CREATED_TABLE, &name.schema, name.name);
    context_note_changed_table(context, &table->table)->name = name;
    alter_end(context, table, ALTERED_VERSION);
    return true;
}

/* It also gives up a name in one schema, and takes a name in the same or another. */
static bool authorize_rename_table(CommitContext *context, const Operation *operation, Error *error)
{
    const ObjectName *from = &operation->target.name;

    if (!authorize_target(context, &operation->target, LEVEL_ADMIN, error)) {
        if (error->code == ERROR_FORBIDDEN)
            error_fill_hint(error, "renaming a table also needs write on its schema");
        return false;
    }
    return (authorize_schema(context, &from->schema, LEVEL_WRITE, error) || error_under_key(error, "table")) &&
           authorize_new_name(context, from, operation->rename_table.to, error);
}

DEFINE_OPERATION(rename_table, apply_rename_table, .authorize = authorize_rename_table);
