/* Listing snapshots with what their writers said about them. */
#include "connection.h"
#include "tarn/store/list.h"

static bool take_record(void *context, const Row *row, Error *error)
{
    const Into *into = context;

    (void)error;
    *VECTOR_ADD(into->arena, (SnapshotRecords *)into->target) = (SnapshotRecord){
        .snapshot = row_snapshot(row, 0),
        .changes = row_text(into->arena, row, 5),
        .author = row_text(into->arena, row, 6),
        .message = row_text(into->arena, row, 7),
        .extra_info = row_text(into->arena, row, 8),
    };
    return true;
}

bool store_list_snapshots(Store *store, Arena *arena, IdRange ids, int64_t limit, SnapshotRecords *records,
                          Error *error)
{
    *records = (SnapshotRecords){0};
    /* The inner LIMIT keeps the join a lookup by key, whatever the tables held when the plan was made. */
    store_queue(store,
                "SELECT " SNAPSHOT_COLUMNS ", said.* FROM ducklake_snapshot s LEFT JOIN LATERAL"
                " (SELECT changes_made, author, commit_message, commit_extra_info FROM ducklake_snapshot_changes c"
                "  WHERE c.snapshot_id = s.snapshot_id LIMIT 1) said ON true"
                " WHERE snapshot_id BETWEEN $1 AND $2 ORDER BY snapshot_id DESC LIMIT $3",
                PARAMS(param_int(store, ids.first), param_int(store, ids.last), param_int(store, limit)), take_record,
                INTO(store, arena, records));
    return store_flush(store, error);
}
