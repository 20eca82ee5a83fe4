/*
 * A page of a table's change feed, and the request for one. A page is a range of whole snapshots, with the files and
 * inlined rows that hold its changes at the time of asking. So a flush or a compaction between two pages does no harm.
 */
#ifndef TARN_LAKE_FEED_H
#define TARN_LAKE_FEED_H

#include "tarn/lake/names.h"
#include "tarn/lake/rights.h"
#include "tarn/lake/table.h"

typedef struct {
    const ObjectName *table; /* NULL to go by `table_id` alone */
    int64_t table_id;        /* may be NONE */
    SnapshotChoice after;    /* AT_HEAD for none: then the consumer's position, or else the table's beginning */
    SnapshotChoice through;
    const char *consumer; /* may be NULL */
    int64_t limit;        /* of FeedPage.snapshots */
    const Rights *rights;
} FeedRequest;

/* A file that ended, and one with the same bytes and row ids that began in the same snapshot. */
typedef struct {
    int64_t old_id, new_id;
} ReplacedFile;

typedef VECTOR(ReplacedFile) ReplacedFiles;

/* An inlined row that ended at `snapshot`, and began there again with the same values, to last until `end`. */
typedef struct {
    int64_t row_id, snapshot, end;
} RepeatedRow;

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
    /* The snapshots that may have ended rows only to begin them again unchanged, as a restore does; ascending. */
    IdList repeating;
    ReplacedFiles replaced_files;      /* in those */
    VECTOR(RepeatedRow) repeated_rows; /* likewise; by id, then snapshot */
} FeedPage;

#endif
