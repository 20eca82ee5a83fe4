#include "tarn/store/rewrite.h"

#include "connection.h"
#include "tarn/store/registrations.h"

#define PRUNE_BATCH 20000
#define DENSE_SPAN 4

void store_give_way(Store *store)
{
    store_execute(store, "SET LOCAL lock_timeout = '200ms'", NO_PARAMS);
}

void store_stop_giving_way(Store *store)
{
    store_execute(store, "SET LOCAL lock_timeout = '" LOCK_TIMEOUT "'", NO_PARAMS);
}

bool store_gave_way(const Error *error)
{
    return text_equal(error->sqlstate, "55P03");
}

void store_take_inlined_rows(Store *store, Arena *arena, const char *inlined_table, const RowKeys *keys,
                             InlinedRows *taken)
{
    const char *prefix = store->database->format->inlined_prefix;
    IdRange range = {FOREVER, 0};
    IdList snapshots = {0};
    IdList row_ids = {0};

    VECTOR_EACH (key, keys) {
        *VECTOR_ADD(store->scratch, &snapshots) = key->snapshot;
        *VECTOR_ADD(store->scratch, &row_ids) = key->row_id;
        range = (IdRange){MIN_OF(range.first, key->snapshot), MAX_OF(range.last, key->snapshot)};
    }
    store_queue(store,
                arena_printf(store->scratch,
                             "DELETE FROM %s WHERE %sbegin_snapshot BETWEEN $1 AND $2 AND (%sbegin_snapshot, %srow_id)"
                             " IN (SELECT unnest($3::bigint[]), unnest($4::bigint[])) IS TRUE"
                             " RETURNING %srow_id, %sbegin_snapshot, %send_snapshot",
                             sql_name(store, inlined_table), prefix, prefix, prefix, prefix, prefix, prefix),
                PARAMS(param_int(store, range.first), param_int(store, range.last), param_ids(store, &snapshots),
                       param_ids(store, &row_ids)),
                take_row_lifetime, INTO(store, arena, taken));
}

bool store_prune_inlined_rows(Store *store, const InlinedTable *table, const KeptSnapshots *kept, int64_t *count,
                              bool *has_more, Error *error)
{
    const char *name = sql_name(store, table->name);
    int64_t before = *count;

    store_queue(
        store,
        arena_printf(store->scratch,
                     "WITH gone AS (DELETE FROM %s WHERE ctid = ANY (ARRAY(SELECT ctid FROM %s AS"
                     " r(_ducklake_internal_row_id, _ducklake_internal_begin_snapshot, _ducklake_internal_end_snapshot)"
                     " WHERE %s LIMIT $3 FOR UPDATE SKIP LOCKED)) RETURNING 1) SELECT count(*) FROM gone",
                     name, name, UNREACHABLE_WITH("_ducklake_internal_")),
        PARAMS(KEPT_PARAMS(store, kept), param_int(store, PRUNE_BATCH)), add_count, count);
    bool pruned = store_flush(store, error);

    *has_more = *count - before == PRUNE_BATCH;
    return pruned;
}

/* `*name` is NULL if the table has never had an inlined delete. It lasts until the next flush. */
static bool find_inlined_deletes(Store *store, int64_t table_id, const char **name, Error *error)
{
    bool exists = false;

    store_read_has_inlined_deletes(store, table_id, &exists);
    bool found = store_flush(store, error);

    *name = exists ? arena_printf(store->scratch, INLINED_DELETES, table_id) : NULL;
    return found;
}

bool store_count_inlined(Store *store, Arena *arena, int64_t table_id, InlinedBacklog *backlog, Error *error)
{
    InlinedTables tables = {0};
    const char *deletes;

    *backlog = (InlinedBacklog){0};
    store_read_inlined_tables(store, arena, table_id, &tables);
    if (!find_inlined_deletes(store, table_id, &deletes, error))
        return false;
    VECTOR_EACH (table, &tables)
        store_queue(store, arena_printf(store->scratch, "SELECT count(*) FROM %s", sql_name(store, table->name)),
                    NO_PARAMS, add_count, &backlog->rows);
    if (deletes != NULL)
        store_queue(store, arena_printf(store->scratch, "SELECT count(*) FROM %s", deletes), NO_PARAMS, add_count,
                    &backlog->deletes);
    return store_flush(store, error);
}

bool store_load_files_with_inlined_deletes(Store *store, Arena *arena, int64_t table_id, IdList *file_ids, Error *error)
{
    const char *deletes;

    if (!find_inlined_deletes(store, table_id, &deletes, error))
        return false;
    if (deletes != NULL)
        store_queue(store,
                    arena_printf(store->scratch, "SELECT DISTINCT file_id FROM %s WHERE file_id IS NOT NULL ORDER BY 1",
                                 deletes),
                    NO_PARAMS, take_ids, INTO(store, arena, file_ids));
    return store_flush(store, error);
}

