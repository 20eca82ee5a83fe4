/* How much more memory a transaction may take. What it holds can be thousands of times the size of its requests. */
#ifndef TARN_COMMIT_TRANSACTION_MEMORY_BUDGET_H
#define TARN_COMMIT_TRANSACTION_MEMORY_BUDGET_H

#include "context.h"

#define TRANSACTION_MEMORY_LIMIT (1024 * MEBIBYTE)

typedef struct {
    const Arena *arena;
    size_t beside; /* parsed values, and the definitions that alterations have replaced */
} MemoryBudget;

/* Valid until the next operation. */
MemoryBudget memory_budget_of(const CommitContext *context);
/* Fails if `wanted` more bytes would pass the limit. */
bool memory_budget_check(MemoryBudget budget, size_t wanted, Error *error);

#endif
