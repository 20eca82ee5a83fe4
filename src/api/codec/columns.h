/* Columns, their defaults, and partition and sort keys, from JSON to the model. */
#ifndef TARN_API_CODEC_COLUMNS_H
#define TARN_API_CODEC_COLUMNS_H

#include "tarn/json.h"
#include "tarn/lake/commit/operations.h"

/* The members of a column, before they are checked. */
typedef struct {
    const char *type, *comment;
    json_t *default_value, *initial_default, *children;
    bool default_is_expression, nullable;
} RawColumn;

/* A column with its fields. Ids are left NONE. */
bool decode_column(Arena *arena, json_t *json, Column *column, Error *error);
/* Everything of a column but its name. */
bool decode_unnamed_column(Arena *arena, const RawColumn *raw, Column *column, Error *error);
/* `json` is a value, or SQL text if `is_expression`. NULL and JSON's null give no default. */
bool decode_default(Arena *arena, json_t *json, bool is_expression, ColumnDefault *given, Error *error);

bool decode_partition_key(Arena *arena, json_t *json, PartitionBy *key, Error *error);
bool decode_sort_key(Arena *arena, json_t *json, SortKey *key, Error *error);

#endif
