/* The search for flush tasks. Inlined rows come before inlined deletes, because committing the rows can add deletes. */
#include "search.h"

static bool search_in(TaskSearch *search, Arena *arena, Error *error)
{
    InlinedTables tables = {0};
    IdList leased_ids = {0};
    TableState state;

    if (!table_state_load(search->db, arena, search->table_id, &state, error))
        return false;
    db_read_inlined_tables(search->db, arena, search->table_id, &tables);
    db_read_leased_files(search->db, arena, search->table_id, &leased_ids);
    if (!db_flush(search->db, error))
        return false;
    db_rollback(search->db);
    ids_sort(&leased_ids);
    if (!search_may_rewrite(search, &state))
        return true;
    search->hit_other_lease = ids_contain(&leased_ids, INLINED_ROWS_LEASE);
    for (size_t i = 0; i < tables.count && !search->is_done && !search->hit_other_lease; i++) {
        if (!flush_inlined_table(search, &state, &tables.items[i], error))
            return false;
    }
    /* A purge is about to replace the files that have deletes. */
    return search->purge || flush_inlined_deletes(search, arena, &leased_ids, error);
}

bool search_flush_tasks(TaskSearch *search, Error *error)
{
    Arena *arena = arena_new();
    bool searched = search_in(search, arena, error);

    db_rollback(search->db);
    arena_free(arena);
    return searched;
}
