/* The parameters of statements, as text. Each lasts until the connection's next flush. */
#ifndef TARN_DB_PG_PARAMS_H
#define TARN_DB_PG_PARAMS_H

#include "tarn/db.h"

typedef struct {
    const char *const *values; /* text, or NULL */
    int count;
} Params;

#define PARAMS(...) ((Params){(const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))})
#define NO_PARAMS ((Params){0})

const char *param_int(DbConnection *db, int64_t number);
const char *param_optional(DbConnection *db, int64_t number); /* NULL for NONE and FOREVER */
const char *param_time(DbConnection *db, int64_t time);
const char *param_ids(DbConnection *db, const IdList *ids);
const char *param_texts(DbConnection *db, const TextList *texts);
/* A quoted identifier. */
const char *sql_name(DbConnection *db, const char *name);

typedef struct BulkStatement BulkStatement;

/*
 * A bulk statement takes one array parameter for each column. Begin a row with bulk_row and add each of its cells in
 * order. Rows gather under `key` until another kind of statement is queued. If the bulk is new, `bulk->sql` is NULL and
 * the caller sets it to text that lasts until the flush; bulk_row_of does that for constant statements.
 */
struct BulkStatement {
    const char *key, *sql;
    Buffer *columns;
    int column_count, next_column;
    BulkStatement *next;
};

BulkStatement *bulk_row(DbConnection *db, const char *key, int column_count);
BulkStatement *bulk_row_of(DbConnection *db, const char *sql, int column_count);
/* Makes a bulk run before the others that have gathered. */
void bulk_move_first(DbConnection *db, BulkStatement *bulk);
void bulk_int(BulkStatement *bulk, int64_t number);
void bulk_optional(BulkStatement *bulk, int64_t number); /* NULL for NONE and FOREVER */
void bulk_text(BulkStatement *bulk, const char *text);
void bulk_bool(BulkStatement *bulk, bool value);
void bulk_truth(BulkStatement *bulk, Truth value);
void bulk_queue_all(DbConnection *db);
void bulk_discard_all(DbConnection *db);

#endif
