/* Which catalog a connection has reached, and whether that is a copy of another. */
#ifndef TARN_DB_IDENTITY_H
#define TARN_DB_IDENTITY_H

#include "tarn/db.h"
#include "tarn/lake/owner.h"

/* Fails on a standby that has not been promoted. */
bool db_read_identity(DbConnection *db, Arena *arena, CatalogIdentity *identity, Error *error);
/*
 * Whether `other` is the catalog `own` of this connection, perhaps under an earlier name, or one that was dropped and
 * whose place `own` has taken.
 */
bool db_is_same_catalog(DbConnection *db, const CatalogIdentity *own, const CatalogIdentity *other, bool *is_same,
                        Error *error);
/*
 * Whether the catalog was restored from a dump, and nothing shows that it has files of its own: neither a data path
 * that was changed since, nor a folder that was made after the dump's history. `folder_birth` is 0 if it is unknown.
 */
bool db_may_share_files(DbConnection *db, int64_t folder_birth, bool *may_share, Error *error);

#endif
