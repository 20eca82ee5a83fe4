/* Following the head: one thread per lake, and one query for all the requests that are waiting. */
#include "follow.h"

#include <stdlib.h>

#include "tarn/base/log.h"
#include "tarn/base/memory.h"
#include "tarn/base/metrics.h"
#include "tarn/base/text.h"

/* Without requests, the follower still looks now and then, so that the next request has little to catch up on. */
#define IDLE_MICROS 1000000

struct Follower {
    Background background;
    SnapshotRequest *first, **tail;
    atomic_bool is_watched, has_failed;
    _Atomic(int64_t) last_head;
    DbConnection *db;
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
static bool invalidate_from_log(Arena *arena, const ChangeLog *log, Invalidations *invalidations)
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
                *VECTOR_ADD(arena, invalidations) =
                    (Invalidation){change->id, log->items[i].snapshot, staleness_of(change->kind)};
        }
    }
    return named;
}

static bool collect_invalidations(DbConnection *db, Arena *arena, KnownHead known, const HeadNews *news,
                                  Invalidations *invalidations, Error *error)
{
    IdList renamed = {0};

    if (known.id == NONE || news->format_changed || (int64_t)news->log.count != news->head.id - known.id) {
        *VECTOR_ADD(arena, invalidations) = (Invalidation){NONE, news->head.id, STALE_EVERYTHING};
        return true;
    }
    if (!invalidate_from_log(arena, &news->log, invalidations))
        return true;
    db_read_tables_named_after(db, arena, known.id, &renamed);
    if (!db_flush(db, error))
        return false;
    VECTOR_EACH (id, &renamed)
        *VECTOR_ADD(arena, invalidations) = (Invalidation){*id, news->head.id, STALE_DEFINITION};
    return true;
}

void follow_queue_head(Planner *planner, DbConnection *db, Arena *arena, HeadQuery *query)
{
    *query = (HeadQuery){.planner = planner, .db = db, .arena = arena, .known = cache_known_head(planner)};
    db_read_head(db, arena, query->known.id, &query->news);
}

bool follow_await_head(HeadQuery *query, uint64_t *epoch, Error *error)
{
    const HeadNews *news = &query->news;
    KnownHead known = query->known;
    Invalidations invalidations = {0};

    if (!db_flush(query->db, error))
        return false;
    /* The cache may hold rows of snapshots after `known`. A leap of the head may be a gap, which means that those are
     * lost. */
    if (known.id != NONE &&
        (!news->known_exists || news->known_time != known.time || news->head.id - known.id > CHANGE_LOG_LIMIT)) {
        log_write(LOG_INFO, "the lake's history does not go on from snapshot %" PRId64 "; dropping the cache",
                  known.id);
        cache_start_epoch(query->planner, known);
        known.id = NONE;
        known.epoch++;
    }
    *epoch = known.epoch;
    if (!collect_invalidations(query->db, query->arena, known, news, &invalidations, error))
        return false;
    return cache_advance(query->planner, known, &news->head, &invalidations) ||
           error_set(error, ERROR_UNAVAILABLE, "the database has just been restored to an earlier state");
}

bool follow_head(Planner *planner, DbConnection *db, Snapshot *head, uint64_t *epoch, Error *error)
{
    Arena *arena = arena_new();
    HeadQuery query;

    follow_queue_head(planner, db, arena, &query);
    bool followed = follow_await_head(&query, epoch, error);

    *head = query.news.head;
    arena_free(arena);
    return followed;
}

static void resolve(Planner *planner, DbConnection *db, SnapshotRequest *first)
{
    uint64_t load_sequence = planner->load_sequence;
    size_t count = 0;
    Snapshot head = {0};
    uint64_t epoch;
    Error error;

    for (const SnapshotRequest *snapshot_request = first; snapshot_request != NULL;
         snapshot_request = snapshot_request->next)
        count += snapshot_request->choice.kind != AT_HEAD;
    SnapshotLookup *lookups = memory_alloc(count * sizeof(SnapshotLookup));
    SnapshotLookup *lookup = lookups;
    bool followed = db_ready(db, &error);

    /* The head is read last, so that the cache is marked at least up to every snapshot that is found. */
    for (const SnapshotRequest *snapshot_request = first; followed && snapshot_request != NULL;
         snapshot_request = snapshot_request->next) {
        if (snapshot_request->choice.kind != AT_HEAD)
            db_look_up_snapshot(db, &snapshot_request->choice, lookup++);
    }
    followed = followed && follow_head(planner, db, &head, &epoch, &error);
    planner->follower->has_failed = !followed;
    if (followed)
        planner->follower->last_head = head.id;
    lookup = lookups;
    for (SnapshotRequest *snapshot_request = first; snapshot_request != NULL;
         snapshot_request = snapshot_request->next) {
        snapshot_request->found = followed;
        snapshot_request->snapshot = head;
        snapshot_request->head_id = head.id;
        snapshot_request->load_sequence = load_sequence;
        if (!followed) {
            *snapshot_request->error = error;
        } else if (snapshot_request->choice.kind != AT_HEAD) {
            snapshot_request->found = snapshot_lookup_check(&snapshot_request->choice, lookup, snapshot_request->error);
            snapshot_request->snapshot = lookup++->snapshot;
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
        SnapshotRequest *snapshot_request = follower->first;

        follower->first = NULL;
        follower->tail = &follower->first;
        stopping = follower->background.stopping;
        pthread_mutex_unlock(&follower->background.mutex);
        if (snapshot_request != NULL || (!stopping && (follower->is_watched || cache_known_head(planner).id != NONE)))
            resolve(planner, follower->db, snapshot_request);
        for (SnapshotRequest *next; snapshot_request != NULL; snapshot_request = next) {
            next = snapshot_request->next;
            snapshot_request->done.run(&snapshot_request->done);
        }
    }
    return NULL;
}

PlannerStatus planner_status(Planner *planner)
{
    planner->follower->is_watched = true;
    return (PlannerStatus){planner->follower->last_head, !planner->follower->has_failed};
}

void planner_follow(Planner *planner, SnapshotRequest *snapshot_request)
{
    Follower *follower = planner->follower;

    snapshot_request->next = NULL;
    pthread_mutex_lock(&follower->background.mutex);
    *follower->tail = snapshot_request;
    follower->tail = &snapshot_request->next;
    pthread_mutex_unlock(&follower->background.mutex);
    pthread_cond_signal(&follower->background.wake);
}

bool planner_follow_now(Planner *planner, SnapshotRequest *snapshot_request)
{
    DbConnection *db;

    snapshot_request->next = NULL;
    snapshot_request->found = db_acquire(planner->database, &db, snapshot_request->error);
    if (snapshot_request->found) {
        resolve(planner, db, snapshot_request);
        db_release(db);
    }
    return snapshot_request->found;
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
    follower->db = db_new(database);
    background_start(&follower->background, run, planner);
    return planner;
}

void planner_stop(Planner *planner)
{
    Follower *follower = planner->follower;

    background_stop(&follower->background);
    db_free(follower->db);
    free(follower);
    cache_remove_planner(planner);
    free(planner);
}
