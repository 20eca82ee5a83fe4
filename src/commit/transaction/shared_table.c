/* Counting the references to a table's definition. */
#include "shared_table.h"

#include "tarn/base/text.h"

SharedTable *shared_table_new(Arena *arena, const Table *table)
{
    SharedTable *shared = ARENA_NEW(arena, SharedTable);

    atomic_init(&shared->references, 1);
    shared->arena = arena;
    shared->lower_name = text_lower(arena, table->version->text);
    shared->table = *table;
    shared->size = arena_size(arena);
    return shared;
}

SharedTable *shared_table_hold(SharedTable *table)
{
    table->references++;
    return table;
}

void shared_table_release(SharedTable *table)
{
    if (table != NULL && --table->references == 0)
        arena_free(table->arena);
}
