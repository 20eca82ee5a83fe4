/* Starting a page of the change feed: finding its snapshots, and waiting while there are none. All on the workers. */
#include "scan.h"
#include "tarn/base/clock.h"

typedef struct {
    CatalogScan scan;
    FeedRequest request;
    Watch watch;
    bool has_waited;
    FeedPage page;
    ScanRequest table_request;
} FeedScan;

static bool find_page(FeedScan *feed)
{
    CatalogScan *scan = &feed->scan;
    AuthWait afresh = {.may_block = true, .asked_at = clock_monotonic_micros()};
    DbConnection *db;

    arena_reset(scan->arena);
    /* A grant may have been revoked during the wait. */
    if (feed->has_waited && catalog_admit(scan->session, afresh, scan->error) != AUTH_PASSED)
        return false;
    feed->request.rights = scan->session->rights;
    if (!session_borrow_db(scan->session, &db, scan->error))
        return false;
    ReadTransaction transaction = {.planner = scan->session->lake->planner, .db = db, .arena = scan->arena};
    bool found = feed_find_page(&transaction, &feed->request, &feed->page, scan->error);

    db_release(db);
    return found;
}

static PlanState find_repeated_rows(CatalogScan *scan)
{
    FeedPage *page = &CONTAINER_OF(scan, FeedScan, scan)->page;

    return feed_find_repeated_rows(plan_scan(scan->plan, 0), scan->arena, page, scan->error) ? PLAN_READY : PLAN_FAILED;
}

static void plan_page(FeedScan *feed)
{
    CatalogScan *scan = &feed->scan;
    Planner *planner = scan->session->lake->planner;
    const Snapshot *last = &feed->page.last;

    scan->snapshot_request = (SnapshotRequest){.choice = {.kind = AT_ID, .number = last->id, .time_of_id = last->time},
                                               .error = scan->error};
    if (!planner_follow_now(planner, &scan->snapshot_request)) {
        scan_finish(scan, false);
        return;
    }
    feed->table_request = feed_scan_request(&feed->page);
    scan->requests = &feed->table_request;
    scan->request_count = 1;
    scan->after_prepare = find_repeated_rows;
    scan->plan = plan_new(planner, scan->arena, &scan->snapshot_request, scan->requests, scan->request_count);
    scan_prepare(&scan->item);
}

/* If this is true, the scan belongs to the watcher, which will run its work item again. */
static bool start_waiting(FeedScan *feed)
{
    const FeedPage *page = &feed->page;

    if (page->snapshots.count > 0 || page->through < page->last.id || page->dropped ||
        feed->request.through.kind != AT_HEAD || clock_monotonic_micros() >= feed->watch.deadline)
        return false;
    /* From here on it is this table and this position, whatever happens to the name, the tag or the consumer. */
    feed->request.table = NULL;
    feed->request.table_id = page->table.id;
    if (feed->request.after.kind != AT_ID)
        feed->request.after = (SnapshotChoice){.kind = AT_ID, .number = page->after, .is_position = true};
    feed->has_waited = true;
    feed->watch.table_id = page->table.id;
    feed->watch.seen = page->through;
    return watcher_add(feed->scan.session->lake->watcher, &feed->watch);
}

static void read_page(WorkItem *item)
{
    FeedScan *feed = CONTAINER_OF(item, FeedScan, scan.item);

    if (!find_page(feed))
        scan_finish(&feed->scan, false);
    else if (feed->page.inserting.count + feed->page.deleting.count > 0)
        plan_page(feed);
    else if (!start_waiting(feed))
        scan_run_turn(item);
}

void catalog_read_changes(CatalogSession *session, const FeedRequest *request, int64_t deadline, ScanSink *sink,
                          Error *error)
{
    FeedScan *feed = ARENA_NEW(session->arena, FeedScan);

    /* It has an arena of its own, so that finding the page again after each wait does not add to the session's. */
    feed->scan =
        (CatalogScan){.session = session, .sink = sink, .error = error, .arena = arena_new(), .page = &feed->page};
    feed->request = *request;
    feed->watch = (Watch){.deadline = deadline, .wake = &feed->scan.item};
    sink->scan = &feed->scan;
    scan_submit(&feed->scan, read_page);
}
