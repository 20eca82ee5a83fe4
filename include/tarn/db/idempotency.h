/* Idempotency keys: the commits that had them, and the look-ups that found none. */
#ifndef TARN_DB_IDEMPOTENCY_H
#define TARN_DB_IDEMPOTENCY_H

#include "tarn/db.h"
#include "tarn/lake/commit/result.h"

/* `caller` is a name such as `token:etl`, and empty without authentication. */
typedef struct {
    const char *key, *caller, *request_hash;
    CommitResult result;
    const char *batch; /* NULL, or STREAM-NUMBER; only an input */
} CommitRecord;

typedef VECTOR(CommitRecord) CommitRecords;

/* False for a read-only lake that no Tarn has written. */
bool database_has_keys(const Database *database);
/* Those of every caller: by key, and then newest first. */
void db_read_commit_records(DbConnection *db, Arena *arena, const TextList *keys, CommitRecords *records);
void db_add_commit_record(DbConnection *db, const CommitRecord *record);

/* A caller was told that no commit has landed with a key. It is written under the writers' lock. */
typedef struct {
    const char *key, *caller;
    const Rights *rights; /* only those to write are stored; NULL is the whole lake */
    int64_t time;         /* on the database's clock; not an input */
} KeyMiss;

typedef VECTOR(KeyMiss) KeyMisses;

void db_add_key_miss(DbConnection *db, const KeyMiss *miss);
/* By key. With `age` other than NONE, only those of the last `age` microseconds. */
void db_read_key_misses(DbConnection *db, Arena *arena, const TextList *keys, int64_t age, KeyMisses *misses);
/* No commit has had one of the keys, and no look-up has missed one after the time `since`. */
void db_assert_new_keys(DbConnection *db, const TextList *keys, int64_t since);

/*
 * Removes some of the keys that are more than a week old, but never the last of a stream. `*cursor` starts at 0, and
 * is NONE when all have been looked at.
 */
bool db_prune_keys(DbConnection *db, int64_t *cursor, Error *error);

#endif
