/* create_schema and drop_schema. */
#include "tarn/db/schemas.h"
#include "commit/operation.h"
#include "definitions.h"
#include "tarn/base/text.h"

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

static bool apply_create_schema(CommitContext *context, const CreateSchema *create, Error *error)
{
    const TextList *name = &create->schema.name.schema;
    const char *last = name->items[name->count - 1];
    Schema parent, schema;

    if (!find_parent(context, name, &parent, error))
        return error_under_key(error, "schema");
    if (db_find_schema(context->db, context->arena, name, context->visible, &schema, error)) {
        context->result->schema_id = schema.id;
        return create->if_not_exists ||
               context_refuse_taken(context, "schema", "schema", name_join(context->arena, &schema.name, NULL),
                                    schema.life.begin, error);
    }
    if (error->code != ERROR_SCHEMA_NOT_FOUND)
        return error_under_key(error, "schema");
    /* DuckDB has schemas of these names in every catalog. */
    if (parent.id == NONE && (text_same_name(last, "information_schema") || text_same_name(last, "pg_catalog"))) {
        error_fill(error, ERROR_INVALID_REQUEST, "the schema name %s is reserved", last);
        return error_under_key(error, "schema");
    }
    NewObject object = context_new_object(context, last, parent.id, NULL);

    /* Every schema's folder lies directly in the data path, where a nested one's name need not be unique. */
    if (parent.id != NONE)
        object.path = arena_printf(context->arena, "%s/", object.uuid);
    db_create_schema(context->db, &object);
    context_log_created(context, CHANGE_CREATED_SCHEMA, &parent.name, last);
    context->result->schema_id = object.id;
    return true;
}

/* The right is needed on what will hold the schema: its parent, or the lake. */
/* Loaders make sure of their schema on every run. One that the caller can read is there, so nothing will be made. */
static bool authorize_create_schema(CommitContext *context, const Operation *operation, Error *error)
{
    const Rights *rights = context->commit->rights;
    TextList name = operation->target.name.schema;
    Level level;

    if (rights_cover_lake(rights, LEVEL_WRITE))
        return true;
    if (!authorize_find_schema_level(context, &name, &level, error))
        return false;
    if (level >= LEVEL_READ)
        return true;
    name.count--;
    return authorize_schema(context, &name, LEVEL_WRITE, error);
}

DEFINE_OPERATION(create_schema, apply_create_schema, .authorize = authorize_create_schema);

static bool check_droppable(CommitContext *context, const Schema *schema, Error *error)
{
    const char *name = name_join(context->arena, &schema->name, NULL);
    SchemaMember member;

    if (context_is_concurrent(context, schema->life.begin))
        return context_conflict(context, schema->life.begin, error, "the name %s was given to a new schema", name);
    if (text_same_name(name, "main"))
        return error_set(error, ERROR_INVALID_REQUEST, "schema main cannot be dropped: DuckDB's USE needs it");
    db_read_oldest_member(context->db, context->arena, schema->id, context->visible, &member);
    if (!db_flush(context->db, error))
        return false;
    if (member.kind == NULL)
        return true;
    const char *held = name_join(context->arena, &schema->name, member.name);

    if (context_is_concurrent(context, member.begin))
        return context_conflict(context, member.begin, error, "%s %s was created", member.kind, held);
    error_fill(error, ERROR_INVALID_REQUEST, "schema %s is not empty: it holds %s %s", name, member.kind, held);
    return error_hint(error, "drop what it holds first; the same commit can do that");
}

static bool apply_drop_schema(CommitContext *context, const DropSchema *drop, Error *error)
{
    const TextList *name = &drop->schema.name.schema;
    Schema schema;

    if (drop->if_exists && !db_find_schema(context->db, context->arena, name, context->visible, &schema, error))
        return error->code == ERROR_SCHEMA_NOT_FOUND || error_under_key(error, "schema");
    if (!schemas_find(context, name, &schema, error) || !check_droppable(context, &schema, error))
        return error_under_key(error, "schema");
    db_drop_schema(context->db, schema.id, context->next.id);
    context->cache->watches_expiry = true;
    context_raise_schema_version(context);
    context_log(context, CHANGE_DROPPED_SCHEMA, schema.id);
    context->result->schema_id = schema.id;
    return true;
}

DEFINE_OPERATION(drop_schema, apply_drop_schema, .level = LEVEL_ADMIN);
