/*
 * An Iceberg predicate as one of Tarn's filters, for pruning. The client applies its predicate to the rows itself, and
 * clients differ on NULL and NaN, so the filter matches whatever any of them may keep. A part that is not understood
 * matches everything.
 */
#ifndef TARN_ICEBERG_PREDICATE_H
#define TARN_ICEBERG_PREDICATE_H

#include "tarn/base/json_writer.h"
#include "tarn/json.h"
#include "tarn/lake/table.h"

/* The client may have any of the table's schemas from snapshot `since` on. Fails if the predicate is malformed. */
bool iceberg_translate_predicate(Arena *arena, const Table *table, int64_t since, json_t *predicate, JsonWriter *out,
                                 Error *error);

#endif
