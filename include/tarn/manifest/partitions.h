/*
 * The partitionings of a table that Iceberg can express. A key that it cannot is left out, which costs only pruning.
 * Readers take an identity partition's value in place of the file's column, so a key is shown only if it is exact.
 */
#ifndef TARN_MANIFEST_PARTITIONS_H
#define TARN_MANIFEST_PARTITIONS_H

#include "tarn/lake/files.h"

typedef struct {
    int32_t id;
    const char *name;
    int64_t source_id;
    Transform transform;
    Type type; /* of its values */
} IcebergPartitionField;

typedef struct {
    int32_t id;
    VECTOR(IcebergPartitionField) fields;
    Bytes fields_json;
} IcebergSpec;

typedef struct {
    const TableHistory *history;
    VECTOR(IcebergSpec) specs; /* each one's id is its position; the first has no fields */
    IdList spec_ids;           /* for each of the history's partitionings */
    int32_t default_id, last_field_id;
} IcebergSpecs;

/* `table` is the newest one that readers will see. */
IcebergSpecs iceberg_specs(Arena *arena, const Table *table);
/* The file's spec, and a value for each of its fields. A file whose values cannot be read counts as unpartitioned. */
const IcebergSpec *iceberg_partition_of(Arena *arena, const IcebergSpecs *specs, const DataFile *file,
                                        const Value **values);

#endif
