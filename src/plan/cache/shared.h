/* Immutable objects that are counted by reference and charged to the cache. */
#ifndef TARN_PLAN_CACHE_SHARED_H
#define TARN_PLAN_CACHE_SHARED_H

#include <stdatomic.h>

#include "tarn/plan.h"

/* The first member of each such object. */
typedef struct Shared {
    atomic_size_t references;
    size_t bytes;
    atomic_size_t *account;
    Arena *arena; /* freed with the object; may be NULL */
    struct Shared *(*let_go)(
        struct Shared *self); /* releases what it holds, but returns one part for the caller to release */
} Shared;

/* A zeroed object with one reference. */
void *shared_new(atomic_size_t *account, size_t size);
/* The same with an arena of its own. Call shared_charge_arena once that is filled. */
void *shared_new_with_arena(atomic_size_t *account, size_t size);
void shared_charge_arena(void *object);
/* Both accept NULL. */
void *shared_hold(void *object);
void shared_release(void *object);

#endif
