/* A map from names to definitions, under a mutex. */
#include "recent_tables.h"

#include <pthread.h>
#include <stdlib.h>
#include <uthash.h>

#include "tarn/base/memory.h"

#define TABLE_LIMIT 4096
#define SIZE_LIMIT (64 * MEBIBYTE)

typedef struct {
    SharedTable *table;
    UT_hash_handle hh;
} RecentTable;

struct RecentTables {
    pthread_mutex_t mutex;
    RecentTable *entries;
    size_t size;
};

RecentTables *recent_tables_new(void)
{
    RecentTables *tables = memory_alloc(sizeof(RecentTables));

    pthread_mutex_init(&tables->mutex, NULL);
    return tables;
}

static void forget(RecentTables *tables, RecentTable *entry)
{
    HASH_DEL(tables->entries, entry); // NOLINT(clang-analyzer-unix.Malloc): uthash unlinks the entry before it is freed
    tables->size -= entry->table->size;
    shared_table_release(entry->table);
    free(entry);
}

static void forget_all(RecentTables *tables)
{
    while (tables->entries != NULL)
        forget(tables, tables->entries); // NOLINT(clang-analyzer-unix.Malloc): as above
}

void recent_tables_free(RecentTables *tables)
{
    forget_all(tables);
    pthread_mutex_destroy(&tables->mutex);
    free(tables);
}

void recent_tables_add(RecentTables *tables, SharedTable *table)
{
    RecentTable *added = memory_alloc(sizeof(RecentTable));
    RecentTable *old;

    added->table = shared_table_hold(table);
    pthread_mutex_lock(&tables->mutex);
    HASH_FIND_STR(tables->entries, table->lower_name, old);
    if (old != NULL)
        forget(tables, old);
    if (HASH_COUNT(tables->entries) >= TABLE_LIMIT || tables->size + table->size > SIZE_LIMIT)
        forget_all(tables);
    HASH_ADD_KEYPTR(hh, tables->entries, table->lower_name, strlen(table->lower_name), added);
    tables->size += table->size;
    pthread_mutex_unlock(&tables->mutex);
}

SharedTable *recent_tables_find(RecentTables *tables, const char *lower_name)
{
    RecentTable *entry;

    pthread_mutex_lock(&tables->mutex);
    HASH_FIND_STR(tables->entries, lower_name, entry);
    SharedTable *table = entry == NULL ? NULL : shared_table_hold(entry->table);

    pthread_mutex_unlock(&tables->mutex);
    return table;
}
