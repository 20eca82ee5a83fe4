/* Reading many schemas at once, each with the names and ids of its ancestors. */
#include "db/pg/connection.h"
#include "tarn/db/list.h"

/* Ends the walk through parents that form a circle. */
#define ANCESTOR_LIMIT "64"
#define SCHEMAS_WITH_PARENT                                                                                            \
    "(SELECT schema_id, %s AS parent, begin_snapshot, end_snapshot, schema_name, path, path_is_relative"               \
    " FROM ducklake_schema)"

typedef struct {
    Arena *arena;
    const char *data_path;
    Schemas *schemas;
} SchemasLoad;

/* A schema's rows arrive together: its ancestors, outermost first, and then the schema itself. */
static bool take_ancestor(void *context, const Row *row, Error *error)
{
    const SchemasLoad *load = context;
    Schemas *schemas = load->schemas;
    int64_t id = row_int(row, 0);

    (void)error;
    if (schemas->count == 0 || schemas->items[schemas->count - 1].id != id)
        VECTOR_ADD(load->arena, schemas)->id = id;
    Schema *schema = &schemas->items[schemas->count - 1];

    schema->life = row_lifetime(row, 1);
    *VECTOR_ADD(load->arena, &schema->name) = row_text(load->arena, row, 3);
    *VECTOR_ADD(load->arena, &schema->lineage) = row_int(row, 6);
    schema->path = path_resolve(load->arena, load->data_path, row_text(load->arena, row, 4), row_bool(row, 5));
    return true;
}

void db_read_schemas(DbConnection *db, Arena *arena, const IdList *ids, Schemas *schemas)
{
    const char *parent = db->database->format->parent_schema;

    *schemas = (Schemas){0};
    db_queue(db,
             arena_printf(db->scratch,
                          "WITH RECURSIVE chain AS (SELECT schema_id AS start, 0 AS height, s.*"
                          "  FROM " SCHEMAS_WITH_PARENT " s WHERE schema_id = ANY ($1::bigint[])"
                          " UNION ALL SELECT start, height + 1, up.* FROM chain, LATERAL (SELECT *"
                          "  FROM " SCHEMAS_WITH_PARENT " s WHERE s.schema_id = chain.parent LIMIT 1) up"
                          "  WHERE height < " ANCESTOR_LIMIT ")"
                          " SELECT start, begin_snapshot, end_snapshot, coalesce(schema_name, ''), path,"
                          " path_is_relative, schema_id FROM chain ORDER BY start, height DESC",
                          parent, parent),
             PARAMS(param_ids(db, ids)), take_ancestor,
             CONTEXT(db, (SchemasLoad){arena, db->database->data_path, schemas}));
}
