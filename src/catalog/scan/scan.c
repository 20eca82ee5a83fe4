/* Running a scan in turns: on the event loop while that is cheap, and otherwise on the workers. */
#include "scan.h"

#include "tarn/base/clock.h"

/* The most that a plan may do on the event loop. A pause comes after about two thousand checks of a file or a row. */
#define LOOP_BYTES ((size_t)64 * 1024)
#define LOOP_PAUSES 2
/* The most that one turn on a worker does, so that a long scan takes turns with other requests. */
#define TURN_BYTES ((size_t)256 * 1024)
#define TURN_PAUSES 32
#define SILENT_SECONDS_LIMIT 120

void scan_submit(CatalogScan *scan, void (*run)(WorkItem *item))
{
    scan->item.run = run;
    catalog_submit(scan->session, &scan->item);
}

static void release(CatalogScan *scan)
{
    arena_free(scan->walk.file_arena);
    if (scan->plan != NULL)
        plan_close(scan->plan);
    if (scan->arena != scan->session->arena)
        arena_free(scan->arena);
}

void scan_finish(CatalogScan *scan, bool succeeded)
{
    release(scan);
    scan->sink->finish(scan->sink, succeeded);
}

static void fail_preparing(CatalogScan *scan)
{
    int64_t failed = plan_failed_scan(scan->plan);

    if (scan->page == NULL && failed != NONE)
        (void)error_under_item(scan->error, "scans", (size_t)failed);
    scan_finish(scan, false);
}

void scan_try_on_loop(WorkItem *item)
{
    CatalogScan *scan = CONTAINER_OF(item, CatalogScan, item);
    LakeCounters *counters = &scan->session->lake->counters;
    PlanState state = plan_prepare_cached(scan->plan, scan->error);

    if (state == PLAN_PENDING) {
        counters->cache_misses++;
        scan_submit(scan, scan_prepare);
        return;
    }
    counters->cache_hits++;
    if (state == PLAN_FAILED) {
        fail_preparing(scan);
        return;
    }
    ScanStep step = scan_walk(scan, LOOP_BYTES, LOOP_PAUSES);

    if (step == STEP_PAUSE)
        scan_submit(scan, scan_run_turn);
    else
        scan_finish(scan, step == STEP_END);
}

/* Expiry may have removed files of the page between finding the page and loading the table. */
static bool check_page_unexpired(const CatalogScan *scan)
{
    DbConnection *db;

    if (!session_borrow_db(scan->session, &db, scan->error))
        return false;
    bool unexpired = feed_check_unexpired(db, scan->page, scan->error);

    db_release(db);
    return unexpired;
}

void scan_prepare(WorkItem *item)
{
    CatalogScan *scan = CONTAINER_OF(item, CatalogScan, item);

    item->run = scan_prepare;
    LakeHandle *lake = lake_hold(scan->session->lake);
    PlanState state = plan_prepare(scan->plan, item, scan->error);

    if (state == PLAN_READY && scan->after_prepare != NULL)
        state = scan->after_prepare(scan);
    lake_release(lake);
    /* Another request is loading one of the tables, and `item` runs again when it is done. */
    if (state == PLAN_PENDING)
        return;
    if (state == PLAN_FAILED)
        fail_preparing(scan);
    else if (scan->page != NULL && !check_page_unexpired(scan))
        scan_finish(scan, false);
    else
        scan_run_turn(item);
}

/* Only sending shows that a client has left, so a plan that prunes without finding anything must end by itself. */
static bool check_silence(CatalogScan *scan, int64_t turn_micros)
{
    scan->silent_micros += turn_micros;
    return scan->page != NULL || scan->silent_micros <= SILENT_SECONDS_LIMIT * INT64_C(1000000) ||
           error_set(scan->error, ERROR_TOO_LARGE, "pruning took more than the limit of %d seconds",
                     SILENT_SECONDS_LIMIT);
}

void scan_run_turn(WorkItem *item)
{
    CatalogScan *scan = CONTAINER_OF(item, CatalogScan, item);
    int64_t began = clock_monotonic_micros();
    ScanStep step = scan_walk(scan, TURN_BYTES, TURN_PAUSES);

    if (step != STEP_PAUSE) {
        scan_finish(scan, step == STEP_END);
    } else if (scan->sink->output.size >= TURN_BYTES) {
        scan->silent_micros = 0;
        scan->sink->flush(scan->sink);
    } else if (check_silence(scan, clock_monotonic_micros() - began)) {
        scan_submit(scan, scan_run_turn);
    } else {
        scan_finish(scan, false);
    }
}

void catalog_scan_resume(CatalogScan *scan)
{
    scan_submit(scan, scan_run_turn);
}

void catalog_scan_cancel(CatalogScan *scan)
{
    release(scan);
}
