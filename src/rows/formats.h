/* The two passes of each format over a body. */
#ifndef TARN_ROWS_FORMATS_H
#define TARN_ROWS_FORMATS_H

#include "shape.h"
#include "stream.h"

bool json_find_shapes(const RowBody *body, ShapeTree *tree, Error *error);
bool json_read_rows(RowStream *stream, Error *error);

bool arrow_find_shapes(const RowBody *body, ShapeTree *tree, Error *error);
bool arrow_read_rows(RowStream *stream, Error *error);

#endif
