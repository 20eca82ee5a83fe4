/*
 * The committer's turns, its queue, and the way of a commit to that queue and back. A turn takes whatever is
 * waiting, and never waits for a group to fill.
 */
#include <stdlib.h>

#include "commit/columns/file_columns.h"
#include "commit/prepare/prepare.h"
#include "commit/prepare/staging.h"
#include "commit/prepare/storage_tasks.h"
#include "commit/prepare/values.h"
#include "idempotency.h"
#include "reservation.h"
#include "tarn/base/background.h"
#include "tarn/base/clock.h"
#include "tarn/base/memory.h"
#include "tarn/base/text.h"
#include "tarn/db/history.h"
#include "transaction.h"

#define GROUP_LIMIT 2048
#define PREPARER_COUNT 2
#define STORAGE_WORKER_COUNT 16
#define ROW_SEARCHER_COUNT 3
#define IDLE_MICROS 1000000

struct Committer {
    Background background;
    Commit *first, **tail;
    KeyLookup *lookups;
    KeyPruner *pruner;
    WriterCache cache;
    /*
     * Where commits are prepared. The kinds of work take very different times, and each has threads of its own so that
     * a quick one never waits behind a slow one.
     */
    Pool *workers;         /* the server's: the first preparation, which may read footers or run DuckDB's parser */
    Pool *storage_workers; /* storage tasks: most deletes have one, and they mostly wait for the storage */
    Pool *row_searchers;   /* searches of rows for `require`: each may run a DuckDB process for minutes */
    Pool *preparers;       /* the rest, which only needs a processor: parsing values, and pruning again */
    Pool *stager;          /* one thread, since the lake stages one commit at a time */
    SharedBudget values_memory;
    Reservation reservation;
    DuckdbBackoff backoff;
    int64_t timeout_seconds;
    int64_t idle_at; /* when it checks the catalog if nothing has come, on the monotonic clock */
    Commit *group[GROUP_LIMIT];
    CommitStatus statuses[GROUP_LIMIT];
};

static void enqueue(Committer *committer, Commit *commit)
{
    commit->next = NULL;
    commit->queued_at = clock_monotonic_micros();
    pthread_mutex_lock(&committer->background.mutex);
    /* Under the mutex, since the committer may be freed as soon as the commit is answered. */
    if (committer->first == NULL)
        background_wake(&committer->background);
    *committer->tail = commit;
    committer->tail = &commit->next;
    pthread_mutex_unlock(&committer->background.mutex);
}

static RefusalScope refusal_scope(const Commit *commit)
{
    if (commit->result != NULL || commit->request->key.text == NULL || commit->transaction_failed)
        return REFUSAL_OF_THIS_COPY;
    return commit->is_refused_permanently ? REFUSAL_PERMANENT : REFUSAL_SO_FAR;
}

static void answer(Commit *commit)
{
    CommitSubmission *submission = commit->submission;

    values_free(&commit->committer->cache, commit);
    staging_free(commit);
    file_columns_release(&commit->committer->cache, commit);
    submission->result = commit->result;
    submission->refusal_scope = refusal_scope(commit);
    submission->done.run(&submission->done);
}

static void stage_and_enqueue(WorkItem *item)
{
    Commit *commit = CONTAINER_OF(item, Commit, preparation);

    staging_run(commit->committer->cache.database, commit);
    enqueue(commit->committer, commit);
}

static void send_to_stage(Committer *committer, Commit *commit)
{
    commit->preparation = (WorkItem){.run = stage_and_enqueue};
    pool_submit(committer->stager, &commit->preparation);
}

static void parse_and_enqueue(WorkItem *item)
{
    Commit *commit = CONTAINER_OF(item, Commit, preparation);

    (void)values_parse(&commit->committer->cache, commit, true);
    (commit->needs_staging ? send_to_stage : enqueue)(commit->committer, commit);
}

static void send_to_parse(Committer *committer, Commit *commit)
{
    commit->preparation = (WorkItem){.run = parse_and_enqueue};
    pool_submit(committer->preparers, &commit->preparation);
}

static void send_to_prepare(Committer *committer, Commit *commit);

static void prepare_and_enqueue(WorkItem *item)
{
    Commit *commit = CONTAINER_OF(item, Commit, preparation);

    prepare_run_steps(&commit->committer->cache, commit);
    if (commit->prepare_failed)
        enqueue(commit->committer, commit);
    else if (commit->needs_preparing_again)
        send_to_prepare(commit->committer, commit);
    else
        parse_and_enqueue(item);
}

