/*
 * A limit that callers share, divided so that none can take all of it: each may hold half of what the others leave.
 * Any thread may use it.
 */
#ifndef TARN_HTTP_SHARES_H
#define TARN_HTTP_SHARES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct Shares Shares;

Shares *shares_new(void);
/* Everything must have been returned. */
void shares_free(Shares *shares);
/* A caller who holds nothing is never refused, so the limit itself needs a check of its own. */
bool shares_take(Shares *shares, const char *caller, size_t amount, size_t limit);
void shares_return(Shares *shares, const char *caller, size_t amount);

#endif
