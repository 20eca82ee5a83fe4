/* ducklake_table_stats and ducklake_table_column_stats. */
#include "db/pg/connection.h"
#include "tarn/db/write.h"

static bool take_table_stats(void *context, const Row *row, Error *error)
{
    TableStats *stats = context;

    (void)error;
    stats->exists = true;
    stats->record_count = MAX_OF(row_int(row, 0), 0);
    stats->next_row_id = MAX_OF(row_int(row, 1), 0);
    stats->size_bytes = MAX_OF(row_int(row, 2), 0);
    return true;
}

static bool take_column_stats(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;
    TableStats *stats = target->result;

    (void)error;
    *VECTOR_ADD(target->arena, &stats->columns) = (TableColumnStats){.column_id = row_int(row, 0),
                                                                     .contains_null = row_truth(row, 1),
                                                                     .contains_nan = row_truth(row, 2),
                                                                     .min = row_text(target->arena, row, 3),
                                                                     .max = row_text(target->arena, row, 4),
                                                                     .has_extra = row_bool(row, 5)};
    return true;
}

void db_read_table_stats(DbConnection *db, Arena *arena, int64_t table_id, TableStats *stats)
{
    *stats = (TableStats){0};
    db_queue(db, "SELECT record_count, next_row_id, file_size_bytes FROM ducklake_table_stats WHERE table_id = $1",
             PARAMS(param_int(db, table_id)), take_table_stats, stats);
    /* DuckDB keeps bounds on some types that Tarn does not order. Like extra statistics, they cannot be widened. */
    db_queue(db,
             "SELECT column_id, contains_null, contains_nan, min_value, max_value, extra_stats IS NOT NULL"
             " OR (coalesce(min_value, max_value) IS NOT NULL AND column_id = ANY (ARRAY(SELECT column_id"
             "  FROM ducklake_column WHERE table_id = $1 AND column_type IN ('timestamptz_ns', 'timetz', 'interval'))))"
             " FROM ducklake_table_column_stats WHERE table_id = $1 ORDER BY column_id",
             PARAMS(param_int(db, table_id)), take_column_stats, ROW_TARGET(db, arena, stats));
}

#define TABLE_ROWS "unnest($1::bigint[], $2::bigint[], $3::bigint[], $4::bigint[]) AS new(id, records, next_row, size)"

void db_put_table_stats(DbConnection *db, int64_t table_id, const TableStats *stats)
{
    BulkStatement *bulk =
        bulk_row_of(db,
                    stats->exists ? "UPDATE ducklake_table_stats SET record_count = records,"
                                    " next_row_id = next_row, file_size_bytes = size FROM " TABLE_ROWS
                                    " WHERE table_id = id AND table_id = ANY ($1)"
                                  : "INSERT INTO ducklake_table_stats (table_id, record_count, next_row_id,"
                                    " file_size_bytes) SELECT * FROM " TABLE_ROWS,
                    4);

    bulk_int(bulk, table_id);
    bulk_int(bulk, stats->record_count);
    bulk_int(bulk, stats->next_row_id);
    bulk_int(bulk, stats->size_bytes);
}

#define COLUMN_ROWS                                                                                                    \
    "unnest($1::bigint[], $2::bigint[], $3::boolean[], $4::boolean[], $5::text[], $6::text[])"                         \
    " AS new(id, field, has_null, has_nan, low, high)"
#define SAME_COLUMN " WHERE table_id = id AND column_id = field AND table_id = ANY ($1)"
#define INSERT_COLUMNS(more_columns, more_values)                                                                      \
    "INSERT INTO ducklake_table_column_stats (table_id, column_id, contains_null, contains_nan, min_value,"            \
    " max_value" more_columns ") SELECT *" more_values " FROM " COLUMN_ROWS
#define UPDATE_COLUMNS                                                                                                 \
    "UPDATE ducklake_table_column_stats SET contains_null = has_null, contains_nan = has_nan, min_value = low,"        \
    " max_value = high FROM " COLUMN_ROWS SAME_COLUMN
#define DELETE_COLUMNS "DELETE FROM ducklake_table_column_stats USING " COLUMN_ROWS SAME_COLUMN
/* A migration clears suspect bounds without a snapshot, so the committer may still hold them. They must not return. */
#define WAS_CLEARED "(min_value IS NULL AND low IS NOT NULL)"

void db_put_column_stats(DbConnection *db, int64_t table_id, const TableColumnStats *stats, RowChange change)
{
    static const char *const PLAIN[] = {
        [ROW_INSERT] = (INSERT_COLUMNS("", "")),
        [ROW_UPDATE] = (UPDATE_COLUMNS),
        [ROW_DELETE] = (DELETE_COLUMNS),
    };
    /* Tarn starts and moves a bound only with a value that occurs. So a new row is exact, and old flags still hold. */
    static const char *const FLAGGED[] = {
        [ROW_INSERT] = (INSERT_COLUMNS(", min_is_exact, max_is_exact",
                                       ", nullif(low IS NOT NULL, false), nullif(high IS NOT NULL, false)")),
        [ROW_UPDATE] =
            ("WITH cleared AS (" DELETE_COLUMNS " AND " WAS_CLEARED ") " UPDATE_COLUMNS " AND NOT " WAS_CLEARED),
        [ROW_DELETE] = (DELETE_COLUMNS),
    };
    BulkStatement *bulk = bulk_row_of(db, (db->database->format->has_exact_flags ? FLAGGED : PLAIN)[change], 6);

    bulk_int(bulk, table_id);
    bulk_int(bulk, stats->column_id);
    bulk_truth(bulk, stats->contains_null);
    bulk_truth(bulk, stats->contains_nan);
    bulk_text(bulk, stats->min);
    bulk_text(bulk, stats->max);
}
