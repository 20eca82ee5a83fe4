/*
 * A consumer is a named position in one table's change feed. Tarn stores it, so that a reader can resume, and expiry
 * keeps the snapshots that it has yet to read.
 */
#ifndef TARN_LAKE_CONSUMERS_H
#define TARN_LAKE_CONSUMERS_H

#include "tarn/base/vector.h"

typedef struct {
    int64_t id;       /* orders lists */
    const char *name; /* matched without regard to ASCII case */
    int64_t table_id;
    int64_t snapshot; /* the last one that it has acknowledged */
    int64_t moved_at;
} Consumer;

typedef VECTOR(Consumer) Consumers;

#endif
