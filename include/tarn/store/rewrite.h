/* The statements that move rows between files, and files out of the catalog. tarn/store.h says how they are queued. */
#ifndef TARN_STORE_REWRITE_H
#define TARN_STORE_REWRITE_H

#include "tarn/store.h"

/* Tells the versions of inlined rows apart, and orders them. */
typedef struct {
    int64_t snapshot, row_id;
} RowKey;

typedef VECTOR(RowKey) RowKeys;

/* The rows that follow `after`, ended or not: at most `limit`, and of about `byte_limit` in all, but at least one. */
bool store_load_inlined_page(Store *store, Arena *arena, const InlinedTable *table, const Column *columns,
                             size_t column_count, RowKey after, int64_t limit, size_t byte_limit, InlinedRows *rows,
                             Error *error);
/* From here on the transaction fails soon if it meets a lock, with an error that store_gave_way knows. */
void store_give_way(Store *store);
void store_stop_giving_way(Store *store);
bool store_gave_way(const Error *error);
/* Removes rows for good, and adds them to `taken` without their values. */
void store_take_inlined_rows(Store *store, Arena *arena, const char *inlined_table, const RowKeys *keys,
                             InlinedRows *taken);

/* Ranges of snapshot ids, ascending. The last runs through FOREVER. */
typedef struct {
    IdList from, through;
} KeptSnapshots;

/* Removes a batch of the rows that no kept snapshot has, and adds their number to `*count`. */
bool store_prune_inlined_rows(Store *store, const InlinedTable *table, const KeptSnapshots *kept, int64_t *count,
                              bool *has_more, Error *error);

typedef struct {
    int64_t rows, deletes;
} InlinedBacklog;

bool store_count_inlined(Store *store, Arena *arena, int64_t table_id, InlinedBacklog *backlog, Error *error);
/* The data files that have inlined deletes, ascending. */
bool store_load_files_with_inlined_deletes(Store *store, Arena *arena, int64_t table_id, IdList *file_ids,
                                           Error *error);
void store_count_small_files(Store *store, int64_t table_id, int64_t size_limit, int64_t *count);
/* The columns in which none of these files has a NaN, by their statistics. */
void store_read_columns_without_nan(Store *store, Arena *arena, int64_t table_id, const IdList *file_ids,
                                    IdList *column_ids);
/* Lets PostgreSQL reuse the room of removed rows at once. Outside a transaction. */
bool store_vacuum(Store *store, const char *table, Error *error);

/* Removes the delete files of these data files, and their inlined deletes up to a snapshot. Flushes. */
bool store_remove_deletes(Store *store, int64_t table_id, const IdList *file_ids, int64_t through, Error *error);
void store_remove_files(Store *store, const IdList *ids);
/* The statistics and partition values of these data files, whose ids ascend. */
void store_remove_file_details(Store *store, int64_t table_id, const IdList *ids);
/* `path` is relative to the lake's data path. */
void store_schedule_removal(Store *store, int64_t file_id, const char *path, int64_t size_bytes);

#endif
