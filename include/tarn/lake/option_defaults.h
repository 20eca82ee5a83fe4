/*
 * The options that decide how a table's rows are written, and what they are when nobody has set them. The defaults are
 * DuckDB's. The server gives them to its clients, which have none of their own.
 */
#ifndef TARN_LAKE_OPTION_DEFAULTS_H
#define TARN_LAKE_OPTION_DEFAULTS_H

#include "tarn/lake/objects.h"

/*
 * `stored`, with the default of each such option that it lacks. DuckDB stores any number, also a size of zero, so a
 * number that no writer could use counts as not set.
 */
ListedOptions options_with_defaults(Arena *arena, const ListedOptions *stored);

/* The size in bytes at which a writer starts a new data file. */
int64_t options_target_file_size(const ListedOptions *stored);

#endif
