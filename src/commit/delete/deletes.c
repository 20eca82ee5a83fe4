/* Deletes in the log of changes: recording them, and finding the snapshot that a conflict is about. */
#include "deletes.h"

/* How far back a message looks for the snapshot to blame. */
#define CONFLICT_SEARCH_LIMIT 100000

void deletes_log(CommitContext *context, int64_t table_id, DeleteKind kind)
{
    /* Against this, DuckDB refuses its own inlined deletes and its flush. */
    context_log(context, CHANGE_INLINED_DELETE, table_id);
    /* Against this, its merges and rewrites, and a delete file for a data file whose catalog rows have changed. */
    if (kind != DELETED_INLINED_ROWS)
        context_log(context, CHANGE_DELETED_FROM_TABLE, table_id);
    /* Positions change no such row. Against this it refuses any delete file, which might repeat them. */
    if (kind == DELETED_POSITIONS)
        context_log(context, CHANGE_REWRITE_DELETE, table_id);
}

int64_t deletes_find_conflicting_snapshot(CommitContext *context, int64_t table_id, EffectSet effect)
{
    ChangeLog log = {0};
    Error ignored; /* the commit is being refused already */

    db_read_change_log(context->db, context->arena, context->commit->request->base_snapshot, context->head.id,
                       CONFLICT_SEARCH_LIMIT, &log);
    (void)db_flush(context->db, &ignored);
    VECTOR_EACH (entry, &log) {
        Changes changes = changes_parse(context->arena, entry->text);

        if (changes_effects_on_table(&changes, table_id).certain & effect)
            return entry->snapshot;
    }
    return NONE;
}
