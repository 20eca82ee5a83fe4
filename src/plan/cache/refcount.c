/* Allocating, holding and releasing counted objects. */
#include "refcount.h"

#include <stdlib.h>

#include "tarn/base/memory.h"

void *refcount_new(atomic_size_t *bytes_used, size_t size)
{
    RefCounted *counted = memory_alloc(size);

    atomic_init(&counted->references, 1);
    counted->bytes = size;
    counted->bytes_used = bytes_used;
    *bytes_used += size;
    return counted;
}

void *refcount_new_with_arena(atomic_size_t *bytes_used, size_t size)
{
    RefCounted *counted = refcount_new(bytes_used, size);

    counted->arena = arena_new();
    return counted;
}

void refcount_charge_arena(void *object)
{
    RefCounted *counted = object;

    counted->bytes += arena_size(counted->arena);
    *counted->bytes_used += arena_size(counted->arena);
}

void *refcount_hold(void *object)
{
    if (object != NULL)
        atomic_fetch_add_explicit(&((RefCounted *)object)->references, 1, memory_order_relaxed);
    return object;
}

void refcount_release(void *object)
{
    /* A loop, because a chain of inlined chunks can be too long to follow by recursion. */
    for (RefCounted *counted = object, *next; counted != NULL && --counted->references == 0; counted = next) {
        next = counted->release_parts == NULL ? NULL : counted->release_parts(counted);
        *counted->bytes_used -= counted->bytes;
        arena_free(counted->arena);
        free(counted);
    }
}
