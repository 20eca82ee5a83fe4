/* The metadata file of an Iceberg table. */
#ifndef TARN_MANIFEST_METADATA_H
#define TARN_MANIFEST_METADATA_H

#include "tarn/lake/objects.h"
#include "tarn/manifest.h"

typedef struct {
    int64_t data_files, records, delete_files, position_deletes, size_bytes;
} IcebergTotals;

void iceberg_totals_add(IcebergTotals *totals, const ManifestFile *manifest);

typedef struct {
    int64_t id;        /* also its sequence number */
    int64_t parent_id; /* NONE if it has none */
    int64_t time;
    const char *operation;
    const char *list_uri;
    const Table *table;
    IcebergTotals total, added;
    bool is_logged; /* in the history by which readers travel to a time */
} IcebergSnapshot;

typedef struct {
    const IcebergSpecs *specs;
    VECTOR(IcebergSnapshot) snapshots; /* newest first; the first is the current one */
    Tags tags;                         /* of those snapshots */
    /* What some file needs of its readers. */
    bool needs_defaults, needs_name_mapping;
} IcebergMetadata;

/* With `only_referenced`, it leaves out the snapshots that are neither current nor tagged. */
Bytes iceberg_metadata_write(Arena *arena, const IcebergMetadata *metadata, bool only_referenced);

#endif
