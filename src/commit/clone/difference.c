/*
 * Comparing a clone with its original, in three steps. None relies on row ids, which DuckDB 1.5's merge can change.
 *
 * 1. Files with the same bytes are paired. The original's stays, and loses the rows that the clone's has lost.
 * 2. Inlined rows with the same id and values stay.
 * 3. The rest is replaced. But it may differ only because a flush or a compaction has moved rows, in either table. The
 *    clone's rows that are dated no later than the cloning are all the original's too. So if they are as many as the
 *    original has left, they are the same rows. Then those stay, and only the later rows are added.
 *    That also needs the later rows to have ids of their own, which a merge may have exchanged with the old ones'.
 */
#include "difference.h"

#include <stdlib.h>

#include "tarn/base/parallel.h"
#include "tarn/base/text.h"

typedef struct {
    int64_t row_id;
    const InlinedPart *part;
    const InlinedRow *row;
    bool is_matched;
} OriginalRow;

typedef struct {
    NewRow row;
    bool is_old;
} CloneRow;

typedef struct {
    TransferPlan *plan;
    const TableContents *clone, *original;
    int64_t clone_snapshot;
    int64_t first_new_id;      /* the original's rows have lower ids */
    const DataFile **partners; /* for each file of the clone, the original's or NULL */
    bool *is_paired;           /* for each file of the original */
    VECTOR(OriginalRow) original_rows;
    VECTOR(CloneRow) clone_rows; /* those without a match */
    _Atomic(int64_t) original_count, old_count;
    _Atomic(bool) has_exchanged_ids;
    bool keeps_old_rows;
} Comparison;

/* ---- Files with the same bytes ---- */

typedef struct {
    int64_t origin;
    bool is_original;
    size_t index;
} Candidate;

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;

    return a->origin != b->origin ? (a->origin > b->origin) - (a->origin < b->origin) : a->is_original - b->is_original;
}

/* After a revert a table can have two parts of one file. Those are not paired. */
static void pair_files(Comparison *comparison)
{
    const DataFiles *ours = &comparison->original->files;
    const DataFiles *theirs = &comparison->clone->files;
    size_t count = ours->count + theirs->count;
    Candidate *all = ARENA_ARRAY(comparison->plan->arena, Candidate, count);

    for (size_t i = 0; i < theirs->count; i++)
        all[i] = (Candidate){contents_origin(comparison->clone, theirs->items[i].id), false, i};
    for (size_t i = 0; i < ours->count; i++)
        all[theirs->count + i] = (Candidate){contents_origin(comparison->original, ours->items[i].id), true, i};
    qsort(all, count, sizeof *all, compare_candidates);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && all[end].origin == all[first].origin)
            end++;
        if (end - first == 2 && !all[first].is_original && all[first + 1].is_original)
            comparison->partners[all[first].index] = &ours->items[all[first + 1].index];
    }
}

/* The origins of the live delete files, and the inlined deletes. Equal lists mean equal deletes. */
static void list_deletes(const FileRows *rows, IdList *origins, IdList *positions)
{
    FileDeletes deletes = contents_deletes(rows->contents, rows->file);

    VECTOR_EACH (file, &deletes.files) {
        if (file->life.end == FOREVER)
            *VECTOR_ADD(rows->scratch, origins) = contents_origin(rows->contents, file->id);
    }
    VECTOR_EACH (delete, &deletes.inlined)
        *VECTOR_ADD(rows->scratch, positions) = delete->position;
}

static bool ids_equal(const IdList *a, const IdList *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++) {
        if (a->items[i] != b->items[i])
            return false;
    }
    return a->count == b->count;
}

static bool compare_deletes(Comparison *comparison, const FileRows *ours, const FileRows *theirs, FileChange *change,
                            bool *is_pair, Error *error)
{
    TransferPlan *plan = comparison->plan;
    IdList origins[2] = {0};
    IdList positions[2] = {0};

    list_deletes(ours, &origins[0], &positions[0]);
    list_deletes(theirs, &origins[1], &positions[1]);
    *is_pair = ids_equal(&origins[0], &origins[1]) && ids_equal(&positions[0], &positions[1]);
    if (*is_pair || (origins[0].count + origins[1].count > 0 && database_is_encrypted(plan->transfer->database)))
        return true;
    PositionSet *hidden = file_rows_new_set(ours);
    PositionSet *wanted = file_rows_new_set(ours);
    PositionSet *removed = file_rows_new_set(ours);

    if (!file_rows_find_hidden(ours, &plan->head, hidden, error) ||
        !file_rows_find_hidden(theirs, &plan->head, wanted, error) ||
        !positions_add_difference(removed, wanted, hidden, error))
        return false;
    /* Otherwise the clone has rows that the original's file has lost for good. */
    *is_pair = hidden->count + removed->count == wanted->count;
    return !*is_pair || plan_reduce_file(plan, ours, hidden, removed, change, is_pair, error);
}

