/* Working out each file's bounds for a column, from its statistics, its partition and the column's history. */
#include <stdlib.h>

#include "index.h"
#include "tarn/base/memory.h"
#include "tarn/base/text.h"

typedef struct {
    IndexLoad *load;
    TableIndex *index;
    IndexColumn *column;
    int64_t added_at;    /* the snapshot that added the column */
    Bounds when_missing; /* of rows from before then */
    bool was_float32, uses_partitions;
    Arena *arena;          /* for the segment being staged */
    size_t segment, count; /* the file segment being staged, and how many of its files are done */
    FileBounds *staged;
} ColumnLoad;

size_t index_partition_parts(const TableHistory *history, const DataFile *file, int64_t column_id, Arena *arena,
                             const PartitionPart **parts)
{
    const PartitionSpec *spec = file->partition_id == NONE ? NULL : history_partitioning(history, file->partition_id);
    VECTOR(PartitionPart) found = {0};

    for (size_t i = 0; spec != NULL && i < MIN_OF(spec->keys.count, file->partition_values.count); i++) {
        if (spec->keys.items[i].column_id == column_id)
            *VECTOR_ADD(arena, &found) =
                (PartitionPart){spec->keys.items[i].transform, file->partition_values.items[i]};
    }
    *parts = found.items;
    return found.count;
}

static void study_history(ColumnLoad *work, Arena *arena)
{
    const ColumnVersion *first = NULL;
    Type type = work->column->type;
    bool default_changed = false;
    Value initial;
    Error ignored;

    VECTOR_EACH (version, &work->index->definition->history.columns) {
        if (version->column.id != work->column->id)
            continue;
        work->was_float32 |= version->column.type.id == TYPE_FLOAT32;
        default_changed |= first != NULL && !text_equal(first->column.initial_default, version->column.initial_default);
        if (first == NULL || version->life.begin < first->life.begin)
            first = version;
    }
    work->uses_partitions = history_can_prune_partitions(&work->index->definition->history, work->column->id);
    /* DuckDB can lose an initial default when it alters a column, and old rows then read as NULL. */
    if (first == NULL || default_changed)
        return;
    Column column = first->column;

    column.type = type;
    /* After a promotion, engines differ on whether the default is read in the old type or the new. */
    if (work->was_float32 && column.initial_default != NULL)
        return;
    if (!value_evolve(arena, NULL, NULL, &column, &initial, &ignored))
        return;
    work->added_at = first->life.begin;
    work->when_missing = bounds_of_value(type, &initial);
    work->when_missing.may_have_null |= first->parent != NONE;
}

static FileBounds bounds_of_file(ColumnLoad *work, const DataFile *file, const ColumnStats *stats)
{
    Type type = work->column->type;
    FileBounds result = {bounds_unknown(type), NONE};
    const PartitionPart *parts;

    if (file->life.end == REMOVED.end)
        return (FileBounds){.null_count = NONE};
    if (stats != NULL) {
        bool maybe_float32 = type.id == TYPE_FLOAT64 && (work->was_float32 || file->mapping_id != NONE);

        result.bounds = bounds_from_stats(work->arena, type, stats, file->record_count, maybe_float32);
        if (type.id == TYPE_BLOB && file->mapping_id != NONE) {
            /* For a file that it imports, DuckDB writes a blob's bounds as text, which may look like hexadecimal. */
            Bounds as_text =
                bounds_from_stats(work->arena, (Type){.id = TYPE_VARCHAR}, stats, file->record_count, false);

            bounds_widen(type, &result.bounds, &as_text);
        }
        if (stats->null_count <= file->record_count && (stats->null_count > 0) == result.bounds.may_have_null)
            result.null_count = stats->null_count;
    } else if (MAX_OF(file->life.begin, file->partial_max) < work->added_at) {
        result.bounds = work->when_missing;
    }
    if (work->uses_partitions) {
        size_t count =
            index_partition_parts(&work->index->definition->history, file, work->column->id, work->arena, &parts);

        partition_narrow_bounds(work->arena, type, parts, count, &result.bounds);
    }
    return result;
}

/* Stages every file up to `file_id`. Those before it have no statistics. */
static bool stage_through(void *context, int64_t file_id, const ColumnStats *stats, Error *error)
{
    ColumnLoad *work = context;

    while (work->segment < work->index->files.segments.count) {
        const FileSegment *files = index_segment(work->index, work->segment);
        DataFile file;

        if (files->ids[work->count] > file_id)
            break;
        file_segment_read(files, work->count, work->arena, &file);
        work->staged[work->count++] = bounds_of_file(work, &file, file.id == file_id ? stats : NULL);
        if (work->count < files->count)
            continue;
        list_push(work->index->shared.arena, &work->column->bounds,
                  bounds_segment_new(work->load->account, work->column->type, work->staged, work->count));
        work->segment++;
        work->count = 0;
        arena_reset(work->arena);
        if (files->count == SEGMENT_CAPACITY && !index_check_room(work->load, error))
            return false;
    }
    return true;
}

/* Takes back the column's last segment if files have been added to it, and asks for the statistics that follow. */
static void begin_column(ColumnLoad *work)
{
    const TableIndex *index = work->index;
    const FileSegment *last = index_last_segment(index);
    const SegmentList *loaded = &work->column->bounds;

    work->segment = loaded->segments.count;
    if (work->segment > 0) {
        const BoundsSegment *tail = loaded->segments.items[work->segment - 1];

        if (tail->count < index_segment(index, work->segment - 1)->count) {
            work->segment--;
            work->count = tail->count;
        }
    }
    if (work->segment == index->files.segments.count)
        return;
    work->arena = arena_new();
    work->staged = memory_resize(NULL, SEGMENT_CAPACITY * sizeof(FileBounds));
    study_history(work, index->shared.arena);
    if (work->count > 0) {
        BoundsSegment *tail = list_pop(&work->column->bounds);

        for (size_t i = 0; i < work->count; i++)
            bounds_segment_read(tail, i, work->arena, &work->staged[i]);
        shared_release(tail);
    }
    db_read_file_stats(work->load->db, index->definition->history.id, work->column->id,
                       (IdRange){index_segment(index, work->segment)->ids[work->count], last->ids[last->count - 1]},
                       stage_through, work);
}

bool index_fill_bounds(IndexLoad *load, TableIndex *index, Error *error)
{
    size_t count = index->files.segments.count == 0 ? 0 : index->columns.count;
    ColumnLoad *works = memory_alloc(count * sizeof(ColumnLoad));

    for (size_t i = 0; i < count; i++) {
        works[i] = (ColumnLoad){.load = load, .index = index, .column = &index->columns.items[i]};
        begin_column(&works[i]);
    }
    bool loaded = db_flush(load->db, error);

    for (size_t i = 0; i < count; i++) {
        loaded = loaded && stage_through(&works[i], FOREVER, NULL, error);
        arena_free(works[i].arena);
        free(works[i].staged);
    }
    free(works);
    return loaded;
}
