/* Where each named consumer of a table's change feed has got to. Names match without regard to ASCII case. */
#ifndef TARN_STORE_CONSUMERS_H
#define TARN_STORE_CONSUMERS_H

#include "tarn/store.h"

typedef struct {
    int64_t id; /* orders lists */
    const char *name;
    int64_t table_id, snapshot;
    int64_t time; /* of the last move */
} Consumer;

typedef VECTOR(Consumer) Consumers;

typedef struct {
    int64_t table_id;
    const char *name;
    int64_t snapshot;
    int64_t expected; /* NONE, or the position that the consumer must have */
    bool rewind;
    const char *caller; /* NULL without authentication */
} ConsumerMove;

/* NONE if there is no such consumer. */
void store_read_consumer(Store *store, int64_t table_id, const char *name, int64_t *snapshot);
/* From id `first` on. `table_id` NONE means every table. */
void store_read_consumers(Store *store, Arena *arena, int64_t table_id, int64_t first, int64_t limit, Consumers *found);
/* Each of these adds the consumer to the list, unless it was left alone. A move without `expected` may create it. */
void store_move_consumer(Store *store, Arena *arena, const ConsumerMove *move, Consumers *moved);
void store_remove_consumer(Store *store, Arena *arena, int64_t table_id, const char *name, Consumers *removed);

#endif