static bool compare_pair(void *argument, size_t index, Arena *scratch, Error *error)
{
    Comparison *comparison = argument;
    TransferPlan *plan = comparison->plan;
    const DataFile *partner = comparison->partners[index];

    if (partner == NULL)
        return true;
    FileRows ours = plan_file_rows(plan, scratch, comparison->original, partner);
    FileRows theirs = plan_file_rows(plan, scratch, comparison->clone, &comparison->clone->files.items[index]);
    bool *is_pair = &comparison->is_paired[partner - comparison->original->files.items];

    if (!compare_deletes(comparison, &ours, &theirs, &plan->files.items[index], is_pair, error))
        return false;
    comparison->partners[index] = *is_pair ? partner : NULL;
    return true;
}

/* ---- Inlined rows ---- */

static int compare_rows(const void *left, const void *right)
{
    const OriginalRow *a = left;
    const OriginalRow *b = right;

    return (a->row_id > b->row_id) - (a->row_id < b->row_id);
}

/* The clone may have gone back to a narrower type, in which the original's row has no value. */
static bool has_same_values(const TransferPlan *plan, const OriginalRow *ours, const NewRow *theirs)
{
    NewRow converted;
    bool is_same = plan_convert_row(plan, ours->part, ours->row, &converted, &(Error){0});

    for (size_t i = 0; is_same && i < plan->source.table.column_count; i++)
        is_same = text_equal(converted.cells[i], theirs->cells[i]);
    return is_same;
}

static bool match_rows(Comparison *comparison, Error *error)
{
    TransferPlan *plan = comparison->plan;

    VECTOR_EACH (part, &comparison->original->inlined) {
        VECTOR_EACH (row, &part->rows)
            *VECTOR_ADD(plan->arena, &comparison->original_rows) =
                (OriginalRow){.row_id = row->row_id, .part = part, .row = row};
    }
    if (comparison->original_rows.count > 1)
        qsort(comparison->original_rows.items, comparison->original_rows.count, sizeof(OriginalRow), compare_rows);
    VECTOR_EACH (part, &comparison->clone->inlined) {
        VECTOR_EACH (row, &part->rows) {
            OriginalRow *ours = (OriginalRow *)RUN_OF(&comparison->original_rows, row_id, row->row_id, &(size_t){0});
            CloneRow theirs = {.is_old = row->life.begin <= comparison->clone_snapshot};

            if (!plan_convert_row(plan, part, row, &theirs.row, error))
                return false;
            if (ours != NULL && !ours->is_matched && has_same_values(plan, ours, &theirs.row))
                ours->is_matched = true;
            else
                *VECTOR_ADD(plan->arena, &comparison->clone_rows) = theirs;
        }
    }
    return true;
}

/* ---- The rest ---- */

static bool count_original_rows(void *argument, size_t index, Arena *scratch, Error *error)
{
    Comparison *comparison = argument;
    FileRows rows =
        plan_file_rows(comparison->plan, scratch, comparison->original, &comparison->original->files.items[index]);
    PositionSet *hidden = file_rows_new_set(&rows);

    if (comparison->is_paired[index])
        return true;
    if (!file_rows_find_hidden(&rows, &comparison->plan->head, hidden, error))
        return false;
    comparison->original_count += rows.file->record_count - hidden->count;
    return true;
}

/* `*hidden` is then what the clone hides of its file, and `*old` the other rows that it has had since the cloning. */
static bool find_old_rows(const Comparison *comparison, const FileRows *rows, PositionSet **hidden, PositionSet **old,
                          Error *error)
{
    PositionSet *other = file_rows_new_set(rows);

    *hidden = file_rows_new_set(rows);
    *old = file_rows_new_set(rows);
    return file_rows_find_hidden(rows, &comparison->plan->head, *hidden, error) &&
           file_rows_find_later(rows, comparison->clone_snapshot, other, error) &&
           positions_add_difference(other, *hidden, NULL, error) && positions_add_difference(*old, NULL, other, error);
}

typedef struct {
    Comparison *comparison;
    const PositionSet *hidden, *old;
    int64_t position;
} IdCheck;

static bool check_id(void *argument, int64_t id, Error *error)
{
    IdCheck *check = argument;
    int64_t position = check->position++;

    (void)error;
    if (!position_set_has(check->hidden, position) &&
        position_set_has(check->old, position) != (id < check->comparison->first_new_id))
        check->comparison->has_exchanged_ids = true;
    return true;
}