static void send_to_prepare(Committer *committer, Commit *commit)
{
    Pool *pool = commit->needs_row_search            ? committer->row_searchers
                 : storage_tasks_pending(commit) > 0 ? committer->storage_workers
                 : commit->preparations == 0         ? committer->workers
                                                     : committer->preparers;
    /* No caller gets all of these threads. Without authentication, all commits together have one share. */
    bool has_shares = pool == committer->workers || pool == committer->row_searchers;

    commit->preparation = (WorkItem){.run = prepare_and_enqueue, .owner = has_shares ? commit->caller : NULL};
    pool_submit(pool, &commit->preparation);
}

/* After its transaction has ended: answers the commit, unless it has asked for another attempt. */
static void conclude(Committer *committer, Commit *commit)
{
    if (commit->needs_parsing && !commit->transaction_failed) {
        commit->parsing_rounds++;
        send_to_parse(committer, commit);
    } else if (prepare_may_repeat(commit)) {
        values_trim(&committer->cache, commit);
        reservation_request(&committer->reservation, commit);
        send_to_prepare(committer, commit);
    } else if (commit->needs_staging && !commit->needs_preparing_again && !commit->transaction_failed) {
        values_trim(&committer->cache, commit);
        send_to_stage(committer, commit);
    } else {
        answer(commit);
    }
}

static void run_exclusive(Committer *committer, Commit *commit)
{
    Batch batch = {.commits = &commit,
                   .statuses = &(CommitStatus){COMMIT_PENDING},
                   .count = 1,
                   .exclusive = true,
                   .timeout_seconds = committer->timeout_seconds};

    transaction_run(&committer->cache, &committer->backoff, &batch);
    /* No transaction stays open while the commit is prepared again. */
    staging_release(commit);
    conclude(committer, commit);
}

static bool has_key(const Batch *batch, const char *key)
{
    for (size_t i = 0; key != NULL && i < batch->count; i++) {
        if (text_equal(batch->commits[i]->request->key.text, key))
            return true;
    }
    return false;
}

/* Commits that were waiting together have no order among them. Returns those that it did not get to. */
static Commit *run_some(Committer *committer, Commit *waiting)
{
    Batch batch = {
        .commits = committer->group, .statuses = committer->statuses, .timeout_seconds = committer->timeout_seconds};
    Commit *exclusive = NULL;
    Commit **exclusive_tail = &exclusive;

    for (; waiting != NULL && batch.count < GROUP_LIMIT; waiting = waiting->next) {
        if (batch_can_share(waiting) && !has_key(&batch, waiting->request->key.text)) {
            batch.commits[batch.count++] = waiting;
        } else {
            *exclusive_tail = waiting;
            exclusive_tail = &waiting->next;
        }
    }
    if (batch.count > 0)
        transaction_run(&committer->cache, &committer->backoff, &batch);
    for (size_t i = 0; i < batch.count; i++) {
        if (batch.statuses[i] == COMMIT_NEEDS_EXCLUSIVE) {
            batch.commits[i]->can_share = false;
            *exclusive_tail = batch.commits[i];
            exclusive_tail = &batch.commits[i]->next;
        } else {
            conclude(committer, batch.commits[i]);
        }
    }
    *exclusive_tail = NULL;
    for (Commit *next; exclusive != NULL; exclusive = next) {
        next = exclusive->next;
        run_exclusive(committer, exclusive);
    }
    return waiting;
}

static void check_while_idle(WriterCache *cache)
{
    Error error;

    if (db_ready(cache->db, &error) && db_check_history(cache->db, &error))
        writer_cache_repair_catalog(cache);
}

static void run_all(Committer *committer, Commit *waiting, KeyLookup *lookups)
{
    if (waiting == NULL && lookups == NULL)
        check_while_idle(&committer->cache);
    int64_t now = clock_monotonic_micros();

    for (const Commit *commit = waiting; commit != NULL; commit = commit->next)
        histogram_observe(&committer->cache.metrics.queue_wait, SCALE_MICROS, now - commit->queued_at);
    Commit *reserver = reservation_filter(&committer->reservation, &waiting);

    if (reserver != NULL)
        run_exclusive(committer, reserver);
    while (waiting != NULL)
        waiting = run_some(committer, waiting);
    if (lookups != NULL)
        idempotency_fence_keys(&committer->cache, lookups);
    writer_cache_watch_expiry(&committer->cache);
    column_cache_drop_idle(committer->cache.columns);
}

