/* Finding catalog rows that point at nothing. */
#ifndef TARN_DB_CHECK_H
#define TARN_DB_CHECK_H

#include "tarn/db.h"

typedef struct {
    const char *what; /* a plural noun phrase */
    const char *advice;
    int64_t count;
    int64_t example; /* the lowest id that is pointed at */
} DanglingRows;

typedef VECTOR(DanglingRows) DanglingKinds;

/* Inside a read transaction. Each statement passes over whole tables. */
bool db_find_dangling_rows(DbConnection *db, Arena *arena, DanglingKinds *found, Error *error);

#endif
