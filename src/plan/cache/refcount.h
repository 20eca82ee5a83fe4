/*
 * Immutable objects that are counted by reference: definitions, indexes and their parts. Each adds its size to the
 * cache's count of bytes for as long as anyone holds it, whether or not the cache still lists it.
 */
#ifndef TARN_PLAN_CACHE_REFCOUNT_H
#define TARN_PLAN_CACHE_REFCOUNT_H

#include <stdatomic.h>

#include "tarn/plan.h"

/* The first member of each such object. */
typedef struct RefCounted {
    atomic_size_t references;
    size_t bytes;
    atomic_size_t *bytes_used; /* the cache's total */
    Arena *arena;              /* freed with the object; may be NULL */
    /* Releases what the object holds. It may return one of those for the caller to release, to avoid recursion. */
    struct RefCounted *(*release_parts)(struct RefCounted *self);
} RefCounted;

/* A zeroed object with one reference. */
void *refcount_new(atomic_size_t *bytes_used, size_t size);
/* The same with an arena of its own. Call refcount_charge_arena once that is filled. */
void *refcount_new_with_arena(atomic_size_t *bytes_used, size_t size);
void refcount_charge_arena(void *object);
/* Both accept NULL. */
void *refcount_hold(void *object);
void refcount_release(void *object);

#endif
