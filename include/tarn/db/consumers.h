/*
 * The statements on tarn_consumer. Names match without regard to ASCII case. tarn/db.h says how statements are queued.
 */
#ifndef TARN_DB_CONSUMERS_H
#define TARN_DB_CONSUMERS_H

#include "tarn/db.h"
#include "tarn/lake/consumers.h"

typedef struct {
    int64_t table_id;
    const char *name;
    int64_t snapshot;
    int64_t expected; /* NONE, or the position that the consumer must have */
    bool must_be_new; /* without `expected`, a consumer that exists stays where it is */
    bool rewind;
    const char *caller;   /* NULL without authentication */
    TextList table_names; /* all that the table has had, as TableVersion.text */
} ConsumerMove;

/* NONE if there is no such consumer. */
void db_read_consumer(DbConnection *db, int64_t table_id, const char *name, int64_t *snapshot);
/*
 * The other tables that once had the name of `version`, and have this consumer. They may have expired since. The list
 * is empty once the consumer has moved on `table_id` under that name.
 */
void db_read_consumer_predecessors(DbConnection *db, Arena *arena, int64_t table_id, const TableVersion *version,
                                   const char *name, IdList *table_ids);
/* The age in seconds of the oldest snapshot that a consumer of a live table has not acknowledged, or 0. */
void db_read_consumer_lag(DbConnection *db, int64_t *seconds);
/* From id `first` on. `table_id` NONE means every table. */
void db_read_consumers(DbConnection *db, Arena *arena, int64_t table_id, int64_t first, int64_t limit,
                       Consumers *found);

typedef struct {
    int64_t after;   /* its position, or the snapshot before its table's first if that is later */
    bool is_expired; /* by the rule with which expiry passes over it */
} ConsumerStart;

/* Fills one start for each of the consumers. */
void db_read_consumer_starts(DbConnection *db, const Consumers *consumers, ConsumerStart *starts);
/*
 * These two add the consumer to the list if they have changed it. A move without `expected` creates one that is
 * missing.
 */
void db_move_consumer(DbConnection *db, Arena *arena, const ConsumerMove *move, Consumers *moved);
void db_remove_consumer(DbConnection *db, Arena *arena, int64_t table_id, const char *name, Consumers *removed);

#endif
