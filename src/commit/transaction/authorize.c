#include "authorize.h"

static Level level_needed(const Operation *operation)
{
    switch (operation->kind) {
    case OP_CREATE_SCHEMA:
    case OP_APPEND_FILES:
    case OP_IMPORT_FILES:
    case OP_INSERT_ROWS:
    case OP_DELETE_ROWS:
    case OP_ADD_DELETE_FILES:
    case OP_DROP_FILES:
    case OP_TRUNCATE_TABLE:
        return LEVEL_WRITE;
    case OP_CREATE_TABLE:
    case OP_CREATE_VIEW:
    case OP_CREATE_MACRO:
    case OP_CREATE_TAG:
        return operation->replace ? LEVEL_ADMIN : LEVEL_WRITE;
    default:
        return LEVEL_ADMIN;
    }
}

/* The refusal is the same whether or not the schema exists. An empty name stands for the lake. */
static bool authorize_schema(CommitContext *context, const TextList *name, Level needed, Error *error)
{
    const Rights *rights = context->commit->rights;
    Schema schema;

    if (rights_cover_lake(rights, needed))
        return true;
    if (name->count == 0)
        return rights_refuse(needed, "the", "lake", error);
    if (!db_find_schema(context->db, context->arena, name, context->visible, &schema, error)) {
        if (!error_is_unknown_name(error))
            return false;
    } else if (rights_level(rights, &schema.lineage, NONE) >= needed) {
        return true;
    }
    return rights_refuse(needed, "schema", name_join(context->arena, name, NULL), error);
}

/* `*level` is the caller's on the table, or on the schema if no table has the name. */
static bool find_level(CommitContext *context, const ObjectName *name, bool *exists, Level *level, Error *error)
{
    const Rights *rights = context->commit->rights;
    CachedTable *table;
    Schema schema;

    *exists = writer_cache_find_table(context->cache, name, context->visible, &table, error);
    *level = rights->lake;
    if (*exists)
        *level = rights_level(rights, &table->table.version->schema.lineage, table->table.id);
    else if (error_is_unknown_name(error) &&
             db_find_schema(context->db, context->arena, &name->schema, context->visible, &schema, error))
        *level = rights_level(rights, &schema.lineage, NONE);
    else
        return error_is_unknown_name(error);
    return true;
}

static bool authorize_table(CommitContext *context, const ObjectName *name, Level needed, Error *error)
{
    bool exists;
    Level level;

    if (!find_level(context, name, &exists, &level, error))
        return false;
    if (level == LEVEL_NONE) {
        (void)rights_hide_table(name->text, error);
        return context_explain_absence(context, name, error);
    }
    return level >= needed || rights_refuse(needed, "table", name->text, error);
}

/* Whoever may take names in a schema may also read all that it holds, so a refusal that one is taken hides nothing. */
static bool authorize_creation(CommitContext *context, const Operation *operation, Error *error)
{
    const ObjectName *name = &operation->table;
    bool exists;
    Level level;

    if (!find_level(context, name, &exists, &level, error))
        return false;
    if (exists && level >= LEVEL_WRITE && !operation->replace && (operation->if_not_exists || operation->create))
        return true;
    return authorize_schema(context, &name->schema, LEVEL_WRITE, error) &&
           (!exists || !operation->replace || authorize_table(context, name, LEVEL_ADMIN, error));
}

bool authorize_operation(CommitContext *context, const Operation *operation, Error *error)
{
    Level needed = level_needed(operation);
    TextList schema = operation->schema;

    if (rights_cover_lake(context->commit->rights, needed))
        return true;
    if (operation->view.name != NULL)
        return authorize_schema(context, &operation->view.schema, needed, error) || error_under_key(error, "view");
    if (operation->macro.name != NULL)
        return authorize_schema(context, &operation->macro.schema, needed, error) || error_under_key(error, "macro");
    if (operation->kind == OP_CREATE_TABLE || operation->create)
        return authorize_creation(context, operation, error) || error_under_key(error, "table");
    if (operation->table.name != NULL)
        return (authorize_table(context, &operation->table, needed, error) &&
                (operation->kind != OP_RENAME_TABLE ||
                 authorize_schema(context, &operation->table.schema, LEVEL_WRITE, error))) ||
               error_under_key(error, "table");
    schema.count -= operation->kind == OP_CREATE_SCHEMA;
    return authorize_schema(context, &schema, needed, error);
}

bool authorize_reading(CommitContext *context, const ObjectName *table, Error *error)
{
    return rights_cover_lake(context->commit->rights, LEVEL_READ) ||
           authorize_table(context, table, LEVEL_READ, error) || error_under_key(error, "table");
}
