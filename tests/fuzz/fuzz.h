/* What the fuzz targets share. */
#ifndef TARN_TESTS_FUZZ_H
#define TARN_TESTS_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tarn/value.h"

#define JSON_MEMORY_LIMIT (64 * MEBIBYTE)

/* States a property. libFuzzer keeps the input that breaks it. */
#define REQUIRE(condition, ...)                                                                                        \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: broken property: %s\n", __FILE__, __LINE__, #condition);                           \
            fprintf(stderr, __VA_ARGS__);                                                                              \
            fputc('\n', stderr);                                                                                       \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

/* Each target defines this. The arena is freed when it returns. */
static void fuzz(Arena *arena, Bytes input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_new();

    fuzz(arena, (Bytes){(const char *)data, size});
    arena_free(arena);
    return 0;
}

/* Takes the first line off `input`, or all of it, as a C string. */
static inline const char *take_line(Arena *arena, Bytes *input)
{
    const char *end = memchr(input->data, '\n', input->size);
    Bytes line = {input->data, end == NULL ? input->size : (size_t)(end - input->data)};
    size_t taken = line.size + (end != NULL);

    *input = (Bytes){input->data + taken, input->size - taken};
    return arena_copy_bytes(arena, line);
}

/* Gives back `ok`. A refusal must blame the input and say why. The error is cleared, so the next one must fill it. */
static inline bool accepted(bool ok, Error *error)
{
    REQUIRE(ok || (error->code != ERROR_NONE && error->code < ERROR_INTERNAL && error->message[0] != '\0'),
            "code %d: %s", error->code, error->message);
    error->code = ERROR_NONE;
    return ok;
}

/* Gives columns and their fields ids, as a commit would. */
static inline void number_columns(Column *columns, size_t count, int64_t *next_id)
{
    for (size_t i = 0; i < count; i++) {
        columns[i].id = (*next_id)++;
        number_columns(columns[i].children, columns[i].child_count, next_id);
    }
}

/* Every scalar type, and decimals of each width. */
static inline const Type *scalar_types(size_t *count)
{
    static Type types[TYPE_LIST + 4] = {
        [TYPE_DECIMAL] = {TYPE_DECIMAL, 9, 2},
        [TYPE_LIST] = {TYPE_DECIMAL, 4, 4},
        {TYPE_DECIMAL, 18, 2},
        {TYPE_DECIMAL, 38, 0},
        {TYPE_DECIMAL, 38, 37},
    };

    for (int id = 0; id < TYPE_LIST; id++)
        types[id].id = (TypeId)id;
    *count = COUNT_OF(types);
    return types;
}

#endif
