/* Writing rows as a Parquet file, in memory. The same input always gives the same bytes. No I/O. */
#ifndef TARN_PARQUET_WRITER_H
#define TARN_PARQUET_WRITER_H

#include "tarn/value.h"

#define PARQUET_GROUP_ROWS 122880
/* A row group ends with the row that brings its values to this size, before they are encoded. */
#define PARQUET_GROUP_BYTES (64 * (int64_t)MEBIBYTE)

typedef enum {
    PARQUET_UNCOMPRESSED,
    PARQUET_SNAPPY,
    PARQUET_GZIP,
    PARQUET_ZSTD,
    PARQUET_LZ4_RAW,
} ParquetCodec;

/* Zero is the default of each. */
typedef struct {
    ParquetCodec codec;
    int zstd_level;
    int64_t row_group_rows;   /* by default PARQUET_GROUP_ROWS */
    int64_t row_group_bytes;  /* can lower PARQUET_GROUP_BYTES... */
    int64_t least_group_rows; /* ...and neither of the two ends a group that has fewer rows than this */
    bool is_version_2;        /* what has no dictionary is stored as deltas or split into byte streams, not plain */
    bool uses_second_thread;  /* which encodes a large row group while the next is added; that takes twice the memory */
} ParquetWriteOptions;

typedef struct ParquetWriter ParquetWriter;

/* False if the column or one of its fields is a geometry, is of an unknown type, or is nested and lacks its fields. */
bool parquet_can_write(const Column *column);

/*
 * Takes one or more columns that it can write, and keeps no pointer to them. An `id` becomes the field id, unless it is
 * NONE. A field is OPTIONAL if it is `nullable` or of TYPE_NULL, and otherwise REQUIRED, as a map's key always is.
 *
 * Types are stored as DuckDB 1.5 stores them, so a 128-bit integer is a DOUBLE and a time_ns is text. A wide decimal
 * takes the fewest bytes that its precision needs, as Iceberg demands. A variant is not shredded.
 */
ParquetWriter *parquet_writer_new(const Column *columns, size_t count, ParquetWriteOptions options);
/*
 * Takes a value for each column, and copies what it needs. A NULL in a REQUIRED field aborts the program.
 *
 * Parquet changes some values, which a caller may want to hold back: a 128-bit integer is rounded, a timetz moves to
 * UTC, an interval keeps 32 unsigned bits each of months, days and milliseconds, and a timestamp_s that does not fit in
 * microseconds becomes infinite.
 */
void parquet_writer_add_row(ParquetWriter *writer, const Value *values);
/* What a scalar that is not NULL is, if it would not be read back as it is; otherwise NULL. It leaves out rounding. */
const char *parquet_scalar_loss(TypeId type, const Value *value);
/* Whether the row groups that have ended take this many bytes, or their part of the footer is getting too large. */
bool parquet_writer_is_full(ParquetWriter *writer, size_t size);
/* Appends the whole file, and frees the writer. */
void parquet_writer_finish(ParquetWriter *writer, Buffer *file);
/* Instead of finishing. Accepts NULL. */
void parquet_writer_free(ParquetWriter *writer);

#endif
