/* Walking a scan's files: segments are skipped by their summary, files by their keys, and the rest checked in full. */
#include <string.h>

#include "scan.h"
#include "tarn/plan/inventory.h"

#define CACHE_LINE_SIZE 64
/* How much is done between two pauses, counted in checks of a file or a summary. */
#define EFFORT_PER_STEP 2048
#define EFFORT_OF_SELECTING 32

struct FileCursor {
    const TableIndex *index;     /* the scan's, or its current window */
    const IndexColumn **columns; /* one for each wanted column */
    const BoundsSegment **bounds;
    ColumnFacts *facts;
    FileBounds *stats;
    bool *uses_partitions; /* for each of the filter's columns */
    int64_t next_window;   /* the first id that has not been streamed, or NONE at the end */
    size_t next_segment;
    int effort; /* since the last pause */
    const FileSegment *segment;
    size_t position;
    uint8_t keep[SEGMENT_CAPACITY];
};

static void enter_index(Scan *scan, const TableIndex *index)
{
    FileCursor *cursor = scan->files;

    cursor->index = index;
    cursor->next_segment = 0;
    for (size_t i = 0; i < scan->wanted.count; i++)
        cursor->columns[i] = index_column(index, scan->wanted.items[i]);
}

static void open_cursor(Scan *scan)
{
    FileCursor *cursor = ARENA_NEW(scan->arena, FileCursor);
    size_t count = scan->wanted.count;

    scan->files = cursor;
    cursor->columns = ARENA_ARRAY(scan->arena, const IndexColumn *, count);
    cursor->bounds = ARENA_ARRAY(scan->arena, const BoundsSegment *, count);
    cursor->facts = ARENA_ARRAY(scan->arena, ColumnFacts, count);
    cursor->stats = ARENA_ARRAY(scan->arena, FileBounds, count);
    cursor->uses_partitions = ARENA_ARRAY(scan->arena, bool, count);
    for (size_t i = 0; i < scan->filter.columns.count; i++)
        cursor->uses_partitions[i] =
            !scan->request->bounds_only &&
            history_can_prune_partitions(&scan->index->definition->history, scan->wanted.items[i]->id);
    cursor->next_window = scan->stream == NULL ? NONE : scan->request->first_file_id;
    enter_index(scan, scan->index);
}

bool scan_load_window(Scan *scan, int64_t *next_id, Error *error)
{
    IdRange ids = {.first = *next_id};

    refcount_release(scan->window);
    scan->window = NULL;
    db_read_nth_file_id(scan->stream->db, scan->info.table.id, ids.first, WINDOW_FILES, &ids.last);
    if (!db_flush(scan->stream->db, error))
        return false;
    scan->stream->demand = &scan->demand;
    scan->window = index_load_window(scan->stream, scan->index, ids, error);
    *next_id = ids.last == FOREVER ? NONE : ids.last + 1;
    return scan->window != NULL;
}

static bool enter_next_window(Scan *scan, Error *error)
{
    if (!scan_load_window(scan, &scan->files->next_window, error))
        return false;
    enter_index(scan, scan->window);
    return true;
}

void scan_seek_file(Scan *scan, int64_t file_id)
{
    if (scan->files == NULL)
        open_cursor(scan);
    FileCursor *cursor = scan->files;
    const FileSegment *last = index_last_segment(cursor->index);

    cursor->segment = NULL;
    if (scan->stream != NULL &&
        (last == NULL || file_id < index_segment(cursor->index, 0)->range.first || file_id > last->range.last)) {
        enter_index(scan, scan->index);
        cursor->next_window = file_id;
        return;
    }
    size_t low = 0;

    for (size_t high = cursor->index->files.segments.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;

        *(index_segment(cursor->index, middle)->range.first <= file_id ? &low : &high) = middle;
    }
    cursor->next_segment = low;
}

/* Passes over a whole group if the cursor is at its start and its summaries rule it out. */
static bool skip_group(Scan *scan)
{
    FileCursor *cursor = scan->files;
    size_t number = cursor->next_segment / SEGMENT_GROUP_SIZE;

    if (cursor->next_segment % SEGMENT_GROUP_SIZE != 0 || number >= cursor->index->files.groups.count)
        return false;
    const FileSummary *files = &cursor->index->files.groups.items[number]->files;

    if (files->first_begin <= scan->snapshot) {
        for (size_t i = 0; i < scan->wanted.count; i++)
            cursor->facts[i] = (ColumnFacts){.bounds = cursor->columns[i]->bounds.groups.items[number]->bounds};
        if (scan->snapshot < files->stable_from || filter_may_match(&scan->filter, cursor->facts))
            return false;
        scan->info.files_total += (int64_t)files->open_count;
    }
    cursor->next_segment += SEGMENT_GROUP_SIZE;
    return true;
}

