/*
 * Whether Iceberg readers get a data file's rows right if they read it as it is. Where they would not, they are given a
 * copy that has exactly the table's columns, in the served types.
 */
#ifndef TARN_MANIFEST_FIT_H
#define TARN_MANIFEST_FIT_H

#include "tarn/duckdb/columns.h"
#include "tarn/manifest.h"
#include "tarn/parquet.h"

/* Each is worse than the one before. */
typedef enum {
    FIT_AS_IT_IS,
    FIT_PREFERS_COPY, /* without one some reader fails, or needs a newer format */
    FIT_NEEDS_COPY,
} FitVerdict;

/* What a file that is not copied needs of its readers. */
enum {
    READER_MAPS_NAMES = 1,
    READER_FILLS_DEFAULTS = 2,
};

typedef struct {
    FitVerdict verdict;
    unsigned reader_needs;
    const char *reason; /* a clause that names the column; NULL for FIT_AS_IT_IS */
    const char *trap;   /* likewise, if some reader would take NULL for its values without a copy */
} FileFit;

/* What a table's definition says about its files. */
typedef struct {
    const Table *table;
    /* No file can misfit by its types, or for lack of a column, and none ever could. */
    bool is_plain;
    /* A column has changed its type in a way that Iceberg does not know, so only a file's footer tells what it holds.
     */
    bool has_foreign_promotion;
} TableFit;

TableFit fit_table(Arena *arena, const Table *table);
/* Whether the catalog alone cannot tell what the file holds. `path` is complete. */
bool fit_needs_footer(const TableFit *fit, const DataFile *file, const char *path);
/* For any other file. `metrics` are for the columns of which the catalog has statistics. */
FileFit fit_by_catalog(Arena *arena, const TableFit *fit, const ColumnMetrics *metrics, size_t metrics_count);
/* `origins` has one item for each of the table's columns. */
FileFit fit_by_footer(Arena *arena, const TableFit *fit, const ParquetFile *footer, const FileFields *file,
                      const FieldOrigin *origins);

#endif
