/*
 * Making and removing tokens and grants, for the catalog module and for `tarn token`. Each change is one transaction,
 * under a lock that only such changes take, and blocks. After a failure, the caller rolls the connection back.
 */
#ifndef TARN_AUTH_ACCESS_H
#define TARN_AUTH_ACCESS_H

#include "tarn/db/access.h"

/* These two are for an admin of the lake, which the caller has checked. The secret is not stored anywhere. */
bool access_create_token(DbConnection *db, Arena *arena, const TokenRequest *request, AccessToken *token,
                         const char **secret, Error *error);
bool access_revoke_token(DbConnection *db, Arena *arena, const char *name, AccessToken *token, Error *error);

/*
 * Finds the schema or table that `request` names, at the newest snapshot, and puts its id in `grant`. This and the
 * functions below fail unless `rights` have admin on the object, or on the lake if none is named.
 */
bool access_find_object(DbConnection *db, Arena *arena, const Rights *rights, const GrantRequest *request, Grant *grant,
                        Error *error);
/* The grant counts against the quota of `caller_name`, unless that is an admin of the lake. */
bool access_add_grant(DbConnection *db, Arena *arena, const Rights *rights, const char *caller_name,
                      const GrantRequest *request, Grant *grant, Error *error);
bool access_remove_grant(DbConnection *db, Arena *arena, const Rights *rights, int64_t id, Grant *grant, Error *error);

#endif