static int64_t take_turn(Background *background)
{
    Committer *committer = CONTAINER_OF(background, Committer, background);
    WriterCache *cache = &committer->cache;
    int64_t now = clock_monotonic_micros();

    pthread_mutex_lock(&background->mutex);
    bool has_work = committer->first != NULL || committer->lookups != NULL;

    pthread_mutex_unlock(&background->mutex);
    if (!has_work && (now < committer->idle_at || background->stopping))
        return committer->idle_at - now;
    /* The queue is taken afterwards, so that the commits that arrive during a wait for the connection join the group.
     */
    cache->db = db_reserve(cache->database, DB_FOR_COMMITS);
    pthread_mutex_lock(&background->mutex);
    Commit *waiting = committer->first;
    KeyLookup *lookups = committer->lookups;

    committer->first = NULL;
    committer->lookups = NULL;
    committer->tail = &committer->first;
    pthread_mutex_unlock(&background->mutex);
    run_all(committer, waiting, lookups);
    db_release(cache->db);
    cache->db = NULL;
    /* Only a turn lets go of the commits that a reservation holds back. */
    int64_t pause =
        committer->reservation.owner != NULL ? IDLE_MICROS : database_idle_pause(cache->database, IDLE_MICROS);

    committer->idle_at = clock_monotonic_micros() + pause;
    return pause;
}

void committer_submit(Committer *committer, CommitSubmission *submission)
{
    Commit *commit = ARENA_NEW(submission->arena, Commit);

    *commit = (Commit){.submission = submission,
                       .arena = submission->arena,
                       .request = submission->request,
                       .rights = submission->rights,
                       .caller = submission->caller,
                       .error = submission->error,
                       .committer = committer};
    batch_classify(commit);
    if (prepare_begin(commit))
        send_to_prepare(committer, commit);
    else if (values_parse(&committer->cache, commit, submission->may_block))
        enqueue(committer, commit);
    else
        send_to_parse(committer, commit);
}

void committer_fence_key(Committer *committer, KeyLookup *lookup)
{
    pthread_mutex_lock(&committer->background.mutex);
    lookup->next = committer->lookups;
    committer->lookups = lookup;
    background_wake(&committer->background);
    pthread_mutex_unlock(&committer->background.mutex);
}

Committer *committer_start(const CommitterOptions *options)
{
    Committer *committer = memory_alloc(sizeof(Committer));

    committer->tail = &committer->first;
    committer->cache = (WriterCache){.database = options->database,
                                     .planner = options->planner,
                                     .storage = options->storage,
                                     .arena = arena_new(),
                                     .known.id = NONE,
                                     .recent_tables = recent_tables_new(),
                                     .columns = column_cache_new(),
                                     .values_memory = &committer->values_memory,
                                     .duckdb = options->duckdb,
                                     .ownership = options->ownership};
    committer->timeout_seconds = options->timeout_seconds;
    committer->values_memory.limit = VALUES_MEMORY_LIMIT;
    committer->workers = options->workers;
    committer->preparers = pool_start(PREPARER_COUNT);
    committer->row_searchers = pool_start(ROW_SEARCHER_COUNT);
    committer->storage_workers = pool_start(STORAGE_WORKER_COUNT);
    committer->stager = pool_start(1);
    committer->pruner = key_pruner_start(options->database);
    background_start(&committer->background, take_turn, IDLE_MICROS);
    return committer;
}

void committer_stop(Committer *committer)
{
    background_stop(&committer->background);
    pool_stop(committer->preparers);
    pool_stop(committer->row_searchers);
    pool_stop(committer->storage_workers);
    pool_stop(committer->stager);
    key_pruner_stop(committer->pruner);
    writer_cache_end(&committer->cache, NULL);
    recent_tables_free(committer->cache.recent_tables);
    column_cache_free(committer->cache.columns);
    arena_free(committer->cache.arena);
    free(committer);
}

const WriterCache *committer_cache(const Committer *committer)
{
    return &committer->cache;
}

const CommitterMetrics *committer_metrics(const Committer *committer)
{
    return &committer->cache.metrics;
}
