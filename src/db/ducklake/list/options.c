/* Listing the options in effect for a lake or a table. */
#include "db/pg/connection.h"
#include "tarn/db/list.h"

static bool take_listed_option(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (ListedOptions *)target->result) =
        (ListedOption){row_text(target->arena, row, 0), row_text(target->arena, row, 1)};
    return true;
}

void db_read_options(DbConnection *db, Arena *arena, int64_t schema_id, int64_t table_id, ListedOptions *options)
{
    *options = (ListedOptions){0};
    /* The keys left out describe the lake and cannot be set. */
    db_queue(db,
             "SELECT DISTINCT ON (key) key, value FROM ducklake_metadata"
             " WHERE (scope IS NULL OR (scope = 'schema' AND scope_id = $1) OR (scope = 'table' AND scope_id = $2))"
             " AND key NOT IN ('version', 'created_by', 'data_path', 'encrypted')"
             " ORDER BY key, CASE scope WHEN 'table' THEN 0 WHEN 'schema' THEN 1 ELSE 2 END",
             PARAMS(param_optional(db, schema_id), param_optional(db, table_id)), take_listed_option,
             ROW_TARGET(db, arena, options));
}
