/*
 * Gathering rows by partition, so that each partition gets one file however its rows are spread over the body. What
 * memory cannot hold waits in a file in the work folder.
 */
#ifndef TARN_ROWS_FILES_PARTITIONS_H
#define TARN_ROWS_FILES_PARTITIONS_H

#include "output.h"
#include "tarn/lake/tasks.h"

typedef struct PartitionedRows PartitionedRows;

PartitionedRows *partitions_new(FileOutput *output, OutputSortKeys sort_keys);
bool partitions_add_row(PartitionedRows *rows, const Value *values, Error *error);
/* Gives all rows to the output. */
bool partitions_write(PartitionedRows *rows, Error *error);
/* Accepts NULL. */
void partitions_free(PartitionedRows *rows);

#endif
