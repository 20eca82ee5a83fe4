/* What a table's options, partitioning and sorting mean for the data files that Tarn writes itself. */
#ifndef TARN_COMMIT_FILE_LAYOUT_H
#define TARN_COMMIT_FILE_LAYOUT_H

#include "tarn/lake/objects.h"
#include "tarn/lake/tasks.h"
#include "tarn/parquet/writer.h"

/* The codec's name in DuckDB's SQL. */
const char *file_compression(const ListedOptions *options);
/* What is not set, or cannot be used, is zero. */
ParquetWriteOptions file_write_options(const ListedOptions *options);

/* A row's value for a partition key, in TEXT_DUCKDB. `*text` is left alone for NULL. False if there is no such value.
 */
bool file_partition_value(Arena *arena, Transform transform, Type type, const Value *value, const char **text);
/* As partition_spec_folder, but empty if the options turn such folders off. */
const char *file_partition_folder(Arena *arena, const ListedOptions *options, const PartitionSpec *spec,
                                  const Column *columns, size_t count, const TextList *values);

/*
 * A table's sort keys use its newest column names, and a file's columns may be older. The order ends before the first
 * key that cannot be expressed in those.
 */
OutputSortKeys file_sort_keys(Arena *arena, const Table *table, const Column *columns, size_t count);
/* How many of the leading keys Tarn can sort by without DuckDB. */
size_t sort_keys_count_own(const OutputSortKeys *keys);
/* For one of those. */
int sort_key_compare(const OutputSortKey *key, const Value *a, const Value *b);
/* Adds ORDER BY, unless there are no keys. The rows must have DuckLake's column of row ids, which breaks ties. */
void sort_keys_write_order(Buffer *sql, const OutputSortKeys *keys);

#endif
