/*
 * Flushes, compactions and updates keep a row's id. So this collects the ids of the rows that the snapshot added and
 * deleted, from the files as they were then, and looks for those among the live rows.
 */
#include "reversal.h"

#include <stdio.h>
#include <stdlib.h>

#include "commit/paths/live_rows.h"
#include "tarn/base/parallel.h"

typedef VECTOR(IdRange) IdRanges;

/* For one file. The sets live in the plan's arena. */
typedef struct {
    IdRanges added_ids, deleted_ids;
    PositionSet returned, removed;
} FileReversal;

typedef struct {
    TransferPlan *plan;
    const TableContents *contents;
    const RevertedSnapshot *reverted;
    FileReversal *files;
    RowIdRanges added, deleted;
    IdList own_origins; /* of the files that are no later than the snapshot */
    int64_t added_count;
    _Atomic(int64_t) found_count; /* of the added rows that are live */
} Reversal;

PRINTF_LIKE(3) static bool refuse(const Reversal *reversal, Error *error, const char *format, ...)
{
    char cause[sizeof error->message / 2];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    error_fill(error, ERROR_CONFLICT, "snapshot %" PRId64 " of table %s cannot be taken back exactly: %s",
               reversal->reverted->snapshot.id, reversal->contents->table.version->text, cause);
    return error_hint(error, "nothing was written; correct the rows with a delete or an update, or use restore_table, "
                             "which also takes back the later snapshots");
}

static FileRows rows_of(const Reversal *reversal, size_t index, Arena *scratch)
{
    return plan_file_rows(reversal->plan, scratch, reversal->contents, &reversal->contents->files.items[index]);
}

static PositionSet keep_set(TransferPlan *plan, const PositionSet *set)
{
    PositionSet kept = *set;

    if (set->bits != NULL)
        kept.bits = plan_keep(plan, set->bits, (size_t)MIN_OF(set->record_count, POSITION_SET_LIMIT) / 8 + 1);
    return kept;
}

/* ---- What the snapshot did ---- */

static void add_id(Arena *arena, IdRanges *ranges, int64_t id)
{
    if (ranges->count > 0 && ranges->items[ranges->count - 1].last == id - 1)
        ranges->items[ranges->count - 1].last = id;
    else
        *VECTOR_ADD(arena, ranges) = (IdRange){id, id};
}

typedef struct {
    Arena *arena;
    const PositionSet *added, *deleted;
    IdRanges added_ids, deleted_ids;
    int64_t position;
} IdCollector;

static bool collect_id(void *argument, int64_t id, Error *error)
{
    IdCollector *collector = argument;
    int64_t position = collector->position++;

    if (position_set_has(collector->added, position))
        add_id(collector->arena, &collector->added_ids, id);
    if (position_set_has(collector->deleted, position))
        add_id(collector->arena, &collector->deleted_ids, id);
    return contents_check_memory(collector->arena, error);
}

static IdRanges keep_ranges(TransferPlan *plan, const IdRanges *ranges)
{
    size_t count = ranges->count;

    return count == 0 ? *ranges : (IdRanges){plan_keep(plan, ranges->items, count * sizeof(IdRange)), count, count};
}

static bool may_have_deleted_from(const Reversal *reversal, const DataFile *file)
{
    const RevertedSnapshot *reverted = reversal->reverted;
    FileDeletes deletes = contents_deletes(reversal->contents, file);
    int64_t id = reverted->snapshot.id;
    bool may_have = file->life.end == id;

    VECTOR_EACH (delete, &deletes.inlined)
        may_have |= delete->snapshot == id;
    VECTOR_EACH (delete, &deletes.files)
        may_have |= lifetime_holds(delete->life, id) &&
                    (delete->life.begin == id || delete_file_may_have_later(delete, &reverted->before));
    return may_have && lifetime_holds(file->life, reverted->before.id);
}

