/* Which of a table's parts, and so which generated files, some reader may still need. */
#ifndef TARN_MAINTAIN_ICEBERG_NEEDED_PARTS_H
#define TARN_MAINTAIN_ICEBERG_NEEDED_PARTS_H

#include "tarn/db/iceberg.h"

typedef struct {
    int64_t cutoff;   /* what was last given out before this time is no longer being read */
    bool ends_leases; /* the job leaves no grace period, so a lease counts only from when it was taken */
    bool is_live;     /* the table has not been dropped */
} PartRetention;

typedef struct {
    TextList files;         /* the names of those that are needed, sorted */
    TextList unneeded_keys; /* of parts */
    size_t count;           /* of the parts that are needed */
    int64_t cleanup_from;   /* as in MirroredTable */
} NeededParts;

/* Call it under the table's lock. */
bool needed_parts_find(DbConnection *db, Arena *arena, int64_t table_id, PartRetention retention, NeededParts *needed,
                       Error *error);
/* Adds each word of a part's `files` or `needs`. */
void part_words_split(Arena *arena, const char *words, TextList *list);

#endif
