/* Filters from JSON. */
#ifndef TARN_FILTER_JSON_H
#define TARN_FILTER_JSON_H

#include "tarn/filter.h"
#include "tarn/json.h"

/* Reads a JSON string as SQL, and an object or a boolean as an Iceberg REST expression. */
bool filter_parse(Arena *arena, json_t *source, const FilterSyntax **syntax, Error *error);

#endif
