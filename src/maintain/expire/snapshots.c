/* The first step of expiry: deciding which snapshots stay, and removing the others. */
#include "expire.h"

#include "tarn/db/access.h"
#include "tarn/db/write.h"

/* Each batch holds the writers' lock for some milliseconds. */
#define SNAPSHOT_BATCH 5000
#define VACUUM_THRESHOLD 10000
/*
 * These are longer than the first and the last pause between DuckDB 1.5's attempts at a commit, with its default
 * settings.
 */
#define FIRST_RETRY_MICROS 250000
#define LAST_RETRY_MICROS 4000000

static int64_t first_needed(const ExpiryBounds *bounds)
{
    return bounds->consumer == NULL ? bounds->head : MIN_OF(bounds->head, bounds->consumer_position);
}

/*
 * Reads the next batch of snapshots, each with the reason why it stays. Only a batch that was read under the writers'
 * lock may be removed, because a tag is made, and a restore holds its target, under that lock.
 */
static bool classify_batch(Expiry *expiry, bool locks, ExpiryBounds *bounds, ClassifiedSnapshots *classified,
                           Error *error)
{
    *classified = (ClassifiedSnapshots){0};
    if (locks) {
        db_begin_write(expiry->db);
        db_shorten_lock_timeout(expiry->db);
    }
    db_read_expiry_bounds(expiry->db, expiry->arena, bounds);
    if (!db_flush(expiry->db, error))
        return false;
    db_classify_snapshots(expiry->db, expiry->arena, (IdRange){expiry->cursor, first_needed(bounds) - 1},
                          expiry->run->job.older_than, expiry->seen_by_all, SNAPSHOT_BATCH, classified);
    if (!db_flush(expiry->db, error))
        return false;
    expiry->has_expirable = false;
    VECTOR_EACH (snapshot, classified) {
        if (snapshot->retention == SNAPSHOT_EXPIRABLE && retention_keeps(&expiry->holds, snapshot->id, snapshot->time))
            snapshot->retention = SNAPSHOT_RETAINED;
        expiry->has_expirable |= snapshot->retention == SNAPSHOT_EXPIRABLE && !expiry->run->job.dry_run;
    }
    return true;
}

/* Queues the removal of the expirable snapshots, and returns their number. The others are added to the kept ranges. */
static int64_t remove_expirable(Expiry *expiry, const ClassifiedSnapshots *classified)
{
    RunningJob *run = expiry->run;
    int64_t first = NONE;
    int64_t count = 0;

    for (size_t i = 0; i < classified->count; i++) {
        const ClassifiedSnapshot *snapshot = &classified->items[i];

        expiry->cursor = snapshot->id + 1;
        run->result.counts[COUNT_KEPT_FOR_TAGS] += snapshot->retention == SNAPSHOT_TAGGED;
        run->result.counts[COUNT_KEPT_FOR_TRANSACTIONS] += snapshot->retention == SNAPSHOT_UNSEEN;
        if (snapshot->retention != SNAPSHOT_EXPIRABLE) {
            kept_snapshots_add(run->arena, &expiry->kept, snapshot->id, snapshot->id);
            continue;
        }
        count++;
        first = first == NONE ? snapshot->id : first;
        if (i + 1 < classified->count && snapshot[1].retention == SNAPSHOT_EXPIRABLE)
            continue;
        if (!run->job.dry_run)
            db_remove_snapshots(expiry->db, (IdRange){first, snapshot->id});
        first = NONE;
    }
    return count;
}

/* Says in the result if a consumer of the change feed keeps snapshots that would otherwise have expired. */
static bool note_consumer(Expiry *expiry, const ExpiryBounds *bounds, Error *error)
{
    ClassifiedSnapshots held = {0};
    ObjectLabel table;

    if (bounds->consumer == NULL)
        return true;
    db_classify_snapshots(expiry->db, expiry->arena, (IdRange){expiry->cursor, bounds->head - 1},
                          expiry->run->job.older_than, expiry->seen_by_all, 1, &held);
    if (!db_flush(expiry->db, error))
        return false;
    if (held.count == 0 || held.items[0].retention == SNAPSHOT_RECENT)
        return true;
    if (!db_label_object(expiry->db, expiry->arena, NONE, bounds->consumer_table_id, &table, error))
        return false;
    const char *owner = bounds->consumer_owner == NULL
                            ? ""
                            : arena_printf(expiry->arena, ", last moved by %s,", bounds->consumer_owner);

    run_note_skip(expiry->run, table.name,
                  arena_printf(expiry->arena,
                               "consumer %s of table %s (table_id %" PRId64
                               ")%s still needs the snapshots from %" PRId64 " on; move it forward, or remove it",
                               bounds->consumer, table.name == NULL ? "?" : table.name, bounds->consumer_table_id,
                               owner, bounds->consumer_position));
    return true;
}

/*
 * DuckDB 1.5 commits as the id after the newest that its transaction sees, and only notices a race if that id is taken.
 * So no snapshot may expire that an open transaction cannot see. After a lost race DuckDB pauses outside any
 * transaction, and only then reads the changes that it may conflict with, so the job waits for longer than that pause.
 */
static bool await_other_clients(Expiry *expiry, Error *error)
{
    OtherClients clients;

    db_read_other_clients(expiry->db, &clients);
    if (!db_flush(expiry->db, error))
        return false;
    expiry->seen_by_all = clients.seen_by_all;
    return expiry->run->job.dry_run || !clients.exist ||
           run_sleep(expiry->run, clients.may_have_rolled_back ? LAST_RETRY_MICROS : FIRST_RETRY_MICROS, error);
}

static bool classify_all(Expiry *expiry, Error *error)
{
    RunningJob *run = expiry->run;
    ClassifiedSnapshots classified;
    ExpiryBounds bounds;

    run_begin_phase(run, "snapshots", NONE);
    do {
        bool locked = expiry->has_expirable;

        arena_reset(expiry->arena);
        if (!classify_batch(expiry, locked, &bounds, &classified, error))
            return false;
        if (!locked && expiry->has_expirable && !classify_batch(expiry, locked = true, &bounds, &classified, error))
            return false;
        if (run->progress.total == NONE && classified.count > 0)
            run->progress.total = bounds.head - classified.items[0].id;
        int64_t count = remove_expirable(expiry, &classified);

        if (locked && !db_end(expiry->db, error))
            return false;
        run->result.counts[COUNT_SNAPSHOTS] += count;
        run->progress.done += (int64_t)classified.count;
        if (!run_yield(run, error))
            return false;
    } while (classified.count == SNAPSHOT_BATCH);
    /* Everything from the first snapshot that was not classified stays, and so do all that are yet to be committed. */
    kept_snapshots_add(run->arena, &expiry->kept, MAX_OF(expiry->cursor, first_needed(&bounds)), FOREVER);
    return note_consumer(expiry, &bounds, error);
}

/* Without it, every query for the oldest snapshot would walk past the removed rows. */
static bool vacuum(Expiry *expiry, Error *error)
{
    return expiry->run->result.counts[COUNT_SNAPSHOTS] < VACUUM_THRESHOLD ||
           db_vacuum(expiry->db, "ducklake_snapshot", error);
}

bool expire_snapshots(Expiry *expiry, Error *error)
{
    return retention_load_holds(expiry->run, &expiry->holds, error) && await_other_clients(expiry, error) &&
           classify_all(expiry, error) && retention_report(expiry->run, &expiry->holds, error) &&
           (expiry->run->job.dry_run || vacuum(expiry, error));
}
