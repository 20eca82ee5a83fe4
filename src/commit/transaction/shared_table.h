/*
 * A table's definition that several threads can hold: the committer, which has loaded it, and the commits whose values
 * are parsed for it. It never changes.
 */
#ifndef TARN_COMMIT_TRANSACTION_SHARED_TABLE_H
#define TARN_COMMIT_TRANSACTION_SHARED_TABLE_H

#include <stdatomic.h>

#include "tarn/lake/table.h"

typedef struct {
    atomic_size_t references;
    Arena *arena;           /* freed with the last reference */
    size_t size;            /* of the arena, when the table was loaded */
    const char *lower_name; /* the table's qualified name in lower case */
    Table table;
} SharedTable;

/* Takes over `arena`, in which `table` lives. The caller has the first reference. */
SharedTable *shared_table_new(Arena *arena, const Table *table);
SharedTable *shared_table_hold(SharedTable *table);
/* Accepts NULL. */
void shared_table_release(SharedTable *table);

#endif
