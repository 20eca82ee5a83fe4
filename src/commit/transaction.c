/* The life of a batch's transaction: the lock, lost races and lost connections. */
#include "transaction.h"

#include <string.h>

#include "keys.h"
#include "tarn/store/history.h"

#define GIVE_UP_MICROS 60000000
#define QUICK_RETRIES 8
#define RACES_AT_ONE_HEAD 8
#define RETRY_PAUSE_MICROS 1000
#define SETTLE_MICROS 2000000
#define SETTLE_PAUSE_MICROS 100000
/* A look costs as much as a commit. Each retry reads all the log since the rival began, so it soon outlasts this. */
#define LOOK_INTERVAL_MICROS 10000
#define PAUSE_LIMIT_MICROS 1000000
#define PAUSE_POLL_MICROS 2000

/*
 * DuckDB retries a lost race only ten times, and a busy committer would win them all. So when a rival is seen retrying,
 * wait until the head moves. The writers' lock is held meanwhile, which pauses the other replicas too.
 */
static bool let_rival_through(Store *store, Courtesy *courtesy, const char *rival, WriteState *state, Error *error)
{
    int64_t deadline = clock_monotonic_micros() + PAUSE_LIMIT_MICROS;
    int64_t head_id = state->head.id;

    while (state->head.id == head_id && clock_monotonic_micros() < deadline) {
        clock_sleep_micros(PAUSE_POLL_MICROS);
        store_read_write_state(store, state);
        if (!store_flush(store, error))
            return false;
    }
    if (state->head.id == head_id)
        memcpy(courtesy->ignored[courtesy->next_ignored++ % IGNORED_RIVAL_COUNT], rival, RIVAL_NAME_SIZE);
    return true;
}

/* One for each commit, unless all that have a base have `sure`. */
static BaseSnapshots list_bases(Arena *arena, const Batch *batch, const Snapshot *sure)
{
    BaseSnapshots bases = {0};
    bool is_needed = false;

    for (size_t i = 0; i < batch->count; i++) {
        const Commit *commit = batch->commits[i];

        is_needed |= commit->base_snapshot != NONE &&
                     (commit->base_snapshot != sure->id || (commit->base_time != 0 && commit->base_time != sure->time));
    }
    for (size_t i = 0; is_needed && i < batch->count; i++) {
        *VECTOR_ADD(arena, &bases.ids) = batch->commits[i]->base_snapshot;
        *VECTOR_ADD(arena, &bases.times) = batch->commits[i]->base_time == 0 ? NONE : batch->commits[i]->base_time;
    }
    return bases;
}

static bool read_state(Workspace *workspace, Courtesy *courtesy, Batch *batch, bool look, Error *error)
{
    Store *store = workspace->store;
    char rival[RIVAL_NAME_SIZE] = "";
    TextList ignored = {0};
    BaseSnapshots bases = list_bases(workspace->arena, batch, &(Snapshot){.id = NONE});

    store_read_needs_gap(store, &batch->needs_gap);
    store_read_write_state(store, &batch->state);
    store_read_doubtful_bases(store, workspace->arena, &bases, &batch->doubtful);
    keys_read(workspace, batch);
    for (size_t i = 0; look && i < MIN_OF(courtesy->next_ignored, IGNORED_RIVAL_COUNT); i++)
        *VECTOR_ADD(workspace->arena, &ignored) = courtesy->ignored[i];
    if (look)
        store_read_retrying_rival(store, &ignored, rival);
    if (!store_flush(store, error) ||
        (rival[0] != '\0' && !let_rival_through(store, courtesy, rival, &batch->state, error)))
        return false;
    if (batch->needs_gap)
        return error_set(error, ERROR_UNAVAILABLE, "the database has just been restored to an earlier state");
    workspace->clock_offset = batch->state.now - clock_monotonic_micros();
    workspace->requires_message = batch->state.requires_message;
    keys_judge(workspace, batch);
    return true;
}

