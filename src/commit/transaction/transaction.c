/* The life of a batch's transaction: the lock, lost races and lost connections. */
#include "transaction.h"

#include <string.h>

#include "commit/prepare/prepare.h"
#include "commit/prepare/staging.h"
#include "idempotency.h"
#include "tarn/base/clock.h"
#include "tarn/db/history.h"
#include "tarn/db/staging.h"

#define GIVE_UP_MICROS 60000000
#define QUICK_RETRIES 8
#define RACES_AT_ONE_HEAD 8
#define RETRY_PAUSE_MICROS 1000
#define RESOLVE_MICROS 2000000
#define RESOLVE_PAUSE_MICROS 100000
/*
 * Polling pg_locks costs as much as a commit. Each of DuckDB's retries reads all the log since its transaction began,
 * so its retries soon last longer than this interval.
 */
#define LOCK_POLL_INTERVAL_MICROS 10000
#define PAUSE_LIMIT_MICROS 1000000
#define PAUSE_POLL_MICROS 2000

/*
 * DuckDB retries a lost race only ten times, and a busy committer would win them all. So when a concurrent writer is
 * seen retrying, wait until the head moves. The writers' lock is held meanwhile, which pauses the other replicas too.
 */
static bool yield_to_writer(DbConnection *db, DuckdbBackoff *backoff, const char *concurrent_writer, WriteState *state,
                            Error *error)
{
    int64_t deadline = clock_monotonic_micros() + PAUSE_LIMIT_MICROS;
    int64_t head_id = state->head.id;

    while (state->head.id == head_id && clock_monotonic_micros() < deadline) {
        clock_sleep_micros(PAUSE_POLL_MICROS);
        db_read_write_state(db, state);
        if (!db_flush(db, error))
            return false;
    }
    if (state->head.id == head_id)
        memcpy(backoff->ignored[backoff->next_ignored++ % IGNORED_WRITER_COUNT], concurrent_writer, WRITER_NAME_SIZE);
    return true;
}

/* The base of each commit, to be checked. Empty if every base is `known`, which needs no check. */
static BaseSnapshots list_bases(Arena *arena, const Batch *batch, const Snapshot *known)
{
    BaseSnapshots bases = {0};
    bool is_needed = false;

    for (size_t i = 0; i < batch->count; i++) {
        const Commit *commit = batch->commits[i];

        is_needed |= commit->request->base_snapshot != NONE &&
                     (commit->request->base_snapshot != known->id ||
                      (commit->request->base_time != 0 && commit->request->base_time != known->time));
    }
    for (size_t i = 0; is_needed && i < batch->count; i++) {
        *VECTOR_ADD(arena, &bases.ids) = batch->commits[i]->request->base_snapshot;
        *VECTOR_ADD(arena, &bases.times) =
            batch->commits[i]->request->base_time == 0 ? NONE : batch->commits[i]->request->base_time;
    }
    return bases;
}

static bool read_state(WriterCache *cache, DuckdbBackoff *backoff, Batch *batch, bool poll_locks, Error *error)
{
    DbConnection *db = cache->db;
    char concurrent_writer[WRITER_NAME_SIZE] = "";
    TextList ignored = {0};
    BaseSnapshots bases = list_bases(cache->arena, batch, &(Snapshot){.id = NONE});

    db_read_needs_gap(db, &batch->needs_gap);
    db_read_write_state(db, &batch->state);
    db_read_ambiguous_bases(db, cache->arena, &bases, &batch->ambiguous_bases);
    idempotency_read_keys(cache, batch);
    for (size_t i = 0; poll_locks && i < MIN_OF(backoff->next_ignored, IGNORED_WRITER_COUNT); i++)
        *VECTOR_ADD(cache->arena, &ignored) = backoff->ignored[i];
    if (poll_locks)
        db_read_retrying_writer(db, &ignored, concurrent_writer);
    if (!db_flush(db, error) ||
        (concurrent_writer[0] != '\0' && !yield_to_writer(db, backoff, concurrent_writer, &batch->state, error)))
        return false;
    if (batch->needs_gap)
        return error_set(error, ERROR_UNAVAILABLE, "the database has just been restored to an earlier state");
    cache->clock_offset = batch->state.now - clock_monotonic_micros();
    cache->requires_message = batch->state.requires_message;
    idempotency_classify(cache, batch);
    return true;
}

/* Takes the lake to be as the last group left it, and the keys to be new. PostgreSQL fails the transaction if not. */
static void assume_state(WriterCache *cache, Batch *batch)
{
    int64_t now = MAX_OF(clock_monotonic_micros() + cache->clock_offset, cache->known.time + 1);
    BaseSnapshots bases = list_bases(cache->arena, batch, &cache->known);

    batch->state = (WriteState){cache->known, now, cache->requires_message};
    db_assert_write_state(cache->db, &batch->state);
    idempotency_read_keys(cache, batch);
    db_assert_bases(cache->db, &bases);
}

