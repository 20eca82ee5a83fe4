/* Lines of CSV that a program reads back exactly, and in which a spreadsheet finds no formula. */
#ifndef TARN_API_ROWS_GET_CSV_H
#define TARN_API_ROWS_GET_CSV_H

#include "tarn/lake/scan.h"

#define CSV_CONTENT_TYPE "text/csv; charset=utf-8; header=present"

void csv_write_header(Buffer *out, const ColumnList *columns);
/* NULL is an empty field, and the empty text a pair of quotes. A nested value is its JSON. */
void csv_write_row(Buffer *out, const ColumnList *columns, const Value *values);

#endif
