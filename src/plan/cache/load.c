#include "load.h"

#include <malloc.h>

#include "follow.h"

/* A load of fewer segments is cheap enough to repeat. */
#define COSTLY_SEGMENTS 32

/* Opens a transaction on an entry that is pinned already, so that it misses no mark. */
static bool begin_load(Entry *entry, IndexLoad *load, uint64_t *epoch, CachedState *held, Error *error)
{
    *held = (CachedState){0};
    load->database = entry->planner->database;
    load->account = &entry->planner->cache->used;
    db_begin_read(load->db);
    if (!follow_head(entry->planner, load->db, &load->head, epoch, error))
        return false;
    *held = cache_read_state(entry, load->head.id);
    if (held->definition == NULL)
        held->definition = definition_load(load, entry->table_id, error);
    return held->definition != NULL;
}

/* One try at bringing an entry's index up to date. */
typedef struct {
    Entry *entry;
    const ColumnList *wanted;
    atomic_size_t segments_built;
    bool crowded_out; /* out of room only because others hold much of it */
    bool can_shed;    /* out of room, but the index holds what this load does not need */
} Attempt;

static bool has_room(void *context)
{
    Attempt *attempt = context;

    attempt->segments_built++;
    return cache_make_room(attempt->entry);
}

static LoadOutcome refresh(Attempt *attempt, TableIndex **result, Error *error)
{
    Entry *entry = attempt->entry;
    IndexLoad load = {.wanted = attempt->wanted, .has_room = has_room, .context = attempt};
    TableIndex *index = NULL;
    CachedState held;
    uint64_t epoch;

    if (!db_acquire(entry->planner->database, &load.db, error))
        return LOAD_FAILED;
    if (begin_load(entry, &load, &epoch, &held, error)) {
        /* An index that will not be reused should not take up room while its successor is read. */
        if ((held.stale & STALE_EVERYTHING) != 0) {
            cache_drop_index(entry);
            shared_release(held.index);
            held.index = NULL;
        }
        index = index_refresh(&load, held.definition, held.index, held.stale, error);
    }
    if (index != NULL) {
        if (held.index == NULL || (held.stale & ~(unsigned)(STALE_FILES | STALE_ROWS)) != 0)
            index->load_sequence = ++entry->planner->load_sequence;
        cache_install(entry, epoch, held.definition, index);
        *result = index;
    }
    attempt->can_shed = load.out_of_room && held.index != NULL;
    if (attempt->can_shed) {
        TableIndex *lean = index_keep_columns(held.index, attempt->wanted);

        if (lean->columns.count < held.index->columns.count)
            cache_install(entry, epoch, NULL, lean);
        else
            cache_drop_index(entry);
        shared_release(lean);
    }
    shared_release(held.definition);
    shared_release(held.index);
    db_release(load.db);
    attempt->crowded_out = entry->planner->cache->used > entry->planner->cache->limit / 4;
    (void)cache_make_room(entry);
    return index != NULL ? LOAD_DONE : load.out_of_room ? LOAD_TOO_LARGE : LOAD_FAILED;
}

static LoadOutcome load_as_first(Entry *entry, const ColumnList *wanted, TableIndex **index, Error *error)
{
    for (;;) {
        Attempt attempt = {.entry = entry, .wanted = wanted};
        LoadOutcome outcome = refresh(&attempt, index, error);

        /* Freed segments lie scattered over the heaps of several threads, which would otherwise keep them all. */
        if (attempt.segments_built > COSTLY_SEGMENTS)
            malloc_trim(0);
        if (attempt.can_shed)
            continue;
        if (outcome == LOAD_TOO_LARGE && attempt.segments_built > COSTLY_SEGMENTS && !attempt.crowded_out)
            cache_note_too_large(entry, wanted->count);
        return outcome;
    }
}

LoadOutcome load_current_index(Planner *planner, int64_t table_id, const ColumnList *wanted, WorkItem *resume,
                               TableIndex **index, Error *error)
{
    Entry *entry = cache_pin(planner, table_id);
    LoadOutcome outcome = LOAD_BUSY;

    if (cache_is_too_large(entry, wanted->count)) {
        outcome = LOAD_TOO_LARGE;
    } else if (cache_begin_load(entry, resume)) {
        outcome = load_as_first(entry, wanted, index, error);
        cache_end_load(entry);
    }
    cache_unpin(entry);
    return outcome;
}
