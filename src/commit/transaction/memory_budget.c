#include "memory_budget.h"

#include <string.h>

#define TRANSACTION_MEMORY_LIMIT (1024 * MEBIBYTE)

MemoryBudget memory_budget_of(const CommitContext *context)
{
    MemoryBudget budget = {.arena = context->arena};

    for (const CachedTable *table = context->cache->retired; table != NULL; table = table->next_retired)
        budget.beside += arena_size(table->arena) + (table->stats_arena == NULL ? 0 : arena_size(table->stats_arena));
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

/* What does not fit its column counts for nothing, since reading it fails. */
static void add_fields(const Column *column, json_t *json, size_t *size)
{
    const char *key;
    json_t *member;

    if (!type_is_nested(column->type) || *size > TRANSACTION_MEMORY_LIMIT)
        return;
    for (size_t i = 0; column->type.id == TYPE_STRUCT && json_is_object(json) && i < column->child_count; i++)
        *size += sizeof(Value) + strlen(column->children[i].name) + sizeof "'': NULL,";
    json_object_foreach (json, key, member) {
        const Column *child = column->type.id == TYPE_MAP ? &column->children[1] : NULL;

        if (column->type.id == TYPE_STRUCT && (json_is_object(member) || json_is_array(member)))
            child = column_find(column->children, column->child_count, key);
        if (child != NULL)
            add_fields(child, member, size);
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        json_t *item = json_array_get(json, i);

        if (column->type.id == TYPE_LIST)
            add_fields(&column->children[0], item, size);
        for (size_t half = 0; column->type.id == TYPE_MAP && half < 2; half++)
            add_fields(&column->children[half], json_array_get(item, half), size);
    }
}

bool memory_budget_check_value(MemoryBudget budget, const Column *column, json_t *json, Error *error)
{
    size_t size = 0;

    add_fields(column, json, &size);
    return memory_budget_check(budget, size, error);
}
