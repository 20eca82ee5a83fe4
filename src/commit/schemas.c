/* Operations on schemas. */
#include "draft.h"

bool apply_create_schema(Draft *draft, const Operation *operation, Error *error)
{
    const TextList *name = &operation->schema;
    Schema schema;

    if (name->count > 1) {
        error_fill(error, ERROR_UNSUPPORTED, "schemas cannot be nested in a lake of format %s",
                   database_format_version(draft->workspace->database));
        error_fill_hint(error, "put a name that has a dot in double quotes");
        return error_under_key(error, "schema");
    }
    if (store_find_schema(draft->store, draft->arena, name, draft->visible, &schema, error)) {
        writer_member_int(&draft->result, "schema_id", schema.id);
        return operation->if_not_exists ||
               draft_refuse_taken(draft, "schema", name_join(draft->arena, &schema.name, NULL), schema.life.begin,
                                  error) ||
               error_under_key(error, "schema");
    }
    if (error->code != ERROR_SCHEMA_NOT_FOUND)
        return false;
    /* DuckDB has schemas of these names in every catalog. */
    if (text_same_name(name->items[0], "information_schema") || text_same_name(name->items[0], "pg_catalog"))
        return error_set(error, ERROR_INVALID_REQUEST, "the schema name %s is reserved", name->items[0]) ||
               error_under_key(error, "schema");
    NewObject object = draft_new_object(draft, name->items[name->count - 1], NONE);

    store_create_schema(draft->store, &object);
    draft_log_created(draft, CHANGE_CREATED_SCHEMA, name, NULL);
    writer_member_int(&draft->result, "schema_id", object.id);
    return true;
}
