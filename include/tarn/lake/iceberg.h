/* A table of the lake as the Iceberg catalog gives it out. */
#ifndef TARN_LAKE_ICEBERG_H
#define TARN_LAKE_ICEBERG_H

#include "tarn/base/common.h"

/* The folder, in a table's own, below which Tarn keeps the files that it generates for Iceberg readers. */
#define GENERATED_FOLDER "_iceberg"

typedef struct {
    size_t snapshot_count; /* the newest changes of a table that its metadata lists */
    size_t copy_limit;     /* the bytes of one snapshot's files that may be copied */
} IcebergOptions;

typedef struct {
    const char *location; /* of the metadata file */
    const char *version;  /* equal only for equal metadata */
    int64_t snapshot_id;  /* the current one */
    Bytes metadata;
    Bytes referenced_metadata; /* the same with only the snapshots that are current or tagged */
    /* Why a reader that knows neither defaults nor a column's older names would get wrong values, or NULL. */
    const char *trap;
} IcebergTable;

typedef struct {
    const char *uri; /* NULL if there is none */
    int64_t size_bytes, record_count;
} IcebergFile;

/* A data file to read, and the one delete file that has all of its deleted positions. */
typedef struct {
    IcebergFile data, deletes;
} IcebergTask;

/* Whether Iceberg can serve a table. */
typedef struct {
    const char *refusal;  /* the cause and the remedy; NULL if it can */
    int64_t copied_bytes; /* of files that must be copied for it; NONE if the files were not examined */
} IcebergVerdict;

#endif
