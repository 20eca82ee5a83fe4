/* Which snapshots stay, and removing the others. */
#include "expire.h"

#include "tarn/db/access.h"

/* Each batch holds the writers' lock for some milliseconds. */
#define SNAPSHOT_BATCH 5000
#define VACUUM_THRESHOLD 10000
/* DuckDB's first and last pause between attempts at a commit are shorter, with its default settings. */
#define FIRST_RETRY_MICROS 250000
#define LAST_RETRY_MICROS 4000000

static void keep(Expiry *expiry, int64_t first, int64_t last)
{
    IdList *through = &expiry->kept.through;

    if (through->count > 0 && through->items[through->count - 1] == first - 1) {
        through->items[through->count - 1] = last;
        return;
    }
    *VECTOR_ADD(expiry->run->arena, &expiry->kept.from) = first;
    *VECTOR_ADD(expiry->run->arena, through) = last;
}

static int64_t first_needed(const ExpiryBounds *bounds)
{
    return bounds->consumer == NULL ? bounds->head : MIN_OF(bounds->head, bounds->consumer_position);
}

/* Tags are made, and restores hold their target, under the writers' lock. */
static bool classify(Expiry *expiry, bool locks, ExpiryBounds *bounds, ClassifiedSnapshots *classified, Error *error)
{
    *classified = (ClassifiedSnapshots){0};
    if (locks) {
        db_begin_write(expiry->db);
        db_give_way(expiry->db);
    }
    db_read_expiry_bounds(expiry->db, expiry->arena, bounds);
    if (!db_flush(expiry->db, error))
        return false;
    db_classify_snapshots(expiry->db, expiry->arena, (IdRange){expiry->cursor, first_needed(bounds) - 1},
                          expiry->run->job.older_than, expiry->seen_by_all, SNAPSHOT_BATCH, classified);
    if (!db_flush(expiry->db, error))
        return false;
    expiry->is_busy = false;
    VECTOR_EACH (snapshot, classified) {
        if (snapshot->standing == SNAPSHOT_EXPIRABLE && retention_keeps(&expiry->holds, snapshot->id, snapshot->time))
            snapshot->standing = SNAPSHOT_RETAINED;
        expiry->is_busy |= snapshot->standing == SNAPSHOT_EXPIRABLE && !expiry->run->job.dry_run;
    }
    return true;
}

/* Returns how many it has queued for removal. */
static int64_t delete_expired(Expiry *expiry, const ClassifiedSnapshots *classified)
{
    RunningJob *run = expiry->run;
    int64_t first = NONE;
    int64_t count = 0;

    for (size_t i = 0; i < classified->count; i++) {
        const ClassifiedSnapshot *snapshot = &classified->items[i];

        expiry->cursor = snapshot->id + 1;
        run->counts[COUNT_KEPT_FOR_TAGS] += snapshot->standing == SNAPSHOT_TAGGED;
        run->counts[COUNT_KEPT_FOR_TRANSACTIONS] += snapshot->standing == SNAPSHOT_UNSEEN;
        if (snapshot->standing != SNAPSHOT_EXPIRABLE) {
            keep(expiry, snapshot->id, snapshot->id);
            continue;
        }
        count++;
        first = first == NONE ? snapshot->id : first;
        if (i + 1 < classified->count && snapshot[1].standing == SNAPSHOT_EXPIRABLE)
            continue;
        if (!run->job.dry_run)
            db_remove_snapshots(expiry->db, (IdRange){first, snapshot->id});
        first = NONE;
    }
    return count;
}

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
    if (held.count == 0 || held.items[0].standing == SNAPSHOT_RECENT)
        return true;
    if (!db_label_object(expiry->db, expiry->arena, NONE, bounds->consumer_table_id, &table, error))
        return false;
    const char *owner = bounds->consumer_owner == NULL
                            ? ""
                            : arena_printf(expiry->arena, ", last moved by %s,", bounds->consumer_owner);

    run_skip(expiry->run, table.name,
             arena_printf(expiry->arena,
                          "consumer %s of table %s (table_id %" PRId64 ")%s still needs the snapshots from %" PRId64
                          " on; move it forward, or remove it",
                          bounds->consumer, table.name == NULL ? "?" : table.name, bounds->consumer_table_id, owner,
                          bounds->consumer_position));
    return true;
}

/*
 * DuckDB commits as the id after the head that its transaction sees, so later ids must stay taken. After a lost race
 * it pauses outside any transaction, and only then reads the changes that it may conflict with.
 */
static bool await_other_clients(Expiry *expiry, Error *error)
{
    OtherClients clients;

    db_read_other_clients(expiry->db, &clients);
    if (!db_flush(expiry->db, error))
        return false;
    expiry->seen_by_all = clients.seen_by_all;
    return expiry->run->job.dry_run || !clients.exist ||
           run_rest(expiry->run, clients.may_have_rolled_back ? LAST_RETRY_MICROS : FIRST_RETRY_MICROS, error);
}

static bool classify_all(Expiry *expiry, Error *error)
{
    RunningJob *run = expiry->run;
    ClassifiedSnapshots classified;
    ExpiryBounds bounds;

    run_begin_phase(run, "snapshots", NONE);
    do {
        bool locked = expiry->is_busy;

        arena_reset(expiry->arena);
        if (!classify(expiry, locked, &bounds, &classified, error))
            return false;
        if (!locked && expiry->is_busy && !classify(expiry, locked = true, &bounds, &classified, error))
            return false;
        if (run->total == NONE && classified.count > 0)
            run->total = bounds.head - classified.items[0].id;
        int64_t count = delete_expired(expiry, &classified);

        if (locked && !db_end(expiry->db, error))
            return false;
        run->counts[COUNT_SNAPSHOTS] += count;
        run->done += (int64_t)classified.count;
        if (!run_pause(run, error))
            return false;
    } while (classified.count == SNAPSHOT_BATCH);
    /* Ids below the first snapshot that was not judged are free, and keep nothing. */
    keep(expiry, MAX_OF(expiry->cursor, first_needed(&bounds)), FOREVER);
    return note_consumer(expiry, &bounds, error);
}

/* Until then, every look for the oldest snapshot walks past the removed ones. */
static bool vacuum(Expiry *expiry, Error *error)
{
    return expiry->run->counts[COUNT_SNAPSHOTS] < VACUUM_THRESHOLD || db_vacuum(expiry->db, "ducklake_snapshot", error);
}

bool expire_snapshots(Expiry *expiry, Error *error)
{
    return retention_load_holds(expiry->run, &expiry->holds, error) && await_other_clients(expiry, error) &&
           classify_all(expiry, error) && retention_report(expiry->run, &expiry->holds, error) &&
           (expiry->run->job.dry_run || vacuum(expiry, error));
}
