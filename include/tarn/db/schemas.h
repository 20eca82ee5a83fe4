/* The statements that drop a schema. tarn/db.h says how they are queued. */
#ifndef TARN_DB_SCHEMAS_H
#define TARN_DB_SCHEMAS_H

#include "tarn/db.h"

typedef struct {
    const char *kind; /* "table", "view", "macro" or "schema"; NULL if there is nothing */
    const char *name;
    int64_t begin;
} SchemaMember;

/* The oldest of the things that a schema holds at `snapshot`. */
void db_read_oldest_member(DbConnection *db, Arena *arena, int64_t schema_id, int64_t snapshot, SchemaMember *member);
void db_drop_schema(DbConnection *db, int64_t schema_id, int64_t snapshot);

#endif
