#include "writer_cache.h"

#include "tarn/base/text.h"

#define TABLE_LIMIT 4096

static void free_retired(WriterCache *cache)
{
    while (cache->retired != NULL) {
        CachedTable *table = cache->retired;

        cache->retired = table->next_retired;
        arena_free(table->stats_arena);
        arena_free(table->arena);
    }
}

static void set_aside(WriterCache *cache, CachedTable *table)
{
    table->next_retired = cache->retired;
    cache->retired = table;
}

static void set_all_aside(WriterCache *cache)
{
    for (CachedTable *table = cache->tables; table != NULL; table = table->hh.next)
        set_aside(cache, table);
    HASH_CLEAR(hh, cache->tables);
}

void writer_cache_begin(WriterCache *cache, const Snapshot *head)
{
    if (head->id == cache->known.id && head->time == cache->known.time)
        return;
    if (head->schema_version != cache->known.schema_version || head->id <= cache->known.id)
        set_all_aside(cache);
    for (CachedTable *table = cache->tables; table != NULL; table = table->hh.next) {
        arena_free(table->stats_arena);
        table->stats_arena = NULL;
    }
}

void writer_cache_end(WriterCache *cache, const Snapshot *head)
{
    if (head == NULL || HASH_COUNT(cache->tables) > TABLE_LIMIT)
        set_all_aside(cache);
    if (head != NULL)
        cache->known = *head;
    free_retired(cache);
    cache->edited = (__typeof__(cache->edited)){0};
    arena_reset(cache->arena);
}

void writer_cache_retire(WriterCache *cache, CachedTable *table)
{
    stats_write(cache, table);
    HASH_DEL(cache->tables, table); // NOLINT(clang-analyzer-core.NullDereference): it is in the table
    set_aside(cache, table);
}

static bool load_table(WriterCache *cache, const ObjectName *name, int64_t snapshot, CachedTable *table, Error *error)
{
    InlinedTables inlined = {0};
    int64_t id;

    if (!db_find_table(cache->db, cache->arena, NULL, name, snapshot, &id, error))
        return false;
    db_read_inlined_tables(cache->db, table->arena, id, &inlined);
    if (!db_load_table(cache->db, table->arena, id, &table->history, error))
        return false;
    if (!history_table_at(table->arena, &table->history, snapshot, &table->table))
        return error_set(error, ERROR_TABLE_NOT_FOUND, "there is no table %s", name->text);
    table->has_inlined_tables = inlined.count > 0;
    if (inlined.count > 0) {
        const InlinedTable *newest = &inlined.items[inlined.count - 1];
        size_t count;
        const Column *columns = history_inlined_columns(cache->arena, &table->history, newest, &count);

        if (columns_same_layout(columns, count, table->table.columns, table->table.column_count))
            table->inlined_table = newest->name;
    }
    return true;
}

bool writer_cache_find_table(WriterCache *cache, const ObjectName *name, int64_t snapshot, CachedTable **table,
                             Error *error)
{
    const char *lower_name = text_lower(cache->arena, name->text);
    CachedTable *found;

    HASH_FIND_STR(cache->tables, lower_name, found);
    if (found == NULL) {
        Arena *arena = arena_new();

        found = ARENA_NEW(arena, CachedTable);
        found->arena = arena;
        found->lower_name = arena_copy_text(arena, lower_name);
        if (!load_table(cache, name, snapshot, found, error)) {
            arena_free(arena);
            return false;
        }
        HASH_ADD_KEYPTR(hh, cache->tables, found->lower_name, strlen(found->lower_name), found);
    }
    *table = found;
    if (found->stats_arena != NULL)
        return true;
    found->stats_arena = arena_new();
    db_read_table_stats(cache->db, found->stats_arena, found->table.id, &found->stats);
    if (db_flush(cache->db, error))
        return true;
    writer_cache_retire(cache, found);
    return false;
}
