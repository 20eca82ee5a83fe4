/* The sizes of files that are scheduled for deletion, which DuckLake does not keep. tarn/store.h says how statements
 * are queued. */
#ifndef TARN_STORE_PENDING_H
#define TARN_STORE_PENDING_H

#include "tarn/store/paths.h"

typedef struct {
    int64_t files, bytes;
    int64_t unsized_files; /* not in `bytes` */
    int64_t oldest;        /* when the first of them was scheduled, or NONE */
} PendingTotals;

void store_read_pending_totals(Store *store, PendingTotals *totals);
/* Pages as store_load_scheduled_files does, through the files without a size. Flushes. */
bool store_load_unsized_files(Store *store, Arena *arena, int64_t limit, int64_t *next, ScheduledFiles *files,
                              Error *error);
void store_set_pending_size(Store *store, const char *stored_path, int64_t size_bytes);
/* Forgets the sizes of files that are not scheduled any more. */
void store_prune_pending_sizes(Store *store);

#endif
