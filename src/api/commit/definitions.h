/* The members of the operations on definitions. */
#ifndef TARN_API_COMMIT_DEFINITIONS_H
#define TARN_API_COMMIT_DEFINITIONS_H

#include "api/codec/codec.h"

/* What a column is made of, before it is checked. */
typedef struct {
    const char *type, *comment;
    json_t *default_value, *initial_default, *children;
    bool default_is_expression, nullable;
} RawColumn;

/* The members that need more decoding than their JSON type. */
typedef struct {
    const char *view, *macro, *sql, *dialect;
    json_t *children, *nullable, *column_aliases, *implementations;
} RawDefinition;

/* Everything of a column but its name. */
bool decode_unnamed_column(Arena *arena, const RawColumn *raw, Column *column, Error *error);
/* Completes an operation whose plain members have been read from `json`. */
bool decode_definition(Arena *arena, json_t *json, const RawDefinition *raw, Operation *operation, Error *error);

#endif
