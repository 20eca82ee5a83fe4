/* Listing schemas, tables, views and macros by id, each with its schema's full name. */
#include "db/pg/connection.h"
#include "tarn/db/list.h"

/* Ends the walk through parents that form a circle. */
#define ANCESTOR_LIMIT "64"

#define SELECT_PAGE(kind, condition)                                                                                   \
    "SELECT " kind "_id, coalesce(" kind "_name, ''), schema_id FROM ducklake_" kind " o"                              \
    " WHERE " kind "_id >= $2 AND " LIVE_AT("$1") " AND " condition " AND ($5::bigint[] IS NULL OR " kind              \
                                                  "_id = ANY ($5) OR schema_id = ANY ($6)) ORDER BY " kind             \
                                                  "_id LIMIT $4"
/* DuckDB lets a schema be dropped while a macro is created in it. No name leads to what is left behind. */
#define IN_LIVE_SCHEMA                                                                                                 \
    "($3::bigint IS NULL OR schema_id = $3)"                                                                           \
    " AND (SELECT " LIVE_AT("$1") " FROM ducklake_schema s WHERE s.schema_id = o.schema_id)"
#define SCHEMAS_WITH_PARENT                                                                                            \
    "(SELECT schema_id, %s AS parent, begin_snapshot, end_snapshot, schema_name, path, path_is_relative"               \
    " FROM ducklake_schema)"

typedef struct {
    Arena *arena;
    const char *data_path;
    int64_t limit;
    ObjectPage *page;
    IdList object_schemas; /* of each object */
    IdList schema_ids;     /* ascending */
    Schema *schemas;       /* of each of `schema_ids` */
} ObjectListLoad;

static const char *select_page(DbConnection *db, ObjectKind kind)
{
    static const char *const IN_SCHEMAS[] = {
        [OBJECT_TABLE] = SELECT_PAGE("table", IN_LIVE_SCHEMA),
        [OBJECT_VIEW] = SELECT_PAGE("view", IN_LIVE_SCHEMA),
        [OBJECT_MACRO] = SELECT_PAGE("macro", IN_LIVE_SCHEMA),
    };

    if (kind != OBJECT_SCHEMA)
        return IN_SCHEMAS[kind];
    return arena_printf(db->scratch, SELECT_PAGE("schema", "($3::bigint IS NULL OR $3 IN (schema_id, %s))"),
                        db->database->format->parent_schema);
}

static bool take_object(void *context, const Row *row, Error *error)
{
    ObjectListLoad *listing = context;
    ObjectPage *page = listing->page;

    (void)error;
    if ((int64_t)page->objects.count == listing->limit) {
        page->next_id = row_int(row, 0);
        return true;
    }
    *VECTOR_ADD(listing->arena, &page->objects) =
        (ListedObject){.id = row_int(row, 0), .name = row_text(listing->arena, row, 1)};
    *VECTOR_ADD(listing->arena, &listing->object_schemas) = row_int(row, 2);
    *VECTOR_ADD(listing->arena, &listing->schema_ids) = row_int(row, 2);
    return true;
}

static Schema *schema_with_id(const ObjectListLoad *listing, int64_t id)
{
    return &listing->schemas[ids_lower_bound(listing->schema_ids.items, listing->schema_ids.count, id)];
}

/* A schema's ancestors arrive outermost first, and the schema itself last. */
static bool take_ancestor(void *context, const Row *row, Error *error)
{
    const ObjectListLoad *listing = context;
    Schema *schema = schema_with_id(listing, row_int(row, 0));

    (void)error;
    schema->id = row_int(row, 0);
    schema->life = row_lifetime(row, 1);
    *VECTOR_ADD(listing->arena, &schema->name) = row_text(listing->arena, row, 3);
    *VECTOR_ADD(listing->arena, &schema->lineage) = row_int(row, 6);
    schema->path = path_resolve(listing->arena, listing->data_path, row_text(listing->arena, row, 4), row_bool(row, 5));
    return true;
}

static bool attach_schemas(DbConnection *db, ObjectListLoad *listing, Error *error)
{
    const char *parent = db->database->format->parent_schema;

    ids_sort(&listing->schema_ids);
    listing->schemas = ARENA_ARRAY(listing->arena, Schema, listing->schema_ids.count);
    db_queue(db,
             arena_printf(db->scratch,
                          "WITH RECURSIVE chain AS (SELECT schema_id AS start, 0 AS height, s.*"
                          "  FROM " SCHEMAS_WITH_PARENT " s WHERE schema_id = ANY ($1::bigint[])"
                          " UNION ALL SELECT start, height + 1, up.* FROM chain, LATERAL (SELECT *"
                          "  FROM " SCHEMAS_WITH_PARENT " s WHERE s.schema_id = chain.parent LIMIT 1) up"
                          "  WHERE height < " ANCESTOR_LIMIT ")"
                          " SELECT start, begin_snapshot, end_snapshot, coalesce(schema_name, ''), path,"
                          " path_is_relative, schema_id FROM chain ORDER BY height DESC",
                          parent, parent),
             PARAMS(param_ids(db, &listing->schema_ids)), take_ancestor, listing);
    if (!db_flush(db, error))
        return false;
    for (size_t i = 0; i < listing->object_schemas.count; i++)
        listing->page->objects.items[i].schema = schema_with_id(listing, listing->object_schemas.items[i]);
    return true;
}

bool db_list_objects(DbConnection *db, Arena *arena, const ObjectQuery *query, ObjectPage *page, Error *error)
{
    ObjectListLoad listing = {
        .arena = arena, .data_path = db->database->data_path, .limit = MAX_OF(query->limit, 1), .page = page};

    const Visibility *visibility = query->visibility;
    const char *singly = visibility == NULL ? NULL
                                            : param_ids(db, query->kind == OBJECT_SCHEMA ? &visibility->known_schemas
                                                                                         : &visibility->granted);

    *page = (ObjectPage){.next_id = NONE};
    db_queue(db, select_page(db, query->kind),
             PARAMS(param_int(db, query->snapshot), param_int(db, query->first_id),
                    param_optional(db, query->schema_id), param_int(db, query->limit + 1), singly,
                    visibility == NULL ? NULL : param_ids(db, &visibility->readable_schemas)),
             take_object, &listing);
    return db_flush(db, error) && (page->objects.count == 0 || attach_schemas(db, &listing, error));
}
