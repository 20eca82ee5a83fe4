/*
 * A table at the newest snapshot, with its history and its options. The scheduler, the planning of tasks and the check
 * all begin by loading one.
 */
#ifndef TARN_MAINTAIN_TABLE_STATE_H
#define TARN_MAINTAIN_TABLE_STATE_H

#include "tarn/db/list.h"
#include "tarn/plan.h"

typedef struct {
    Snapshot head;
    const TableHistory *history;
    bool is_live; /* false if the table has been dropped; `table` and `options` are then empty */
    Table table;
    ListedOptions options;
} TableState;

/*
 * Begins a read transaction and leaves it open, so that the caller can read more at the same snapshot. The definition
 * never comes from the cache, which can miss a change: a rewrite would then drop the values of a column that it does
 * not know.
 */
bool table_state_load(DbConnection *db, Arena *arena, int64_t table_id, TableState *state, Error *error);
/* Whether the option auto_compact is off. */
bool table_opts_out(const TableState *state);
/* A file below this size is worth joining with others. */
int64_t small_file_size(const ListedOptions *options);

#endif
