#include "tarn/store/consumers.h"

#include "connection.h"

#define COLUMNS "consumer_id, name, table_id, snapshot_id, moved_at"
#define THE_CONSUMER "table_id = $1 AND " FOLDED("name") " = " FOLDED("$2::text")

static bool take_consumer(void *context, const Row *row, Error *error)
{
    const Into *into = context;

    (void)error;
    *VECTOR_ADD(into->arena, (Consumers *)into->target) =
        (Consumer){row_int(row, 0), row_text(into->arena, row, 1), row_int(row, 2), row_int(row, 3), row_time(row, 4)};
    return true;
}

void store_read_consumer(Store *store, int64_t table_id, const char *name, int64_t *snapshot)
{
    *snapshot = NONE;
    if (store->database->has_tarn_tables)
        store_queue(store, "SELECT snapshot_id FROM tarn_consumer WHERE " THE_CONSUMER,
                    PARAMS(param_int(store, table_id), name), take_int, snapshot);
}

void store_read_consumers(Store *store, Arena *arena, int64_t table_id, int64_t first, int64_t limit, Consumers *found)
{
    if (store->database->has_tarn_tables)
        store_queue(store,
                    "SELECT " COLUMNS " FROM tarn_consumer WHERE ($1::bigint IS NULL OR table_id = $1)"
                    " AND consumer_id >= $2 ORDER BY consumer_id LIMIT $3",
                    PARAMS(param_optional(store, table_id), param_int(store, first), param_int(store, limit)),
                    take_consumer, INTO(store, arena, found));
}

#define MOVE_PARAMS(store, move)                                                                                       \
    param_int(store, (move)->table_id), (move)->name, param_int(store, (move)->snapshot), (move)->rewind ? "t" : "f",  \
        (move)->caller
#define MOVE "SET snapshot_id = $3, moved_at = now(), moved_by = $5 WHERE (c.snapshot_id <= $3 OR $4::boolean)"
#define CONSUMER_KEY "(table_id, " FOLDED("name") ")"

void store_move_consumer(Store *store, Arena *arena, const ConsumerMove *move, Consumers *moved)
{
    if (move->expected == NONE)
        store_queue(store,
                    "INSERT INTO tarn_consumer AS c (table_id, name, snapshot_id, moved_by) VALUES ($1, $2, $3, $5)"
                    " ON CONFLICT " CONSUMER_KEY " DO UPDATE " MOVE " RETURNING " COLUMNS,
                    PARAMS(MOVE_PARAMS(store, move)), take_consumer, INTO(store, arena, moved));
    else
        store_queue(store,
                    "UPDATE tarn_consumer c " MOVE " AND " THE_CONSUMER " AND snapshot_id = $6 RETURNING " COLUMNS,
                    PARAMS(MOVE_PARAMS(store, move), param_int(store, move->expected)), take_consumer,
                    INTO(store, arena, moved));
}

void store_remove_consumer(Store *store, Arena *arena, int64_t table_id, const char *name, Consumers *removed)
{
    store_queue(store, "DELETE FROM tarn_consumer WHERE " THE_CONSUMER " RETURNING " COLUMNS,
                PARAMS(param_int(store, table_id), name), take_consumer, INTO(store, arena, removed));
}