static bool examine_file(void *argument, size_t index, Arena *scratch, Error *error)
{
    const Reversal *reversal = argument;
    const RevertedSnapshot *reverted = reversal->reverted;
    int64_t id = reverted->snapshot.id;
    FileRows rows = rows_of(reversal, index, scratch);
    const DataFile *file = rows.file;
    bool was_live = lifetime_holds(file->life, id);
    bool may_have_added = was_live && MAX_OF(file->life.begin, file->partial_max) >= id;
    bool may_have_deleted = reverted->has_deletes && may_have_deleted_from(reversal, file);

    if (!may_have_added && !may_have_deleted)
        return true;
    PositionSet *hidden = file_rows_new_set(&rows);
    PositionSet *other = file_rows_new_set(&rows);
    PositionSet *added = file_rows_new_set(&rows);
    PositionSet *deleted = file_rows_new_set(&rows);
    IdCollector collector = {.arena = scratch, .added = added, .deleted = deleted};
    RowIdReader reader;

    if ((was_live && !file_rows_find_hidden(&rows, &reverted->snapshot, hidden, error)) ||
        (may_have_added && (!file_rows_find_later(&rows, id - 1, other, error) ||
                            !positions_add_difference(added, other, hidden, error))) ||
        (may_have_deleted && (!file_rows_find_hidden(&rows, &reverted->before, other, error) ||
                              !positions_add_difference(deleted, was_live ? hidden : NULL, other, error))))
        return false;
    if (added->count + deleted->count == 0)
        return true;
    if (!row_id_reader_open(&rows, &reader, error) || !row_id_reader_run(&reader, collect_id, &collector, error))
        return false;
    reversal->files[index] = (FileReversal){.added_ids = keep_ranges(reversal->plan, &collector.added_ids),
                                            .deleted_ids = keep_ranges(reversal->plan, &collector.deleted_ids),
                                            .returned = keep_set(reversal->plan, deleted)};
    return true;
}

static int compare_ranges(const void *left, const void *right)
{
    const IdRange *a = left;
    const IdRange *b = right;

    return (a->first > b->first) - (a->first < b->first);
}

/* Returns the number of ids. */
static int64_t join_ranges(Arena *arena, IdRanges *ranges, RowIdRanges *joined)
{
    int64_t count = 0;

    if (ranges->count > 1)
        qsort(ranges->items, ranges->count, sizeof(IdRange), compare_ranges);
    VECTOR_EACH (range, ranges) {
        int64_t *last = joined->lasts.count == 0 ? NULL : &joined->lasts.items[joined->lasts.count - 1];

        count += range->last - range->first + 1;
        if (last != NULL && range->first <= *last + 1) {
            *last = MAX_OF(*last, range->last);
        } else {
            *VECTOR_ADD(arena, &joined->firsts) = range->first;
            *VECTOR_ADD(arena, &joined->lasts) = range->last;
        }
    }
    return count;
}

static bool collect_ids(Reversal *reversal, Error *error)
{
    Arena *arena = reversal->plan->arena;
    int64_t id = reversal->reverted->snapshot.id;
    IdRanges added = {0};
    IdRanges deleted = {0};

    if (!parallel_each(reversal->contents->files.count, examine_file, reversal, error) ||
        !contents_check_memory(arena, error))
        return false;
    for (size_t i = 0; i < reversal->contents->files.count; i++) {
        const DataFile *file = &reversal->contents->files.items[i];

        if (file->life.begin <= id)
            *VECTOR_ADD(arena, &reversal->own_origins) = contents_origin(reversal->contents, file->id);
        VECTOR_EACH (range, &reversal->files[i].added_ids)
            *VECTOR_ADD(arena, &added) = *range;
        VECTOR_EACH (range, &reversal->files[i].deleted_ids)
            *VECTOR_ADD(arena, &deleted) = *range;
    }
    VECTOR_EACH (part, &reversal->contents->inlined) {
        VECTOR_EACH (row, &part->rows) {
            if (row->life.begin == id && row->life.end > id)
                add_id(arena, &added, row->row_id);
            if (row->life.begin < id && row->life.end == id)
                add_id(arena, &deleted, row->row_id);
        }
    }
    ids_sort(&reversal->own_origins);
    reversal->added_count = join_ranges(arena, &added, &reversal->added);
    (void)join_ranges(arena, &deleted, &reversal->deleted);
    return true;
}

/* ---- Where its rows are now ---- */

/* For a live row that is no older than the snapshot. One that is dated later may only have been moved by a rewrite. */
static bool judge_row(Reversal *reversal, int64_t id, bool is_later, bool *is_added, Error *error)
{
    const TableLog *since = &reversal->reverted->since;
    bool is_deleted = row_id_ranges_find(&reversal->deleted, id) != NONE;

    *is_added = row_id_ranges_find(&reversal->added, id) != NONE;
    if (is_deleted && !*is_added)
        return refuse(reversal, error, "row %" PRId64 ", which it deleted, is back already", id);
    if (is_deleted && is_later && (!since->is_complete || since->replacing.count > 0))
        return refuse(reversal, error, "row %" PRId64 ", which it updated, may have been changed again", id);
    return true;
}

