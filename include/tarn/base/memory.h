/* Heap memory that outlives a request, and budgets that cap what many requests hold together. */
#ifndef TARN_BASE_MEMORY_H
#define TARN_BASE_MEMORY_H

#include <stdatomic.h>

#include "tarn/base/common.h"

/* These abort when memory runs out. Use them for sizes that a stated limit already bounds. */
void *memory_alloc(size_t size); /* zeroed */
void *memory_resize(void *memory, size_t size);
char *memory_copy_text(const char *text);

/* A number of bytes that many threads draw on. */
typedef struct {
    atomic_size_t used;
    size_t limit;
} SharedBudget;

bool budget_take(SharedBudget *budget, size_t size);
void budget_return(SharedBudget *budget, size_t size);

#endif
