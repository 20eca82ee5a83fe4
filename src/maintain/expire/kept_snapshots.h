/*
 * The ranges of snapshot ids that an expire job keeps. The job builds them while it goes through the snapshots, and
 * then removes every catalog row whose lifetime overlaps none of them. Nothing here does I/O.
 */
#ifndef TARN_MAINTAIN_EXPIRE_KEPT_SNAPSHOTS_H
#define TARN_MAINTAIN_EXPIRE_KEPT_SNAPSHOTS_H

#include "tarn/db/rewrite.h"

/* Adds the ids from `first` through `last`, which must come after all that were added before. */
void kept_snapshots_add(Arena *arena, KeptSnapshots *kept, int64_t first, int64_t last);
/* Whether a kept snapshot lies within the lifetime. */
bool kept_snapshots_overlap(const KeptSnapshots *kept, Lifetime life);

#endif