/* Until roll_back, the cache has the connection of the transaction. That is a staged commit's own. */
static void lock_writers(WriterCache *cache, Batch *batch)
{
    DbConnection *staged = batch->exclusive ? staging_connection(batch->commits[0]) : NULL;

    if (staged == NULL) {
        db_begin_write(cache->db);
        return;
    }
    batch->committer_db = cache->db;
    cache->db = staged;
    db_begin_staged_write(staged);
}

static void roll_back(WriterCache *cache, Batch *batch)
{
    if (batch->committer_db == NULL) {
        db_rollback(cache->db);
        return;
    }
    staging_roll_back(batch->commits[0]);
    cache->db = batch->committer_db;
    batch->committer_db = NULL;
}

static bool begin(WriterCache *cache, DuckdbBackoff *backoff, Batch *batch, Error *error)
{
    int64_t now = clock_monotonic_micros();
    bool poll_locks = now - backoff->last_poll >= LOCK_POLL_INTERVAL_MICROS;

    for (size_t i = 0; i < batch->count; i++) {
        batch->statuses[i] = COMMIT_PENDING;
        prepare_forget_attempt(batch->commits[i]);
    }
    batch->writes = batch->needs_gap = false;
    batch->ambiguous_bases = (IdList){0};
    batch->optimistic = cache->undisturbed && !batch->exclusive && !poll_locks;
    cache->undisturbed = false;
    if (!db_ready(cache->db, error))
        return false;
    lock_writers(cache, batch);
    if (poll_locks)
        backoff->last_poll = now;
    if (batch->optimistic)
        assume_state(cache, batch);
    else if (!read_state(cache, backoff, batch, poll_locks, error))
        return false;
    batch->newest = batch->state.head;
    writer_cache_begin(cache, &batch->state.head);
    return true;
}

/* A commit must not write into a table that DuckDB has just broken. */
static bool begin_on_sound_catalog(WriterCache *cache, DuckdbBackoff *backoff, Batch *batch, Error *error)
{
    if (!begin(cache, backoff, batch, error))
        return false;
    if (batch->optimistic || !writer_cache_needs_repair(cache, &batch->state.head))
        return true;
    roll_back(cache, batch);
    writer_cache_repair_catalog(cache);
    return begin(cache, backoff, batch, error);
}

static bool attempt(WriterCache *cache, DuckdbBackoff *backoff, Batch *batch, Error *error)
{
    bool decided = begin_on_sound_catalog(cache, backoff, batch, error) && batch_apply(cache, batch, error);

    if (decided && batch->writes)
        decided = db_commit(cache->db, batch->newest.id, error);
    else if (decided && batch->optimistic)
        decided = db_flush(cache->db, error);
    roll_back(cache, batch);
    cache->undisturbed = decided && !batch->exclusive && batch->state.head.id == cache->known.id;
    /* An exclusive commit that was refused may have changed the writer cache before it failed. */
    bool intact = decided && (batch->writes || !batch->exclusive);

    writer_cache_end(cache, intact ? &batch->newest : NULL);
    if (intact)
        database_note_head(cache->database, &batch->newest);
    if (decided && batch->state.head.schema_version == cache->repaired.schema_version)
        cache->repaired = batch->newest;
    else if (decided)
        writer_cache_repair_catalog(cache);
    return decided;
}

/* After a connection was lost during COMMIT: whether the batch's last snapshot is there. Its time identifies it. */
static Truth resolve_unknown_commit(DbConnection *db, const Batch *batch)
{
    int64_t deadline = clock_monotonic_micros() + RESOLVE_MICROS;
    SnapshotLookup lookup;
    Error ignored;

    if (batch->newest.id == batch->state.head.id)
        return TRUTH_UNKNOWN;
    while (!db_ready(db, &ignored)) {
        if (clock_monotonic_micros() > deadline)
            return TRUTH_UNKNOWN;
        clock_sleep_micros(RESOLVE_PAUSE_MICROS);
    }
    /* The lock is free only once the lost transaction has ended, one way or the other. */
    db_begin_write(db);
    db_look_up_snapshot(db, &(SnapshotChoice){.kind = AT_ID, .number = batch->newest.id}, &lookup);
    bool read = db_flush(db, &ignored);

    db_rollback(db);
    if (!read || (!lookup.found && lookup.newest_id > batch->newest.id))
        return TRUTH_UNKNOWN;
    /* An optimistic group may not have reached the lock yet. Only a new head makes its guard stop it. */
    if (batch->optimistic && !lookup.found && lookup.newest_id <= batch->state.head.id)
        return TRUTH_UNKNOWN;
    return lookup.found && lookup.snapshot.time == batch->newest.time ? TRUTH_TRUE : TRUTH_FALSE;
}

