/*
 * Counting the rows and files of tables at several snapshots. Most of it comes from the catalog. But flushes, merges
 * and repeated deletes put the rows of several snapshots into one file, for which the catalog has only a total. Such a
 * file is read, because its own column of snapshots says where each row belongs.
 */
#include "counts.h"

#include "read.h"
#include "tarn/base/clock.h"
#include "tarn/commit/stored_parquet.h"
#include "totals.h"

#define TABLES_LIMIT 200
#define SNAPSHOTS_LIMIT 500
#define COUNTS_LIMIT 10000
/* What one call may spend on reading files. */
#define FILES_LIMIT 500
#define ROWS_LIMIT 20000000
#define MICROS_LIMIT 10000000

/* One call's work. */
typedef struct {
    const CatalogSession *session;
    ReadTransaction transaction;
    SnapshotSpans spans;
    bool spreads_sizes;
    int64_t began; /* on the monotonic clock */
    int64_t files_read, rows_read;
} Counting;

typedef struct {
    const MultiSnapshotFile *file;
    const IdList *ends;
    int64_t *rows_by_span;
    int64_t row_count;
} RowHistogram;

static bool count_row(void *context, int64_t snapshot, Error *error)
{
    RowHistogram *histogram = context;

    histogram->rows_by_span[totals_span_of_row(histogram->ends, histogram->file, snapshot)]++;
    return histogram->row_count++ < histogram->file->row_count ||
           error_set(error, ERROR_INVALID_FILE, "it has more rows than the catalog says");
}

/* A file that cannot be read only makes the counts inexact. The job `check` says what is wrong with it. */
static bool read_histogram(Counting *counting, Arena *arena, const char *folder, RowHistogram *histogram)
{
    const Storage *storage = counting->session->lake->storage;
    const MultiSnapshotFile *file = histogram->file;
    StoredParquet stored;
    Error error = {0};
    bool has_column;

    if (!file->is_readable || counting->files_read == FILES_LIMIT ||
        file->row_count > ROWS_LIMIT - counting->rows_read || clock_monotonic_micros() - counting->began > MICROS_LIMIT)
        return false;
    histogram->rows_by_span = ARENA_ARRAY(arena, int64_t, histogram->ends->count + 1);
    counting->files_read++;
    counting->rows_read += file->row_count;
    const char *path = path_resolve(arena, folder, file->path, file->path_is_relative);
    bool is_read =
        storage_check_own_file(storage, arena, folder, path, &error) &&
        stored_parquet_open(storage, arena, path, &stored, &error) &&
        parquet_read_int64_column(&stored.source, SNAPSHOT_COLUMN, count_row, histogram, &has_column, &error) &&
        (has_column || file->is_delete_file);

    /* Each further file would wait for the same storage server. */
    if (!is_read && error.code == ERROR_UNAVAILABLE)
        counting->files_read = FILES_LIMIT;
    return is_read;
}

static void correct_for_file(Counting *counting, const char *folder, const MultiSnapshotFile *file, TableCounts *counts)
{
    const IdList *ends = &counting->spans.ends;
    Arena *arena = arena_new();
    RowHistogram histogram = {.file = file, .ends = ends};

    if (read_histogram(counting, arena, folder, &histogram)) {
        totals_spread_rows(ends, file, histogram.rows_by_span, counts);
        if (counting->spreads_sizes)
            totals_spread_size(ends, file, histogram.rows_by_span, counts);
    } else {
        totals_mark_inexact(ends, file, counts);
    }
    arena_free(arena);
}

static bool count_table(Counting *counting, Arena *scratch, int64_t table_id, TableCounts *counts, Error *error)
{
    const IdList *ends = &counting->spans.ends;
    CountsDelta *deltas = ARENA_ARRAY(scratch, CountsDelta, ends->count);
    MultiSnapshotFiles files = {0};
    const TableHistory *table;
    ReadTransaction transaction = counting->transaction;

    transaction.arena = scratch; /* so that the call holds one definition at a time */
    if (!feed_find_table(&transaction, counting->session->rights, NULL, table_id, NONE, &table, error) ||
        !db_count_deltas(transaction.db, scratch, table_id, &counting->spans, deltas, &files, error))
        return false;
    for (size_t span = 0; span < ends->count; span++)
        counts[span] = (TableCounts){.delta = deltas[span], .is_exact = true};
    VECTOR_EACH (file, &files)
        correct_for_file(counting, table->versions.items[0].path, file, counts);
    totals_sum_deltas(ends, table, counts);
    return true;
}

