/* The reader is given only whole lines. A row that such a part cuts is a bad one, and so ends the early reading. */
#include "early.h"

#include <string.h>
#include <sys/mman.h>

#include "tarn/base/clock.h"
#include "tarn/base/thread.h"

/* It gives its thread up once it has waited this long, and also this many times as long as it has worked. */
#define PATIENCE_MICROS 1000000
#define WAIT_PER_WORK 4

struct EarlyReading {
    LakeHandle *lake;
    RowsAttempt attempt; /* this struct lives in its arena */
    LoadOptions options;
    RowBody body;
    void *mapped;
    WorkItem item;
    int64_t began, waited;
    WrittenRows written;
    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    size_t readable;
    bool is_whole, is_given_up, has_ended;
};

static bool await_more(void *context, size_t *size)
{
    EarlyReading *early = context;
    int64_t now = clock_monotonic_micros();
    int64_t deadline = now + PATIENCE_MICROS + WAIT_PER_WORK * (now - early->began - early->waited) - early->waited;

    pthread_mutex_lock(&early->mutex);
    while (early->readable == *size && !early->is_whole && !early->is_given_up)
        early->is_given_up |= !thread_wait_until(&early->changed, &early->mutex, deadline);
    bool goes_on = !early->is_given_up;

    *size = early->readable;
    pthread_mutex_unlock(&early->mutex);
    early->waited += clock_monotonic_micros() - now;
    return goes_on;
}

static void read_early(WorkItem *item)
{
    EarlyReading *early = CONTAINER_OF(item, EarlyReading, item);
    BadRows none;
    Error ignored;

    early->began = clock_monotonic_micros();
    bool is_written = attempt_write_files(early->lake, &early->attempt, &early->body, &early->written, &none, &ignored);

    if (!is_written)
        written_rows_remove(early->lake->storage, &early->written);
    pthread_mutex_lock(&early->mutex);
    early->is_given_up |= !is_written;
    early->has_ended = true;
    pthread_cond_broadcast(&early->changed);
    pthread_mutex_unlock(&early->mutex);
}

static bool find_table(const CatalogSession *session, const Upload *upload, RowsAttempt *attempt)
{
    DbConnection *db;
    Error ignored;

    if (!session_borrow_db(session, &db, &ignored))
        return false;
    bool found = destination_find(session, db, attempt->arena, upload, &attempt->destination, &ignored) &&
                 attempt->destination.exists && !upload_may_be_resend(session, db, upload);

    db_release(db);
    attempt->table = attempt->destination.table;
    attempt->folder = found ? attempt->table.version->path : NULL;
    return found;
}

EarlyReading *early_reading_start(const CatalogSession *session, const Upload *upload, const UploadFile *file)
{
    const LoadOptions *options = &upload->options;
    Uploads *uploads = file->uploads;
    PoolUse use = pool_use(uploads->large_bodies);

    if ((options->format != ROW_FORMAT_NDJSON && options->format != ROW_FORMAT_JSON) || options->skip_loaded ||
        use.running + use.waiting > 0)
        return NULL;
    Arena *arena = arena_new();
    EarlyReading *early = ARENA_NEW(arena, EarlyReading);

    *early = (EarlyReading){.attempt.arena = arena,
                            .options = {.format = options->format,
                                        .create = options->create,
                                        .merge_schema = options->merge_schema,
                                        .ignore_extra_columns = options->ignore_extra_columns},
                            .item.run = read_early,
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    early->mapped = find_table(session, upload, &early->attempt)
                        ? mmap(NULL, uploads->size_limit, PROT_READ, MAP_SHARED, file->descriptor, 0)
                        : MAP_FAILED;
    if (early->mapped == MAP_FAILED) {
        arena_free(arena);
        return NULL;
    }
    early->lake = lake_hold(session->lake);
    early->body = (RowBody){.bytes = {early->mapped, uploads->size_limit},
                            .is_mapped = true,
                            .options = &early->options,
                            .await_more = await_more,
                            .context = early};
    uploads_allow_blocking(early->lake, &early->body);
    pool_submit(uploads->large_bodies, &early->item);
    return early;
}

void early_reading_note(EarlyReading *early, Bytes added, size_t file_size)
{
    const char *newline = added.size == 0 ? NULL : memrchr(added.data, '\n', added.size);

    if (newline == NULL)
        return;
    pthread_mutex_lock(&early->mutex);
    early->readable = file_size - added.size + (size_t)(newline + 1 - added.data);
    pthread_cond_broadcast(&early->changed);
    pthread_mutex_unlock(&early->mutex);
}

/* With the mutex held, which it releases. */
static void await_end(EarlyReading *early)
{
    pthread_cond_broadcast(&early->changed);
    while (!early->has_ended)
        pthread_cond_wait(&early->changed, &early->mutex);
    pthread_mutex_unlock(&early->mutex);
}

const RowsAttempt *early_reading_finish(EarlyReading *early, size_t file_size, WrittenRows *written)
{
    pthread_mutex_lock(&early->mutex);
    early->readable = file_size;
    early->is_whole = true;
    await_end(early);
    if (early->is_given_up)
        return NULL;
    *written = early->written;
    early->written = (WrittenRows){0};
    return &early->attempt;
}

void early_reading_free(EarlyReading *early)
{
    if (early == NULL)
        return;
    LakeHandle *lake = early->lake;

    pthread_mutex_lock(&early->mutex);
    early->is_given_up = true;
    await_end(early);
    written_rows_remove(lake->storage, &early->written);
    munmap(early->mapped, early->body.bytes.size);
    pthread_cond_destroy(&early->changed);
    pthread_mutex_destroy(&early->mutex);
    arena_free(early->attempt.arena);
    lake_release(lake);
}
