/*
 * For each table that has lately been given values, the definition that the committer then had. The thread that submits
 * a commit parses its values for that definition, without asking the database. An entry is only a guess: it is never
 * invalidated, and the committer checks it under the lock. Any thread may call these.
 */
#ifndef TARN_COMMIT_PREPARE_RECENT_TABLES_H
#define TARN_COMMIT_PREPARE_RECENT_TABLES_H

#include "commit/transaction/shared_table.h"

typedef struct RecentTables RecentTables;

RecentTables *recent_tables_new(void);
void recent_tables_free(RecentTables *tables);
/* Replaces the entry with the same name. Once there are too many, or they are too large, all others are forgotten. */
void recent_tables_add(RecentTables *tables, SharedTable *table);
/* A new reference, or NULL. */
SharedTable *recent_tables_find(RecentTables *tables, const char *lower_name);

#endif
