/*
 * Scans: plans, and pages of the change feed. The catalog finds the snapshot, prepares the tables, and feeds what it
 * finds to a sink, as PostgreSQL's executor feeds a DestReceiver. The sink encodes it in the front end's format. When
 * enough has been encoded the scan stops until the front end resumes it, so it never runs ahead of its client.
 */
#ifndef TARN_CATALOG_SCAN_H
#define TARN_CATALOG_SCAN_H

#include "tarn/base/buffer.h"
#include "tarn/catalog.h"
#include "tarn/lake/feed.h"
#include "tarn/lake/scan.h"

typedef struct CatalogScan CatalogScan;
typedef struct ScanSink ScanSink;

/* What one scan of a table has yielded so far. */
typedef struct {
    int64_t file_count, record_count, byte_count;
    int64_t delete_count; /* of those records, the ones that are known to be deleted at the snapshot */
    bool is_partial;      /* files hold rows or deletes of later snapshots too, so fewer records may be live */
    int64_t row_count;    /* of inlined rows */
    Mappings mappings;    /* those that the files use */
} ScanTotals;

/* How well one scan of a plan was pruned. It has none of the filter's values, so all of it may be logged. */
typedef struct {
    const Table *table;
    int64_t files_total, files_planned;
    bool has_filter;
    ColumnList pruning_columns; /* those whose bounds the filter could use */
    size_t unusable_conditions; /* the parts of the filter that can prune nothing */
} ScanOutcome;

typedef VECTOR(ScanOutcome) ScanOutcomes;

/*
 * These are called in the order in which they are listed, and append to the sink's `output`. They may run on the event
 * loop, so they must not block. A file or a row is valid only during its call; the rest lasts until the scan ends.
 */
typedef struct {
    /* `page` is NULL for a plan. A page in which no snapshot has rows has no scan: `end` follows at once. */
    void (*begin)(ScanSink *sink, const Snapshot *snapshot, const FeedPage *page);
    void (*begin_scan)(ScanSink *sink, const ScanInfo *info);
    void (*file)(ScanSink *sink, const ResolvedFile *file);
    void (*end_files)(ScanSink *sink, const ScanTotals *totals);
    /* Both may be NULL. If they are set the rows are walked twice, so that a sink can list the ids without storing. */
    void (*row_id)(ScanSink *sink, int64_t row_id);
    void (*end_row_ids)(ScanSink *sink);
    /* It has a value for each of ScanInfo.columns. */
    void (*row)(ScanSink *sink, const InlinedRow *row);
    void (*end_scan)(ScanSink *sink, const ScanTotals *totals); /* may be NULL */
    void (*end)(ScanSink *sink);
} ScanEncoding;

/* A front end embeds this in its own state for the request. */
struct ScanSink {
    const ScanEncoding *encoding;
    Buffer output;
    /* Runs `item` on the event loop. If this is NULL, even a small plan of cached tables goes to a worker. */
    void (*run_on_loop)(ScanSink *sink, WorkItem *item);
    /* Runs before anything of a table is encoded, and must not block. */
    void (*note_read)(ScanSink *sink, const Table *table, int64_t snapshot);
    /* Runs once all of a plan is encoded, and must not block. The change feed does not call it. */
    void (*note_plan)(ScanSink *sink, int64_t snapshot, const ScanOutcomes *outcomes);
    /* `output` is full. Empty it, and later call catalog_scan_resume or catalog_scan_cancel. Runs on a worker. */
    void (*flush)(ScanSink *sink);
    /* The last call, from any thread. The scan has freed all that it held. Unless `succeeded`, its error is filled. */
    void (*finish)(ScanSink *sink, bool succeeded);
    CatalogScan *scan; /* set by the catalog */
};

typedef struct {
    SnapshotChoice choice;
    VECTOR(ScanRequest) scans; /* at least one; the catalog sets their rights */
} PlanRequest;

/*
 * These two start a scan and do not block. It may finish on another thread before they return. The session, the sink,
 * the error and whatever the request points to must last until it has finished or is cancelled.
 */
void catalog_plan(CatalogSession *session, PlanRequest *request, ScanSink *sink, Error *error);
/* While the page would be empty, it waits for a change until `deadline`, which is on the monotonic clock. */
void catalog_read_changes(CatalogSession *session, const FeedRequest *request, int64_t deadline, ScanSink *sink,
                          Error *error);

/* After `flush`: continues on a worker. Does not block. */
void catalog_scan_resume(CatalogScan *scan);
/* After `flush`: frees all that the scan holds, and calls the sink no more. Does not block. */
void catalog_scan_cancel(CatalogScan *scan);

#endif
