/* Sorting the rows of one file. */
#ifndef TARN_ROWS_FILES_SORTING_H
#define TARN_ROWS_FILES_SORTING_H

#include "output.h"
#include "tarn/lake/tasks.h"

/* The memory that sorting takes for each row, apart from its packed bytes. */
size_t sort_row_overhead(const OutputSortKeys *keys);
/* Writes packed rows in their order, and ends the file. Rows with equal keys stay in the order in which they came. */
bool sort_into_file(FileOutput *output, const OutputSortKeys *keys, Bytes rows, size_t count, Error *error);

#endif
