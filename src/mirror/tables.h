/* What one replica remembers of the tables that it has served, and who is working on each. None of this blocks. */
#ifndef TARN_MIRROR_TABLES_H
#define TARN_MIRROR_TABLES_H

#include "view.h"

/* Any member may be NULL. Each has a reference. */
typedef struct {
    View *views[2];          /* without tags, and with them */
    MirrorSnapshot *loaded;  /* the current snapshot of the last view */
    MirrorSnapshot *planned; /* of the last plan that could not use that one */
} TableMemory;

void table_memory_release(TableMemory *memory);

typedef struct TableMemories TableMemories;

/* Past `byte_limit`, the tables that were used longest ago are forgotten. */
TableMemories *memories_new(Pool *pool, size_t byte_limit);
void memories_free(TableMemories *memories);
/* Release the result. */
TableMemory memories_read(TableMemories *memories, int64_t table_id);
/* Like memories_read, for one caller at a time. If another has the table, `resume` runs when they are done. */
bool memories_try_claim(TableMemories *memories, int64_t table_id, WorkItem *resume, TableMemory *memory);
/* Ends the claim, and takes the references of `memory`. */
void memories_return(TableMemories *memories, int64_t table_id, TableMemory *memory);

#endif
