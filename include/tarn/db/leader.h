/*
 * The two locks of a lake's maintenance. The leader's lock says which replica takes the jobs, and is held for as long
 * as that replica runs, on one connection for all the lakes of a database. The worker's lock is held while the leader
 * works, on the connection that does the work. So a job that loses its lock fails at its next statement, and a new
 * leader starts nothing while a job of the former one still runs.
 */
#ifndef TARN_DB_LEADER_H
#define TARN_DB_LEADER_H

#include "tarn/db.h"

/* Begins as zero. */
typedef struct {
    int64_t key;
    int64_t session; /* which connection holds the lock, counted from 1; or 0 if this replica does not lead */
} Leadership;

/* Takes the leader's lock of the lake of `db`, unless someone has it. Fails if it was held and has been lost. */
bool db_try_to_lead(DbConnection *db, Leadership *leadership, Error *error);
void db_resign(Database *database, Leadership *leadership);

/* Takes the worker's lock, unless someone has it. After a failure of either call, discard the connection. */
bool db_try_to_work(DbConnection *db, const Leadership *leadership, bool *works, Error *error);
/* The same for loads, which run beside the other jobs under a lock of their own. */
bool db_try_to_load(DbConnection *db, bool *loads, Error *error);
/* Call it after either, whether or not that got the lock. */
bool db_stop_working(DbConnection *db, Error *error);

#endif
