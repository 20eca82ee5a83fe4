/* set_properties, for a table, a schema or a view. */
#include <string.h>

#include "commit/operation.h"
#include "definitions.h"
#include "tarn/base/text.h"

static bool has_key(const Properties *changes, const char *key)
{
    VECTOR_EACH (change, changes) {
        if (text_equal(change->key, key))
            return true;
    }
    return false;
}

/* Leaves out what would change nothing, and refuses a result that is past the limits. */
static bool list_real_changes(Arena *arena, const Properties *now, const Properties *wanted, Properties *changes,
                              Error *error)
{
    size_t count = 0;
    size_t size = 0;

    if (wanted->count > (size_t)2 * PROPERTY_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "there are more than the limit of %d properties", PROPERTY_LIMIT);
    VECTOR_EACH (change, wanted) {
        if (!text_equal(properties_find(now, change->key), change->value))
            *VECTOR_ADD(arena, changes) = *change;
        count += change->value != NULL;
        size += change->value == NULL ? 0 : strlen(change->key) + strlen(change->value);
    }
    VECTOR_EACH (kept, now) {
        count += !has_key(wanted, kept->key);
        size += has_key(wanted, kept->key) ? 0 : strlen(kept->key) + strlen(kept->value);
    }
    if (count > PROPERTY_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "there are more than the limit of %d properties", PROPERTY_LIMIT);
    return size <= PROPERTIES_SIZE_LIMIT ||
           error_set(error, ERROR_TOO_LARGE, "the properties are larger than the limit of %zu bytes",
                     PROPERTIES_SIZE_LIMIT);
}

static bool set_of_table(CommitContext *context, const SetProperties *set, Error *error)
{
    Properties changes = {0};
    CachedTable *table;

    if (!alter_begin(context, &set->object, &table, error))
        return false;
    int64_t id = table->table.id;

    if (!authorize_alteration(context, &set->object, id, error) ||
        !list_real_changes(context->arena, &table->table.properties, &set->changes, &changes, error))
        return false;
    if (changes.count == 0)
        return true;
    db_set_properties(context->db, id, context->next.id, &changes);
    alter_end(context, table, ALTERED_NOTES);
    return true;
}

/* For an object that no cache holds. */
static bool write_changes(CommitContext *context, const SetProperties *set, int64_t id, int64_t snapshot,
                          bool *is_changed, Error *error)
{
    Properties now = {0};
    Properties changes = {0};

    if (!authorize_alteration(context, &set->object, id, error))
        return false;
    db_read_properties(context->db, context->arena, id, context->visible, &now);
    if (!db_flush(context->db, error) || !list_real_changes(context->arena, &now, &set->changes, &changes, error))
        return false;
    *is_changed = changes.count > 0;
    if (*is_changed)
        db_set_properties(context->db, id, snapshot, &changes);
    return true;
}

/* DuckLake's log has no entry for altering a schema, so like an option this makes no snapshot, and amends the head. */
static bool set_of_schema(CommitContext *context, const SetProperties *set, Error *error)
{
    Schema schema;
    bool is_changed;

    if (!schemas_find(context, &set->object.name.schema, &schema, error))
        return error_under_key(error, "schema");
    context->result->schema_id = schema.id;
    *VECTOR_ADD(context->arena, &context->unlogged) = schema.id;
    return write_changes(context, set, schema.id, MAX_OF(schema.life.begin, context->head.id), &is_changed, error);
}

static bool set_of_view(CommitContext *context, const SetProperties *set, Error *error)
{
    Schema schema;
    ViewOrMacro view;
    bool is_changed;

    if (!find_unaltered_view(context, &set->object.name, &schema, &view, error) ||
        !write_changes(context, set, view.id, context->next.id, &is_changed, error))
        return false;
    if (is_changed)
        log_altered_view(context, view.id);
    return true;
}

static bool apply_set_properties(CommitContext *context, const SetProperties *set, Error *error)
{
    switch (set->object.kind) {
    case TARGET_SCHEMA:
        return set_of_schema(context, set, error);
    case TARGET_VIEW:
        return set_of_view(context, set, error);
    default:
        return set_of_table(context, set, error);
    }
}

/* Write is enough only for an object that the commit has made, so whoever lacks even that is told of admin. */
static bool authorize_set_properties(CommitContext *context, const Operation *operation, Error *error)
{
    if (authorize_target(context, &operation->target, LEVEL_WRITE, error))
        return true;
    return error->code == ERROR_FORBIDDEN && authorize_target(context, &operation->target, LEVEL_ADMIN, error);
}

DEFINE_OPERATION(set_properties, apply_set_properties, .authorize = authorize_set_properties);
