/* Following the head: one thread per lake, and one query for all the requests that are waiting. */
#include "follow.h"

#include <stdlib.h>

/* Without requests, the follower still looks now and then, so that the next request has little to catch up on. */
#define IDLE_MICROS 1000000

struct Follower {
    Background background;
    Moment *first, **tail;
    atomic_bool is_watched, has_failed;
    _Atomic(int64_t) last_head;
    Store *store;
};

static unsigned staleness_of(ChangeKind kind)
{
    switch (kind) {
    case CHANGE_UNKNOWN:
    case CHANGE_COMPACTED_TABLE: /* Tarn logs it when it gives an ended file another path */
        return STALE_EVERYTHING;
    case CHANGE_INSERTED_INTO_TABLE:
        return STALE_FILES;
    case CHANGE_INLINED_INSERT:
        return STALE_ROWS;
    case CHANGE_DELETED_FROM_TABLE:
    case CHANGE_INLINED_DELETE:
    case CHANGE_INLINE_FLUSH:
    case CHANGE_REWRITE_DELETE:
        return STALE_DELETES;
    case CHANGE_MERGE_ADJACENT:
        return STALE_HISTORY;
    case CHANGE_ALTERED_TABLE:
        return STALE_DEFINITION;
    case CHANGE_DROPPED_TABLE:
        return STALE_DEFINITION | STALE_DELETES;
    default:
        return 0;
    }
}

/* Returns whether a table was created or renamed. */
static bool mark_log(Arena *arena, const ChangeLog *log, Marks *marks)
{
    bool named = false;

    for (size_t i = 0; i < log->count; i++) {
        /* Of a run of equal changes, as a busy table makes, only the last matters. */
        if (i + 1 < log->count && text_equal(log->items[i].text, log->items[i + 1].text))
            continue;
        Changes changes = changes_parse(arena, log->items[i].text);

        VECTOR_EACH (change, &changes) {
            named |= change->kind == CHANGE_CREATED_TABLE;
            if (staleness_of(change->kind) != 0)
                *VECTOR_ADD(arena, marks) = (Mark){change->id, log->items[i].snapshot, staleness_of(change->kind)};
        }
    }
    return named;
}

static bool collect_marks(Store *store, Arena *arena, KnownHead known, const HeadNews *news, Marks *marks, Error *error)
{
    IdList renamed = {0};

    if (known.id == NONE || news->format_changed || (int64_t)news->log.count != news->head.id - known.id) {
        *VECTOR_ADD(arena, marks) = (Mark){NONE, news->head.id, STALE_EVERYTHING};
        return true;
    }
    if (!mark_log(arena, &news->log, marks))
        return true;
    store_read_tables_named_after(store, arena, known.id, &renamed);
    if (!store_flush(store, error))
        return false;
    VECTOR_EACH (id, &renamed)
        *VECTOR_ADD(arena, marks) = (Mark){*id, news->head.id, STALE_DEFINITION};
    return true;
}

bool follow_head(Planner *planner, Store *store, Snapshot *head, uint64_t *epoch, Error *error)
{
    KnownHead known = cache_known_head(planner);
    Arena *arena = arena_new();
    HeadNews news;
    Marks marks = {0};

    store_read_head(store, arena, known.id, &news);
    bool followed = store_flush(store, error);

    /* The cache may hold rows of snapshots after `known`. A leap of the head may be a gap, which means that those are
     * lost. */
    if (followed && known.id != NONE &&
        (!news.known_exists || news.known_time != known.time || news.head.id - known.id > CHANGE_LOG_LIMIT)) {
        log_write(LOG_INFO, "the lake's history does not go on from snapshot %" PRId64 "; dropping the cache",
                  known.id);
        cache_start_epoch(planner, known);
        known.id = NONE;
        known.epoch++;
    }
    followed = followed && collect_marks(store, arena, known, &news, &marks, error);
    if (followed && !cache_advance(planner, known, &news.head, &marks))
        followed = error_set(error, ERROR_UNAVAILABLE, "the database has just been restored to an earlier state");
    *head = news.head;
    *epoch = known.epoch;
    arena_free(arena);
    return followed;
}