/* Takes the lake to be as the last group left it, and the keys to be new. PostgreSQL fails the transaction if not. */
static void presume_state(Workspace *workspace, Batch *batch)
{
    int64_t now = MAX_OF(clock_monotonic_micros() + workspace->clock_offset, workspace->known.time + 1);
    BaseSnapshots bases = list_bases(workspace->arena, batch, &workspace->known);

    batch->state = (WriteState){workspace->known, now, workspace->requires_message};
    store_insist_on_write_state(workspace->store, &batch->state);
    keys_read(workspace, batch);
    store_insist_on_bases(workspace->store, &bases);
}

static bool begin(Workspace *workspace, Courtesy *courtesy, Batch *batch, Error *error)
{
    int64_t now = clock_monotonic_micros();
    bool look = now - courtesy->last_look >= LOOK_INTERVAL_MICROS;

    for (size_t i = 0; i < batch->count; i++) {
        batch->verdicts[i] = VERDICT_OPEN;
        batch->commits[i]->reply = NULL;
        batch->commits[i]->replayed = false;
    }
    batch->writes = batch->needs_gap = false;
    batch->doubtful = (IdList){0};
    batch->presumed = workspace->undisturbed && !batch->alone && !look;
    workspace->undisturbed = false;
    if (!store_ready(workspace->store, error))
        return false;
    store_begin_write(workspace->store);
    if (look)
        courtesy->last_look = now;
    if (batch->presumed)
        presume_state(workspace, batch);
    else if (!read_state(workspace, courtesy, batch, look, error))
        return false;
    batch->newest = batch->state.head;
    workspace_begin(workspace, &batch->state.head);
    return true;
}

/* A commit must not write into a table that DuckDB has just broken. */
static bool begin_on_sound_catalog(Workspace *workspace, Courtesy *courtesy, Batch *batch, Error *error)
{
    if (!begin(workspace, courtesy, batch, error))
        return false;
    if (batch->presumed || !workspace_needs_repair(workspace, &batch->state.head))
        return true;
    store_rollback(workspace->store);
    workspace_repair_catalog(workspace);
    return begin(workspace, courtesy, batch, error);
}

static bool attempt(Workspace *workspace, Courtesy *courtesy, Batch *batch, Error *error)
{
    bool decided = begin_on_sound_catalog(workspace, courtesy, batch, error) && batch_apply(workspace, batch, error);

    if (decided && batch->writes)
        decided = store_commit(workspace->store, batch->newest.id, error);
    else if (decided && batch->presumed)
        decided = store_flush(workspace->store, error);
    store_rollback(workspace->store);
    workspace->undisturbed = decided && !batch->alone && batch->state.head.id == workspace->known.id;
    /* A commit that was refused on its own may have changed the workspace before it failed. */
    bool intact = decided && (batch->writes || !batch->alone);

    workspace_end(workspace, intact ? &batch->newest : NULL);
    if (intact)
        database_note_head(workspace->database, &batch->newest);
    if (decided && batch->state.head.schema_version == workspace->mended.schema_version)
        workspace->mended = batch->newest;
    else if (decided)
        workspace_repair_catalog(workspace);
    return decided;
}

/* After a connection was lost during COMMIT: whether the batch's last snapshot is there. Its time identifies it. */
static Truth settle(Store *store, const Batch *batch)
{
    int64_t deadline = clock_monotonic_micros() + SETTLE_MICROS;
    SnapshotLookup lookup;
    Error ignored;

    if (batch->newest.id == batch->state.head.id)
        return TRUTH_UNKNOWN;
    while (!store_ready(store, &ignored)) {
        if (clock_monotonic_micros() > deadline)
            return TRUTH_UNKNOWN;
        clock_sleep_micros(SETTLE_PAUSE_MICROS);
    }
    /* The lock is free only once the lost transaction has ended, one way or the other. */
    store_begin_write(store);
    store_look_up_snapshot(store, &(SnapshotChoice){.kind = AT_ID, .number = batch->newest.id}, &lookup);
    bool read = store_flush(store, &ignored);

    store_rollback(store);
    if (!read || (!lookup.found && lookup.newest_id > batch->newest.id))
        return TRUTH_UNKNOWN;
    /* A presumed group may not have reached the lock yet. Only a new head makes its guard stop it. */
    if (batch->presumed && !lookup.found && lookup.newest_id <= batch->state.head.id)
        return TRUTH_UNKNOWN;
    return lookup.found && lookup.snapshot.time == batch->newest.time ? TRUTH_TRUE : TRUTH_FALSE;
}

