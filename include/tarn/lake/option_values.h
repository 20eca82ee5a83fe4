/* DuckLake's options: which there are, which values they take, and the text in which DuckDB stores those. */
#ifndef TARN_LAKE_OPTION_VALUES_H
#define TARN_LAKE_OPTION_VALUES_H

#include "tarn/base/arena.h"
#include "tarn/base/error.h"

typedef struct OptionType OptionType;

/* Finds an option that can be set, without regard to case. */
bool option_find(const char *name, const OptionType **option, Error *error);
const char *option_name(const OptionType *option);
/* Whether DuckDB looks only at the lake's value, so that one for a schema or a table would have no effect. */
bool option_is_lake_wide(const OptionType *option);
/* Gives a value in its stored form. `text` is NULL for something that has no text, which is refused. */
bool option_parse_value(Arena *arena, const OptionType *option, const char *text, const char **value, Error *error);

#endif
