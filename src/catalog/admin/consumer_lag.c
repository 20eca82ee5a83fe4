/*
 * One pass goes back through the change log, and counts the snapshots of each table that has a consumer. A consumer's
 * lag is its table's count at the moment when the pass reaches its position.
 */
#include "consumer_lag.h"

#include <stdlib.h>

#include "tarn/db/consumers.h"
#include "tarn/db/list.h"
#include "tarn/lake/changes.h"

/* The pass reads this many snapshots at most, so that a forgotten consumer cannot hold a worker for long. */
#define SEARCH_LIMIT 100000
#define BATCH_SIZE 2000

typedef struct {
    ConsumerLag lag; /* of a consumer at the snapshot that the pass has reached */
    int64_t counted; /* the last snapshot that was */
} TableTally;

typedef struct {
    ConsumerStart start;
    const TableTally *tally;
    ConsumerLag *lag;
} Position;

typedef struct {
    IdList table_ids;
    TableTally *tallies;    /* one for each of those */
    Position *next, *end;   /* the positions that have yet to be reached, newest first */
    int64_t unread;         /* the newest snapshot that has not been read */
    int64_t newest_missing; /* the newest id without a snapshot so far, or NONE */
} LagSearch;

static int compare_newest_first(const void *left, const void *right)
{
    int64_t one = ((const Position *)left)->start.after;
    int64_t other = ((const Position *)right)->start.after;

    return (one < other) - (one > other);
}

static TableTally *find_tally(const LagSearch *search, int64_t table_id)
{
    const IdList *ids = &search->table_ids;

    return ids_contain(ids, table_id) ? &search->tallies[ids_lower_bound(ids->items, ids->count, table_id)] : NULL;
}

/* Settles the consumers that have acknowledged `snapshot`, which is the next one that the pass has found. */
static void reach(LagSearch *search, int64_t snapshot)
{
    if (snapshot < search->unread)
        search->newest_missing = MAX_OF(search->newest_missing, search->unread);
    for (; search->next < search->end && search->next->start.after >= snapshot; search->next++) {
        const Position *position = search->next;

        *position->lag = position->tally->lag;
        position->lag->is_exact = search->newest_missing <= position->start.after;
        position->lag->is_expired = position->start.is_expired;
    }
    search->unread = snapshot - 1;
}

static void count_snapshot(const LagSearch *search, Arena *scratch, const SnapshotRecord *record)
{
    Changes changes = changes_parse(scratch, record->changes);

    VECTOR_EACH (change, &changes) {
        TableTally *tally = find_tally(search, change->id);

        if (tally == NULL || tally->counted == record->snapshot.id ||
            (change_kind_effects(change->kind) & EFFECTS_VISIBLE) == 0)
            continue;
        tally->counted = record->snapshot.id;
        tally->lag.snapshots++;
        tally->lag.since = record->snapshot.time;
    }
}

static bool search_log(LagSearch *search, DbConnection *db, Arena *scratch, Error *error)
{
    for (int searched = 0; search->next < search->end && searched < SEARCH_LIMIT; arena_reset(scratch)) {
        IdRange ids = {search->end[-1].start.after, search->unread};
        SnapshotRecords records;

        if (!db_list_snapshots(db, scratch, ids, BATCH_SIZE, &records, error))
            return false;
        if (records.count == 0)
            break;
        for (size_t i = 0; i < records.count && !records.items[i].lacks_changes; i++, searched++) {
            reach(search, records.items[i].snapshot.id);
            count_snapshot(search, scratch, &records.items[i]);
        }
    }
    reach(search, NONE);
    return true;
}

static bool begin_tallies(const CatalogSession *session, DbConnection *db, const Consumers *consumers,
                          LagSearch *search, Error *error)
{
    VECTOR_EACH (consumer, consumers)
        *VECTOR_ADD(session->arena, &search->table_ids) = consumer->table_id;
    ids_sort(&search->table_ids);
    search->tallies = ARENA_ARRAY(session->arena, TableTally, search->table_ids.count);
    for (size_t i = 0; i < search->table_ids.count; i++) {
        search->tallies[i] = (TableTally){.lag.since = NONE, .counted = NONE};
        if (!admin_describe_table(session, db, search->table_ids.items[i], &search->tallies[i].lag.table, error))
            return false;
    }
    return true;
}

bool consumer_lag_measure(const CatalogSession *session, DbConnection *db, ConsumerPage *page, Error *error)
{
    const Consumers *consumers = &page->consumers;
    Snapshot head;

    if (consumers->count == 0)
        return true;
    ConsumerStart *starts = ARENA_ARRAY(session->arena, ConsumerStart, consumers->count);
    Position *positions = ARENA_ARRAY(session->arena, Position, consumers->count);
    LagSearch search = {.next = positions, .end = positions + consumers->count, .newest_missing = NONE};

    db_read_consumer_starts(db, consumers, starts);
    if (!db_find_snapshot(db, &(SnapshotChoice){.kind = AT_HEAD}, &head, error) ||
        !begin_tallies(session, db, consumers, &search, error))
        return false;
    search.unread = head.id;
    page->lags = ARENA_ARRAY(session->arena, ConsumerLag, consumers->count);
    for (size_t i = 0; i < consumers->count; i++)
        positions[i] = (Position){starts[i], find_tally(&search, consumers->items[i].table_id), &page->lags[i]};
    qsort(positions, consumers->count, sizeof(Position), compare_newest_first);
    Arena *scratch = arena_new();
    bool is_measured = search_log(&search, db, scratch, error);

    arena_free(scratch);
    return is_measured;
}