bool counts_trace_table(const CatalogSession *session, const ReadTransaction *transaction, const SnapshotSpans *spans,
                        int64_t table_id, TableCounts *counts, Error *error)
{
    Counting counting = {.session = session,
                         .transaction = *transaction,
                         .spans = *spans,
                         .spreads_sizes = true,
                         .began = clock_monotonic_micros()};

    return count_table(&counting, transaction->arena, table_id, counts, error);
}

static void add_span(Counting *counting, const Snapshot *end)
{
    *VECTOR_ADD(counting->session->arena, &counting->spans.ends) = end->id;
    *VECTOR_ADD(counting->session->arena, &counting->spans.next_file_ids) = end->next_file_id;
}

/* Begins the transaction, and finds every snapshot in the same round trip. */
static bool find_spans(Counting *counting, const IdList *ids, Error *error)
{
    ReadTransaction *transaction = &counting->transaction;
    SnapshotChoice *choices = ARENA_ARRAY(transaction->arena, SnapshotChoice, ids->count);
    SnapshotLookup *lookups = ARENA_ARRAY(transaction->arena, SnapshotLookup, ids->count);

    read_transaction_queue_begin(transaction, NULL);
    for (size_t i = 0; i < ids->count; i++) {
        choices[i] = (SnapshotChoice){.kind = AT_ID, .number = ids->items[i]};
        db_look_up_snapshot(transaction->db, &choices[i], &lookups[i]);
    }
    if (!read_transaction_await_begin(transaction, error))
        return false;
    if (ids->count == 0)
        add_span(counting, &transaction->head);
    for (size_t i = 0; i < ids->count; i++) {
        if (!snapshot_lookup_check(&choices[i], &lookups[i], error))
            return false;
        add_span(counting, &lookups[i].snapshot);
    }
    return true;
}

static bool count_tables(Counting *counting, const ObjectName *name, IdList table_ids, CountsResult *result,
                         Error *error)
{
    const CatalogSession *session = counting->session;
    const IdList *ends = &counting->spans.ends;
    Table named;

    if (name != NULL) {
        if (!definition_find(&counting->transaction, session->rights, name, ends->items[ends->count - 1], &named,
                             error))
            return false;
        table_ids = (IdList){&named.id, 1, 1};
    }
    *result = (CountsResult){.snapshots = *ends};
    VECTOR_EACH (id, &table_ids) {
        TableCounts *counts = ARENA_ARRAY(session->arena, TableCounts, ends->count);
        Arena *scratch = arena_new();
        bool counted = count_table(counting, scratch, *id, counts, error);

        arena_free(scratch);
        if (!counted)
            return false;
        *VECTOR_ADD(session->arena, &result->tables) = (CountedTable){*id, counts};
    }
    return true;
}

static bool sort_within_limit(Arena *arena, const char *key, const IdList *ids, size_t limit, IdList *sorted,
                              Error *error)
{
    *sorted = (IdList){0};
    if (ids->count > limit)
        return error_set(error, ERROR_TOO_LARGE, "%s has more than the limit of %zu ids", key, limit);
    VECTOR_EACH (id, ids)
        *VECTOR_ADD(arena, sorted) = *id;
    ids_sort(sorted);
    return true;
}

bool catalog_count(const CatalogSession *session, const CountsRequest *request, CountsResult *result, Error *error)
{
    Counting counting = {.session = session, .began = clock_monotonic_micros()};
    IdList snapshots;
    IdList table_ids;

    if (!sort_within_limit(session->arena, "snapshots", &request->snapshots, SNAPSHOTS_LIMIT, &snapshots, error) ||
        !sort_within_limit(session->arena, "table_ids", &request->table_ids, TABLES_LIMIT, &table_ids, error))
        return false;
    if (table_ids.count * snapshots.count > COUNTS_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "tables times snapshots is more than the limit of %d", COUNTS_LIMIT);
    if (!browse_connect(session, &counting.transaction, error))
        return false;
    bool counted =
        find_spans(&counting, &snapshots, error) && count_tables(&counting, request->table, table_ids, result, error);

    db_release(counting.transaction.db);
    return counted;
}