typedef struct {
    Reversal *reversal;
    const PositionSet *candidates, *later;
    PositionSet *removed;
    int64_t position;
} RowMatcher;

static bool match_id(void *argument, int64_t id, Error *error)
{
    RowMatcher *matcher = argument;
    int64_t position = matcher->position++;
    bool is_added;

    return !position_set_has(matcher->candidates, position) ||
           (judge_row(matcher->reversal, id, position_set_has(matcher->later, position), &is_added, error) &&
            (!is_added || position_set_add(matcher->removed, position, error)));
}

/*
 * DuckDB 1.5's merge of a sorted table numbers the rows by their new order. That is harmless in a file from which the
 * snapshot's ids were collected. A publish can bring such rows from a clone, and then no file shows it for certain.
 */
static bool may_be_renumbered(const Reversal *reversal, const DataFile *file, const RowIdReader *reader)
{
    const TableLog *since = &reversal->reverted->since;
    int64_t origin = contents_origin(reversal->contents, file->id);

    if (reversal->contents->table.history->sortings.count == 0)
        return false;
    if (file->partial_max >= since->first_publish_after_merge)
        return true;
    return !ids_contain(&reversal->own_origins, origin) &&
           ((file->partial_max != NONE && !reader->has_column) ||
            file->life.begin >= since->first_publish_after_merge || (!since->is_complete && origin != file->id));
}

static bool search_file(void *argument, size_t index, Arena *scratch, Error *error)
{
    Reversal *reversal = argument;
    int64_t id = reversal->reverted->snapshot.id;
    FileRows rows = rows_of(reversal, index, scratch);
    const DataFile *file = rows.file;
    RowIdReader reader;

    if (file->life.end != FOREVER || MAX_OF(file->life.begin, file->partial_max) < id)
        return true;
    if (!row_id_reader_open(&rows, &reader, error))
        return false;
    if (row_id_ranges_first_in(&reversal->added, reader.bounds) == NONE &&
        row_id_ranges_first_in(&reversal->deleted, reader.bounds) == NONE)
        return true;
    if (may_be_renumbered(reversal, file, &reader))
        return refuse(reversal, error, "DuckDB's merge may have given the rows of file %" PRId64 " other ids",
                      file->id);
    PositionSet *hidden = file_rows_new_set(&rows);
    PositionSet *recent = file_rows_new_set(&rows);
    PositionSet *candidates = file_rows_new_set(&rows);
    PositionSet *later = file_rows_new_set(&rows);
    RowMatcher matcher = {
        .reversal = reversal, .candidates = candidates, .later = later, .removed = file_rows_new_set(&rows)};

    if (!file_rows_find_hidden(&rows, &reversal->plan->head, hidden, error) ||
        !file_rows_find_later(&rows, id - 1, recent, error) ||
        !positions_add_difference(candidates, recent, hidden, error) ||
        (reversal->deleted.firsts.count > 0 && !file_rows_find_later(&rows, id, later, error)) ||
        !row_id_reader_run(&reader, match_id, &matcher, error))
        return false;
    reversal->found_count += matcher.removed->count;
    reversal->files[index].removed = keep_set(reversal->plan, matcher.removed);
    return true;
}

static bool search_inlined(Reversal *reversal, Error *error)
{
    int64_t id = reversal->reverted->snapshot.id;

    VECTOR_EACH (part, &reversal->contents->inlined) {
        VECTOR_EACH (row, &part->rows) {
            bool is_added = false;

            if (row->life.end == FOREVER && row->life.begin >= id &&
                !judge_row(reversal, row->row_id, row->life.begin > id, &is_added, error))
                return false;
            if (is_added)
                plan_end_row(reversal->plan, part, row);
            reversal->found_count += is_added;
        }
    }
    return true;
}

static bool check_found(const Reversal *reversal, Error *error)
{
    int64_t missing = reversal->added_count - reversal->found_count;

    if (missing < 0)
        return refuse(reversal, error, "other rows have the ids of its rows, which `tarn check` reports");
    /* Whatever has replaced its rows would stand beside the rows that come back. */
    if (missing > 0 && reversal->deleted.firsts.count > 0)
        return refuse(reversal, error, "it replaced rows, and %" PRId64 " of its own have been deleted since", missing);
    if (missing > 0 && reversal->reverted->may_be_overwritten)
        return refuse(reversal, error, "an Iceberg client may have rewritten %" PRId64 " of its rows under new ids",
                      missing);
    return true;
}

