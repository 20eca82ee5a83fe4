#include "tarn/store/sight.h"

#include "connection.h"

static bool take_schema(void *context, const Row *row, Error *error)
{
    const Into *into = context;
    Sight *sight = into->target;

    (void)error;
    *VECTOR_ADD(into->arena, &sight->known_schemas) = row_int(row, 0);
    if (row_bool(row, 1))
        *VECTOR_ADD(into->arena, &sight->readable_schemas) = row_int(row, 0);
    return true;
}

bool store_load_sight(Store *store, Arena *arena, const Rights *rights, const Sight **sight, Error *error)
{
    *sight = NULL;
    if (rights_cover_lake(rights, LEVEL_READ))
        return true;
    Sight *loaded = ARENA_NEW(arena, Sight);

    VECTOR_EACH (right, &rights->objects)
        *VECTOR_ADD(arena, &loaded->granted) = right->id;
    store_queue(
        store,
        arena_printf(store->scratch,
                     "WITH RECURSIVE tree AS (SELECT schema_id, %s AS parent FROM ducklake_schema),"
                     " below AS (SELECT schema_id FROM tree WHERE schema_id = ANY ($1)"
                     "  UNION SELECT tree.schema_id FROM tree JOIN below ON parent = below.schema_id),"
                     " above AS ((SELECT schema_id FROM ducklake_table WHERE table_id = ANY ($1) UNION TABLE below)"
                     "  UNION SELECT parent FROM tree JOIN above USING (schema_id) WHERE parent IS NOT NULL)"
                     " SELECT schema_id, schema_id IN (TABLE below) FROM above ORDER BY 1",
                     store->database->format->parent_schema),
        PARAMS(param_ids(store, &loaded->granted)), take_schema, INTO(store, arena, loaded));
    *sight = loaded;
    return store_flush(store, error);
}

static bool take_seen(void *context, const Row *row, Error *error)
{
    const Into *into = context;
    SeenObjects *seen = into->target;

    (void)error;
    *VECTOR_ADD(into->arena, &seen->ids) = row_int(row, 0);
    *VECTOR_ADD(into->arena, &seen->namings) =
        (Naming){row_int(row, 1), row_int(row, 2), row_text(into->arena, row, 3)};
    return true;
}

#define SEEN(kind)                                                                                                     \
    "SELECT " kind "_id, begin_snapshot, schema_id, coalesce(" kind "_name, '') FROM ducklake_" kind " WHERE " kind    \
    "_id = ANY ($1) OR schema_id = ANY ($2) UNION ALL "

bool store_load_seen_objects(Store *store, Arena *arena, const Sight *sight, SeenObjects *seen, Error *error)
{
    *seen = (SeenObjects){0};
    store_queue(store,
                SEEN("table") SEEN("view") SEEN("macro") "SELECT schema_id, begin_snapshot, schema_id, NULL"
                                                         " FROM ducklake_schema WHERE schema_id = ANY ($3) ORDER BY 2",
                PARAMS(param_ids(store, &sight->granted), param_ids(store, &sight->readable_schemas),
                       param_ids(store, &sight->known_schemas)),
                take_seen, INTO(store, arena, seen));
    bool loaded = store_flush(store, error);

    ids_sort(&seen->ids);
    return loaded;
}

#define HAS_ANY(kind) "EXISTS (SELECT FROM ducklake_" kind " WHERE " kind "_id = ANY ($1))"

void store_read_any_object_exists(Store *store, const IdList *ids, bool *exists)
{
    store_queue(store,
                "SELECT " HAS_ANY("table") " OR " HAS_ANY("view") " OR " HAS_ANY("macro") " OR " HAS_ANY("schema"),
                PARAMS(param_ids(store, ids)), take_bool, exists);
}

void store_read_tables_in_same_folder(Store *store, Arena *arena, int64_t table_id, IdList *others)
{
    store_queue(store,
                "SELECT table_id FROM ducklake_table WHERE table_id <> $1 AND end_snapshot IS NULL"
                " AND (schema_id, path) IN (SELECT schema_id, path FROM ducklake_table WHERE table_id = $1)",
                PARAMS(param_int(store, table_id)), take_ids, INTO(store, arena, others));
}

/* It also forgets the snapshots that are older than any that is left. */
void store_add_unlogged_changes(Store *store, int64_t snapshot, const IdList *object_ids)
{
    store_execute(store,
                  "WITH expired AS (DELETE FROM tarn_unlogged_change"
                  "  WHERE snapshot_id < (SELECT min(snapshot_id) FROM ducklake_snapshot))"
                  " INSERT INTO tarn_unlogged_change (snapshot_id, object_id) SELECT $1, unnest($2::bigint[])"
                  " ON CONFLICT DO NOTHING",
                  PARAMS(param_int(store, snapshot), param_ids(store, object_ids)));
}

bool store_find_unlogged_changes(Store *store, Arena *arena, IdRange range, const IdList *visible, IdList *snapshots,
                                 Error *error)
{
    bool has_table = false;

    /* A lake that is served read-only may lack it. */
    store_queue(store, "SELECT to_regclass('tarn_unlogged_change') IS NOT NULL", NO_PARAMS, take_bool, &has_table);
    if (!store_flush(store, error))
        return false;
    if (has_table)
        store_queue(store,
                    "SELECT DISTINCT snapshot_id FROM tarn_unlogged_change WHERE snapshot_id BETWEEN $1 AND $2"
                    " AND object_id NOT IN (SELECT unnest($3::bigint[])) ORDER BY 1",
                    PARAMS(param_int(store, range.first), param_int(store, range.last), param_ids(store, visible)),
                    take_ids, INTO(store, arena, snapshots));
    return store_flush(store, error);
}
