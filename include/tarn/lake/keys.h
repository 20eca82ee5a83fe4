/*
 * What a table's partition keys and sort keys mean for a new file: the folder that it goes into, and the columns that
 * order its rows. The clients have the rule for folders too, and spec/partition_folders.json holds them all to
 * DuckDB's.
 */
#ifndef TARN_LAKE_KEYS_H
#define TARN_LAKE_KEYS_H

#include "tarn/lake/table.h"

/*
 * The Hive-style folder of a partition, such as `region=north/year=2024/`. `values` has one TEXT_DUCKDB text, or NULL,
 * for each key. Readers take partition values from the catalog, so the result is simply empty if a key is unknown or
 * storage might refuse so long a name.
 */
const char *partition_spec_folder(Arena *arena, const PartitionSpec *spec, const Column *columns, size_t column_count,
                                  const TextList *values);

/* The top-level column that a sort key names. NULL if the key is any other expression. */
const Column *sort_key_column(Arena *arena, const SortKey *key, const Column *columns, size_t column_count);

#endif
