/* How much more memory a transaction may take. What it holds can be thousands of times the size of its requests. */
#ifndef TARN_COMMIT_TRANSACTION_MEMORY_BUDGET_H
#define TARN_COMMIT_TRANSACTION_MEMORY_BUDGET_H

#include "context.h"

typedef struct {
    const Arena *arena;
    size_t beside; /* the definitions that alterations have replaced, which last until the end */
} MemoryBudget;

/* Valid until the next alteration. */
MemoryBudget memory_budget_of(const CommitContext *context);
/* Fails if `wanted` more bytes would pass the limit. */
bool memory_budget_check(MemoryBudget budget, size_t wanted, Error *error);
/* Fails if a nested value would pass it, once every field that `json` leaves out has its name and a NULL. */
bool memory_budget_check_value(MemoryBudget budget, const Column *column, json_t *json, Error *error);

#endif
