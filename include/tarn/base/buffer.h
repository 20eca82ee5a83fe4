/* Buffers, for building text and replies of unknown size. */
#ifndef TARN_BASE_BUFFER_H
#define TARN_BASE_BUFFER_H

#include "tarn/base/arena.h"

/* Growing bytes on the heap. Zeroed is empty. */
typedef struct {
    char *data;
    size_t size, capacity;
} Buffer;

/* Returns room for `size` more bytes; the caller adds what it wrote to `buffer->size`. */
char *buffer_reserve(Buffer *buffer, size_t size);
void buffer_add(Buffer *buffer, const void *data, size_t size);
void buffer_add_char(Buffer *buffer, char character);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_add_int(Buffer *buffer, int64_t number);
/* Adds `text` between two `quote` characters, doubling those inside, as SQL does. */
void buffer_add_quoted(Buffer *buffer, const char *text, char quote);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
const char *buffer_text(Buffer *buffer); /* NUL-terminated, until the next change */
/* Moves the contents into `arena`, NUL-terminated, and frees the buffer. */
char *buffer_finish(Buffer *buffer, Arena *arena);
void buffer_free(Buffer *buffer);

#endif