static bool count_old_rows(void *argument, size_t index, Arena *scratch, Error *error)
{
    Comparison *comparison = argument;
    FileRows rows =
        plan_file_rows(comparison->plan, scratch, comparison->clone, &comparison->clone->files.items[index]);
    PositionSet *hidden;
    PositionSet *old;

    if (comparison->partners[index] != NULL || rows.file->life.begin > comparison->clone_snapshot)
        return true;
    if (!find_old_rows(comparison, &rows, &hidden, &old, error))
        return false;
    comparison->old_count += old->count;
    IdCheck check = {.comparison = comparison, .hidden = hidden, .old = old};
    RowIdReader reader;

    return rows.file->partial_max <= comparison->clone_snapshot ||
           (row_id_reader_open(&rows, &reader, error) && row_id_reader_run(&reader, check_id, &check, error));
}

/* A restore of the clone can bring back a column, or a type, which the original's rewritten files no longer hold. */
static bool can_read_as(const Table *original, const Column *columns, size_t count)
{
    for (const Column *column = columns; column < columns + count; column++) {
        const Column *present = column_find_id(original->columns, original->column_count, column->id);

        if (present == NULL
                ? column->id <= history_last_column_id(original->history)
                : !type_equal(present->type, column->type) && !type_can_promote(present->type, column->type))
            return false;
        if (!can_read_as(original, column->children, column->child_count))
            return false;
    }
    return true;
}

static bool compare_counts(Comparison *comparison, Error *error)
{
    const Table *clone = &comparison->clone->table;

    if (database_is_encrypted(comparison->plan->transfer->database) ||
        !can_read_as(&comparison->original->table, clone->columns, clone->column_count))
        return true;
    VECTOR_EACH (row, &comparison->clone_rows)
        comparison->old_count += row->is_old;
    if (!parallel_each(comparison->clone->files.count, count_old_rows, comparison, error))
        return false;
    if (comparison->old_count == 0 || comparison->has_exchanged_ids)
        return true;
    VECTOR_EACH (row, &comparison->original_rows)
        comparison->original_count += !row->is_matched;
    if (!parallel_each(comparison->original->files.count, count_original_rows, comparison, error))
        return false;
    comparison->keeps_old_rows = comparison->old_count == comparison->original_count;
    return true;
}

static bool copy_unpaired(void *argument, size_t index, Arena *scratch, Error *error)
{
    const Comparison *comparison = argument;
    TransferPlan *plan = comparison->plan;
    FileRows rows = plan_file_rows(plan, scratch, comparison->clone, &comparison->clone->files.items[index]);
    PositionSet *hidden;
    PositionSet *old;

    if (comparison->partners[index] != NULL)
        return true;
    if (!comparison->keeps_old_rows || rows.file->life.begin > comparison->clone_snapshot)
        return plan_copy_file(plan, &rows, &plan->files.items[index], error);
    return rows.file->partial_max <= comparison->clone_snapshot ||
           (find_old_rows(comparison, &rows, &hidden, &old, error) &&
            positions_add_difference(hidden, old, NULL, error) &&
            plan_copy_part(plan, &rows, hidden, &plan->files.items[index], error));
}

static void end_unmatched(const Comparison *comparison)
{
    TransferPlan *plan = comparison->plan;
    const TableContents *original = comparison->original;

    for (size_t i = 0; i < original->files.count; i++) {
        if (!comparison->is_paired[i])
            plan->files.items[comparison->clone->files.count + i].ended = &original->files.items[i];
    }
    VECTOR_EACH (part, &original->inlined) {
        VECTOR_EACH (row, &comparison->original_rows) {
            if (row->part == part && !row->is_matched)
                plan_end_row(plan, part, row->row);
        }
    }
}

bool difference_plan(TransferPlan *plan, const TableContents *original, const CloneBase *base, Error *error)
{
    size_t count = plan->source.files.count;
    Comparison comparison = {.plan = plan,
                             .clone = &plan->source,
                             .original = original,
                             .clone_snapshot = base->clone_snapshot,
                             .first_new_id = base->counts.next_row_id,
                             .partners = ARENA_ARRAY(plan->arena, const DataFile *, count),
                             .is_paired = ARENA_ARRAY(plan->arena, bool, original->files.count)};

    plan_make_room(plan, count + original->files.count);
    pair_files(&comparison);
    if (!parallel_each(count, compare_pair, &comparison, error) || !match_rows(&comparison, error) ||
        !compare_counts(&comparison, error) || !parallel_each(count, copy_unpaired, &comparison, error))
        return false;
    VECTOR_EACH (row, &comparison.clone_rows) {
        if (!row->is_old || !comparison.keeps_old_rows)
            *VECTOR_ADD(plan->arena, &plan->added_rows) = row->row;
    }
    if (!comparison.keeps_old_rows)
        end_unmatched(&comparison);
    return true;
}
