#include "tarn/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tarn/base/memory.h"
#include "tarn/base/vector.h"

/* Under AddressSanitizer each allocation is followed by a poisoned gap, so that overruns inside a block are caught. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define GAP 16
#else
#define GAP 0
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

#define ALIGNMENT 16
#define FIRST_BLOCK_SIZE ((size_t)960)
#define LARGEST_BLOCK_SIZE ((size_t)64 * 1024)

typedef struct ArenaBlock {
    struct ArenaBlock *next;
    size_t capacity;
    alignas(ALIGNMENT) char data[];
} ArenaBlock;

typedef struct Cleanup {
    void (*release)(void *object);
    void *object;
    struct Cleanup *next;
} Cleanup;

struct Arena {
    ArenaBlock *blocks; /* the first is the one being filled */
    size_t used;        /* of the first block */
    size_t size;
    Cleanup *cleanups; /* newest first */
};

Arena *arena_new(void)
{
    return memory_alloc(sizeof(Arena));
}

static void free_blocks(ArenaBlock *block)
{
    while (block != NULL) {
        ArenaBlock *next = block->next;

        free(block);
        block = next;
    }
}

void arena_on_free(Arena *arena, void (*release)(void *object), void *object)
{
    arena->cleanups = arena_copy(arena, &(Cleanup){release, object, arena->cleanups}, sizeof(Cleanup));
}

static void run_cleanups(const Arena *arena)
{
    for (const Cleanup *cleanup = arena->cleanups; cleanup != NULL; cleanup = cleanup->next)
        cleanup->release(cleanup->object);
}

void arena_free(Arena *arena)
{
    if (arena == NULL)
        return;
    run_cleanups(arena);
    free_blocks(arena->blocks);
    free(arena);
}

void arena_reset(Arena *arena)
{
    ArenaBlock *kept = arena->blocks;

    run_cleanups(arena);
    if (kept == NULL || kept->capacity > LARGEST_BLOCK_SIZE) {
        free_blocks(kept);
        *arena = (Arena){0};
        return;
    }
    free_blocks(kept->next);
    kept->next = NULL;
    ASAN_POISON_MEMORY_REGION(kept->data, kept->capacity);
    *arena = (Arena){.blocks = kept, .size = kept->capacity};
}

size_t arena_size(const Arena *arena)
{
    return arena->size;
}

static void *alloc_in_new_block(Arena *arena, size_t needed, size_t limit)
{
    size_t usual = MIN_OF(MAX_OF(arena->size * 2, FIRST_BLOCK_SIZE), LARGEST_BLOCK_SIZE);
    bool own_block = needed > usual / 2;
    size_t capacity = own_block ? needed : usual;

    if (capacity > limit || arena->size > limit - capacity)
        return NULL;
    ArenaBlock *block = memory_resize(NULL, sizeof(ArenaBlock) + capacity);

    block->capacity = capacity;
    arena->size += capacity;
    ASAN_POISON_MEMORY_REGION(block->data, capacity);
    if (own_block && arena->blocks != NULL) {
        block->next = arena->blocks->next;
        arena->blocks->next = block;
    } else {
        block->next = arena->blocks;
        arena->blocks = block;
        arena->used = needed;
    }
    return block->data;
}

void *arena_try_alloc(Arena *arena, size_t size, size_t limit)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t needed = (size + GAP + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    void *memory;

    if (arena->blocks != NULL && needed <= arena->blocks->capacity - arena->used) {
        memory = arena->blocks->data + arena->used;
        arena->used += needed;
    } else {
        memory = alloc_in_new_block(arena, needed, limit);
    }
    if (memory != NULL)
        ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

static void *alloc_uncleared(Arena *arena, size_t size)
{
    void *memory = arena_try_alloc(arena, size, SIZE_MAX);

    if (memory == NULL)
        abort();
    return memory;
}

void *arena_alloc(Arena *arena, size_t size)
{
    return memset(alloc_uncleared(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = alloc_uncleared(arena, size);

    return size == 0 ? copy : memcpy(copy, data, size);
}

char *arena_copy_text(Arena *arena, const char *text)
{
    return text == NULL ? NULL : arena_copy(arena, text, strlen(text) + 1);
}

char *arena_copy_bytes(Arena *arena, Bytes bytes)
{
    char *copy = alloc_uncleared(arena, bytes.size + 1);

    if (bytes.size > 0)
        memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = alloc_uncleared(arena, size);

    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *vector_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count >= *capacity) {
        *capacity = MAX_OF(count * 2, 4);
        void *grown = alloc_uncleared(arena, *capacity * item_size);

        items = count == 0 ? grown : memcpy(grown, items, count * item_size);
    }
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}
