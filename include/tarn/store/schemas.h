/* The statements that drop a schema. tarn/store.h says how they are queued. */
#ifndef TARN_STORE_SCHEMAS_H
#define TARN_STORE_SCHEMAS_H

#include "tarn/store.h"

typedef struct {
    const char *kind; /* "table", "view", "macro" or "schema"; NULL if there is nothing */
    const char *name;
    int64_t begin;
} SchemaMember;

/* The oldest of the things that a schema holds at `snapshot`. */
void store_read_oldest_member(Store *store, Arena *arena, int64_t schema_id, int64_t snapshot, SchemaMember *member);
void store_drop_schema(Store *store, int64_t schema_id, int64_t snapshot);

#endif
