/* Planning a flush: first the inlined rows, and then the inlined deletes, which the rows' commit adds to. */
#include "task.h"

static bool search_in(TaskSearch *search, Arena *arena, Error *error)
{
    InlinedTables tables = {0};
    IdList claims = {0};
    TableState state;

    if (!table_state_load(search->db, arena, search->table_id, &state, error))
        return false;
    db_read_inlined_tables(search->db, arena, search->table_id, &tables);
    db_read_claims(search->db, arena, search->table_id, &claims);
    if (!db_flush(search->db, error))
        return false;
    db_rollback(search->db);
    ids_sort(&claims);
    if (!search_may_rewrite(search, &state))
        return true;
    search->met_lease = ids_contain(&claims, INLINED_ROWS_CLAIM);
    for (size_t i = 0; i < tables.count && !search->enough && !search->met_lease; i++) {
        if (!flush_inlined_table(search, &state, &tables.items[i], error))
            return false;
    }
    /* A purge is about to replace the files that have deletes. */
    return search->purge || flush_inlined_deletes(search, arena, &claims, error);
}

bool search_flush_tasks(TaskSearch *search, Error *error)
{
    Arena *arena = arena_new();
    bool searched = search_in(search, arena, error);

    db_rollback(search->db);
    arena_free(arena);
    return searched;
}
