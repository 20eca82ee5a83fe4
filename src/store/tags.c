/* Names for snapshots. */
#include "connection.h"
#include "tarn/store/define.h"

void store_drop_tag(Store *store, const char *name, bool *existed)
{
    *existed = false;
    store_queue(store, "DELETE FROM tarn_tag WHERE " FOLDED("name") " = " FOLDED("$1::text") " RETURNING true",
                PARAMS(name), take_bool, existed);
}

void store_add_tag(Store *store, const char *name, int64_t snapshot)
{
    store_execute(store, "INSERT INTO tarn_tag (name, snapshot_id) VALUES ($1, $2)",
                  PARAMS(name, param_int(store, snapshot)));
}

void store_move_tags(Store *store, int64_t from_snapshot, int64_t to_snapshot)
{
    store_execute(store, "UPDATE tarn_tag SET snapshot_id = $2 WHERE snapshot_id = $1",
                  PARAMS(param_int(store, from_snapshot), param_int(store, to_snapshot)));
}

static bool take_tag(void *context, const Row *row, Error *error)
{
    const Into *into = context;

    (void)error;
    *VECTOR_ADD(into->arena, (Tags *)into->target) = (Tag){row_text(into->arena, row, 0), row_int(row, 1)};
    return true;
}

bool store_list_tags(Store *store, Arena *arena, int64_t offset, int64_t limit, Tags *tags, Error *error)
{
    *tags = (Tags){0};
    if (store->database->has_tarn_tables)
        store_queue(store, "SELECT name, snapshot_id FROM tarn_tag ORDER BY " FOLDED("name") " OFFSET $1 LIMIT $2",
                    PARAMS(param_int(store, offset), param_int(store, limit)), take_tag, INTO(store, arena, tags));
    return store_flush(store, error);
}
