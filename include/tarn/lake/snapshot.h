/*
 * Snapshots. Each commit to a lake makes one, with the next id. A row of the catalog is not overwritten: it records the
 * snapshots in which it holds, which is what lets a read choose an earlier one.
 */
#ifndef TARN_LAKE_SNAPSHOT_H
#define TARN_LAKE_SNAPSHOT_H

#include "tarn/base/common.h"

#define FOREVER INT64_MAX

/* The snapshots in which a catalog row holds: from `begin`, up to but not including `end`. */
typedef struct {
    int64_t begin, end;
} Lifetime;

static inline bool lifetime_holds(Lifetime life, int64_t snapshot)
{
    return life.begin <= snapshot && snapshot < life.end;
}

typedef struct {
    int64_t id;
    int64_t time; /* microseconds from 1970 */
    int64_t schema_version, next_catalog_id, next_file_id;
} Snapshot;

/* What the writer of a snapshot said about it. Each may be NULL. */
typedef struct {
    const char *author, *message, *extra_info;
} CommitNote;

/* Which snapshot a read wants. Zeroed is the newest. */
typedef struct {
    enum {
        AT_HEAD,
        AT_ID,
        AT_TIME,
        AT_TAG,
    } kind;
    int64_t number; /* the id or the time */
    const char *tag;
    int64_t time_of_id; /* the time that the caller knows the id by, or 0 */
    bool is_position;   /* the caller builds on what it read there, so an ambiguous id is refused */
} SnapshotChoice;

/* Ids of snapshots or of files. Both ends are included. */
typedef struct {
    int64_t first, last;
} IdRange;

#endif
