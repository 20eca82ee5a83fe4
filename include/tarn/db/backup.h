/* What a backup and a restore need besides pg_dump and pg_restore. */
#ifndef TARN_DB_BACKUP_H
#define TARN_DB_BACKUP_H

#include "tarn/db.h"

/* Patterns as pg_dump reads them. A lake has a few dozen of the first kind besides any number of the second. */
#define CATALOG_TABLES_PATTERN "(ducklake|tarn)_*"
#define INLINED_TABLES_PATTERN "ducklake_inlined_(data|delete)_[0-9][0-9_]{0,}"

const char *database_schema(const Database *database);
/* The tables of inlined rows and deletes. It takes no lock on them. */
void db_read_inlined_table_names(DbConnection *db, Arena *arena, TextList *names);
/* How many locks the server has room for, among all its sessions. */
void db_read_lock_capacity(DbConnection *db, int64_t *count);

/* Of the servers that a URL may lead to, the one that was reached. `ip` is empty for a Unix socket. */
typedef struct {
    const char *host, *ip, *port;
} ServerAddress;

ServerAddress db_server_address(const DbConnection *db, Arena *arena);
bool database_find_primary(const char *url, Arena *arena, ServerAddress *address, Error *error);

/*
 * Makes the schema, or drops what is left of a lake in it, a few tables at a time. It refuses a lake that has
 * snapshots, unless it `replaces` that.
 */
bool database_prepare_restore(const char *url, const char *schema, bool replaces, Error *error);

#endif
