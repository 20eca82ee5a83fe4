/* What the operations on definitions share. */
#ifndef TARN_COMMIT_DEFINITIONS_H
#define TARN_COMMIT_DEFINITIONS_H

#include "draft.h"

/* create_table without its result. */
bool create_table(Draft *draft, const Operation *operation, int64_t *table_id, bool *created, Error *error);
/* Copies columns, giving them ids depth first from `*next_id` on. Refuses repeated and reserved names. */
bool columns_number(Draft *draft, const Column *columns, size_t count, int64_t *next_id, Column **numbered,
                    Error *error);
/* Writes the operation's partition_by or sort_by as the table's. */
bool set_partitioning(Draft *draft, const Operation *operation, const Table *table, Error *error);
bool set_sorting(Draft *draft, const Operation *operation, const Table *table, Error *error);

#endif