static void fail_all(Batch *batch, const Error *error)
{
    for (size_t i = 0; i < batch->count; i++) {
        Commit *commit = batch->commits[i];

        /* Only the commits that were written are in doubt. */
        if (error->code == ERROR_COMMIT_UNKNOWN && (batch->verdicts[i] == VERDICT_ALONE || commit->replayed))
            continue;
        batch->verdicts[i] = VERDICT_ANSWERED;
        if (error->code != ERROR_COMMIT_UNKNOWN) {
            *commit->error = *error;
            commit->error->pointer[0] = '\0';
        } else if (commit->reply == NULL) {
            error_fill(commit->error, ERROR_UNAVAILABLE, "%s", error->message);
        } else {
            error_fill(commit->error, ERROR_COMMIT_UNKNOWN, "the commit may or may not have landed: %s",
                       error->message);
            error_fill_hint(
                commit->error,
                commit->key != NULL
                    ? "send it again with the same Idempotency-Key, and delete no files"
                    : "look for it among the snapshots, and delete no files; an Idempotency-Key makes resending safe");
        }
        commit->reply = NULL;
    }
}

/* What a batch may still spend on trying again. */
typedef struct {
    int64_t deadline;
    int64_t last_head; /* at the last lost race */
    int races_at_head; /* in a row, with nobody's snapshot to show for them */
    bool has_reconnected, has_reread;
} Retries;

/* A race has a winner, whose snapshot moves the head. What only looks like one gets a fresh look and no more. */
static bool may_retry(Retries *retries, const Batch *batch, Error *error)
{
    bool *is_spent = store_error_is_lost_connection(error) ? &retries->has_reconnected : &retries->has_reread;

    if (store_error_is_lost_race(error)) {
        retries->races_at_head = batch->state.head.id == retries->last_head ? retries->races_at_head + 1 : 0;
        retries->last_head = batch->state.head.id;
        if (clock_monotonic_micros() >= retries->deadline)
            return error_set(error, ERROR_UNAVAILABLE, "other writers kept the commit out for a minute");
        return retries->races_at_head < RACES_AT_ONE_HEAD;
    }
    if (*is_spent || !(store_error_is_lost_connection(error) || store_error_is_transient(error) || batch->needs_gap))
        return false;
    *is_spent = true;
    return true;
}

/* Only that shows whose statement PostgreSQL refused, or who took too long. A presumed group's time includes its wait
 * for the lock. */
static bool must_run_apart(const Batch *batch, const Error *error)
{
    return (batch->count > 1 && error->code != ERROR_UNAVAILABLE && error->code != ERROR_COMMIT_UNKNOWN) ||
           (batch->presumed && store_error_is_past_time(error));
}

void transaction_run(Workspace *workspace, Courtesy *courtesy, Batch *batch)
{
    Retries retries = {.deadline = clock_monotonic_micros() + GIVE_UP_MICROS, .last_head = NONE};
    Error error;

    histogram_observe(&workspace->metrics.group_size, SCALE_COUNT, (int64_t)batch->count);
    for (int attempts = 1; !attempt(workspace, courtesy, batch, &error); attempts++) {
        if (error.code == ERROR_COMMIT_UNKNOWN) {
            Truth landed = settle(workspace->store, batch);

            if (landed == TRUTH_TRUE)
                return;
            if (landed == TRUTH_FALSE)
                error.code = ERROR_UNAVAILABLE;
        }
        if ((!batch->needs_gap || store_check_history(workspace->store, &error)) &&
            may_retry(&retries, batch, &error)) {
            clock_sleep_micros(attempts > QUICK_RETRIES ? RETRY_PAUSE_MICROS : 0);
            workspace->metrics.retries++;
        } else if (must_run_apart(batch, &error)) {
            for (size_t i = 0; i < batch->count; i++)
                batch->verdicts[i] = VERDICT_ALONE;
            return;
        } else {
            if (error.code == ERROR_INTERNAL && store_error_is_transient(&error))
                error_fill_hint(&error,
                                "nothing was written; the catalog is damaged, and `tarn check` looks for where");
            fail_all(batch, &error);
            return;
        }
    }
}
