/* Counting rows and files. A row of the catalog adds to the counts where it begins, and subtracts where it ends. */
#include "tarn/db/counts.h"

#include <stdlib.h>

#include "db/ducklake/sql.h"
#include "db/pg/connection.h"

/* $1 holds the snapshots that end the spans. */
#define SPAN_OF(snapshot) "width_bucket(" snapshot " - 1, $1::bigint[])"
#define AT_END_OF_SPAN(array) "(" array "::bigint[])[" SPAN_OF("f.begin_snapshot") " + 1]"

/* Each of `begins` and `ends` is a snapshot, and then the members of a CountsDelta. */
#define DELTAS(from, begins, ends)                                                                                     \
    "SELECT " SPAN_OF("m.at") ", sum(m.a), sum(m.b), sum(m.c), sum(m.d), sum(m.e), sum(m.f), sum(m.g) FROM (" from     \
                              ") r, LATERAL (VALUES (r.first, " begins "), (r.last, " ends                             \
                              ")) m(at, a, b, c, d, e, f, g)"                                                          \
                              " WHERE m.at IS NOT NULL AND (r.last IS NULL OR r.first < r.last) GROUP BY 1"

#define DATA_FILES                                                                                                     \
    DELTAS("SELECT begin_snapshot AS first, end_snapshot AS last, coalesce(record_count, 0) AS n,"                     \
           " coalesce(file_size_bytes, 0) AS size FROM ducklake_data_file WHERE table_id = $2",                        \
           "n, 0, 1, 0, size, 0, 0", "0, n, 0, 1, -size, 0, 0")
/* The end of a data file removes all its rows, so its deletes are taken back then. */
#define DELETE_FILES                                                                                                   \
    DELTAS("SELECT f.begin_snapshot AS first, least(f.end_snapshot, d.end_snapshot) AS last,"                          \
           " coalesce(delete_count, 0) AS n FROM ducklake_delete_file f"                                               \
           " JOIN ducklake_data_file d USING (data_file_id) WHERE f.table_id = $2",                                    \
           "0, n, 0, 0, 0, 0, 0", "0, -n, 0, 0, 0, 0, 0")
#define INLINED_DELETE_ROWS                                                                                            \
    DELTAS("SELECT i.begin_snapshot AS first, d.end_snapshot AS last FROM " INLINED_DELETES " i"                       \
           " JOIN ducklake_data_file d ON d.data_file_id = i.file_id",                                                 \
           "0, 1, 0, 0, 0, 0, 1", "0, -1, 0, 0, 0, 0, -1")
/* The aliases are names that no table's own column can have. */
#define INLINED_ROWS                                                                                                   \
    DELTAS("SELECT _ducklake_internal_begin_snapshot AS first, _ducklake_internal_end_snapshot AS last FROM %s"        \
           " i(_ducklake_internal_row_id, _ducklake_internal_begin_snapshot, _ducklake_internal_end_snapshot)",        \
           "1, 0, 0, 0, 0, 1, 0", "0, 1, 0, 0, 0, -1, 0")

/* Whether file `f` reaches past the span in which it begins. */
#define ENDS_LATER "partial_max > " AT_END_OF_SPAN("$1")
#define WAS_MADE_LATER "delete_file_id >= " AT_END_OF_SPAN("$3")
/* A flush leaves partial_max out of the delete files that it backdates, but their ids show that they are newer. */
#define MULTI_SNAPSHOT_FILES                                                                                           \
    "SELECT path, path_is_relative, false, encryption_key IS NULL, begin_snapshot, partial_max, record_count,"         \
    " file_size_bytes FROM ducklake_data_file f WHERE table_id = $2 AND " ENDS_LATER                                   \
    " UNION ALL SELECT path, path_is_relative, true, encryption_key IS NULL AND lower(format) = 'parquet',"            \
    " begin_snapshot, partial_max, delete_count, 0 FROM ducklake_delete_file f"                                        \
    " WHERE table_id = $2 AND coalesce(" ENDS_LATER ", " WAS_MADE_LATER ") ORDER BY 5 DESC"

typedef struct {
    CountsDelta *deltas;
    size_t count;
} DeltaSums;

static bool take_delta(void *context, const Row *row, Error *error)
{
    const DeltaSums *sums = context;
    size_t span = strtoull(row->cells[0].data, NULL, 10);

    (void)error;
    if (span >= sums->count)
        return true;
    CountsDelta *delta = &sums->deltas[span];
    int64_t *const members[] = {&delta->rows_added, &delta->rows_removed, &delta->files_added,    &delta->files_removed,
                                &delta->size_bytes, &delta->inlined_rows, &delta->inlined_deletes};

    for (size_t i = 0; i < COUNT_OF(members); i++)
        *members[i] = counts_add(*members[i], strtoll(row->cells[i + 1].data, NULL, 10));
    return true;
}

static bool take_multi_snapshot_file(void *context, const Row *row, Error *error)
{
    const RowTarget *target = context;

    (void)error;
    *VECTOR_ADD(target->arena, (MultiSnapshotFiles *)target->result) = (MultiSnapshotFile){
        .path = row_text(target->arena, row, 0),
        .path_is_relative = row_bool(row, 1),
        .is_delete_file = row_bool(row, 2),
        .is_readable = row_bool(row, 3) && !row_is_null(row, 0),
        .begin = row_int(row, 4),
        .partial_max = row_int(row, 5),
        .row_count = MAX_OF(row_int(row, 6), 0),
        .size_bytes = MAX_OF(row_int(row, 7), 0),
    };
    return true;
}

bool db_count_deltas(DbConnection *db, Arena *arena, int64_t table_id, const SnapshotSpans *spans, CountsDelta *deltas,
                     MultiSnapshotFiles *files, Error *error)
{
    DeltaSums sums = {deltas, spans->ends.count};
    InlinedTables tables = {0};
    bool has_inlined_deletes = false;
    const char *ids = param_ids(db, &spans->ends);
    const char *table = param_int(db, table_id);

    /* Tables differ so much in size that no prepared plan suits them all. */
    db_queue_once(db, DATA_FILES, PARAMS(ids, table), take_delta, &sums);
    db_queue_once(db, DELETE_FILES, PARAMS(ids, table), take_delta, &sums);
    db_queue(db, MULTI_SNAPSHOT_FILES, PARAMS(ids, table, param_ids(db, &spans->next_file_ids)),
             take_multi_snapshot_file, ROW_TARGET(db, arena, files));
    db_read_inlined_tables(db, arena, table_id, &tables);
    db_read_has_inlined_deletes(db, table_id, &has_inlined_deletes);
    if (!db_flush(db, error))
        return false;
    ids = param_ids(db, &spans->ends);
    VECTOR_EACH (inlined, &tables)
        db_queue_once(db, arena_printf(arena, INLINED_ROWS, sql_name(db, inlined->name)), PARAMS(ids), take_delta,
                      &sums);
    if (has_inlined_deletes)
        db_queue_once(db, arena_printf(arena, INLINED_DELETE_ROWS, table_id), PARAMS(ids), take_delta, &sums);
    return db_flush(db, error);
}

void db_read_last_backdated_file(DbConnection *db, int64_t table_id, const SnapshotSpans *spans, int64_t *file_id)
{
    db_queue(db,
             "SELECT data_file_id FROM ducklake_data_file f WHERE table_id = $2"
             " AND data_file_id >= " AT_END_OF_SPAN("$3") " ORDER BY 1 DESC LIMIT 1",
             PARAMS(param_ids(db, &spans->ends), param_int(db, table_id), param_ids(db, &spans->next_file_ids)),
             take_int, file_id);
}