/* ---- The rows that come back ---- */

static bool check_fit(const Reversal *reversal, const Column *columns, size_t count, const Column *then,
                      size_t then_count, Error *error)
{
    for (const Column *column = columns; column < columns + count; column++) {
        const Column *old = column_find_sibling(then, then_count, column->id);

        if (!column->nullable && (old == NULL ? column->initial_default == NULL : old->nullable))
            return refuse(reversal, error, "column %s has become NOT NULL", column->name);
        if (old == NULL)
            continue;
        if (!type_equal(old->type, column->type) && !type_can_promote(old->type, column->type))
            return refuse(reversal, error, "column %s has a narrower type now", column->name);
        if (!check_fit(reversal, column->children, column->child_count, old->children, old->child_count, error))
            return false;
    }
    return true;
}

static bool return_inlined(const Reversal *reversal, Error *error)
{
    const Table *table = &reversal->contents->table;
    int64_t id = reversal->reverted->snapshot.id;
    size_t count;

    if (reversal->deleted.firsts.count == 0)
        return true;
    const Column *then =
        history_columns_at(reversal->plan->arena, table->history, reversal->reverted->before.id, &count);

    if (!check_fit(reversal, table->columns, table->column_count, then, count, error))
        return false;
    VECTOR_EACH (part, &reversal->contents->inlined) {
        VECTOR_EACH (row, &part->rows) {
            if (row->life.begin < id && row->life.end == id && !plan_add_row(reversal->plan, part, row, error))
                return false;
        }
    }
    return true;
}

/* A delete cannot be taken back in place, so a file that gets rows back is registered anew. */
static bool change_file(void *argument, size_t index, Arena *scratch, Error *error)
{
    const Reversal *reversal = argument;
    TransferPlan *plan = reversal->plan;
    const FileReversal *found = &reversal->files[index];
    FileChange *change = &plan->files.items[index];
    FileRows rows = rows_of(reversal, index, scratch);
    bool is_live = rows.file->life.end == FOREVER;
    bool is_reduced = false;

    if (found->returned.count + found->removed.count == 0)
        return true;
    PositionSet *hidden = file_rows_new_set(&rows);
    PositionSet *wanted = file_rows_new_set(&rows);

    if (is_live && !file_rows_find_hidden(&rows, &plan->head, hidden, error))
        return false;
    if (found->returned.count == 0 &&
        !plan_reduce_file(plan, &rows, hidden, &found->removed, change, &is_reduced, error))
        return false;
    if (is_reduced)
        return true;
    change->ended = is_live ? rows.file : NULL;
    return positions_add_difference(wanted, is_live ? hidden : NULL, &found->returned, error) &&
           positions_add_difference(wanted, &found->removed, NULL, error) &&
           plan_copy_part(plan, &rows, wanted, change, error);
}

/* A load that nothing has touched since needs no file to be read. */
static bool end_untouched_load(TransferPlan *plan, const RevertedSnapshot *reverted)
{
    const TableContents *contents = &plan->source;
    int64_t id = reverted->snapshot.id;

    if (reverted->has_deletes || table_log_allows(&reverted->since, MOVES_ROWS | EFFECT_ALTERS))
        return false;
    for (size_t i = 0; i < contents->files.count; i++) {
        if (contents->files.items[i].life.begin == id && contents->files.items[i].life.end == FOREVER)
            plan->files.items[i].ended = &contents->files.items[i];
    }
    VECTOR_EACH (part, &contents->inlined) {
        VECTOR_EACH (row, &part->rows) {
            if (row->life.begin == id && row->life.end == FOREVER)
                plan_end_row(plan, part, row);
        }
    }
    return true;
}

bool reversal_plan(TransferPlan *plan, const RevertedSnapshot *reverted, Error *error)
{
    size_t count = plan->source.files.count;
    Reversal reversal = {.plan = plan,
                         .contents = &plan->source,
                         .reverted = reverted,
                         .files = ARENA_ARRAY(plan->arena, FileReversal, count)};

    plan_make_room(plan, count);
    return end_untouched_load(plan, reverted) ||
           (collect_ids(&reversal, error) && parallel_each(count, search_file, &reversal, error) &&
            search_inlined(&reversal, error) && check_found(&reversal, error) && return_inlined(&reversal, error) &&
            parallel_each(count, change_file, &reversal, error));
}
