#include "workspace.h"

#define TABLE_LIMIT 4096

static void free_retired(Workspace *workspace)
{
    while (workspace->retired != NULL) {
        WorkTable *table = workspace->retired;

        workspace->retired = table->next_retired;
        arena_free(table->stats_arena);
        arena_free(table->arena);
    }
}

static void set_aside(Workspace *workspace, WorkTable *table)
{
    table->next_retired = workspace->retired;
    workspace->retired = table;
}

static void set_all_aside(Workspace *workspace)
{
    for (WorkTable *table = workspace->tables; table != NULL; table = table->hh.next)
        set_aside(workspace, table);
    HASH_CLEAR(hh, workspace->tables);
}

void workspace_begin(Workspace *workspace, const Snapshot *head)
{
    if (head->id == workspace->known.id && head->time == workspace->known.time)
        return;
    if (head->schema_version != workspace->known.schema_version || head->id <= workspace->known.id)
        set_all_aside(workspace);
    for (WorkTable *table = workspace->tables; table != NULL; table = table->hh.next) {
        arena_free(table->stats_arena);
        table->stats_arena = NULL;
    }
}

void workspace_end(Workspace *workspace, const Snapshot *head)
{
    if (head == NULL || HASH_COUNT(workspace->tables) > TABLE_LIMIT)
        set_all_aside(workspace);
    if (head != NULL)
        workspace->known = *head;
    free_retired(workspace);
    workspace->edited = (__typeof__(workspace->edited)){0};
    arena_reset(workspace->arena);
}

void workspace_retire(Workspace *workspace, WorkTable *table)
{
    stats_write(workspace, table);
    HASH_DEL(workspace->tables, table); // NOLINT(clang-analyzer-core.NullDereference): it is in the table
    set_aside(workspace, table);
}

static bool load_table(Workspace *workspace, const ObjectName *name, int64_t snapshot, WorkTable *table, Error *error)
{
    InlinedTables inlined = {0};
    int64_t id;

    if (!store_find_table(workspace->store, workspace->arena, NULL, name, snapshot, &id, error))
        return false;
    store_read_inlined_tables(workspace->store, table->arena, id, &inlined);
    if (!store_load_table(workspace->store, table->arena, id, &table->history, error))
        return false;
    if (!history_table_at(table->arena, &table->history, snapshot, &table->table))
        return error_set(error, ERROR_TABLE_NOT_FOUND, "there is no table %s", name->text);
    table->has_inlined_tables = inlined.count > 0;
    if (inlined.count > 0) {
        const InlinedTable *newest = &inlined.items[inlined.count - 1];
        size_t count;
        const Column *columns = history_inlined_columns(workspace->arena, &table->history, newest, &count);

        if (columns_same_layout(columns, count, table->table.columns, table->table.column_count))
            table->inlined_table = newest->name;
    }
    return true;
}

bool workspace_find_table(Workspace *workspace, const ObjectName *name, int64_t snapshot, WorkTable **table,
                          Error *error)
{
    const char *lower_name = text_lower(workspace->arena, name->text);
    WorkTable *found;

    HASH_FIND_STR(workspace->tables, lower_name, found);
    if (found == NULL) {
        Arena *arena = arena_new();

        found = ARENA_NEW(arena, WorkTable);
        found->arena = arena;
        found->lower_name = arena_copy_text(arena, lower_name);
        if (!load_table(workspace, name, snapshot, found, error)) {
            arena_free(arena);
            return false;
        }
        HASH_ADD_KEYPTR(hh, workspace->tables, found->lower_name, strlen(found->lower_name), found);
    }
    *table = found;
    if (found->stats_arena != NULL)
        return true;
    found->stats_arena = arena_new();
    store_read_table_stats(workspace->store, found->stats_arena, found->table.id, &found->stats);
    if (store_flush(workspace->store, error))
        return true;
    workspace_retire(workspace, found);
    return false;
}
