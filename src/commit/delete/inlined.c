/* Deleting inlined rows, and putting rows back under their old ids. */
#include "deletes.h"
#include "updates.h"

static bool read_inlined_tables(CommitContext *context, const Table *table, InlinedTables *tables, Error *error)
{
    db_read_inlined_tables(context->db, context->arena, table->id, tables);
    return db_flush(context->db, error);
}

bool deletes_end_all_inlined(CommitContext *context, const Table *table, int64_t *count, Error *error)
{
    ChangedTable *changed = context_note_changed_table(context, table);
    InlinedTables tables = {0};

    VECTOR_EACH (rows, &changed->rows)
        *count += (int64_t)rows->count;
    changed->rows.count = 0;
    if (!read_inlined_tables(context, table, &tables, error))
        return false;
    VECTOR_EACH (inlined, &tables)
        db_end_inlined_rows(context->db, inlined, NULL, context->next.id, count);
    return db_flush(context->db, error);
}

static bool sort_distinct(CommitContext *context, const IdList *given, IdList *sorted, Error *error)
{
    *sorted =
        (IdList){arena_copy(context->arena, given->items, given->count * sizeof(int64_t)), given->count, given->count};
    ids_sort(sorted);
    return sorted->count == given->count || error_set(error, ERROR_INVALID_REQUEST, "a row id is given twice");
}

static bool read_versions(CommitContext *context, const Table *table, const IdList *ids, InlinedTables *tables,
                          InlinedRows *versions, Error *error)
{
    if (!read_inlined_tables(context, table, tables, error))
        return false;
    VECTOR_EACH (inlined, tables)
        db_read_inlined_lifetimes(context->db, context->arena, inlined, ids, versions);
    return db_flush(context->db, error);
}

/* Takes rows that this commit has inserted back out, and marks their ids as `found`. */
static void remove_pending(NewRows *rows, const IdList *ids, bool *found)
{
    size_t kept = 0;

    for (size_t i = 0; i < rows->count; i++) {
        int64_t row_id = rows->items[i].row_id;

        if (ids_contain(ids, row_id))
            found[ids_lower_bound(ids->items, ids->count, row_id)] = true;
        else
            rows->items[kept++] = rows->items[i];
    }
    rows->count = kept;
}

bool deletes_end_inlined(CommitContext *context, const Table *table, const IdList *row_ids, Error *error)
{
    int64_t base = context->commit->request->base_snapshot;
    bool *found = ARENA_ARRAY(context->arena, bool, row_ids->count);
    InlinedTables tables = {0};
    InlinedRows versions = {0};
    int64_t count = 0;
    IdList ids;

    if (!sort_distinct(context, row_ids, &ids, error) ||
        !read_versions(context, table, &ids, &tables, &versions, error))
        return false;
    ChangedTable *changed = context_note_changed_table(context, table);

    VECTOR_EACH (rows, &changed->rows)
        remove_pending(rows, &ids, found);
    VECTOR_EACH (version, &versions) {
        bool *is_found = &found[ids_lower_bound(ids.items, ids.count, version->row_id)];
        bool ended_since = version->life.end != FOREVER && version->life.end > base &&
                           !(*is_found && version->life.end == context->next.id);

        /* An update keeps the id, so a live row may still not be the one that the writer saw. */
        if (ended_since || (version->life.end == FOREVER && version->life.begin > base))
            return context_permanent_conflict(context, ended_since ? version->life.end : version->life.begin, error,
                                              "row %" PRId64 " of table %s was %s", version->row_id,
                                              table->version->text, ended_since ? "deleted or updated" : "written");
        *is_found |= version->life.end == FOREVER;
    }
    for (size_t i = 0; i < ids.count; i++) {
        if (!found[i])
            return context_permanent_conflict(
                context, deletes_find_conflicting_snapshot(context, table->id, EFFECT_FLUSHES), error,
                "row %" PRId64 " is not among the live inlined rows of table %s: it was deleted, or flushed to a file",
                ids.items[i], table->version->text);
    }
    VECTOR_EACH (inlined, &tables)
        db_end_inlined_rows(context->db, inlined, &ids, context->next.id, &count);
    changed->deleted_count += (int64_t)ids.count;
    VECTOR_EACH (id, &ids)
        *VECTOR_ADD(context->arena, &changed->deleted_inlined_ids) = *id;
    deletes_log(context, table->id, DELETED_INLINED_ROWS);
    return db_flush(context->db, error);
}

static bool refuse_live(int64_t row_id, Error *error)
{
    return error_set(error, ERROR_INVALID_REQUEST,
                     "row %" PRId64 " is live; an update deletes it earlier in the same commit", row_id);
}

bool deletes_reuse_row_ids(CommitContext *context, const CachedTable *table, const IdList *row_ids, NewRows *rows,
                           Error *error)
{
    InlinedTables tables = {0};
    InlinedRows versions = {0};
    IdList ids;

    if (row_ids->count != rows->count)
        return error_set(error, ERROR_INVALID_REQUEST, "there are %zu row ids for %zu rows", row_ids->count,
                         rows->count);
    if (!sort_distinct(context, row_ids, &ids, error) ||
        !read_versions(context, &table->table, &ids, &tables, &versions, error))
        return false;
    ChangedTable *changed = context_note_changed_table(context, &table->table);

    if (ids.items[ids.count - 1] >= table->stats.next_row_id)
        return error_set(error, ERROR_INVALID_REQUEST, "table %s has never had a row %" PRId64,
                         table->table.version->text, ids.items[ids.count - 1]);
    if (changed->deleted_count < (int64_t)ids.count)
        return error_set(error, ERROR_INVALID_REQUEST,
                         "only rows that this commit has deleted can keep their ids, and those are %" PRId64,
                         changed->deleted_count);
    VECTOR_EACH (version, &versions) {
        if (version->life.end == FOREVER)
            return refuse_live(version->row_id, error);
    }
    VECTOR_EACH (pending, &changed->rows) {
        for (size_t i = 0; i < pending->count; i++) {
            if (ids_contain(&ids, pending->items[i].row_id))
                return refuse_live(pending->items[i].row_id, error);
        }
    }
    changed->deleted_count -= (int64_t)ids.count;
    for (size_t i = 0; i < rows->count; i++)
        rows->items[i].row_id = row_ids->items[i];
    return updates_check_row_ids(context, &table->table, &ids, error);
}
