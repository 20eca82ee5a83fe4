/* What the history of a lake shows to a caller who may not read all of it. */
#ifndef TARN_API_BROWSE_HISTORY_VISIBILITY_H
#define TARN_API_BROWSE_HISTORY_VISIBILITY_H

#include "api/call/call.h"
#include "tarn/db/list.h"

/* `*seen` is NULL for a caller who sees everything. The functions below then do nothing. */
bool history_load_visible(Call *call, DbConnection *db, const VisibleObjects **seen);
/* Sets `hides_note` of the records, newest first, whose commits also set a hidden option or changed a tag. */
bool history_hide_unlogged(DbConnection *db, Arena *arena, const VisibleObjects *seen, SnapshotRecords *records,
                           Error *error);
/* Leaves out the changes that the caller may not see. If there are any, it hides the note, which may be about them. */
bool history_hide_changes(DbConnection *db, Arena *arena, const VisibleObjects *seen, SnapshotRecord *record,
                          Changes *changes, Error *error);

#endif
