/* What Tarn records of clones, and of files that share their bytes. tarn/db.h says how statements are queued. */
#ifndef TARN_DB_CLONES_H
#define TARN_DB_CLONES_H

#include "tarn/db/rewrite.h"

/* Numbers of a table that no flush or compaction changes. */
typedef struct {
    int64_t rows;                      /* NONE matches no table */
    int64_t notes;                     /* its comment and properties */
    int64_t next_row_id, record_count; /* NONE if they are not known */
} TableCounts;

/* A clone at `clone_snapshot` had what its original had at `original_snapshot`. */
typedef struct {
    int64_t original_id; /* NONE for a table that is no clone */
    int64_t original_snapshot, clone_snapshot;
    TableCounts counts; /* the original's, then */
} CloneBase;

void db_read_clone_base(DbConnection *db, int64_t clone_id, CloneBase *base);
/* The same at once, also in a lake that is served read-only and lacks the table. */
bool db_find_clone_base(DbConnection *db, int64_t clone_id, CloneBase *base, Error *error);
void db_put_clone_base(DbConnection *db, int64_t clone_id, const CloneBase *base);

/* A data file or delete file that has the bytes of an earlier one. All copies of a file have the same origin. */
typedef struct {
    int64_t file_id, origin_id;
} FileOrigin;

typedef VECTOR(FileOrigin) FileOrigins;

/* In ascending file id. */
void db_read_file_origins(DbConnection *db, Arena *arena, int64_t table_id, FileOrigins *origins);
/* Notes that each new file of a table has the bytes of the old one at the same place in its list. */
void db_add_file_origins(DbConnection *db, int64_t from_table_id, const IdList *old_ids, int64_t table_id,
                         const IdList *new_ids);

/* Removes the records of clones, copies and loads that no kept snapshot has. */
void db_prune_clone_records(DbConnection *db, const KeptSnapshots *kept);

#endif