void store_count_small_files(Store *store, int64_t table_id, int64_t size_limit, int64_t *count)
{
    store_queue(
        store,
        "SELECT count(*) FROM ducklake_data_file WHERE table_id = $1 AND end_snapshot IS NULL AND file_size_bytes < $2",
        PARAMS(param_int(store, table_id), param_int(store, size_limit)), take_int, count);
}

void store_read_columns_without_nan(Store *store, Arena *arena, int64_t table_id, const IdList *file_ids,
                                    IdList *column_ids)
{
    store_queue(
        store,
        "SELECT column_id FROM ducklake_file_column_stats WHERE " SHORT_STATS_OF_TABLE " AND data_file_id = ANY ($2)"
        " AND NOT contains_nan GROUP BY 1 HAVING count(DISTINCT data_file_id) = cardinality($2) ORDER BY 1",
        PARAMS(param_int(store, table_id), param_ids(store, file_ids)), take_ids, INTO(store, arena, column_ids));
}

bool store_vacuum(Store *store, const char *table, Error *error)
{
    /* Shortening the table would lock its writers out. */
    return store_run_script(store,
                            arena_printf(store->scratch, "VACUUM (SKIP_LOCKED, TRUNCATE false, INDEX_CLEANUP true) %s",
                                         sql_name(store, table)),
                            error);
}

bool store_remove_deletes(Store *store, int64_t table_id, const IdList *file_ids, int64_t through, Error *error)
{
    const char *deletes;

    store_execute(store, "DELETE FROM ducklake_delete_file WHERE table_id = $1 AND data_file_id = ANY ($2)",
                  PARAMS(param_int(store, table_id), param_ids(store, file_ids)));
    if (!find_inlined_deletes(store, table_id, &deletes, error))
        return false;
    if (deletes != NULL)
        store_execute(
            store,
            arena_printf(
                store->scratch,
                "DELETE FROM %s WHERE file_id IN (SELECT unnest($1::bigint[])) IS TRUE AND begin_snapshot <= $2",
                deletes),
            PARAMS(param_ids(store, file_ids), param_int(store, through)));
    return store_flush(store, error);
}

void store_remove_files(Store *store, const IdList *ids)
{
    store_keep_registrations(store, ids);
    store_execute(store, "DELETE FROM ducklake_data_file WHERE data_file_id = ANY ($1)", PARAMS(param_ids(store, ids)));
}

void store_remove_file_details(Store *store, int64_t table_id, const IdList *ids)
{
    const char *table = param_int(store, table_id);
    const char *files = param_ids(store, ids);

    store_execute(store, "DELETE FROM ducklake_file_variant_stats WHERE data_file_id = ANY ($1)", PARAMS(files));
    store_execute(store,
                  "DELETE FROM ducklake_file_column_stats WHERE " LONG_STATS_OF_TABLE " AND data_file_id = ANY ($2)",
                  PARAMS(table, files));
    /* Walking a range that is mostly wanted is quicker than looking for each of its rows. */
    if (ids->count > 0 && (uint64_t)(ids->items[ids->count - 1] - ids->items[0]) < ids->count * DENSE_SPAN)
        store_execute(
            store,
            "DELETE FROM ducklake_file_column_stats WHERE " SHORT_STATS_OF_TABLE
            " AND data_file_id BETWEEN $3 AND $4 AND data_file_id IN (SELECT unnest($2::bigint[])) IS TRUE",
            PARAMS(table, files, param_int(store, ids->items[0]), param_int(store, ids->items[ids->count - 1])));
    else
        store_execute(
            store, "DELETE FROM ducklake_file_column_stats WHERE " SHORT_STATS_OF_TABLE " AND data_file_id = ANY ($2)",
            PARAMS(table, files));
    store_execute(store, "DELETE FROM ducklake_file_partition_value WHERE table_id = $1 AND data_file_id = ANY ($2)",
                  PARAMS(table, files));
}

void store_schedule_removal(Store *store, int64_t file_id, const char *path, int64_t size_bytes)
{
    Bulk *bulk = bulk_row_of(
        store,
        "WITH sizes AS (INSERT INTO tarn_pending_size SELECT hashtextextended(path, 0), max(size)"
        " FROM unnest($2::text[], $3::bigint[]) f (path, size) WHERE size >= 0 GROUP BY 1"
        " ON CONFLICT (path_hash) DO UPDATE SET size_bytes = excluded.size_bytes)"
        " INSERT INTO ducklake_files_scheduled_for_deletion (data_file_id, path, path_is_relative, schedule_start)"
        " SELECT unnest($1::bigint[]), unnest($2::text[]), true, clock_timestamp()",
        3);

    bulk_int(bulk, file_id);
    bulk_text(bulk, path);
    bulk_int(bulk, size_bytes);
}
