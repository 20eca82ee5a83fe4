/* Working out the actions of a page of snapshots. */
#ifndef TARN_CATALOG_BROWSE_ACTIONS_H
#define TARN_CATALOG_BROWSE_ACTIONS_H

#include "hiding.h"
#include "tarn/catalog/browse.h"

typedef struct {
    const VisibleHistory *visible; /* NULL for a caller who sees everything */
    int64_t table_id;              /* NONE for the whole lake */
    bool has_records;              /* the lake has Tarn's tables */
} ActionScope;

/* Fills in `actions`, from `changes`. Call it in the transaction that listed the page. */
bool actions_describe(DbConnection *db, Arena *arena, const ActionScope *scope, SnapshotList *page, Error *error);

#endif
