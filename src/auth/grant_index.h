/*
 * Finding a caller's rights in lists of tokens and grants. The lists are sorted and searched, so that the grants of
 * others do not slow a caller down. Nothing here does I/O or takes a lock.
 */
#ifndef TARN_AUTH_GRANT_INDEX_H
#define TARN_AUTH_GRANT_INDEX_H

#include "tarn/lake/access.h"
#include "tarn/lake/caller.h"

typedef struct {
    AccessTokens tokens;
    Grants grants;
} GrantIndex;

/* Call it after filling the lists, and before the functions below. */
void grant_index_sort(GrantIndex *index);
/* NULL if there is none. It may have expired. */
const AccessToken *grant_index_find_token(const GrantIndex *index, const char *secret_hash);
/* These two add to `rights`, and leave its objects in order. */
void grant_index_add_token_rights(const GrantIndex *index, Arena *arena, int64_t token_id, Rights *rights);
void grant_index_add_claim_rights(const GrantIndex *index, Arena *arena, const Claims *claims, Rights *rights);

#endif
