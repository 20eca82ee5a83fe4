/* The statements that delete rows and end files. tarn/store.h says how they are queued. */
#ifndef TARN_STORE_DELETE_H
#define TARN_STORE_DELETE_H

#include "tarn/store.h"

typedef struct {
    int64_t id;
    Lifetime life;
    int64_t record_count;
} FileState;

typedef VECTOR(FileState) FileStates;

/* Those of the files that the table has, live or not, in ascending id. */
void store_read_file_states(Store *store, Arena *arena, int64_t table_id, const IdList *ids, FileStates *states);
/* Ends live data files; with `ids` NULL, all of the table's. Adds their number to `*count`. */
void store_end_files(Store *store, int64_t table_id, const IdList *ids, int64_t snapshot, int64_t *count);
/* Ends the delete files of these data files. */
void store_end_delete_files(Store *store, int64_t table_id, const IdList *data_file_ids, int64_t snapshot);
void store_add_delete_file(Store *store, int64_t table_id, const DeleteFile *file);
/* Call it before store_add_inlined_delete. */
void store_ensure_inlined_deletes(Store *store, int64_t table_id);
void store_add_inlined_delete(Store *store, int64_t table_id, const InlinedDelete *delete);

/* Adds every version of these rows, without values, to `rows`. */
void store_read_inlined_lifetimes(Store *store, Arena *arena, const InlinedTable *table, const IdList *row_ids,
                                  InlinedRows *rows);
/* Ends live inlined rows; with `row_ids` NULL, all. Adds their number to `*count`. */
void store_end_inlined_rows(Store *store, const InlinedTable *table, const IdList *row_ids, int64_t snapshot,
                            int64_t *count);

#endif
