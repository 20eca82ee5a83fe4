/* Filters as they arrive in a request, and as they go back to a client that applies them to rows. */
#ifndef TARN_FILTER_JSON_H
#define TARN_FILTER_JSON_H

#include "tarn/filter.h"
#include "tarn/json.h"

/* Reads a JSON string as SQL, and an object or a boolean as an Iceberg REST expression. */
bool filter_parse(Arena *arena, json_t *source, const FilterSyntax **syntax, Error *error);
/* The same for SQL that came as plain text, which must last as long as the result. */
bool filter_parse_sql(Arena *arena, const char *text, const FilterSyntax **syntax, Error *error);

typedef struct {
    Bytes json;            /* the ParsedFilter of docs/openapi.json */
    TextList column_names; /* the top-level columns that it reads, each once */
} FilterTree;

/* Like filter_parse, for SQL text only. Fails with invalid_filter unless the tree means exactly what the text does. */
bool filter_parse_tree(Arena *arena, json_t *source, const FilterSyntax **syntax, FilterTree *tree, Error *error);

#endif
