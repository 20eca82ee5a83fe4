#include "tarn/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tarn/base/memory.h"

char *buffer_reserve(Buffer *buffer, size_t size)
{
    if (buffer->data == NULL || size > buffer->capacity - buffer->size) {
        buffer->capacity = MAX_OF(MAX_OF(buffer->capacity * 2, buffer->size + size), 256);
        buffer->data = memory_resize(buffer->data, buffer->capacity);
    }
    return buffer->data + buffer->size;
}

void buffer_add(Buffer *buffer, const void *data, size_t size)
{
    if (size == 0)
        return;
    memcpy(buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

void buffer_add_char(Buffer *buffer, char character)
{
    *buffer_reserve(buffer, 1) = character;
    buffer->size++;
}

void buffer_add_text(Buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_int(Buffer *buffer, int64_t number)
{
    uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    size_t size = 1 + (number < 0);

    for (uint64_t power = 10; rest >= power; power *= 10)
        size++;
    char *start = buffer_reserve(buffer, size);
    char *at = start + size;

    *start = '-';
    /* Two digits at a time halve the chain of divisions, each of which waits for the one before. */
    for (; rest >= 10; rest /= 100) {
        unsigned pair = (unsigned)(rest % 100);

        *--at = (char)('0' + pair % 10);
        *--at = (char)('0' + pair / 10);
    }
    if (at > start + (number < 0))
        *--at = (char)('0' + rest);
    buffer->size += size;
}

void buffer_add_quoted(Buffer *buffer, const char *text, char quote)
{
    buffer_add_char(buffer, quote);
    for (; *text != '\0'; text++) {
        if (*text == quote)
            buffer_add_char(buffer, quote);
        buffer_add_char(buffer, *text);
    }
    buffer_add_char(buffer, quote);
}

void buffer_printf(Buffer *buffer, const char *format, ...)
{
    size_t room = 64;

    for (;;) {
        va_list arguments;

        va_start(arguments, format);
        size_t size = (size_t)vsnprintf(buffer_reserve(buffer, room), room, format, arguments);
        va_end(arguments);
        if (size < room) {
            buffer->size += size;
            return;
        }
        room = size + 1;
    }
}

const char *buffer_text(Buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

char *buffer_finish(Buffer *buffer, Arena *arena)
{
    char *text = arena_copy_bytes(arena, (Bytes){buffer->data, buffer->size});

    buffer_free(buffer);
    return text;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}
