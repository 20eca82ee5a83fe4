/* Arenas. Each request, transaction and cached object allocates from one, and frees it in one call. */
#ifndef TARN_BASE_ARENA_H
#define TARN_BASE_ARENA_H

#include "tarn/base/common.h"

/* Memory that is freed all at once. One thread uses an arena at a time. */
typedef struct Arena Arena;

Arena *arena_new(void);
void arena_free(Arena *arena); /* accepts NULL */
/* Forgets every allocation but keeps a block for reuse. */
void arena_reset(Arena *arena);
/* Has `release(object)` called when the arena is next freed or reset, so that an arena can own a counted reference. */
void arena_on_free(Arena *arena, void (*release)(void *object), void *object);
size_t arena_size(const Arena *arena);
void *arena_alloc(Arena *arena, size_t size); /* zeroed, aligned for any type */
/* For sizes that come from input: NULL if the arena would grow beyond `limit` bytes. Not zeroed. */
void *arena_try_alloc(Arena *arena, size_t size, size_t limit);
void *arena_copy(Arena *arena, const void *data, size_t size);
char *arena_copy_text(Arena *arena, const char *text); /* NULL stays NULL */
char *arena_copy_bytes(Arena *arena, Bytes bytes);     /* adds a NUL */
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

#endif
