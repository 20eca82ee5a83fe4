/* The sizes of files that are scheduled for deletion, which DuckLake does not keep. tarn/db.h says how statements
 * are queued. */
#ifndef TARN_DB_PENDING_H
#define TARN_DB_PENDING_H

#include "tarn/db/paths.h"

typedef struct {
    int64_t files, bytes;
    int64_t unsized_files; /* not in `bytes` */
    int64_t oldest;        /* when the first of them was scheduled, or NONE */
} PendingTotals;

void db_read_pending_totals(DbConnection *db, PendingTotals *totals);
/* Pages as db_load_scheduled_files does, through the files without a size. Flushes. */
bool db_load_unsized_files(DbConnection *db, Arena *arena, int64_t limit, int64_t *next, ScheduledFiles *files,
                           Error *error);
void db_set_pending_size(DbConnection *db, const char *stored_path, int64_t size_bytes);
/* Forgets the sizes of files that are not scheduled any more. */
void db_prune_pending_sizes(DbConnection *db);

#endif
