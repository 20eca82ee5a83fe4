/*
 * A transaction that writes part of a commit before it takes the writers' lock. Each attempt of the commit runs in a
 * savepoint of it. tarn/db.h says how statements are queued.
 */
#ifndef TARN_DB_STAGING_H
#define TARN_DB_STAGING_H

#include "tarn/db.h"

/* Begins it, and waits until the lake has no other such transaction. The holder of the writers' lock never does. */
void db_begin_staging(DbConnection *db);
/* What has been written so far outlasts the attempts. */
bool db_end_staging(DbConnection *db, Error *error);
/* Takes the place of db_ready, which would replace a lost connection by one without the transaction. */
bool db_is_usable(const DbConnection *db);
/* Takes the place of db_begin_write. It fails unless the transaction is still the one that db_end_staging left. */
void db_begin_staged_write(DbConnection *db);
/* Undoes an attempt, and gives up its locks. False if the transaction has ended, by a commit or otherwise. */
bool db_rollback_staged_write(DbConnection *db);

/* Lets PostgreSQL begin on the rows that have gathered. Only for a transaction that has claimed its snapshot id. */
void db_send_gathered(DbConnection *db);

/* The paths, as stored, of the data files and the scheduled files with ids from `first_file_id` on. */
void db_read_paths_since(DbConnection *db, Arena *arena, int64_t first_file_id, TextList *paths);

#endif
