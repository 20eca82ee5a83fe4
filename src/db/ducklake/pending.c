/* Keeping tarn_pending_size in step with DuckLake's list of files that await removal. */
#include "tarn/db/pending.h"

#include "db/pg/connection.h"

#define PATH_HASH "hashtextextended(path, 0)"
#define SCHEDULE "ducklake_files_scheduled_for_deletion"
#define WITH_SIZES SCHEDULE " LEFT JOIN tarn_pending_size ON path_hash = " PATH_HASH

static bool take_totals(void *context, const Row *row, Error *error)
{
    (void)error;
    *(PendingTotals *)context = (PendingTotals){.files = row_int(row, 0),
                                                .bytes = row_int(row, 1),
                                                .unsized_files = row_int(row, 2),
                                                .oldest = row_is_null(row, 3) ? NONE : row_time(row, 3)};
    return true;
}

void db_read_pending_totals(DbConnection *db, PendingTotals *totals)
{
    db_queue(db,
             "SELECT count(*), least(coalesce(sum(size_bytes), 0), 9223372036854775807)::bigint,"
             " count(*) - count(size_bytes), min(schedule_start) FROM " WITH_SIZES,
             NO_PARAMS, take_totals, totals);
}

typedef struct {
    Arena *arena;
    const char *data_path;
    ScheduledFiles *files;
    int64_t last_hash;
} UnsizedRead;

static bool take_unsized(void *context, const Row *row, Error *error)
{
    UnsizedRead *read = context;

    (void)error;
    read->last_hash = row_int(row, 0);
    *VECTOR_ADD(read->arena, read->files) = (ScheduledFile){.id = row_int(row, 1),
                                                            .stored_path = row_text(read->arena, row, 2),
                                                            .path = row_path(read->arena, read->data_path, row, 2)};
    return true;
}

bool db_load_unsized_files(DbConnection *db, Arena *arena, int64_t limit, int64_t *next, ScheduledFiles *files,
                           Error *error)
{
    UnsizedRead read = {.arena = arena, .data_path = db->database->data_path, .files = files};

    db_queue(db,
             "SELECT " PATH_HASH ", data_file_id, path, path_is_relative FROM " WITH_SIZES " WHERE " PATH_HASH
             " >= $1 AND path_hash IS NULL ORDER BY 1 LIMIT $2",
             PARAMS(param_int(db, *next), param_int(db, limit)), take_unsized, &read);
    bool loaded = db_flush(db, error);

    *next = (int64_t)files->count < limit || read.last_hash == FOREVER ? FOREVER : read.last_hash + 1;
    return loaded;
}

void db_set_pending_size(DbConnection *db, const char *stored_path, int64_t size_bytes)
{
    db_execute(db, "INSERT INTO tarn_pending_size VALUES (hashtextextended($1, 0), $2) ON CONFLICT DO NOTHING",
               PARAMS(stored_path, param_int(db, size_bytes)));
}

void db_prune_pending_sizes(DbConnection *db)
{
    db_execute(
        db, "DELETE FROM tarn_pending_size WHERE NOT EXISTS (SELECT FROM " SCHEDULE " WHERE " PATH_HASH " = path_hash)",
        NO_PARAMS);
}
