/*
 * Names for a partition: a key by which files and rows are grouped, and the Hive-style folder that its new files go
 * into.
 */
#ifndef TARN_MAINTAIN_REWRITE_PARTITIONS_H
#define TARN_MAINTAIN_REWRITE_PARTITIONS_H

#include "task.h"

/* A text that is equal for equal partitions, and for no others. A value may be NULL. */
const char *partition_key_text(Arena *arena, int64_t partition_id, const TextList *values);
/*
 * Relative to the table's folder: empty, or with a final slash. It is spelt as DuckDB 1.5 spells it, because that
 * version's merge fails on a partition whose files lie in two folders.
 */
const char *partition_folder(const Task *task, int64_t partition_id, const TextList *values);

#endif
