#include "shared.h"

#include <stdlib.h>

#include "tarn/base/memory.h"

void *shared_new(atomic_size_t *account, size_t size)
{
    Shared *shared = memory_alloc(size);

    atomic_init(&shared->references, 1);
    shared->bytes = size;
    shared->account = account;
    *account += size;
    return shared;
}

void *shared_new_with_arena(atomic_size_t *account, size_t size)
{
    Shared *shared = shared_new(account, size);

    shared->arena = arena_new();
    return shared;
}

void shared_charge_arena(void *object)
{
    Shared *shared = object;

    shared->bytes += arena_size(shared->arena);
    *shared->account += arena_size(shared->arena);
}

void *shared_hold(void *object)
{
    if (object != NULL)
        atomic_fetch_add_explicit(&((Shared *)object)->references, 1, memory_order_relaxed);
    return object;
}

void shared_release(void *object)
{
    /* A loop, because a chain of inlined chunks can be too long to follow by recursion. */
    for (Shared *shared = object, *next; shared != NULL && --shared->references == 0; shared = next) {
        next = shared->let_go == NULL ? NULL : shared->let_go(shared);
        *shared->account -= shared->bytes;
        arena_free(shared->arena);
        free(shared);
    }
}
