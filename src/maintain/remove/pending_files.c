/* Counting the files that are scheduled for deletion, and finding their sizes. */
#include "pending_files.h"

#include "tarn/base/clock.h"
#include "tarn/db/pending.h"

#define SECOND INT64_C(1000000)
#define PAGE_FILES 20
/* The time that one round spends asking storage for sizes. Jobs wait meanwhile. */
#define LOOK_UP_MICROS SECOND
/* After counting the files, the thread waits this many times as long before it counts again. */
#define PAUSE_FACTOR 50

/* False if the storage would fail for the other files too. */
static bool look_up_size(const LakeContext *lake, DbConnection *db, Arena *arena, const ScheduledFile *file)
{
    int64_t size;
    Bytes last;
    Error error;

    if (storage_read_tail(lake->storage, arena, file->path, 1, &last, &size, &error))
        db_set_pending_size(db, file->stored_path, size);
    else if (!storage_error_is_inconclusive(&error))
        db_set_pending_size(db, file->stored_path, 0);
    else
        return error.storage_fault == STORAGE_FAULT_DENIED;
    return true;
}

static bool look_up_sizes(PendingFiles *pending, const LakeContext *lake, DbConnection *db, Error *error)
{
    int64_t end = clock_monotonic_micros() + LOOK_UP_MICROS;
    Arena *arena = arena_new();
    bool is_reachable = true;
    bool ok = true;

    /* Files are taken in the order of their paths' hashes, from where the last round ended, and then from the start. */
    for (int wraps = 0; ok && is_reachable && wraps < 2 && clock_monotonic_micros() < end; arena_reset(arena)) {
        ScheduledFiles files = {0};

        ok = db_load_unsized_files(db, arena, PAGE_FILES, &pending->next_hash, &files, error);
        for (size_t i = 0; ok && is_reachable && i < files.count; i++)
            is_reachable = look_up_size(lake, db, arena, &files.items[i]);
        ok = ok && db_flush(db, error);
        if (pending->next_hash == FOREVER) {
            pending->next_hash = INT64_MIN;
            wraps++;
        }
    }
    arena_free(arena);
    return ok;
}

bool pending_files_measure(PendingFiles *pending, const LakeContext *lake, DbConnection *db, bool looks_up_sizes,
                           MaintenanceMetrics *metrics, Error *error)
{
    int64_t began = clock_monotonic_micros();
    PendingTotals totals;

    if (began < MAX_OF(pending->next_at, pending->not_before))
        return true;
    db_prune_pending_sizes(db);
    db_read_pending_totals(db, &totals);
    if (!db_flush(db, error))
        return false;
    pending->next_at = began + lake->options->interval_seconds * SECOND;
    pending->not_before = began + (clock_monotonic_micros() - began) * PAUSE_FACTOR;
    metrics->pending_files = totals.files;
    metrics->pending_bytes = totals.bytes;
    metrics->pending_since = totals.oldest == NONE ? 0 : totals.oldest;
    return !looks_up_sizes || totals.unsized_files == 0 || look_up_sizes(pending, lake, db, error);
}
