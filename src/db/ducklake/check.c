/* One query for each kind of catalog row that points at nothing, with the advice that `tarn check` gives. */
#include "tarn/db/check.h"

#include "db/pg/connection.h"

#define WITHOUT(id, table, parent)                                                                                     \
    "SELECT " id " FROM " table " r WHERE NOT EXISTS (SELECT FROM " parent " p WHERE p." id " = r." id ")"
#define LIVE "end_snapshot IS NULL"
#define LIVE_WITHOUT(id, table, parent) WITHOUT(id, table, "(SELECT * FROM " parent " WHERE " LIVE ")") " AND " LIVE
#define HARMLESS "They do no harm. Delete them from that table with SQL."
#define END_THEM "DuckDB cannot load the lake. Set their end_snapshot, with SQL, to that of the schema."

static const struct {
    const char *ids, *what, *advice;
    bool is_tarns;
} KINDS[] = {
    {WITHOUT("table_id", "ducklake_data_file", "ducklake_table"),
     "rows of ducklake_data_file whose table is not in the catalog",
     "No snapshot reads them. Bring the table's rows back from a backup, or delete these and run an orphans job.",
     false},
    {WITHOUT("data_file_id", "ducklake_delete_file", "ducklake_data_file"),
     "rows of ducklake_delete_file whose data file is not in the catalog",
     "No snapshot reads them. Delete them with SQL, and run an orphans job.", false},
    {WITHOUT("data_file_id", "ducklake_file_column_stats", "ducklake_data_file"),
     "rows of ducklake_file_column_stats whose data file is not in the catalog", HARMLESS, false},
    {WITHOUT("data_file_id", "ducklake_file_partition_value", "ducklake_data_file"),
     "rows of ducklake_file_partition_value whose data file is not in the catalog", HARMLESS, false},
    {WITHOUT("table_id", "ducklake_column", "ducklake_table"),
     "rows of ducklake_column whose table is not in the catalog", HARMLESS, false},
    {WITHOUT("snapshot_id", "ducklake_snapshot_changes", "ducklake_snapshot"),
     "rows of ducklake_snapshot_changes whose snapshot is not in the catalog", HARMLESS, false},
    {WITHOUT("mapping_id", "ducklake_data_file", "ducklake_name_mapping") " AND mapping_id IS NOT NULL",
     "data files whose name mapping is not in the catalog",
     "They cannot be read. Remove them with drop_files, and import them again.", false},
    {LIVE_WITHOUT("table_id", "ducklake_table", "ducklake_column"), "live tables without columns",
     "DuckDB has renamed a table that was dropped. Set the end_snapshot of its row in ducklake_table to its "
     "begin_snapshot.",
     false},
    {LIVE_WITHOUT("schema_id", "ducklake_table", "ducklake_schema"), "live tables whose schema is dropped", END_THEM,
     false},
    {LIVE_WITHOUT("schema_id", "ducklake_view", "ducklake_schema"), "live views whose schema is dropped", END_THEM,
     false},
    {LIVE_WITHOUT("schema_id", "ducklake_macro", "ducklake_schema"), "live macros whose schema is dropped", END_THEM,
     false},
    /* Unlike to_regclass, pg_class still has a table that was dropped since the transaction began. */
    {"SELECT table_id FROM ducklake_inlined_data_tables WHERE NOT EXISTS (SELECT FROM pg_class"
     " WHERE relname = table_name::name"
     " AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'ducklake_snapshot'::regclass))",
     "rows of ducklake_inlined_data_tables whose PostgreSQL table is missing",
     "The lake's table cannot be read. Bring the PostgreSQL table back from a backup, or give its rows up by deleting "
     "this one.",
     false},
    {WITHOUT("snapshot_id", "tarn_tag", "ducklake_snapshot"), "tags whose snapshot has expired",
     "Remove them with drop_tag. DuckDB's expiry does not know of tags; Tarn's does.", true},
};

static bool take_dangling(void *context, const Row *row, Error *error)
{
    DanglingRows *rows = context;

    (void)error;
    rows->count = row_int(row, 0);
    rows->example = row_int(row, 1);
    return true;
}

bool db_find_dangling_rows(DbConnection *db, Arena *arena, DanglingKinds *found, Error *error)
{
    db_execute(db, "SET LOCAL enable_seqscan = on", NO_PARAMS);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        DanglingRows rows = {.what = KINDS[i].what, .advice = KINDS[i].advice, .count = 0, .example = NONE};

        if (!KINDS[i].is_tarns || db->database->has_tarn_tables)
            db_queue(db, arena_printf(db->scratch, "SELECT count(*), min(id) FROM (%s) dangling(id)", KINDS[i].ids),
                     NO_PARAMS, take_dangling, &rows);
        if (!db_flush(db, error))
            return false;
        if (rows.count > 0)
            *VECTOR_ADD(arena, found) = rows;
    }
    return true;
}
