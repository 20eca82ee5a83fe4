/* Building and searching the ranges of kept snapshots. */
#include "kept_snapshots.h"

void kept_snapshots_add(Arena *arena, KeptSnapshots *kept, int64_t first, int64_t last)
{
    IdList *through = &kept->through;

    if (through->count > 0 && through->items[through->count - 1] == first - 1) {
        through->items[through->count - 1] = last;
        return;
    }
    *VECTOR_ADD(arena, &kept->from) = first;
    *VECTOR_ADD(arena, through) = last;
}

bool kept_snapshots_overlap(const KeptSnapshots *kept, Lifetime life)
{
    size_t range = ids_lower_bound(kept->through.items, kept->through.count, life.begin);

    return life.begin < life.end && range < kept->from.count && kept->from.items[range] < life.end;
}
