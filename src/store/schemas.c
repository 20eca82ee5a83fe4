/* Creating and dropping schemas. */
#include "tarn/store/schemas.h"

#include "connection.h"
#include "tarn/store/write.h"

void store_create_schema(Store *store, const NewObject *schema)
{
    const char *id = param_int(store, schema->id);

    store_execute(store,
                  "INSERT INTO ducklake_schema (schema_id, schema_uuid, begin_snapshot, schema_name, path,"
                  " path_is_relative) VALUES ($1, $2, $3, $4, $5, true)",
                  PARAMS(id, schema->uuid, param_int(store, schema->snapshot), schema->name, schema->path));
    if (schema->schema_id != NONE)
        store_execute(store, "UPDATE ducklake_schema SET parent_schema_id = $2 WHERE schema_id = $1",
                      PARAMS(id, param_int(store, schema->schema_id)));
}

static bool take_member(void *context, const Row *row, Error *error)
{
    const Into *into = context;

    (void)error;
    *(SchemaMember *)into->target =
        (SchemaMember){row_text(into->arena, row, 0), row_text(into->arena, row, 1), row_int(row, 2)};
    return true;
}

#define MEMBERS(kind, owner)                                                                                           \
    "SELECT '" kind "'::text, coalesce(" kind "_name, ''), begin_snapshot FROM ducklake_" kind " WHERE " owner " = $1" \
    " AND " LIVE_AT("$2")
#define OBJECTS(kind) MEMBERS(kind, "schema_id") " UNION ALL "
#define OLDEST_MEMBER OBJECTS("table") OBJECTS("view") OBJECTS("macro") MEMBERS("schema", "%s") " ORDER BY 3, 2 LIMIT 1"

void store_read_oldest_member(Store *store, Arena *arena, int64_t schema_id, int64_t snapshot, SchemaMember *member)
{
    *member = (SchemaMember){0};
    store_queue(store, arena_printf(store->scratch, OLDEST_MEMBER, store->database->format->parent_schema),
                PARAMS(param_int(store, schema_id), param_int(store, snapshot)), take_member,
                INTO(store, arena, member));
}

void store_drop_schema(Store *store, int64_t schema_id, int64_t snapshot)
{
    /* A schema of this same snapshot is ended, not deleted: rows of what it held may still refer to it. */
    store_execute(store, "UPDATE ducklake_schema SET end_snapshot = $2 WHERE schema_id = $1",
                  PARAMS(param_int(store, schema_id), param_int(store, snapshot)));
}
