/* The limit on the memory of one transaction. */
#include "memory_budget.h"

MemoryBudget memory_budget_of(const CommitContext *context)
{
    MemoryBudget budget = {.arena = context->arena, .beside = context->values_size};

    for (const CachedTable *table = context->cache->retired; table != NULL; table = table->next_retired)
        budget.beside +=
            arena_size(table->definition->arena) + (table->stats_arena == NULL ? 0 : arena_size(table->stats_arena));
    return budget;
}

bool memory_budget_check(MemoryBudget budget, size_t wanted, Error *error)
{
    if (arena_size(budget.arena) + budget.beside + wanted <= TRANSACTION_MEMORY_LIMIT)
        return true;
    error_fill(error, ERROR_TOO_LARGE, "the commit needs more than the limit of %zu MiB of memory",
               TRANSACTION_MEMORY_LIMIT / MEBIBYTE);
    return error_hint(error, "split it into smaller commits");
}
