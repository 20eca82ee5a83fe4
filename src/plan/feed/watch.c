/* Long polls: one thread per lake reads the log's tail for all of them, on a connection that it borrows each time. */
#include <stdlib.h>

#include "tarn/base/clock.h"
#include "tarn/base/memory.h"
#include "tarn/base/thread.h"
#include "tarn/plan/feed.h"

#define POLL_MICROS 25000
#define LOG_CHUNK 5000

struct Watcher {
    Database *database;
    Pool *pool;
    Background background;
    Watch *added;   /* since the last poll */
    Watch *watches; /* the thread's own */
};

static void mark_due(Watch *watches, Arena *arena, const ChangeLog *log)
{
    VECTOR_EACH (entry, log) {
        Changes changes = changes_parse(arena, entry->text);

        for (Watch *watch = watches; watch != NULL; watch = watch->next) {
            if (watch->due || entry->snapshot <= watch->seen)
                continue;
            watch->due = entry->previous != watch->seen ||
                         (changes_effects_on_table(&changes, watch->table_id).possible & EFFECTS_VISIBLE);
            watch->seen = entry->snapshot;
        }
    }
}

/* After a failure every watch is woken. Each then runs a query of its own, and reports the error if it lasts. */
static bool read_log(Watcher *watcher, bool *has_more)
{
    Arena *arena = arena_new();
    int64_t seen = FOREVER;
    ChangeLog log = {0};
    DbConnection *db;
    Error ignored;

    for (const Watch *watch = watcher->watches; watch != NULL; watch = watch->next)
        seen = MIN_OF(seen, watch->seen);
    bool read = db_acquire(watcher->database, &db, &ignored);

    if (read) {
        db_read_change_log(db, arena, seen, FOREVER, LOG_CHUNK, &log);
        read = db_flush(db, &ignored);
        db_release(db);
    }
    mark_due(watcher->watches, arena, &log);
    *has_more = log.count == LOG_CHUNK;
    arena_free(arena);
    return read;
}

static void wake_due(Watcher *watcher, bool everyone)
{
    int64_t now = clock_monotonic_micros();

    for (Watch **link = &watcher->watches; *link != NULL;) {
        Watch *watch = *link;

        if (everyone || watch->due || watch->deadline <= now) {
            *link = watch->next;
            pool_submit(watcher->pool, watch->wake);
        } else {
            link = &watch->next;
        }
    }
}

/* Waits until it is time to poll, and takes over the new watches. False once dismissed. */
static bool await_next_poll(Watcher *watcher, bool at_once)
{
    pthread_mutex_lock(&watcher->background.mutex);
    while (!watcher->background.stopping && watcher->watches == NULL && watcher->added == NULL)
        pthread_cond_wait(&watcher->background.wake, &watcher->background.mutex);
    int64_t until = clock_monotonic_micros() + (at_once ? 0 : POLL_MICROS);

    for (int64_t now; !watcher->background.stopping && (now = clock_monotonic_micros()) < until;)
        (void)thread_wait(&watcher->background.wake, &watcher->background.mutex, until - now);
    while (watcher->added != NULL) {
        Watch *watch = watcher->added;

        watcher->added = watch->next;
        watch->next = watcher->watches;
        watcher->watches = watch;
    }
    bool dismissed = watcher->background.stopping;

    pthread_mutex_unlock(&watcher->background.mutex);
    return !dismissed;
}

static void *run_watcher(void *argument)
{
    Watcher *watcher = argument;

    for (bool has_more = false; await_next_poll(watcher, has_more);)
        wake_due(watcher, !read_log(watcher, &has_more));
    wake_due(watcher, true);
    return NULL;
}

Watcher *watcher_start(Database *database, Pool *pool)
{
    Watcher *watcher = memory_alloc(sizeof(Watcher));

    watcher->database = database;
    watcher->pool = pool;
    background_start(&watcher->background, run_watcher, watcher);
    return watcher;
}

bool watcher_add(Watcher *watcher, Watch *watch)
{
    pthread_mutex_lock(&watcher->background.mutex);
    bool added = !watcher->background.stopping;

    if (added) {
        watch->due = false;
        watch->next = watcher->added;
        watcher->added = watch;
        pthread_cond_signal(&watcher->background.wake);
    }
    pthread_mutex_unlock(&watcher->background.mutex);
    return added;
}

void watcher_dismiss(Watcher *watcher)
{
    background_dismiss(&watcher->background);
}

void watcher_stop(Watcher *watcher)
{
    background_stop(&watcher->background);
    free(watcher);
}
