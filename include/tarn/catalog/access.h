/*
 * The catalog's calls on a lake's tokens and grants. Tokens are for the lake's admins. A grant is for the admins of the
 * schema or table that it is on. A change applies on this replica as soon as the call returns, and on the others within
 * seconds. Every call blocks.
 */
#ifndef TARN_CATALOG_ACCESS_H
#define TARN_CATALOG_ACCESS_H

#include "tarn/catalog.h"
#include "tarn/lake/access.h"
#include "tarn/lake/page.h"

/* ---- Tokens ---- */

typedef struct {
    AccessTokens tokens; /* in ascending id */
    int64_t next_id;     /* where the next page starts; NONE on the last */
} TokenPage;

bool catalog_list_tokens(const CatalogSession *session, const PageRequest *request, TokenPage *page, Error *error);
/* This is the only time that anyone gets the secret. */
bool catalog_create_token(const CatalogSession *session, const TokenRequest *request, AccessToken *token,
                          const char **secret, Error *error);
/* Its grants go with it. */
bool catalog_revoke_token(const CatalogSession *session, const char *name, AccessToken *token, Error *error);

/* ---- Grants ---- */

typedef struct {
    Grant grant;
    const char *object_name; /* the newest; NULL for the lake, and once expiry has removed the object */
    bool is_dropped;
} GrantInfo;

typedef VECTOR(GrantInfo) GrantInfos;

typedef struct {
    const char *schema, *table; /* at most one; with neither, every grant of the lake */
    PageRequest page;
} GrantListRequest;

typedef struct {
    GrantInfos grants; /* in ascending id */
    int64_t next_id;   /* where the next page starts; NONE on the last */
} GrantPage;

/* The caller's own rights, as grants without ids or holders. Any caller may ask. */
bool catalog_list_own_grants(const CatalogSession *session, GrantInfos *grants, Error *error);
bool catalog_list_grants(const CatalogSession *session, const GrantListRequest *request, GrantPage *page, Error *error);
/* Changes the level if the holder has a grant on that object already. */
bool catalog_add_grant(const CatalogSession *session, const GrantRequest *request, GrantInfo *grant, Error *error);
/* A grant that the caller may not remove fails just as one that does not exist. */
bool catalog_remove_grant(const CatalogSession *session, int64_t id, GrantInfo *grant, Error *error);

#endif
