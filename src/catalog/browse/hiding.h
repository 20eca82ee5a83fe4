/*
 * What the history of a lake shows to a caller who may not read all of it. The change log names most objects by id, but
 * a created one only by its name, which a hidden object may have had at another time. No I/O.
 */
#ifndef TARN_CATALOG_BROWSE_HIDING_H
#define TARN_CATALOG_BROWSE_HIDING_H

#include "tarn/db/visibility.h"

typedef struct {
    VisibleObjects objects;
    Schemas schemas; /* the visible ones, by id */
} VisibleHistory;

/*
 * Removes the changes of a snapshot that the caller may not see. Returns whether they may see its note, which is only
 * if they see some change and all of them: the note may be about any part of the commit.
 */
bool hide_changes(const VisibleHistory *visible, int64_t snapshot, Changes *changes);

#endif
