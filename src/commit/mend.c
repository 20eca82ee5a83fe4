/* Looks at the catalog after another writer has changed definitions, or its format, and repairs what that broke. */
#include "repair.h"
#include "workspace.h"

/* A repair that had to give way would otherwise hold up every commit. */
#define PAUSE_MICROS 1000000

static bool is_checked(const Workspace *workspace, const Snapshot *head)
{
    return head->schema_version == workspace->mended.schema_version &&
           text_equal(workspace->mended_format, database_format_version(workspace->database));
}

bool workspace_needs_repair(const Workspace *workspace, const Snapshot *head)
{
    return !is_checked(workspace, head) && clock_monotonic_micros() >= workspace->next_repair;
}

/*
 * An inlined table that DuckDB makes on demand gets no row in ducklake_schema_versions. To read it later, DuckDB loads
 * the catalog as of the table's creation and caches that under the newer schema version, which hides other tables.
 * Tarn leaves new tables without an inlined one, so it adds the missing rows.
 */
static bool repair_all(Workspace *workspace, Arena *arena, Error *error)
{
    Store *store = workspace->store;
    const Snapshot *since = &workspace->mended;
    WriteState state;

    store_begin_write(store);
    store_read_write_state(store, &state);
    if (!store_commit_missing_schema_versions(store, since, error))
        return false;
    const char *format = database_format_version(workspace->database);
    bool is_same_format = text_equal(workspace->mended_format, format);

    if (!repair_unmigrated_tables(store, arena, is_same_format ? since->schema_version : NONE, error) ||
        !repair_late_renames(store, arena, since->id, error))
        return false;
    workspace->mended = state.head;
    workspace->mended_format = format;
    return true;
}

void workspace_repair_catalog(Workspace *workspace)
{
    Store *store = workspace->store;
    WriteState state;
    Error error;

    if (!store_ready(store, &error))
        return;
    store_read_write_state(store, &state);
    if (!store_flush(store, &error))
        return;
    if (is_checked(workspace, &state.head))
        workspace->mended = state.head;
    if (!workspace_needs_repair(workspace, &state.head))
        return;
    Arena *arena = arena_new();

    if (!repair_all(workspace, arena, &error)) {
        log_write(LOG_DEBUG, "cannot repair the catalog yet: %s", error.message);
        workspace->next_repair = clock_monotonic_micros() + PAUSE_MICROS;
    }
    store_rollback(store);
    arena_free(arena);
}
