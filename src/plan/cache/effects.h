/* What a snapshot's entry in the log means for one table's rows. */
#ifndef TARN_PLAN_CACHE_EFFECTS_H
#define TARN_PLAN_CACHE_EFFECTS_H

#include "tarn/lake/changes.h"

typedef struct {
    bool inserts, deletes, alters, drops;
    bool names; /* some table was created or renamed; the log does not say which */
} Effects;

/* What is not understood may have inserted and deleted. The kinds of flush and compaction count for nothing. */
static inline Effects effects_on_table(const Changes *changes, int64_t table_id)
{
    Effects effects = {0};

    VECTOR_EACH (change, changes) {
        ChangeKind kind = change->kind;

        effects.names |= kind == CHANGE_CREATED_TABLE;
        if (kind != CHANGE_UNKNOWN && change->id != table_id)
            continue;
        effects.inserts |=
            kind == CHANGE_UNKNOWN || kind == CHANGE_INSERTED_INTO_TABLE || kind == CHANGE_INLINED_INSERT;
        effects.deletes |= kind == CHANGE_UNKNOWN || kind == CHANGE_DELETED_FROM_TABLE || kind == CHANGE_INLINED_DELETE;
        effects.alters |= kind == CHANGE_ALTERED_TABLE;
        effects.drops |= kind == CHANGE_DROPPED_TABLE;
    }
    return effects;
}

#endif
