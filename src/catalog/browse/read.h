/* The read transaction in which a browse call runs, and the snapshot that a page of a list shows. */
#ifndef TARN_CATALOG_BROWSE_READ_H
#define TARN_CATALOG_BROWSE_READ_H

#include "catalog/lake.h"
#include "tarn/catalog/browse.h"

/* Borrows a connection for a transaction that has yet to begin. Give it back with db_release(transaction->db). */
static inline bool browse_connect(const CatalogSession *session, ReadTransaction *transaction, Error *error)
{
    *transaction = (ReadTransaction){.planner = session->lake->planner, .arena = session->arena};
    return session_borrow_db(session, &transaction->db, error);
}

/* A later page goes by its cursor, because a time or a tag may have come to mean another snapshot since the first. */
static inline bool browse_begin_page(ReadTransaction *transaction, const SnapshotChoice *at, const PageCursor *cursor,
                                     Error *error)
{
    SnapshotChoice pinned = {.kind = AT_ID, .number = cursor->snapshot, .time_of_id = cursor->snapshot_time};

    return read_transaction_begin(transaction, cursor->start == NONE ? at : &pinned, error);
}

static inline PageCursor browse_next_page(const ReadTransaction *transaction, int64_t start)
{
    return (PageCursor){start, transaction->snapshot.id, transaction->snapshot.time};
}

/* Whether a snapshot with these changes belongs to the table's history. */
static inline bool browse_changes_table(const TableHistory *table, int64_t snapshot, const Changes *changes)
{
    /* The log has no id for a table that is created or renamed. */
    VECTOR_EACH (version, &table->versions) {
        if (version->life.begin == snapshot)
            return true;
    }
    return (changes_effects_on_table(changes, table->id).certain & ~(EffectSet)EFFECT_NAMES) != 0;
}

#endif
