/* A hash of tables under one mutex, in the order of their last use. */
#include "tables.h"

#include <stdlib.h>
#include <uthash.h>
#include <utlist.h>

#include "tarn/base/memory.h"
#include "tarn/base/thread.h"

typedef struct TableEntry {
    int64_t table_id;
    TableMemory memory;
    size_t bytes;
    bool is_claimed;
    WorkItem *waiting;
    struct TableEntry *prev, *next; /* the least recently used comes first */
    UT_hash_handle hh;
} TableEntry;

struct TableMemories {
    Pool *pool;
    pthread_mutex_t mutex;
    TableEntry *by_id, *by_use;
    size_t bytes, byte_limit;
};

void table_memory_release(TableMemory *memory)
{
    view_release(memory->views[0]);
    view_release(memory->views[1]);
    snapshot_release(memory->loaded);
    snapshot_release(memory->planned);
    *memory = (TableMemory){0};
}

static TableMemory hold(const TableMemory *memory)
{
    return (TableMemory){{view_hold(memory->views[0]), view_hold(memory->views[1])},
                         snapshot_hold(memory->loaded),
                         snapshot_hold(memory->planned)};
}

static size_t measure(const TableMemory *memory)
{
    return sizeof(TableEntry) + (memory->views[0] == NULL ? 0 : arena_size(memory->views[0]->arena)) +
           (memory->views[1] == NULL ? 0 : arena_size(memory->views[1]->arena)) +
           (memory->loaded == NULL ? 0 : arena_size(memory->loaded->arena)) +
           (memory->planned == NULL ? 0 : arena_size(memory->planned->arena));
}

TableMemories *memories_new(Pool *pool, size_t byte_limit)
{
    TableMemories *memories = memory_alloc(sizeof(TableMemories));

    *memories = (TableMemories){.pool = pool, .mutex = PTHREAD_MUTEX_INITIALIZER, .byte_limit = byte_limit};
    return memories;
}

static void forget(TableMemories *memories, TableEntry *entry)
{
    /* NOLINTBEGIN(clang-analyzer-core.NullDereference,clang-analyzer-unix.Malloc): it is in both */
    HASH_DEL(memories->by_id, entry);
    DL_DELETE(memories->by_use, entry);
    /* NOLINTEND(clang-analyzer-core.NullDereference,clang-analyzer-unix.Malloc) */
    memories->bytes -= entry->bytes;
    table_memory_release(&entry->memory);
    free(entry);
}

void memories_free(TableMemories *memories)
{
    while (memories->by_use != NULL)
        forget(memories, memories->by_use);
    pthread_mutex_destroy(&memories->mutex);
    free(memories);
}

static TableEntry *use(TableMemories *memories, int64_t table_id)
{
    TableEntry *entry;

    HASH_FIND(hh, memories->by_id, &table_id, sizeof table_id, entry);
    if (entry != NULL) {
        DL_DELETE(memories->by_use, entry);
        DL_APPEND(memories->by_use, entry);
    }
    return entry;
}

TableMemory memories_read(TableMemories *memories, int64_t table_id)
{
    pthread_mutex_lock(&memories->mutex);
    const TableEntry *entry = use(memories, table_id);
    TableMemory memory = entry == NULL ? (TableMemory){0} : hold(&entry->memory);

    pthread_mutex_unlock(&memories->mutex);
    return memory;
}

bool memories_try_claim(TableMemories *memories, int64_t table_id, WorkItem *resume, TableMemory *memory)
{
    pthread_mutex_lock(&memories->mutex);
    TableEntry *entry = use(memories, table_id);

    if (entry == NULL) {
        entry = memory_alloc(sizeof(TableEntry));
        entry->table_id = table_id;
        HASH_ADD(hh, memories->by_id, table_id, sizeof table_id, entry);
        DL_APPEND(memories->by_use, entry);
    }
    bool is_free = !entry->is_claimed;

    entry->is_claimed = true;
    if (is_free)
        *memory = hold(&entry->memory);
    else
        LL_APPEND(entry->waiting, resume);
    pthread_mutex_unlock(&memories->mutex);
    return is_free;
}

void memories_return(TableMemories *memories, int64_t table_id, TableMemory *memory)
{
    pthread_mutex_lock(&memories->mutex);
    TableEntry *entry = use(memories, table_id);
    TableMemory replaced = entry->memory;
    WorkItem *waiting = entry->waiting;

    memories->bytes += measure(memory) - entry->bytes;
    entry->bytes = measure(memory);
    entry->memory = *memory;
    entry->is_claimed = false;
    entry->waiting = NULL;
    for (TableEntry *old = memories->by_use, *next; old != entry && memories->bytes > memories->byte_limit;
         old = next) {
        next = old->next;
        if (!old->is_claimed)
            forget(memories, old);
    }
    pthread_mutex_unlock(&memories->mutex);
    table_memory_release(&replaced);
    for (WorkItem *next; waiting != NULL; waiting = next) {
        next = waiting->next;
        pool_submit(memories->pool, waiting);
    }
}
