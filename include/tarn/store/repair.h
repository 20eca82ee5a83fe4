/* Finding and undoing the damage that DuckDB does in a race. tarn/store.h says how the statements are queued. */
#ifndef TARN_STORE_REPAIR_H
#define TARN_STORE_REPAIR_H

#include "tarn/store.h"

typedef struct {
    int64_t table_id, snapshot;
    bool is_without_columns; /* the table had been dropped */
} SuspectRename;

typedef VECTOR(SuspectRename) SuspectRenames;

/* The renames after a snapshot that follow a drop of the table, or any change of its columns. */
void store_read_suspect_renames(Store *store, Arena *arena, int64_t after, SuspectRenames *renames);
/* Removes the name that a table without columns got at this snapshot. */
void store_remove_rename(Store *store, const SuspectRename *rename, bool *was_there);

/* Whether it has these columns, or does not exist. */
void store_read_inlined_fit(Store *store, const InlinedTable *table, const Column *columns, size_t count, bool *fits);
void store_drop_inlined_table(Store *store, const InlinedTable *table);
/* Drops it if it is empty. Otherwise gives it the columns of `layout`, and keeps its values by position. */
bool store_refit_inlined_table(Store *store, Arena *arena, const InlinedTable *table, const Table *layout,
                               Error *error);

/* The inlined tables of later schema versions whose system columns have the names of format 1.0 in a later format. */
void store_read_unmigrated_tables(Store *store, Arena *arena, int64_t after_version, TextList *names);
void store_migrate_inlined_table(Store *store, const char *name);

#endif
