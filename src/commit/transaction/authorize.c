/* The rights that a commit needs on schemas and tables. paths/confine.c has those on files. */
#include "authorize.h"

#include "commit/operation.h"
#include "tarn/commit/rights.h"

bool authorize_find_schema_level(CommitContext *context, const TextList *name, Level *level, Error *error)
{
    const Rights *rights = context->commit->rights;
    Schema schema;

    *level = LEVEL_NONE;
    if (context->db == NULL)
        return true;
    if (!db_find_schema(context->db, context->arena, name, context->visible, &schema, error))
        return error_is_unknown_name(error);
    *level = rights_level(rights, &schema.lineage, NONE);
    return true;
}

bool authorize_schema(CommitContext *context, const TextList *name, Level needed, Error *error)
{
    const Rights *rights = context->commit->rights;
    Level level;

    if (rights_cover_lake(rights, needed))
        return true;
    if (name->count == 0)
        return rights_refuse(needed, "the", "lake", error);
    return authorize_find_schema_level(context, name, &level, error) &&
           (level >= needed || rights_refuse(needed, "schema", name_join(context->arena, name, NULL), error));
}

/* `*level` is the caller's on the table, or on the schema if no table has the name. */
static bool find_level(CommitContext *context, const ObjectName *name, bool *exists, Level *level, Error *error)
{
    const Rights *rights = context->commit->rights;
    CachedTable *table;
    Schema schema;

    if (context->db == NULL) {
        *exists = true;
        *level = LEVEL_READ;
        return true;
    }
    *exists = writer_cache_find_table(context->cache, name, context->visible, &table, error);
    *level = rights->lake;
    if (*exists)
        *level = history_level(table->table.history, rights);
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
        context_explain_absence(context, name, error);
        return false;
    }
    return level >= needed || rights_refuse(needed, "table", name->text, error);
}

/* Whoever may take names in a schema may also read all that it holds, so a refusal that one is taken hides nothing. */
static bool authorize_creation(CommitContext *context, const ObjectName *name, ExistingTable existing, Error *error)
{
    bool exists;
    Level level;

    if (!find_level(context, name, &exists, &level, error))
        return false;
    if (exists && level >= LEVEL_WRITE && existing == EXISTING_TABLE_USED)
        return true;
    if (authorize_schema(context, &name->schema, LEVEL_WRITE, error))
        return !exists || existing != EXISTING_TABLE_REPLACED || authorize_table(context, name, LEVEL_ADMIN, error);
    if (error->code == ERROR_FORBIDDEN && existing == EXISTING_TABLE_REPLACED)
        error_fill_hint(error, "replacing a table also needs admin on that table");
    return false;
}

bool authorize_new_table(CommitContext *context, const ObjectName *name, ExistingTable existing, Error *error)
{
    return rights_cover_lake(context->commit->rights,
                             existing == EXISTING_TABLE_REPLACED ? LEVEL_ADMIN : LEVEL_WRITE) ||
           authorize_creation(context, name, existing, error) || error_under_key(error, "table");
}

bool authorize_target(CommitContext *context, const OperationTarget *target, Level needed, Error *error)
{
    const TextList *schema = &target->name.schema;

    if (rights_cover_lake(context->commit->rights, needed))
        return true;
    switch (target->kind) {
    case TARGET_TABLE:
        return authorize_table(context, &target->name, needed, error) || error_under_key(error, "table");
    case TARGET_VIEW:
        return authorize_schema(context, schema, needed, error) || error_under_key(error, "view");
    case TARGET_MACRO:
        return authorize_schema(context, schema, needed, error) || error_under_key(error, "macro");
    default:
        return authorize_schema(context, schema, needed, error);
    }
}

bool authorize_alteration(CommitContext *context, const OperationTarget *target, int64_t id, Error *error)
{
    return context_made(context, id) || authorize_target(context, target, LEVEL_ADMIN, error);
}

bool authorize_operation(CommitContext *context, const Operation *operation, Error *error)
{
    const OperationType *type = operation_type(operation);

    if (type->authorize != NULL)
        return type->authorize(context, operation, error);
    /* A type that states no right must not be open to everyone. */
    return authorize_target(context, &operation->target, type->level == LEVEL_NONE ? LEVEL_ADMIN : type->level, error);
}

/* A context without a connection looks nothing up: it takes every table for one that the caller may only read. */
bool commit_check_writer(Arena *arena, const Rights *rights, const CommitRequest *request, Error *error)
{
    if (rights_highest(rights) >= LEVEL_WRITE)
        return true;
    CommitContext context = {.arena = arena, .commit = &(Commit){.request = request, .rights = rights}};

    for (size_t i = 0; i < request->operations.count; i++) {
        if (!authorize_operation(&context, &request->operations.items[i], error))
            return error_under_item(error, "operations", i);
    }
    return rights_refuse(LEVEL_WRITE, "the table", "that the commit is for", error);
}
