/* The few macros and types that every file uses. */
#ifndef TARN_BASE_COMMON_H
#define TARN_BASE_COMMON_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define MEBIBYTE ((size_t)1024 * 1024)

/* An absent id, count or size. All real ones are zero or more. */
#define NONE ((int64_t)-1)

/* Bytes that someone else owns. They may hold NUL and need not end in one. */
typedef struct {
    const char *data;
    size_t size;
} Bytes;

#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#endif
