/* What each caller holds of a shared limit. */
#include "shares.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "tarn/base/memory.h"
#include "tarn/base/thread.h"

/* Only a caller who holds something has one. */
typedef struct {
    char *caller;
    size_t held;
    UT_hash_handle hh;
} CallerShare;

struct Shares {
    pthread_mutex_t mutex;
    CallerShare *by_caller;
    size_t held;
};

Shares *shares_new(void)
{
    Shares *shares = memory_alloc(sizeof(Shares));

    pthread_mutex_init(&shares->mutex, NULL);
    return shares;
}

void shares_free(Shares *shares)
{
    pthread_mutex_destroy(&shares->mutex);
    free(shares);
}

bool shares_take(Shares *shares, const char *caller, size_t amount, size_t limit)
{
    CallerShare *share;

    pthread_mutex_lock(&shares->mutex);
    HASH_FIND_STR(shares->by_caller, caller, share);
    if (share == NULL) {
        share = memory_alloc(sizeof(CallerShare));
        share->caller = memory_copy_text(caller);
        HASH_ADD_KEYPTR(hh, shares->by_caller, share->caller, strlen(share->caller), share);
    }
    size_t left_by_others = limit - MIN_OF(limit, shares->held - share->held);
    bool fits = share->held == 0 || share->held + amount <= left_by_others / 2;

    if (fits) {
        share->held += amount;
        shares->held += amount;
    }
    pthread_mutex_unlock(&shares->mutex);
    return fits;
}

void shares_return(Shares *shares, const char *caller, size_t amount)
{
    CallerShare *share;

    pthread_mutex_lock(&shares->mutex);
    HASH_FIND_STR(shares->by_caller, caller, share);
    shares->held -= amount;
    if (share != NULL && (share->held -= amount) == 0) {
        HASH_DEL(shares->by_caller, share);
        free(share->caller);
        free(share);
    }
    pthread_mutex_unlock(&shares->mutex);
}