static void fail_all(Batch *batch, const Error *error)
{
    for (size_t i = 0; i < batch->count; i++) {
        Commit *commit = batch->commits[i];
        bool is_replay = commit->result != NULL && commit->result->is_replay;

        /* Only the commits that were written are in doubt. */
        if (error->code == ERROR_COMMIT_UNKNOWN && (batch->statuses[i] == COMMIT_NEEDS_EXCLUSIVE || is_replay))
            continue;
        batch->statuses[i] = COMMIT_DECIDED;
        commit->transaction_failed = true;
        if (error->code != ERROR_COMMIT_UNKNOWN) {
            *commit->error = *error;
            commit->error->pointer[0] = '\0';
        } else if (commit->result == NULL) {
            error_fill(commit->error, ERROR_UNAVAILABLE, "%s", error->message);
        } else {
            error_fill(commit->error, ERROR_COMMIT_UNKNOWN, "the commit may or may not have landed: %s",
                       error->message);
            error_fill_hint(
                commit->error,
                commit->request->key.text != NULL
                    ? "send it again with the same Idempotency-Key, and delete no files"
                    : "look for it among the snapshots, and delete no files; an Idempotency-Key makes resending safe");
        }
        commit->result = NULL;
    }
}

/* What a batch may still spend on trying again. */
typedef struct {
    int64_t deadline;
    int64_t last_head; /* at the last lost race */
    int races_at_head; /* in a row, with nobody's snapshot to show for them */
    bool has_reconnected, has_reread;
} Retries;

/* A real race has a winner, whose snapshot moves the head. Any other transient failure gets one more attempt. */
static bool may_retry(Retries *retries, const Batch *batch, Error *error)
{
    bool *is_spent = db_error_is_lost_connection(error) ? &retries->has_reconnected : &retries->has_reread;

    if (db_error_is_lost_race(error)) {
        retries->races_at_head = batch->state.head.id == retries->last_head ? retries->races_at_head + 1 : 0;
        retries->last_head = batch->state.head.id;
        if (clock_monotonic_micros() >= retries->deadline)
            return error_set(error, ERROR_UNAVAILABLE, "other writers kept the commit out for a minute");
        return retries->races_at_head < RACES_AT_ONE_HEAD;
    }
    if (*is_spent || !(db_error_is_lost_connection(error) || db_error_is_transient(error) || batch->needs_gap))
        return false;
    *is_spent = true;
    return true;
}

/*
 * Only running each commit exclusively shows whose statement PostgreSQL refused, or who took too long. The time of an
 * optimistic group also includes its wait for the lock.
 */
static bool must_run_exclusive(const Batch *batch, const Error *error)
{
    return (batch->count > 1 && error->code != ERROR_UNAVAILABLE && error->code != ERROR_COMMIT_UNKNOWN) ||
           (batch->optimistic && error->db_fault == DB_FAULT_PAST_TIME);
}

void transaction_run(WriterCache *cache, DuckdbBackoff *backoff, Batch *batch)
{
    Retries retries = {.deadline = clock_monotonic_micros() + GIVE_UP_MICROS, .last_head = NONE};
    Error error;

    histogram_observe(&cache->metrics.group_size, SCALE_COUNT, (int64_t)batch->count);
    for (int attempts = 1; !attempt(cache, backoff, batch, &error); attempts++) {
        if (error.code == ERROR_COMMIT_UNKNOWN) {
            Truth landed = resolve_unknown_commit(cache->db, batch);

            if (landed == TRUTH_TRUE)
                return;
            if (landed == TRUTH_FALSE)
                error.code = ERROR_UNAVAILABLE;
        }
        if ((!batch->needs_gap || db_check_history(cache->db, &error)) && may_retry(&retries, batch, &error)) {
            clock_sleep_micros(attempts > QUICK_RETRIES ? RETRY_PAUSE_MICROS : 0);
            cache->metrics.retries++;
        } else if (must_run_exclusive(batch, &error)) {
            for (size_t i = 0; i < batch->count; i++)
                batch->statuses[i] = COMMIT_NEEDS_EXCLUSIVE;
            return;
        } else {
            if (error.code == ERROR_INTERNAL && db_error_is_transient(&error))
                error_fill_hint(&error,
                                "nothing was written; the catalog is damaged, and `tarn check` looks for where");
            fail_all(batch, &error);
            return;
        }
    }
}
