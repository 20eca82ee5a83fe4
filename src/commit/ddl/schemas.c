/* Operations on schemas. */
#include "schemas.h"

#include "tarn/base/text.h"
#include "tarn/db/schemas.h"

static bool came_since_base(const CommitContext *context, int64_t snapshot)
{
    return context->commit->request->base_snapshot != NONE && snapshot > context->commit->request->base_snapshot &&
           snapshot <= context->head.id;
}

bool schemas_find(CommitContext *context, const TextList *name, Schema *schema, Error *error)
{
    bool found = db_find_schema(context->db, context->arena, name, context->visible, schema, error);
    int64_t base = context->commit->request->base_snapshot;
    Schema seen;
    Error earlier;

    if (found ? !came_since_base(context, schema->life.begin) : base == NONE || error->code != ERROR_SCHEMA_NOT_FOUND)
        return found;
    if (!db_find_schema(context->db, context->arena, name, base, &seen, &earlier)) {
        if (earlier.code == ERROR_SCHEMA_NOT_FOUND)
            return found;
        *error = earlier;
        return false;
    }
    if (!came_since_base(context, seen.life.end))
        return found;
    return context_conflict(context, seen.life.end, error, "schema %s was dropped",
                            name_join(context->arena, &seen.name, NULL));
}

/* Leaves `parent->id` NONE for a schema at the top. */
static bool find_parent(CommitContext *context, const TextList *name, Schema *parent, Error *error)
{
    TextList above = *name;

    *parent = (Schema){.id = NONE};
    if (--above.count == 0)
        return true;
    if (database_nests_schemas(context->cache->database))
        return schemas_find(context, &above, parent, error);
    error_fill(error, ERROR_UNSUPPORTED, "schemas cannot be nested in a lake of format %s",
               database_format_version(context->cache->database));
    return error_hint(error, "put a name that has a dot in double quotes");
}

static bool create_schema(CommitContext *context, const Operation *operation, Error *error)
{
    const TextList *name = &operation->schema;
    const char *last = name->items[name->count - 1];
    Schema parent, schema;

    if (!find_parent(context, name, &parent, error))
        return false;
    if (db_find_schema(context->db, context->arena, name, context->visible, &schema, error)) {
        context->result->schema_id = schema.id;
        return operation->if_not_exists ||
               context_refuse_taken(context, "schema", name_join(context->arena, &schema.name, NULL), schema.life.begin,
                                    error);
    }
    if (error->code != ERROR_SCHEMA_NOT_FOUND)
        return false;
    /* DuckDB has schemas of these names in every catalog. */
    if (parent.id == NONE && (text_same_name(last, "information_schema") || text_same_name(last, "pg_catalog")))
        return error_set(error, ERROR_INVALID_REQUEST, "the schema name %s is reserved", last);
    NewObject object = context_new_object(context, last, parent.id, NULL);

    /* Every schema's folder lies directly in the data path, where a nested one's name need not be unique. */
    if (parent.id != NONE)
        object.path = arena_printf(context->arena, "%s/", object.uuid);
    db_create_schema(context->db, &object);
    context_log_created(context, CHANGE_CREATED_SCHEMA, &parent.name, last);
    context->result->schema_id = object.id;
    return true;
}

bool apply_create_schema(CommitContext *context, const Operation *operation, Error *error)
{
    return create_schema(context, operation, error) || error_under_key(error, "schema");
}

static bool check_droppable(CommitContext *context, const Schema *schema, Error *error)
{
    const char *name = name_join(context->arena, &schema->name, NULL);
    SchemaMember member;

    if (came_since_base(context, schema->life.begin))
        return context_conflict(context, schema->life.begin, error, "the name %s was given to a new schema", name);
    if (text_same_name(name, "main"))
        return error_set(error, ERROR_INVALID_REQUEST, "schema main cannot be dropped: DuckDB's USE needs it");
    db_read_oldest_member(context->db, context->arena, schema->id, context->visible, &member);
    if (!db_flush(context->db, error))
        return false;
    if (member.kind == NULL)
        return true;
    const char *held = name_join(context->arena, &schema->name, member.name);

    if (came_since_base(context, member.begin))
        return context_conflict(context, member.begin, error, "%s %s was created", member.kind, held);
    error_fill(error, ERROR_INVALID_REQUEST, "schema %s is not empty: it holds %s %s", name, member.kind, held);
    return error_hint(error, "drop what it holds first; the same commit can do that");
}

static bool drop_schema(CommitContext *context, const Operation *operation, Error *error)
{
    Schema schema;

    if (operation->if_exists &&
        !db_find_schema(context->db, context->arena, &operation->schema, context->visible, &schema, error))
        return error->code == ERROR_SCHEMA_NOT_FOUND;
    if (!schemas_find(context, &operation->schema, &schema, error) || !check_droppable(context, &schema, error))
        return false;
    db_drop_schema(context->db, schema.id, context->next.id);
    context_raise_schema_version(context);
    context_log(context, CHANGE_DROPPED_SCHEMA, schema.id);
    context->result->schema_id = schema.id;
    return true;
}

bool apply_drop_schema(CommitContext *context, const Operation *operation, Error *error)
{
    return drop_schema(context, operation, error) || error_under_key(error, "schema");
}
