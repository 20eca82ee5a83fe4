/* Who is calling, and what they may do. docs/operators/access.md gives the rules. */
#ifndef TARN_AUTH_H
#define TARN_AUTH_H

#include "tarn/db/access.h"
#include "tarn/lake/caller.h"

/* ---- An OpenID Connect provider ---- */

typedef struct {
    const char *issuer; /* NULL if there is none */
    const char *audience;
    const char *keys_url; /* NULL: ask the issuer's discovery document */
    const char *ca_file;  /* may be NULL */
} OidcOptions;

typedef struct Issuer Issuer;

/* Fetches nothing yet. `options` must outlive the result. */
Issuer *issuer_new(const OidcOptions *options);
void issuer_free(Issuer *issuer);
/* The next JWT waits for the keys to be fetched again. Does not block. */
void issuer_distrust_cache(Issuer *issuer);
/* Keys may come over HTTPS, or over HTTP from this machine. */
bool issuer_check_url(const char *url, Error *error);

/* Reads an Authorization header, which may be NULL, and verifies a JWT. `issuer` may be NULL. */
AuthState caller_identify(Issuer *issuer, Arena *arena, const char *header, AuthWait wait, Caller *caller,
                          Error *error);

/* ---- One lake's tokens and grants ---- */

typedef struct GrantCache GrantCache;

/* A thread of its own reads them once a second. */
GrantCache *grant_cache_start(Database *database);
void grant_cache_stop(GrantCache *grant_cache);
/* Grants on the whole lake to claims, from the configuration. They are copied. */
void grant_cache_set_fixed_grants(GrantCache *grant_cache, const Grants *grants);
/* The next look-up reads the database. Does not block. */
void grant_cache_distrust_cache(GrantCache *grant_cache);
/*
 * Fails with `unauthenticated` for a token that the lake does not have, and with `unavailable` if that cannot be known.
 * With `accept_stale`, what was last read counts however old it is. Fills in a token's name.
 */
AuthState grant_cache_find_rights(GrantCache *grant_cache, Arena *arena, Caller *caller, AuthWait wait,
                                  bool accept_stale, Rights *rights, Error *error);
/* The error for a token that a lake does not have. Always false. */
bool grant_cache_refuse_token(Error *error);

/* ---- Changing tokens and grants. Each is one transaction, and blocks. ---- */

#define TOKEN_LIMIT 10000
/* Each grantor has a quota of its own, so that none can use up another's. The lake's admins count as one. */
#define LAKE_ADMINS_GRANT_LIMIT 100000
#define CALLER_GRANT_LIMIT 10000

/* Names are as the request spells them. With neither `schema` nor `table`, it is on the lake. */
typedef struct {
    Level level;
    const char *schema, *table;
    const char *token, *claim, *claim_value; /* the holder: a token, or a claim and its value */
    const char *caller;                      /* who asks; needed unless that is an admin of the lake */
} GrantRequest;

typedef struct {
    const char *name;
    const char *expires;         /* a duration, a timestamp or `never`; NULL is 90 days */
    VECTOR(GrantRequest) grants; /* without holders */
} TokenRequest;

bool access_create_token(DbConnection *db, Arena *arena, const TokenRequest *request, AccessToken *token,
                         const char **secret, Error *error);
bool access_revoke_token(DbConnection *db, Arena *arena, const char *name, AccessToken *token, Error *error);
/* These three need admin on the object in question. `grant` gets that object's id. */
bool access_find_object(DbConnection *db, Arena *arena, const Rights *rights, const GrantRequest *request, Grant *grant,
                        Error *error);
bool access_add_grant(DbConnection *db, Arena *arena, const Rights *rights, const GrantRequest *request, Grant *grant,
                      Error *error);
bool access_remove_grant(DbConnection *db, Arena *arena, const Rights *rights, int64_t id, Grant *grant, Error *error);

#endif