/* Segments lie scattered in memory, so the processor cannot guess the next. Its coarse keys follow its header. */
static void prefetch_segment(const Scan *scan, size_t number)
{
    const FileCursor *cursor = scan->files;

    if (number >= cursor->index->files.segments.count || scan->wanted.count == 0)
        return;
    const char *bounds = cursor->columns[0]->bounds.segments.items[number];

    __builtin_prefetch(&index_segment(cursor->index, number)->summary);
    __builtin_prefetch(&index_segment(cursor->index, number)->count);
    for (size_t at = 0; at < sizeof(BoundsSegment) + 2 * sizeof(int16_t) * SEGMENT_CAPACITY; at += CACHE_LINE_SIZE)
        __builtin_prefetch(bounds + at);
}

/* Returns the effort that it took. Sets `cursor->segment` unless nothing in it is kept. */
static int enter_next_segment(Scan *scan)
{
    FileCursor *cursor = scan->files;
    size_t number = cursor->next_segment++;
    const FileSegment *segment = index_segment(cursor->index, number);

    if (segment->summary.first_begin > scan->snapshot || segment->summary.last_end <= scan->since ||
        segment->range.last < scan->request->first_file_id)
        return 1;
    scan->info.files_total += (int64_t)file_segment_count_live(segment, scan->snapshot);
    for (size_t i = 0; i < scan->wanted.count; i++) {
        cursor->bounds[i] = cursor->columns[i]->bounds.segments.items[number];
        cursor->facts[i] = (ColumnFacts){.bounds = cursor->bounds[i]->summary};
    }
    if (!filter_may_match(&scan->filter, cursor->facts))
        return 1;
    prefetch_segment(scan, number + 1);
    if (segment_select(segment, cursor->bounds, &scan->filter.root, scan->since, scan->snapshot, cursor->keep)) {
        cursor->segment = segment;
        cursor->position = 0;
    }
    return EFFORT_OF_SELECTING;
}

static bool may_match(Scan *scan, size_t position, DataFile *file)
{
    FileCursor *cursor = scan->files;
    Arena *arena = scan_begin_step(scan);

    file_segment_read(cursor->segment, position, arena, file);
    for (size_t i = 0; i < scan->wanted.count; i++) {
        ColumnFacts *facts = &cursor->facts[i];

        bounds_segment_read(cursor->bounds[i], position, arena, &cursor->stats[i]);
        facts->bounds = cursor->stats[i].bounds;
        if (cursor->uses_partitions[i])
            facts->part_count = index_partition_parts(&cursor->index->definition->history, file,
                                                      scan->wanted.items[i]->id, arena, &facts->parts);
    }
    return filter_may_match(&scan->filter, cursor->facts);
}

static bool attach_deletes_and_mapping(Scan *scan, PlannedFile *planned, Error *error)
{
    const TableIndex *index = scan->files->index;
    const DataFile *file = &planned->file;
    DeleteFiles files;
    InlinedDeletes positions;

    (void)delete_set_find(index->deletes, file->id, &files, &positions);
    planned->delete_files = files.items;
    planned->delete_file_count = files.count;
    planned->deletes = positions.items;
    planned->delete_count = positions.count;
    planned->stats = scan->files->stats + scan->filter.columns.count;
    planned->mapping = index->mappings == NULL ? NULL : mappings_find(&index->mappings->mappings, file->mapping_id);
    const char *fault = file->path == NULL  ? "has no path"
                        : !file->is_parquet ? "is not Parquet"
                        : file->mapping_id != NONE && planned->mapping == NULL
                            ? "has a name mapping that the catalog lacks"
                            : NULL;

    for (size_t i = 0; i < planned->delete_file_count; i++)
        fault = planned->delete_files[i].path == NULL ? "has a delete file without a path" : fault;
    return fault == NULL || error_set(error, ERROR_UNSUPPORTED, "file %" PRId64 " of table %s %s", file->id,
                                      scan->info.table.version->text, fault);
}

ScanStep scan_next_file(Scan *scan, PlannedFile *planned, Error *error)
{
    if (scan->files == NULL)
        open_cursor(scan);
    FileCursor *cursor = scan->files;

    for (int most = scan_effort_per_step(scan, EFFORT_PER_STEP); cursor->effort++ < most;) {
        if (cursor->segment != NULL) {
            const uint8_t *kept = memchr(cursor->keep + cursor->position, 1, cursor->segment->count - cursor->position);

            if (kept == NULL) {
                cursor->segment = NULL;
                continue;
            }
            cursor->position = (size_t)(kept - cursor->keep) + 1;
            if (may_match(scan, cursor->position - 1, &planned->file))
                return attach_deletes_and_mapping(scan, planned, error) ? STEP_ITEM : STEP_FAILED;
        } else if (cursor->next_segment < cursor->index->files.segments.count) {
            cursor->effort += skip_group(scan) ? 0 : enter_next_segment(scan) - 1;
        } else if (cursor->next_window == NONE) {
            enter_index(scan, scan->index);
            cursor->next_segment = scan->index->files.segments.count;
            refcount_release(scan->window);
            scan->window = NULL;
            return STEP_END;
        } else if (!enter_next_window(scan, error)) {
            return STEP_FAILED;
        }
    }
    cursor->effort = 0;
    return STEP_PAUSE;
}

bool scan_file_must_match(const Scan *scan)
{
    return filter_must_match(&scan->filter, scan->files->facts);
}
