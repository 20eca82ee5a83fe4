/*
 * The change feed: finding the snapshots of a page, telling which files and inlined rows of a scan belong to it, and
 * waiting for a table to change.
 */
#ifndef TARN_PLAN_FEED_H
#define TARN_PLAN_FEED_H

#include "tarn/lake/feed.h"
#include "tarn/plan/definitions.h"

/* ---- Pages ---- */

/* The table that a name, an id or both mean at a snapshot. An id alone also finds a table that does not exist then. */
bool feed_find_table(ReadTransaction *transaction, const Rights *rights, const ObjectName *name, int64_t table_id,
                     int64_t snapshot, const TableHistory **history, Error *error);
/* Begins the transaction, and leaves it open. */
bool feed_find_page(ReadTransaction *transaction, const FeedRequest *request, FeedPage *page, Error *error);
/* A scan, at snapshot `last`, that yields at least all that the page needs. */
ScanRequest feed_scan_request(const FeedPage *page);
/* Call it once that scan is prepared: expiry may have removed files since the page was found. */
bool feed_check_unexpired(DbConnection *db, const FeedPage *page, Error *error);
/* Fills the page's `repeated_rows` from that scan, before its rows are read. Blocks. */
bool feed_find_repeated_rows(Scan *scan, Arena *arena, FeedPage *page, Error *error);
/* Whether a file may hold a change of the page. */
bool feed_needs_file(const FeedPage *page, const PlannedFile *planned);
/* Whether an inlined row is one. The first version of a repeated row stands for all, and gets the end of the last. */
bool feed_needs_row(const FeedPage *page, InlinedRow *row);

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
