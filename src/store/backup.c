#include "tarn/store/backup.h"

#include "connection.h"

/* Each takes several locks until the transaction ends. */
#define TABLES_PER_DROP 25
#define IS_INLINED "relname ~ '^" INLINED_TABLES_PATTERN "$'"
#define TABLES_IN_SCHEMA                                                                                               \
    "SELECT relname::text FROM pg_class WHERE relkind = 'r'"                                                           \
    " AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1::text) AND "

const char *database_schema(const Database *database)
{
    return database->schema;
}

void store_read_inlined_table_names(Store *store, Arena *arena, TextList *names)
{
    store_queue(store, TABLES_IN_SCHEMA IS_INLINED " ORDER BY 1", PARAMS(store->database->schema), take_texts,
                INTO(store, arena, names));
}

void store_read_lock_capacity(Store *store, int64_t *count)
{
    store_queue(
        store,
        "SELECT current_setting('max_locks_per_transaction')::bigint * current_setting('max_connections')::bigint",
        NO_PARAMS, take_int, count);
}

ServerAddress store_server_address(const Store *store, Arena *arena)
{
    return (ServerAddress){arena_copy_text(arena, PQhost(store->connection)),
                           arena_copy_text(arena, PQhostaddr(store->connection)),
                           arena_copy_text(arena, PQport(store->connection))};
}

bool database_find_primary(const char *url, Arena *arena, ServerAddress *address, Error *error)
{
    Database database = {.arena = arena, .url = url, .mutex = PTHREAD_MUTEX_INITIALIZER};
    Store *store = store_new(&database);
    bool found = store_ready(store, error);

    if (found)
        *address = store_server_address(store, arena);
    store_free(store);
    return found;
}

static bool drop_tables(Store *store, const char *const *names, size_t count, Error *error)
{
    Buffer sql = {0};

    for (size_t i = 0; i < count; i++)
        buffer_printf(&sql, "%s %s", i == 0 ? "DROP TABLE" : ",", sql_name(store, names[i]));
    if (count > 0)
        store_queue_once(store, buffer_finish(&sql, store->scratch), NO_PARAMS, NULL, NULL);
    return store_flush(store, error);
}

static bool refuse_lake(Store *store, const TextList *tables, Error *error)
{
    bool has_snapshots = false;

    if (texts_contain(tables, "ducklake_snapshot"))
        store_queue(store, "SELECT EXISTS (TABLE ducklake_snapshot)", NO_PARAMS, take_bool, &has_snapshots);
    if (!store_flush(store, error))
        return false;
    if (!has_snapshots)
        return true;
    error_fill(error, ERROR_ALREADY_EXISTS, "schema %s holds a lake already", store->database->schema);
    return error_hint(error, "add --replace to give up all that it holds");
}

static bool prepare_schema(Store *store, bool replaces, Error *error)
{
    const Database *database = store->database;
    TextList fixed = {0};
    TextList inlined = {0};
    bool has_schema = false;

    if (!store_ready(store, error))
        return false;
    store_queue(store, "SELECT true FROM pg_namespace WHERE nspname = $1::text", PARAMS(database->schema), take_bool,
                &has_schema);
    store_queue(store, TABLES_IN_SCHEMA "relname ~ '^(ducklake|tarn)_' AND NOT " IS_INLINED, PARAMS(database->schema),
                take_texts, INTO(store, database->arena, &fixed));
    store_read_inlined_table_names(store, database->arena, &inlined);
    if (!store_flush(store, error))
        return false;
    texts_sort(&fixed);
    if (!has_schema)
        store_queue_once(store, arena_printf(store->scratch, "CREATE SCHEMA %s", sql_name(store, database->schema)),
                         NO_PARAMS, NULL, NULL);
    /* The fixed tables go first and together, so that nobody opens a lake that lacks some of its rows. */
    if ((!replaces && !refuse_lake(store, &fixed, error)) || !drop_tables(store, fixed.items, fixed.count, error))
        return false;
    for (size_t done = 0; done < inlined.count; done += TABLES_PER_DROP) {
        if (!drop_tables(store, inlined.items + done, MIN_OF(TABLES_PER_DROP, inlined.count - done), error))
            return false;
    }
    return true;
}

bool database_prepare_restore(const char *url, const char *schema, bool replaces, Error *error)
{
    Database database = {.arena = arena_new(), .url = url, .schema = schema, .mutex = PTHREAD_MUTEX_INITIALIZER};
    Store *store = store_new(&database);
    bool prepared = prepare_schema(store, replaces, error);

    store_free(store);
    arena_free(database.arena);
    return prepared;
}
