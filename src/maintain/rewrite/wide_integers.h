/*
 * Parquet has no 128-bit integer. DuckDB 1.5 stores one as DOUBLE, which keeps 53 bits, and Tarn's clients store it as
 * DECIMAL(38,0), which ends at 10^38. Neither holds all that the other does, so a task notes what each such column's
 * values need, and writes it in that type.
 */
#ifndef TARN_MAINTAIN_REWRITE_WIDE_INTEGERS_H
#define TARN_MAINTAIN_REWRITE_WIDE_INTEGERS_H

#include "task.h"

/* Notes which of the two types a value needs. Does nothing for a column of another type. */
void wide_integer_note_value(const Column *column, const Value *value, ExpectedLeaf *leaf);
/* Notes how one source file holds the column. False for a constant that neither type holds. */
bool wide_integer_note_origin(const Column *column, const FieldOrigin *origin, ExpectedLeaf *leaf);
/* Whether one of the leaves may need both types. */
bool wide_integers_are_mixed(const ExpectedLeaf *leaves, size_t count);
/* The task's columns as they are written: all may be NULL, as in DuckDB's files, and each 128-bit integer has its type.
 */
const Column *wide_integers_stored_columns(const Task *task);

#endif
