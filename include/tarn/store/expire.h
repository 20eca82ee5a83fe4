/* The statements that remove what no snapshot needs. tarn/store.h says how they are queued. */
#ifndef TARN_STORE_EXPIRE_H
#define TARN_STORE_EXPIRE_H

#include "tarn/store/rewrite.h"

/* ---- Snapshots ---- */

typedef struct {
    int64_t head;
    /* The slowest consumer whose table and position still exist. Without one, these are NONE and NULL. */
    int64_t consumer_position, consumer_table_id;
    const char *consumer;
    const char *consumer_owner; /* who last moved it, if that is known */
} ExpiryBounds;

void store_read_expiry_bounds(Store *store, Arena *arena, ExpiryBounds *bounds);

/* An option of a schema or of a table. The other id is NONE. */
typedef struct {
    int64_t schema_id, table_id;
    Lifetime life; /* of the object */
    const char *value;
} ScopedOption;

typedef VECTOR(ScopedOption) ScopedOptions;

void store_read_scoped_options(Store *store, Arena *arena, const char *key, ScopedOptions *options);

/* The connections to the database that are not Tarn's. */
typedef struct {
    int64_t seen_by_all; /* the newest snapshot that each open transaction of theirs sees; may be NONE */
    bool exist, may_have_rolled_back;
} OtherClients;

void store_read_other_clients(Store *store, OtherClients *clients);

typedef enum {
    SNAPSHOT_EXPIRABLE,
    SNAPSHOT_RECENT,
    SNAPSHOT_TAGGED,
    SNAPSHOT_UNSEEN,   /* later than `seen_by_all` */
    SNAPSHOT_RETAINED, /* by an option of a schema or a table; the caller finds these */
} SnapshotStanding;

typedef struct {
    int64_t id;
    SnapshotStanding standing;
    int64_t time;
} JudgedSnapshot;

typedef VECTOR(JudgedSnapshot) JudgedSnapshots;

/* The first `limit` snapshots of the range, ascending. */
void store_judge_snapshots(Store *store, Arena *arena, IdRange ids, int64_t cutoff, int64_t seen_by_all, int64_t limit,
                           JudgedSnapshots *judged);
/* Removes all of the range. The caller holds the writers' lock. */
void store_remove_snapshots(Store *store, IdRange ids);

/* ---- Files ---- */

void store_remove_delete_files(Store *store, const IdList *ids);

/* ---- Definitions and Tarn's own rows ---- */

/* Tables from id `first` on that no snapshot has. */
void store_read_dead_tables(Store *store, Arena *arena, const KeptSnapshots *kept, int64_t first, int64_t limit,
                            IdList *ids);
/* The first `limit` of its data files. */
void store_read_file_ids(Store *store, Arena *arena, int64_t table_id, int64_t limit, IdList *ids);
/*
 * Whether the table or its schema has a delete_older_than, and a file may wait in the table's folder. It goes by the
 * folder's name, so it can err towards yes.
 */
void store_read_own_grace_in_use(Store *store, int64_t table_id, bool *is_in_use);
/* All that is left of a dead table without files. Flushes. */
bool store_remove_table(Store *store, Arena *arena, int64_t table_id, Error *error);
/* Views, macros, comments and schemas that no snapshot has, with the options and grants on them. */
void store_remove_dead_definitions(Store *store, const KeptSnapshots *kept);
/* The tables that have inlined tables, or inlined deletes. */
void store_read_inlining_tables(Store *store, Arena *arena, IdList *ids);

#endif
