/* Comparing what a commit names with what its writer saw at the base snapshot. */
#include <stdio.h>

#include "draft.h"

bool draft_conflict(const Draft *draft, int64_t rival, Error *error, const char *format, ...)
{
    char cause[sizeof error->message / 2];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (rival == NONE)
        error_fill(error, ERROR_CONFLICT, "%s", cause);
    else if (rival == draft->next.id && draft->visible == rival)
        error_fill(error, ERROR_CONFLICT, "%s by an earlier operation of this commit", cause);
    else
        error_fill(error, ERROR_CONFLICT, "%s in snapshot %" PRId64, cause, rival);
    return error_hint(error, "nothing was written; read the newest snapshot and commit again");
}

bool draft_require_base(const Draft *draft, const char *activity, Error *error)
{
    if (draft->commit->base_snapshot != NONE)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "a commit that %s needs base_snapshot", activity);
    return error_hint(error, "give the id of the snapshot in which the rows were read");
}

bool draft_is_rival(const Draft *draft, int64_t snapshot)
{
    return draft->commit->base_snapshot != NONE && snapshot > draft->commit->base_snapshot &&
           snapshot <= draft->head.id;
}

bool draft_refuse_taken(const Draft *draft, const char *kind, const char *name, int64_t taken_at, Error *error)
{
    if (draft_is_rival(draft, taken_at))
        return draft_conflict(draft, taken_at, error, "the name %s was taken by a %s", name, kind);
    return error_set(error, ERROR_ALREADY_EXISTS, "%s %s already exists", kind, name);
}

bool draft_explain_absence(Draft *draft, const ObjectName *name, Error *error)
{
    int64_t base = draft->commit->base_snapshot;
    const TableVersion *version;
    TableHistory history;
    int64_t id;
    Error earlier;

    if (base == NONE || !error_is_unknown_name(error))
        return false;
    if (!store_find_table(draft->store, draft->arena, draft->commit->rights, name, base, &id, &earlier) ||
        !store_load_table(draft->store, draft->arena, id, &history, &earlier)) {
        if (!error_is_unknown_name(&earlier))
            *error = earlier;
        return false;
    }
    version = history_version_at(&history, base);
    return version != NULL && draft_is_rival(draft, version->life.end) &&
           draft_conflict(draft, version->life.end, error, "table %s was %s", name->text,
                          history_version_at(&history, version->life.end) == NULL ? "dropped" : "renamed");
}

bool draft_find_table(Draft *draft, const Operation *operation, WorkTable **table, Error *error)
{
    if (!workspace_find_table(draft->workspace, &operation->table, draft->visible, table, error))
        return draft_explain_absence(draft, &operation->table, error) || error_under_key(error, "table");
    const Table *found = &(*table)->table;
    const TableVersion *version = found->version;

    if (operation->table_id != NONE && operation->table_id != found->id) {
        (void)draft_conflict(draft, version->life.begin, error,
                             "%s is not table %" PRId64 "; table %" PRId64 " took that name", version->text,
                             operation->table_id, found->id);
        return error_under_key(error, "table_id");
    }
    if (!draft_is_rival(draft, version->life.begin))
        return true;
    const TableVersion *seen = history_version_at(found->history, draft->commit->base_snapshot);

    return (seen != NULL && text_same_name(seen->text, version->text)) ||
           draft_conflict(draft, version->life.begin, error, "the name %s was given to %s table", version->text,
                          seen == NULL ? "a new" : "another") ||
           error_under_key(error, "table");
}

bool draft_table_at_base(Draft *draft, const WorkTable *table, Table *seen)
{
    return draft->commit->base_snapshot != NONE &&
           history_table_at(draft->arena, &table->history, draft->commit->base_snapshot, seen);
}

static void note_rivals(const Draft *draft, Lifetime life, int64_t *first)
{
    if (draft_is_rival(draft, life.begin))
        *first = MIN_OF(*first, life.begin);
    if (draft_is_rival(draft, life.end))
        *first = MIN_OF(*first, life.end);
}

/* The catalog's rows tell, and not changes_made, which expiry removes. */
bool draft_check_unaltered(const Draft *draft, const WorkTable *table, Error *error)
{
    const TableHistory *history = &table->history;
    int64_t first = FOREVER;

    VECTOR_EACH (version, &history->versions)
        note_rivals(draft, version->life, &first);
    VECTOR_EACH (version, &history->columns)
        note_rivals(draft, version->life, &first);
    VECTOR_EACH (comment, &history->comments)
        note_rivals(draft, comment->life, &first);
    VECTOR_EACH (spec, &history->partitionings)
        note_rivals(draft, spec->life, &first);
    VECTOR_EACH (spec, &history->sortings)
        note_rivals(draft, spec->life, &first);
    return first == FOREVER ||
           draft_conflict(draft, first, error, "table %s was altered", table->table.version->text) ||
           error_under_key(error, "table");
}
