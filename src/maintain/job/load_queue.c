/* Taking load jobs from the queue. */
#include "load_queue.h"

#include <stdlib.h>

#include "run.h"
#include "tarn/base/background.h"
#include "tarn/base/log.h"
#include "tarn/base/memory.h"
#include "tarn/db/jobs.h"
#include "tarn/db/leader.h"

#define POLL_MICROS 500000

struct LoadQueue {
    const LakeContext *lake;
    RightsSource rights;
    MaintenanceMetrics *metrics;
    Background background;
    atomic_int pollers;
    atomic_bool is_wanted; /* a load may be waiting */
};

static bool run_next(LoadQueue *queue, RunningJob *run, Error *error)
{
    JobRecords taken = {0};
    bool has_lock = false;

    if (!db_ready(run->db, error) || !db_try_to_load(run->db, &has_lock, error))
        return false;
    if (has_lock)
        db_take_job(run->db, run->arena, QUEUE_LOADS, NONE, &taken);
    if (!db_flush(run->db, error))
        return false;
    if (taken.count > 0) {
        run->job = taken.items[0];
        if (!run_to_end(run, error))
            return false;
        queue->metrics->jobs[JOB_LOAD][run->job.state]++;
        load_queue_wake(queue);
    }
    return db_stop_working(run->db, error);
}

static void run_one(LoadQueue *queue)
{
    RunningJob run = {.lake = queue->lake,
                      .db = db_reserve(queue->lake->database, DB_FOR_JOB),
                      .stopping = &queue->background.stopping,
                      .rights = queue->rights};
    Error error;

    if (run.db == NULL)
        return;
    run.arena = arena_new();
    if (run_next(queue, &run, &error)) {
        db_release(run.db);
    } else {
        log_write(error.code == ERROR_UNAVAILABLE ? LOG_DEBUG : LOG_WARNING, "the loads of lake %s start over: %s",
                  queue->lake->name, error.message);
        db_discard(run.db);
    }
    arena_free(run.arena);
}

/* A turn that begins the polling only waits, so that a short maintenance job costs no statement here. */
static int64_t take_turn(Background *background)
{
    LoadQueue *queue = CONTAINER_OF(background, LoadQueue, background);

    if (atomic_exchange(&queue->is_wanted, false) && !background->stopping && queue->metrics->leads > 0)
        run_one(queue);
    if (queue->pollers == 0 || background->stopping)
        return UNTIL_WOKEN;
    queue->is_wanted = true;
    return POLL_MICROS;
}

LoadQueue *load_queue_start(const LakeContext *lake, RightsSource rights, MaintenanceMetrics *metrics)
{
    LoadQueue *queue = memory_alloc(sizeof(LoadQueue));

    queue->lake = lake;
    queue->rights = rights;
    queue->metrics = metrics;
    background_start(&queue->background, take_turn, UNTIL_WOKEN);
    return queue;
}

void load_queue_wake(LoadQueue *queue)
{
    queue->is_wanted = true;
    background_wake(&queue->background);
}

void load_queue_begin_polling(LoadQueue *queue)
{
    if (queue->pollers++ == 0 && !queue->is_wanted)
        background_wake(&queue->background);
}

void load_queue_end_polling(LoadQueue *queue)
{
    queue->pollers--;
}

void load_queue_dismiss(LoadQueue *queue)
{
    background_dismiss(&queue->background);
}

void load_queue_stop(LoadQueue *queue)
{
    background_stop(&queue->background);
    free(queue);
}
