/*
 * Values as a request brought them. What "2024" or 1.5 means depends on a column's type, which the request does not
 * state. So a front end leaves each value in its own format, and supplies the function that parses it. The committer
 * calls that once it has a definition of the table, and again if the definition turns out to have changed.
 *
 * These functions may run on any thread, and more than once. They must not change their input.
 */
#ifndef TARN_LAKE_COMMIT_INPUT_H
#define TARN_LAKE_COMMIT_INPUT_H

#include "tarn/value.h"

typedef struct {
    /* Does not check `nullable`. */
    bool (*parse)(Arena *arena, const Column *column, void *input, Value *value, Error *error);
    /*
     * About how many bytes the parsed value takes, which for a struct whose fields are left out is far more than the
     * input. It may stop counting once it is past `limit`.
     */
    size_t (*estimate_size)(const Column *column, void *input, size_t limit);
} InputFormat;

typedef struct {
    const InputFormat *format; /* NULL if the request gives no value */
    void *input;
} InputValue;

typedef struct {
    const char *name; /* NULL in a record without names */
    InputValue value;
} InputField;

/* A row, or a file's partition values. Its fields are matched by name, or else by position. */
typedef struct {
    bool has_names;
    VECTOR(InputField) fields;
} InputRecord;

/* Rows are read one at a time into the same record, so that they are never copied as a whole. */
typedef struct {
    size_t count;
    /* Replaces the contents of `record`. */
    bool (*read)(Arena *arena, void *input, size_t row, InputRecord *record, Error *error);
    void *input;
} InputRows;

#endif
