#include "tarn/base/memory.h"

#include <stdlib.h>
#include <string.h>

#include "tarn/base/log.h"

static void *or_abort(void *memory, size_t size)
{
    if (memory == NULL) {
        log_write(LOG_ERROR, "out of memory while allocating %zu bytes", size);
        abort();
    }
    return memory;
}

void *memory_alloc(size_t size)
{
    return or_abort(calloc(1, MAX_OF(size, 1)), size);
}

void *memory_resize(void *memory, size_t size)
{
    return or_abort(realloc(memory, MAX_OF(size, 1)), size);
}

char *memory_copy_text(const char *text)
{
    return or_abort(strdup(text), strlen(text));
}

bool budget_take(SharedBudget *budget, size_t size)
{
    size_t used = atomic_load(&budget->used);

    do {
        if (size > budget->limit || used > budget->limit - size)
            return false;
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + size));
    return true;
}

void budget_return(SharedBudget *budget, size_t size)
{
    atomic_fetch_sub(&budget->used, size);
}
