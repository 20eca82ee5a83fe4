/*
 * An inlined table that DuckDB makes on demand gets no row in ducklake_schema_versions. To read it later, DuckDB loads
 * the catalog as of the table's creation and caches that under the newer schema version, which hides other tables.
 * Tarn leaves new tables without an inlined one, so it adds the missing rows.
 */
#include "workspace.h"

void workspace_mend_schema_versions(Workspace *workspace)
{
    Store *store = workspace->store;
    WriteState state;
    Error error;

    if (!store_ready(store, &error))
        return;
    store_read_write_state(store, &state);
    if (!store_flush(store, &error))
        return;
    if (state.head.schema_version == workspace->mended.schema_version) {
        workspace->mended = state.head;
        return;
    }
    store_begin_write(store);
    store_read_write_state(store, &state);
    if (store_commit_missing_schema_versions(store, &workspace->mended, &error))
        workspace->mended = state.head;
    else
        log_write(LOG_DEBUG, "cannot complete ducklake_schema_versions yet: %s", error.message);
    store_rollback(store);
}
