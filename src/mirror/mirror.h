/* What the three kinds of request share: loading a table, planning and exporting. */
#ifndef TARN_MIRROR_MIRROR_H
#define TARN_MIRROR_MIRROR_H

#include "tables.h"

struct Mirror {
    const LakeContext *lake;
    Planner *planner;
    TableMemories *memories;
    atomic_bool is_stopping;
};

/* Generates files, and ends the store's transaction. */
typedef bool MirrorWork(ListMaker *maker, void *context, Error *error);

/*
 * Runs `work` on an open store, and again if a clean-up or a writer came between. `table` is the newest that the
 * request sees. Blocks.
 */
bool mirror_run(Mirror *mirror, const Table *table, const TableMemory *memory, MirrorWork *work, void *context,
                Error *error);
bool lease_is_fresh(int64_t leased_at);
/* Notes that a snapshot which has just been built may be given out. */
void snapshot_note_lease(MirrorSnapshot *snapshot, const Store *store, const SnapshotRequest *request);

#endif
