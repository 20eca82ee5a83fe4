/* The statements that remove what no snapshot needs. tarn/db.h says how they are queued. */
#ifndef TARN_DB_EXPIRE_H
#define TARN_DB_EXPIRE_H

#include "tarn/db/rewrite.h"

/* ---- Snapshots ---- */

typedef struct {
    int64_t head;
    /* The slowest consumer whose table and position still exist. Without one, these are NONE and NULL. */
    int64_t consumer_position, consumer_table_id;
    const char *consumer;
    const char *consumer_owner; /* who last moved it, if that is known */
} ExpiryBounds;

void db_read_expiry_bounds(DbConnection *db, Arena *arena, ExpiryBounds *bounds);

/* An option of a schema or of a table. The other id is NONE. */
typedef struct {
    int64_t schema_id, table_id;
    Lifetime life; /* of the object */
    const char *value;
} ScopedOption;

typedef VECTOR(ScopedOption) ScopedOptions;

void db_read_scoped_options(DbConnection *db, Arena *arena, const char *key, ScopedOptions *options);

/* The connections to the database that are not Tarn's. */
typedef struct {
    int64_t seen_by_all; /* the newest snapshot that each open transaction of theirs sees; may be NONE */
    bool exist, may_have_rolled_back;
} OtherClients;

void db_read_other_clients(DbConnection *db, OtherClients *clients);

/* Whether expiry may remove a snapshot, or else why it stays. */
typedef enum {
    SNAPSHOT_EXPIRABLE,
    SNAPSHOT_RECENT,
    SNAPSHOT_TAGGED,
    SNAPSHOT_UNSEEN,   /* later than `seen_by_all` */
    SNAPSHOT_RETAINED, /* by an option of a schema or a table; the caller finds these */
} SnapshotRetention;

typedef struct {
    int64_t id;
    SnapshotRetention retention;
    int64_t time;
} ClassifiedSnapshot;

typedef VECTOR(ClassifiedSnapshot) ClassifiedSnapshots;

/* The first `limit` snapshots of the range, ascending. */
void db_classify_snapshots(DbConnection *db, Arena *arena, IdRange ids, int64_t cutoff, int64_t seen_by_all,
                           int64_t limit, ClassifiedSnapshots *classified);
/* Removes all of the range. The caller holds the writers' lock. */
void db_remove_snapshots(DbConnection *db, IdRange ids);

/* ---- Files ---- */

void db_remove_delete_files(DbConnection *db, const IdList *ids);

/* ---- Definitions and Tarn's own rows ---- */

/* Tables from id `first` on that no snapshot has. */
void db_read_dead_tables(DbConnection *db, Arena *arena, const KeptSnapshots *kept, int64_t first, int64_t limit,
                         IdList *ids);
/* The first `limit` of its data files. */
void db_read_file_ids(DbConnection *db, Arena *arena, int64_t table_id, int64_t limit, IdList *ids);
/*
 * Whether the table or its schema has a delete_older_than, and a file may wait in the table's folder. It goes by the
 * folder's name, so it can err towards yes.
 */
void db_read_own_grace_in_use(DbConnection *db, int64_t table_id, bool *is_in_use);
/* All that is left of a dead table without files. Flushes. */
bool db_remove_table(DbConnection *db, Arena *arena, int64_t table_id, Error *error);
/* Views, macros, comments and schemas that no snapshot has, with the options and grants on them. */
void db_remove_dead_definitions(DbConnection *db, const KeptSnapshots *kept);
/* The tables that have inlined tables, or inlined deletes. */
void db_read_inlining_tables(DbConnection *db, Arena *arena, IdList *ids);

#endif
