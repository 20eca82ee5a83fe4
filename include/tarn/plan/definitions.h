/*
 * Table definitions, through the cache that plans use. This is how every reader gets one: the browse calls, the change
 * feed, consumers and plans themselves.
 *
 * A ReadTransaction begins by reading the lake's head and the changes that lead to it, which tells the cache what has
 * gone stale. A cached definition is used only if it is the one that the transaction would read. Otherwise the
 * transaction loads it, and leaves it in the cache. The caller's arena holds a counted reference to the definition, so
 * it stays valid until that arena is freed or reset.
 *
 * Comments are part of a definition. Options and tags are not, because they change without a snapshot.
 */
#ifndef TARN_PLAN_DEFINITIONS_H
#define TARN_PLAN_DEFINITIONS_H

#include "tarn/plan.h"

/* A transaction in which every read sees one state of the lake. db_rollback or db_release ends it. */
typedef struct {
    /* Set by the caller. */
    Planner *planner; /* NULL to read definitions afresh and cache none, as maintenance does */
    DbConnection *db;
    Arena *arena;
    /* Set once it has begun. */
    Snapshot head;
    Snapshot snapshot; /* the chosen one */
    struct ReadStart *start;
} ReadTransaction;

/*
 * Begins the transaction and finds the chosen snapshot, in one round trip. `choice` may be NULL for the head. Also
 * refuses a lake whose format has become one that Tarn does not know.
 */
bool read_transaction_begin(ReadTransaction *transaction, const SnapshotChoice *choice, Error *error);
/* The same in two steps. Statements that the caller queues between them share the round trip. */
void read_transaction_queue_begin(ReadTransaction *transaction, const SnapshotChoice *choice);
bool read_transaction_await_begin(ReadTransaction *transaction, Error *error);

/* ---- In a transaction. A table that `rights` hide fails just as one that does not exist. ---- */

/* The table that has this name at `snapshot`, as it is then. */
bool definition_find(ReadTransaction *transaction, const Rights *rights, const ObjectName *name, int64_t snapshot,
                     Table *table, Error *error);
/*
 * Also finds a table that has been dropped, until its last snapshot expires. After that it fails with table_not_found,
 * and gives a history without versions.
 */
bool definition_find_by_id(ReadTransaction *transaction, const Rights *rights, int64_t table_id,
                           const TableHistory **history, Error *error);

/* ---- Without blocking ---- */

/* The table that had this name at the last head that the cache saw, if it is cached. It may have changed since. */
bool definition_find_cached(Planner *planner, Arena *arena, const Rights *rights, const ObjectName *name, Table *table);
/* Whether a definition from the cache is exactly the one that the transaction, which has begun, would read. */
bool definition_is_current(const ReadTransaction *transaction, const TableHistory *history);

#endif
