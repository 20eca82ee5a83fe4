#include "repair.h"

#include "tarn/store/repair.h"
#include "tarn/store/rewrite.h"
#include "tarn/store/write.h"

/* Ends a repair's transaction. False if the repair should be tried again. */
static bool conclude(Store *store, bool succeeded, const char *subject, const Error *error)
{
    store_rollback(store);
    if (succeeded)
        return true;
    if (store_gave_way(error) || store_error_is_transient(error) || error->code == ERROR_UNAVAILABLE ||
        error->code == ERROR_COMMIT_UNKNOWN)
        return false;
    log_write(LOG_WARNING, "cannot repair %s: %s", subject, error->message);
    return true;
}

bool repair_unmigrated_tables(Store *store, Arena *arena, int64_t after_version, Error *error)
{
    TextList names = {0};

    store_read_unmigrated_tables(store, arena, after_version, &names);
    if (!store_flush(store, error))
        return false;
    VECTOR_EACH (name, &names) {
        store_begin_write(store);
        store_give_way(store);
        store_migrate_inlined_table(store, *name);
        if (!conclude(store, store_end(store, error), *name, error))
            return false;
    }
    return true;
}

/* The inlined table that the rename made, unless it is as it should be. */
static bool find_misfit(Store *store, Arena *arena, const SuspectRename *rename, Table *layout,
                        const InlinedTable **misfit, Error *error)
{
    InlinedTables tables = {0};
    TableHistory history;
    bool fits = false;

    *misfit = NULL;
    store_read_inlined_tables(store, arena, rename->table_id, &tables);
    if (!store_flush(store, error))
        return false;
    VECTOR_EACH (table, &tables)
        *misfit = table->snapshot == rename->snapshot ? table : *misfit;
    if (*misfit == NULL || rename->is_without_columns)
        return true;
    if (!store_load_table(store, arena, rename->table_id, &history, error))
        return false;
    if (!history_table_at(arena, arena_copy(arena, &history, sizeof history), rename->snapshot, layout))
        fits = true;
    else
        store_read_inlined_fit(store, *misfit, layout->columns, layout->column_count, &fits);
    if (!store_flush(store, error))
        return false;
    *misfit = fits ? NULL : *misfit;
    return true;
}

/* Every cache of the catalog, DuckDB's too, goes by the schema version. */
static bool commit_repair(Store *store, Arena *arena, const SuspectRename *rename, const WriteState *state,
                          Error *error)
{
    Change change = {.kind = rename->is_without_columns ? CHANGE_DROPPED_TABLE : CHANGE_ALTERED_TABLE,
                     .id = rename->table_id};
    const char *message = arena_printf(arena, "Repair the rename of snapshot %" PRId64 ", which overtook %s",
                                       rename->snapshot, rename->is_without_columns ? "a drop" : "a change of columns");
    Snapshot next = state->head;

    next.id++;
    next.time = state->now;
    next.schema_version++;
    store_add_snapshot(store, &next, changes_format(arena, &(Changes){&change, 1, 1}),
                       &(CommitNote){.author = "tarn", .message = message});
    return store_commit(store, next.id, error);
}

static bool repair_rename(Store *store, Arena *arena, const SuspectRename *rename, Error *error)
{
    const InlinedTable *misfit = NULL;
    bool was_revived = false;
    WriteState state;
    Table layout;

    /* Most renames are sound, and need no lock. */
    if (!rename->is_without_columns && !find_misfit(store, arena, rename, &layout, &misfit, error))
        return false;
    if (!rename->is_without_columns && misfit == NULL)
        return true;
    store_begin_write(store);
    store_read_write_state(store, &state);
    if (!store_flush(store, error))
        return false;
    store_claim_snapshot(store, state.head.id + 1);
    store_give_way(store);
    if (!find_misfit(store, arena, rename, &layout, &misfit, error))
        return false;
    if (rename->is_without_columns) {
        store_remove_rename(store, rename, &was_revived);
        if (misfit != NULL)
            store_drop_inlined_table(store, misfit);
    } else if (misfit != NULL && !store_refit_inlined_table(store, arena, misfit, &layout, error)) {
        return false;
    }
    if (!store_flush(store, error))
        return false;
    return (!was_revived && misfit == NULL) || commit_repair(store, arena, rename, &state, error);
}

bool repair_late_renames(Store *store, Arena *arena, int64_t after_snapshot, Error *error)
{
    SuspectRenames renames = {0};

    store_read_suspect_renames(store, arena, after_snapshot, &renames);
    bool repaired = store_flush(store, error);

    for (size_t i = 0; repaired && i < renames.count; i++) {
        Arena *scratch = arena_new();
        const char *subject = arena_printf(scratch, "the rename of snapshot %" PRId64, renames.items[i].snapshot);

        repaired = conclude(store, repair_rename(store, scratch, &renames.items[i], error), subject, error);
        arena_free(scratch);
    }
    return repaired;
}
