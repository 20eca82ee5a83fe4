/*
 * A table's growth. It is counted at every snapshot that changed it, and only then thinned out, so that no peak or
 * trough can fall between two points.
 */
#include "counts.h"
#include "read.h"
#include "tarn/db/list.h"

#define POINTS_LIMIT 100000
/* Of the lake's snapshots. */
#define SEARCH_LIMIT 1000000
#define BATCH_SIZE 5000
/* Up to this many points are all kept. More are cut into runs, by their number and by their time. */
#define UNTHINNED_LIMIT 1000
#define RUNS 250

typedef struct {
    const ReadTransaction *transaction;
    const TableHistory *table;
    IdRange unread;
    int64_t searched_count;
    GrowthPoint last; /* the oldest snapshot so far, which only the next one can show to follow a gap */
    bool wants_last;
    Growth *growth; /* its points are newest first */
} GrowthSearch;

static void keep_last(GrowthSearch *search)
{
    *VECTOR_ADD(search->transaction->arena, &search->growth->points) = search->last;
}

static bool has_room(const GrowthSearch *search)
{
    return search->searched_count < SEARCH_LIMIT && search->growth->points.count + 1 < POINTS_LIMIT;
}

static void examine(GrowthSearch *search, Arena *scratch, const SnapshotRecord *record)
{
    Changes changes = changes_parse(scratch, record->changes);
    int64_t id = record->snapshot.id;

    search->last.follows_gap = search->searched_count > 0 && id < search->last.snapshot.id - 1;
    if (search->wants_last || search->last.follows_gap)
        keep_last(search);
    search->last = (GrowthPoint){.snapshot = record->snapshot};
    search->wants_last = browse_changes_table(search->table, id, &changes);
    search->searched_count++;
    search->unread.last = id - 1;
}

/* The oldest snapshot that it reaches is always a point, since the line must begin somewhere. */
static bool find_points(GrowthSearch *search, Error *error)
{
    Arena *scratch = arena_new();
    SnapshotRecords records;
    bool succeeded;

    do {
        arena_reset(scratch);
        succeeded = db_list_snapshots(search->transaction->db, scratch, search->unread, BATCH_SIZE, &records, error);
        search->growth->is_complete = records.count == 0;
        if (!succeeded || !has_room(search))
            break;
        for (size_t i = 0; i < records.count && !records.items[i].lacks_changes && has_room(search); i++)
            examine(search, scratch, &records.items[i]);
    } while (records.count > 0);
    arena_free(scratch);
    search->last.follows_gap = search->growth->is_complete && search->last.snapshot.id > search->unread.first;
    keep_last(search);
    return succeeded;
}

/* It also turns the points round. */
static bool count_points(const CatalogSession *session, const GrowthSearch *search, Error *error)
{
    const ReadTransaction *transaction = search->transaction;
    GrowthPoint *newest_first = search->growth->points.items;
    size_t count = search->growth->points.count;
    GrowthPoint *points = ARENA_ARRAY(transaction->arena, GrowthPoint, count);
    TableCounts *counts = ARENA_ARRAY(transaction->arena, TableCounts, count);
    SnapshotSpans spans = {0};
    int64_t last_backdated = NONE;

    for (size_t i = 0; i < count; i++) {
        points[i] = newest_first[count - 1 - i];
        *VECTOR_ADD(transaction->arena, &spans.ends) = points[i].snapshot.id;
        *VECTOR_ADD(transaction->arena, &spans.next_file_ids) = points[i].snapshot.next_file_id;
    }
    db_read_last_backdated_file(transaction->db, search->table->id, &spans, &last_backdated);
    if (!db_flush(transaction->db, error) ||
        !counts_trace_table(session, transaction, &spans, search->table->id, counts, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        points[i].rows = counts[i].rows;
        points[i].size_bytes = counts[i].size_bytes;
        points[i].has_exact_rows = counts[i].is_exact;
        points[i].has_exact_size = counts[i].files == 0 || last_backdated < points[i].snapshot.next_file_id;
    }
    search->growth->points.items = points;
    search->growth->points.capacity = count;
    return true;
}

/* Whether the two belong to one run. Both sides of a gap, or of a change in exactness, are thereby kept. */
static bool share_run(const Growth *growth, size_t first, size_t other)
{
    const GrowthPoint *points = growth->points.items;
    size_t count = growth->points.count;
    int64_t duration = points[count - 1].snapshot.time - points[0].snapshot.time;

    return other - first < count / RUNS && !points[other].follows_gap &&
           points[other].snapshot.time - points[first].snapshot.time <= MAX_OF(duration, 0) / RUNS &&
           points[other].has_exact_rows == points[first].has_exact_rows;
}

/* Each run keeps its ends, and its least and greatest rows and size. */
static void thin_out(Arena *arena, Growth *growth)
{
    const GrowthPoint *points = growth->points.items;
    Growth all = *growth;

    growth->points.items = NULL;
    growth->points.count = growth->points.capacity = 0;
    for (size_t first = 0, end; first < all.points.count; first = end) {
        size_t fewest = first, most = first, smallest = first, largest = first;

        for (end = first + 1; end < all.points.count && share_run(&all, first, end); end++) {
            fewest = points[end].rows < points[fewest].rows ? end : fewest;
            most = points[end].rows > points[most].rows ? end : most;
            smallest = points[end].size_bytes < points[smallest].size_bytes ? end : smallest;
            largest = points[end].size_bytes > points[largest].size_bytes ? end : largest;
        }
        for (size_t i = first; i < end; i++) {
            if (i == first || i == end - 1 || i == fewest || i == most || i == smallest || i == largest)
                *VECTOR_ADD(arena, &growth->points) = points[i];
        }
    }
}

static bool trace_growth(const CatalogSession *session, ReadTransaction *transaction, const ObjectName *name,
                         Growth *growth, Error *error)
{
    Table table;

    if (!definition_find(transaction, session->rights, name, transaction->snapshot.id, &table, error))
        return false;
    GrowthSearch search = {.transaction = transaction,
                           .table = table.history,
                           .unread = {table.history->versions.items[0].life.begin, transaction->snapshot.id},
                           .growth = growth};

    *growth = (Growth){0};
    if (!find_points(&search, error) || !count_points(session, &search, error))
        return false;
    growth->snapshot_count = (int64_t)growth->points.count;
    if (growth->points.count > UNTHINNED_LIMIT)
        thin_out(transaction->arena, growth);
    return true;
}

bool catalog_trace_growth(const CatalogSession *session, const ObjectName *name, const SnapshotChoice *at,
                          Growth *growth, Error *error)
{
    ReadTransaction transaction;

    if (!browse_connect(session, &transaction, error))
        return false;
    bool traced =
        read_transaction_begin(&transaction, at, error) && trace_growth(session, &transaction, name, growth, error);

    db_release(transaction.db);
    return traced;
}
