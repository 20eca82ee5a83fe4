/*
 * Noticing that a failover or a restore may have lost snapshots, and keeping their ids from being used again.
 *
 * Tarn then adds two empty snapshots with a gap in all ids between them. The first takes the id that a DuckDB
 * transaction may be about to use. The ids from the last snapshot that surely survived to the second are ambiguous: a
 * client may know one of them as another snapshot. docs/operators/recovery.md tells what users see.
 */
#ifndef TARN_DB_HISTORY_H
#define TARN_DB_HISTORY_H

#include "tarn/db.h"

/* Remembers a committed snapshot, so that its loss is noticed. */
void database_note_head(Database *database, const Snapshot *head);
/* Whether snapshots may have been lost, and there is no gap for them yet. */
void db_read_needs_gap(DbConnection *db, bool *needs_gap);
/* Leaves the gap if one is needed. Call it outside any transaction. Each new connection does so first. */
bool db_check_history(DbConnection *db, Error *error);

/* Snapshots as writers name them. `times` is parallel to `ids`, with NONE where there is none. */
typedef struct {
    IdList ids, times;
} BaseSnapshots;

/* The positions of the bases that may not be what their writer read, ascending. */
void db_read_ambiguous_bases(DbConnection *db, Arena *arena, const BaseSnapshots *bases, IdList *positions);
void db_assert_bases(DbConnection *db, const BaseSnapshots *bases);
/* Fills the conflict for such a snapshot. Always false. */
bool snapshot_refuse_ambiguous(int64_t id, bool has_time, Error *error);

#endif
