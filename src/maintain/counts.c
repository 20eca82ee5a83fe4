/*
 * Flushes, merges and repeated deletes put the rows of several snapshots into one file, and the catalog then has only
 * their total. The file's own column of snapshots says where each belongs.
 */
#include "tarn/maintain/counts.h"

#include "tarn/base/clock.h"
#include "tarn/commit/stored_parquet.h"

#define FILES_LIMIT 500
#define ROWS_LIMIT 20000000
#define MICROS_LIMIT 10000000

typedef struct {
    const MixedFile *file;
    const IdList *ends;
    int64_t *rows; /* of each span, and a last for those after them */
    int64_t total;
} Tally;

static size_t span_of(const IdList *ends, int64_t snapshot)
{
    return ids_lower_bound(ends->items, ends->count, snapshot);
}

static bool take_snapshot(void *context, int64_t snapshot, Error *error)
{
    Tally *tally = context;
    int64_t latest = tally->file->partial_max == NONE ? FOREVER : tally->file->partial_max;

    tally->rows[span_of(tally->ends, MAX_OF(tally->file->begin, MIN_OF(snapshot, latest)))]++;
    return tally->total++ < tally->file->row_count ||
           error_set(error, ERROR_INVALID_FILE, "it has more rows than the catalog says");
}

/* A file that cannot be read only makes the counts inexact. The job `check` says what is wrong with it. */
static bool read_tally(Allowance *allowance, Arena *arena, const char *folder, Tally *tally)
{
    const MixedFile *file = tally->file;
    StoredParquet stored;
    Error error = {0};
    bool found;

    if (!file->is_readable || allowance->files_read == FILES_LIMIT ||
        file->row_count > ROWS_LIMIT - allowance->rows_read ||
        clock_monotonic_micros() - allowance->began > MICROS_LIMIT)
        return false;
    allowance->files_read++;
    allowance->rows_read += file->row_count;
    const char *path = path_resolve(arena, folder, file->path, file->path_is_relative);

    bool is_read = storage_check_own_file(allowance->storage, arena, folder, path, &error) &&
                   stored_parquet_open(allowance->storage, arena, path, &stored, &error) &&
                   parquet_read_int64_column(&stored.source, SNAPSHOT_COLUMN, take_snapshot, tally, &found, &error) &&
                   (found || file->is_delete_file);

    /* Each further file would wait for the same store. */
    if (!is_read && error.code == ERROR_UNAVAILABLE)
        allowance->files_read = FILES_LIMIT;
    return is_read;
}

static void spread(Allowance *allowance, const char *folder, const MixedFile *file, const IdList *ends, Counts *counts)
{
    Arena *arena = arena_new();
    Tally tally = {.file = file, .ends = ends, .rows = ARENA_ARRAY(arena, int64_t, ends->count + 1), .total = 0};
    size_t first = span_of(ends, file->begin);

    if (read_tally(allowance, arena, folder, &tally)) {
        for (size_t span = first; span < ends->count; span++) {
            Movement *movement = &counts[span].movement;
            int64_t *rows = file->is_delete_file ? &movement->rows_removed : &movement->rows_added;

            *rows = counts_add(*rows, tally.rows[span] - (span == first ? tally.total : 0));
        }
    } else {
        size_t last = span_of(ends, file->partial_max == NONE ? FOREVER : file->partial_max);

        for (size_t span = first; span <= last && span < ends->count; span++)
            counts[span].is_exact = false;
    }
    arena_free(arena);
}

static void accumulate(Counts *total, const Movement *movement)
{
    total->rows = counts_add(total->rows, counts_add(movement->rows_added, -movement->rows_removed));
    total->files += movement->files_added - movement->files_removed;
    total->size_bytes = counts_add(total->size_bytes, movement->size_bytes);
    total->inlined_rows += movement->inlined_rows;
    total->inlined_deletes += movement->inlined_deletes;
}

/* Inlined rows neither end with a drop nor begin again with a restore, so the totals say what moved. */
static void note_drop_or_return(const TableHistory *table, int64_t earlier, int64_t later, const Counts *before,
                                Counts *now)
{
    if ((history_version_at(table, earlier) == NULL) != (history_version_at(table, later) == NULL))
        now->movement = (Movement){.rows_added = now->rows,
                                   .rows_removed = before->rows,
                                   .files_added = now->files,
                                   .files_removed = before->files};
}

bool counts_of_table(Allowance *allowance, DbConnection *db, Arena *arena, const TableHistory *table,
                     const Spans *spans, Counts **counts, Error *error)
{
    const IdList *ends = &spans->ids;
    Movement *movements = ARENA_ARRAY(arena, Movement, ends->count);
    MixedFiles mixed = {0};
    Counts total = {0};

    if (!db_count_movements(db, arena, table->id, spans, movements, &mixed, error))
        return false;
    *counts = ARENA_ARRAY(arena, Counts, ends->count);
    for (size_t i = 0; i < ends->count; i++)
        (*counts)[i] = (Counts){.movement = movements[i], .is_exact = true};
    VECTOR_EACH (file, &mixed)
        spread(allowance, table->versions.items[0].path, file, ends, *counts);
    for (size_t i = 0; i < ends->count; i++) {
        Counts *now = &(*counts)[i];

        total.movement = now->movement;
        total.is_exact = now->is_exact;
        accumulate(&total, &now->movement);
        *now = history_version_at(table, ends->items[i]) != NULL ? total : (Counts){.is_exact = true};
        if (i > 0)
            note_drop_or_return(table, ends->items[i - 1], ends->items[i], now - 1, now);
    }
    return true;
}
