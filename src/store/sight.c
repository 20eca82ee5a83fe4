#include "tarn/store/sight.h"

#include <string.h>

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

typedef struct {
    Arena *arena;
    const char *data_path;
    PathUses *uses;
} UseRead;

static bool take_use(void *context, const Row *row, Error *error)
{
    const UseRead *read = context;

    (void)error;
    *VECTOR_ADD(read->arena, read->uses) = (PathUse){row_int(row, 0), row_path(read->arena, read->data_path, row, 1)};
    return true;
}

#define WITH_PATH(table_id, table)                                                                                     \
    "SELECT " table_id ", path, path_is_relative FROM " table                                                          \
    " WHERE hashtextextended(path, 0) = ANY (ARRAY(SELECT hashtextextended(unnest($1::text[]), 0)))"
#define IN_FILES WITH_PATH("table_id", "ducklake_data_file") " UNION ALL " WITH_PATH("table_id", "ducklake_delete_file")
#define IN_SCHEDULE WITH_PATH("NULL", "ducklake_files_scheduled_for_deletion")
#define USES(rows) "SELECT f.table_id, " PATH_STEPS " FROM (" rows ") f" JOIN_FOLDERS

/* Looks for each path, and for what follows each of its slashes from `offset` on. */
static void read_uses(Store *store, Arena *arena, const char *sql, const TextList *paths, size_t offset, PathUses *uses)
{
    TextList spellings = {0};

    VECTOR_EACH (path, paths) {
        *VECTOR_ADD(store->scratch, &spellings) = *path;
        for (const char *slash = strchr(*path + offset, '/'); slash != NULL; slash = strchr(slash + 1, '/'))
            *VECTOR_ADD(store->scratch, &spellings) = slash + 1;
    }
    store_queue(store, sql, PARAMS(param_texts(store, &spellings)), take_use,
                CONTEXT(store, (UseRead){arena, store->database->data_path, uses}));
}

void store_read_path_uses(Store *store, Arena *arena, const TextList *paths, PathUses *uses)
{
    read_uses(store, arena, USES(IN_FILES " UNION ALL " IN_SCHEDULE), paths, 0, uses);
}

void store_read_table_uses(Store *store, Arena *arena, const TextList *paths, size_t root_size, PathUses *uses)
{
    read_uses(store, arena, USES(IN_FILES), paths, MAX_OF(root_size, 1) - 1, uses);
}
