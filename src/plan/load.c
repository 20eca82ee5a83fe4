#include "load.h"

#include "follow.h"

/* Opens a transaction on an entry that is pinned already, so that it misses no mark. */
static bool begin_load(Entry *entry, IndexLoad *load, uint64_t *epoch, Holdings *held, Error *error)
{
    *held = (Holdings){0};
    load->database = entry->planner->database;
    load->account = &entry->planner->cache->used;
    store_begin_read(load->store);
    if (!follow_head(entry->planner, load->store, &load->head, epoch, error))
        return false;
    *held = cache_holdings(entry, load->head.id);
    if (held->definition == NULL)
        held->definition = definition_load(load, entry->table_id, error);
    return held->definition != NULL;
}

Definition *load_current_definition(Planner *planner, Store *store, int64_t table_id, Error *error)
{
    Entry *entry = cache_pin(planner, table_id);
    IndexLoad load = {.store = store};
    Holdings held;
    uint64_t epoch;

    if (begin_load(entry, &load, &epoch, &held, error))
        cache_install(entry, epoch, held.definition, NULL);
    store_rollback(store);
    shared_release(held.index);
    cache_unpin(entry);
    return held.definition;
}

static bool has_room(void *entry)
{
    return cache_make_room(entry);
}

/* Sets `*had_index` if the failure, if any, was that of extending an index rather than starting one. */
static LoadOutcome refresh(Entry *entry, const ColumnList *wanted, TableIndex **result, bool *had_index, Error *error)
{
    IndexLoad load = {.wanted = wanted, .has_room = has_room, .context = entry};
    TableIndex *index = NULL;
    Holdings held;
    uint64_t epoch;

    if (!store_acquire(entry->planner->database, &load.store, error))
        return LOAD_FAILED;
    if (begin_load(entry, &load, &epoch, &held, error))
        index = index_refresh(&load, held.definition, held.index, held.stale, error);
    *had_index = held.index != NULL;
    if (index != NULL) {
        if (!*had_index || (held.stale & ~(unsigned)(STALE_FILES | STALE_ROWS)) != 0)
            index->tick = ++entry->planner->tick;
        cache_install(entry, epoch, held.definition, index);
        *result = index;
    }
    shared_release(held.definition);
    shared_release(held.index);
    store_release(load.store);
    (void)cache_make_room(entry);
    return index != NULL ? LOAD_DONE : load.out_of_room ? LOAD_TOO_LARGE : LOAD_FAILED;
}

LoadOutcome load_current_index(Planner *planner, int64_t table_id, const ColumnList *wanted, Job *resume,
                               TableIndex **index, Error *error)
{
    Entry *entry = cache_pin(planner, table_id);
    LoadOutcome outcome = LOAD_BUSY;

    if (cache_is_too_large(entry)) {
        outcome = LOAD_TOO_LARGE;
    } else if (cache_begin_load(entry, resume)) {
        /* The index that is being extended may hold columns that nobody needs now, so a second try starts afresh. */
        for (bool had_index = true; had_index;) {
            outcome = refresh(entry, wanted, index, &had_index, error);
            if (outcome != LOAD_TOO_LARGE)
                break;
            cache_drop_index(entry, !had_index);
        }
        cache_end_load(entry);
    }
    cache_unpin(entry);
    return outcome;
}
