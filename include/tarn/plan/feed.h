/*
 * The change feed, which belongs to the plan module. A page is a range of whole snapshots, with the files and inlined
 * rows that hold its changes at the time of asking. So it does not matter where earlier pages found theirs.
 */
#ifndef TARN_PLAN_FEED_H
#define TARN_PLAN_FEED_H

#include "tarn/plan/definitions.h"

/* ---- Pages ---- */

typedef struct {
    const ObjectName *table; /* NULL to go by `table_id` alone */
    int64_t table_id;        /* may be NONE */
    SnapshotChoice after;    /* AT_HEAD for none: then the consumer's position, or else the table's beginning */
    SnapshotChoice through;
    const char *consumer; /* may be NULL */
    int64_t limit;        /* of FeedPage.snapshots */
    const Rights *rights;
} FeedRequest;

typedef struct {
    Table table;            /* at `last` */
    Snapshot last;          /* the end of the whole range */
    bool dropped;           /* the range was cut short, because the snapshot after `last` dropped the table */
    int64_t after, through; /* of this page */
    int64_t through_time;
    /* Ascending. A flush or compaction is in none of them, and `snapshots` is the union of the others. */
    IdList snapshots, inserting, deleting, altering;
    int64_t deletes_after; /* a delete stamped later than this belongs to the first of `deleting` from its stamp on */
    int64_t first_needed;  /* the oldest snapshot that must not have expired */
    int64_t first_new_file_id; /* files with lower ids were there at `after` */
} FeedPage;

/* The table that a name, an id or both mean at a snapshot. An id alone also finds a table that does not exist then. */
bool feed_find_table(ReadTransaction *transaction, const Rights *rights, const ObjectName *name, int64_t table_id,
                     int64_t snapshot, const TableHistory **history, Error *error);
/* Begins the transaction, and leaves it open. */
bool feed_find_page(ReadTransaction *transaction, const FeedRequest *request, FeedPage *page, Error *error);
/* A scan, at snapshot `last`, that yields at least all that the page needs. */
ScanRequest feed_scan_request(const FeedPage *page);
/* Call it once that scan is prepared: expiry may have removed files since the page was found. */
bool feed_check_unexpired(DbConnection *db, const FeedPage *page, Error *error);
/* Whether a file may hold a change of the page, and whether an inlined row is one. */
bool feed_needs_file(const FeedPage *page, const PlannedFile *planned);
bool feed_needs_row(const FeedPage *page, const InlinedRow *row);

/* ---- Waiting ---- */

/* Reads a lake's log for all who wait, and is idle while nobody does. */
typedef struct Watcher Watcher;

typedef struct Watch {
    int64_t table_id;
    int64_t seen;     /* the last snapshot that is known not to matter */
    int64_t deadline; /* on the monotonic clock */
    WorkItem *wake;   /* runs on the pool at the deadline, or when the table may have changed */
    bool due;
    struct Watch *next;
} Watch;

Watcher *watcher_start(Database *database, Pool *pool);
/* False, and nothing happens, once the watcher has been dismissed. */
bool watcher_add(Watcher *watcher, Watch *watch);
/* Wakes all who wait, and takes no more. Does not block. */
void watcher_dismiss(Watcher *watcher);
void watcher_stop(Watcher *watcher);

#endif
