/* Finds a top-level column in a footer, and reads it one row group at a time. */
#ifndef TARN_PARQUET_READ_COLUMN_H
#define TARN_PARQUET_READ_COLUMN_H

#include "pages.h"
#include "parquet/element.h"

typedef struct {
    int64_t leaf; /* the column's place among those of a row group, or NONE */
    SchemaElement element;
    Thrift row_groups;
    size_t row_group_count;
    bool is_encrypted;
} WantedColumn;

/* Takes the column with this field id, which may be NONE, or else the one with this name. */
bool column_open(Bytes footer, int64_t id, const char *name, PhysicalType physical, WantedColumn *wanted, Error *error);
/* Call it once for each row group. `allowance`, which may be NULL, pays for the stored bytes and then for the pages. */
bool column_next_chunk(Arena *arena, const ParquetSource *source, WantedColumn *wanted, int64_t *allowance,
                       ColumnChunk *chunk, Error *error);

#endif
