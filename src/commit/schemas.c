/* Operations on schemas. */
#include "schemas.h"

#include "tarn/store/schemas.h"

static bool came_since_base(const Draft *draft, int64_t snapshot)
{
    return draft->commit->base_snapshot != NONE && snapshot > draft->commit->base_snapshot &&
           snapshot <= draft->head.id;
}

bool schemas_find(Draft *draft, const TextList *name, Schema *schema, Error *error)
{
    bool found = store_find_schema(draft->store, draft->arena, name, draft->visible, schema, error);
    int64_t base = draft->commit->base_snapshot;
    Schema seen;
    Error earlier;

    if (found ? !came_since_base(draft, schema->life.begin) : base == NONE || error->code != ERROR_SCHEMA_NOT_FOUND)
        return found;
    if (!store_find_schema(draft->store, draft->arena, name, base, &seen, &earlier)) {
        if (earlier.code == ERROR_SCHEMA_NOT_FOUND)
            return found;
        *error = earlier;
        return false;
    }
    if (!came_since_base(draft, seen.life.end))
        return found;
    return draft_conflict(draft, seen.life.end, error, "schema %s was dropped",
                          name_join(draft->arena, &seen.name, NULL));
}

/* Leaves `parent->id` NONE for a schema at the top. */
static bool find_parent(Draft *draft, const TextList *name, Schema *parent, Error *error)
{
    TextList above = *name;

    *parent = (Schema){.id = NONE};
    if (--above.count == 0)
        return true;
    if (database_nests_schemas(draft->workspace->database))
        return schemas_find(draft, &above, parent, error);
    error_fill(error, ERROR_UNSUPPORTED, "schemas cannot be nested in a lake of format %s",
               database_format_version(draft->workspace->database));
    return error_hint(error, "put a name that has a dot in double quotes");
}

static bool create_schema(Draft *draft, const Operation *operation, Error *error)
{
    const TextList *name = &operation->schema;
    const char *last = name->items[name->count - 1];
    Schema parent, schema;

    if (!find_parent(draft, name, &parent, error))
        return false;
    if (store_find_schema(draft->store, draft->arena, name, draft->visible, &schema, error)) {
        writer_member_int(&draft->result, "schema_id", schema.id);
        return operation->if_not_exists ||
               draft_refuse_taken(draft, "schema", name_join(draft->arena, &schema.name, NULL), schema.life.begin,
                                  error);
    }
    if (error->code != ERROR_SCHEMA_NOT_FOUND)
        return false;
    /* DuckDB has schemas of these names in every catalog. */
    if (parent.id == NONE && (text_same_name(last, "information_schema") || text_same_name(last, "pg_catalog")))
        return error_set(error, ERROR_INVALID_REQUEST, "the schema name %s is reserved", last);
    NewObject object = draft_new_object(draft, last, parent.id, NULL);

    /* Every schema's folder lies directly in the data path, where a nested one's name need not be unique. */
    if (parent.id != NONE)
        object.path = arena_printf(draft->arena, "%s/", object.uuid);
    store_create_schema(draft->store, &object);
    draft_log_created(draft, CHANGE_CREATED_SCHEMA, &parent.name, last);
    writer_member_int(&draft->result, "schema_id", object.id);
    return true;
}

bool apply_create_schema(Draft *draft, const Operation *operation, Error *error)
{
    return create_schema(draft, operation, error) || error_under_key(error, "schema");
}

static bool check_droppable(Draft *draft, const Schema *schema, Error *error)
{
    const char *name = name_join(draft->arena, &schema->name, NULL);
    SchemaMember member;

    if (came_since_base(draft, schema->life.begin))
        return draft_conflict(draft, schema->life.begin, error, "the name %s was given to a new schema", name);
    if (text_same_name(name, "main"))
        return error_set(error, ERROR_INVALID_REQUEST, "schema main cannot be dropped: DuckDB's USE needs it");
    store_read_oldest_member(draft->store, draft->arena, schema->id, draft->visible, &member);
    if (!store_flush(draft->store, error))
        return false;
    if (member.kind == NULL)
        return true;
    const char *held = name_join(draft->arena, &schema->name, member.name);

    if (came_since_base(draft, member.begin))
        return draft_conflict(draft, member.begin, error, "%s %s was created", member.kind, held);
    error_fill(error, ERROR_INVALID_REQUEST, "schema %s is not empty: it holds %s %s", name, member.kind, held);
    return error_hint(error, "drop what it holds first; the same commit can do that");
}

static bool drop_schema(Draft *draft, const Operation *operation, Error *error)
{
    Schema schema;

    if (operation->if_exists &&
        !store_find_schema(draft->store, draft->arena, &operation->schema, draft->visible, &schema, error))
        return error->code == ERROR_SCHEMA_NOT_FOUND;
    if (!schemas_find(draft, &operation->schema, &schema, error) || !check_droppable(draft, &schema, error))
        return false;
    store_drop_schema(draft->store, schema.id, draft->next.id);
    draft_raise_schema_version(draft);
    draft_log(draft, CHANGE_DROPPED_SCHEMA, schema.id);
    writer_member_int(&draft->result, "schema_id", schema.id);
    return true;
}

bool apply_drop_schema(Draft *draft, const Operation *operation, Error *error)
{
    return drop_schema(draft, operation, error) || error_under_key(error, "schema");
}
