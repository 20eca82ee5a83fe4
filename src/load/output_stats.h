/* What the catalog is told of a file that DuckDB has written. */
#ifndef TARN_LOAD_OUTPUT_STATS_H
#define TARN_LOAD_OUTPUT_STATS_H

#include "run.h"

/* Reads the file's footer, checks its columns, and fills in its spec apart from the path. */
bool output_describe(LoadRun *run, LoadOutput *output, int64_t *row_group_count, Error *error);

#endif
