/* Hiding the changes of a snapshot that a caller may not see. */
#include "hiding.h"

#include "tarn/base/text.h"

static bool has_logged_name(const VisibleHistory *visible, const NameAssignment *assignment, const Change *change)
{
    const TextList *logged = &change->name;
    bool is_schema = assignment->name == NULL;
    size_t count;
    const Schema *schema = RUN_OF(&visible->schemas, id, assignment->schema_id, &count);

    if (schema == NULL || is_schema != (change->kind == CHANGE_CREATED_SCHEMA) ||
        logged->count != schema->name.count + (is_schema ? 0 : 1))
        return false;
    for (size_t i = 0; i < schema->name.count; i++) {
        if (!text_equal(logged->items[i], schema->name.items[i]))
            return false;
    }
    return is_schema || text_equal(logged->items[logged->count - 1], assignment->name);
}

static bool is_visible(const VisibleHistory *visible, int64_t snapshot, const Change *change)
{
    if (change->kind == CHANGE_UNKNOWN)
        return false;
    if (change->id != NONE)
        return ids_contain(&visible->objects.ids, change->id);
    size_t count;
    const NameAssignment *assignments = RUN_OF(&visible->objects.names, snapshot, snapshot, &count);

    for (size_t i = 0; i < count; i++) {
        if (has_logged_name(visible, &assignments[i], change))
            return true;
    }
    return false;
}

bool hide_changes(const VisibleHistory *visible, int64_t snapshot, Changes *changes)
{
    size_t logged = changes->count;
    size_t kept = 0;

    VECTOR_EACH (change, changes) {
        if (is_visible(visible, snapshot, change))
            changes->items[kept++] = *change;
    }
    changes->count = kept;
    return kept > 0 && kept == logged;
}