static void resolve(Planner *planner, Store *store, Moment *first)
{
    uint64_t tick = planner->tick;
    size_t count = 0;
    Snapshot head = {0};
    uint64_t epoch;
    Error error;

    for (const Moment *moment = first; moment != NULL; moment = moment->next)
        count += moment->choice.kind != AT_HEAD;
    SnapshotLookup *lookups = memory_alloc(count * sizeof(SnapshotLookup));
    SnapshotLookup *lookup = lookups;
    bool followed = store_ready(store, &error);

    /* The head is read last, so that the cache is marked at least up to every snapshot that is found. */
    for (const Moment *moment = first; followed && moment != NULL; moment = moment->next) {
        if (moment->choice.kind != AT_HEAD)
            store_look_up_snapshot(store, &moment->choice, lookup++);
    }
    followed = followed && follow_head(planner, store, &head, &epoch, &error);
    planner->follower->has_failed = !followed;
    if (followed)
        planner->follower->last_head = head.id;
    lookup = lookups;
    for (Moment *moment = first; moment != NULL; moment = moment->next) {
        moment->found = followed;
        moment->snapshot = head;
        moment->head_id = head.id;
        moment->tick = tick;
        if (!followed) {
            *moment->error = error;
        } else if (moment->choice.kind != AT_HEAD) {
            moment->found = snapshot_lookup_check(&moment->choice, lookup, moment->error);
            moment->snapshot = lookup++->snapshot;
        }
    }
    free(lookups);
}

static void *run(void *argument)
{
    Planner *planner = argument;
    Follower *follower = planner->follower;

    for (bool stopping = false; !stopping;) {
        pthread_mutex_lock(&follower->background.mutex);
        if (follower->first == NULL && !follower->background.stopping)
            (void)thread_wait(&follower->background.wake, &follower->background.mutex, IDLE_MICROS);
        Moment *moment = follower->first;

        follower->first = NULL;
        follower->tail = &follower->first;
        stopping = follower->background.stopping;
        pthread_mutex_unlock(&follower->background.mutex);
        if (moment != NULL || (!stopping && (follower->is_watched || cache_known_head(planner).id != NONE)))
            resolve(planner, follower->store, moment);
        for (Moment *next; moment != NULL; moment = next) {
            next = moment->next;
            moment->done.run(&moment->done);
        }
    }
    return NULL;
}

PlannerStatus planner_status(Planner *planner)
{
    planner->follower->is_watched = true;
    return (PlannerStatus){planner->follower->last_head, !planner->follower->has_failed};
}

void planner_follow(Planner *planner, Moment *moment)
{
    Follower *follower = planner->follower;

    moment->next = NULL;
    pthread_mutex_lock(&follower->background.mutex);
    *follower->tail = moment;
    follower->tail = &moment->next;
    pthread_mutex_unlock(&follower->background.mutex);
    pthread_cond_signal(&follower->background.wake);
}

bool planner_follow_now(Planner *planner, Moment *moment)
{
    Store *store;

    moment->next = NULL;
    moment->found = store_acquire(planner->database, &store, moment->error);
    if (moment->found) {
        resolve(planner, store, moment);
        store_release(store);
    }
    return moment->found;
}

Planner *planner_start(Cache *cache, Database *database, Pool *pool)
{
    Planner *planner = memory_alloc(sizeof(Planner));
    Follower *follower = memory_alloc(sizeof(Follower));

    planner->cache = cache;
    planner->database = database;
    planner->pool = pool;
    planner->follower = follower;
    planner->known.id = NONE;
    follower->last_head = NONE;
    follower->tail = &follower->first;
    follower->store = store_new(database);
    background_start(&follower->background, run, planner);
    return planner;
}

void planner_stop(Planner *planner)
{
    Follower *follower = planner->follower;

    background_stop(&follower->background);
    store_free(follower->store);
    free(follower);
    cache_remove_planner(planner);
    free(planner);
}
