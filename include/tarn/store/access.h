/* The statements on tokens and grants. tarn/store.h says how they are queued. */
#ifndef TARN_STORE_ACCESS_H
#define TARN_STORE_ACCESS_H

#include "tarn/store.h"

typedef struct {
    int64_t id;
    const char *name, *secret_hash;
    int64_t created_at, expires_at; /* the latter may be FOREVER */
} Token;

typedef struct {
    int64_t id;
    Level level;
    int64_t token_id; /* NONE for a grant to a claim */
    const char *token, *claim, *claim_value;
    int64_t schema_id, table_id; /* at most one is not NONE */
} Grant;

typedef VECTOR(Token) Tokens;
typedef VECTOR(Grant) Grants;

/* Whether there are tables of tokens and grants to read. A lake that is served read-only may have none. */
bool store_has_access_tables(Store *store, bool *has, Error *error);
/* A text that changes whenever a token or a grant does, also by hand. */
bool store_load_access_version(Store *store, Arena *arena, const char **version, Error *error);
/* Begins a transaction, and waits for others who change tokens or grants. */
void store_begin_access_change(Store *store);
void store_count_tokens(Store *store, int64_t *count);
/* Those that one caller has made. A NULL `grantor` stands for the admins of the lake. */
void store_count_grants(Store *store, const char *grantor, int64_t *count);

/* Lists begin at id `first`, in ascending id. Names match without regard to ASCII case. */
void store_read_tokens(Store *store, Arena *arena, int64_t first, int64_t limit, Tokens *tokens);
void store_read_token(Store *store, Arena *arena, const char *name, Tokens *found);
void store_add_token(Store *store, Arena *arena, const Token *token, Tokens *added);
/* Its grants go with it. */
void store_remove_token(Store *store, Arena *arena, const char *name, Tokens *removed);

/* With an `object_id`, only the grants on that schema or table. */
void store_read_grants(Store *store, Arena *arena, int64_t object_id, int64_t first, int64_t limit, Grants *grants);
/* Changes the level if the holder has a grant on the object already. Sets `grant->id`. */
void store_put_grant(Store *store, const char *grantor, Grant *grant);
void store_remove_grant(Store *store, int64_t id);

/* The newest name of a schema or table. */
typedef struct {
    const char *name; /* NULL once expiry has removed the object */
    IdList lineage;
    bool dropped;
} ObjectLabel;

bool store_label_object(Store *store, Arena *arena, int64_t schema_id, int64_t table_id, ObjectLabel *label,
                        Error *error);

#endif
