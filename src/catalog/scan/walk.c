/* Feeding a sink from a prepared plan, one step at a time, so that the walk can stop anywhere and go on later. */
#include "scan.h"

/* A scan that yields nothing never pauses by itself, and a plan may have a thousand of them. */
#define SCANS_PER_PAUSE 8

static void begin_scan(CatalogScan *scan)
{
    ScanWalk *walk = &scan->walk;
    const ScanRequest *request = &scan->requests[walk->scans_done];
    const FeedPage *page = scan->page;

    walk->table_scan = plan_scan(scan->plan, walk->scans_done);
    const ScanInfo *info = scan_info(walk->table_scan);

    walk->phase = WALK_FILES;
    walk->summary_only = request->summary_only;
    walk->totals = (ScanTotals){0};
    walk->resolve = (ResolveOptions){.table = &info->table,
                                     .snapshot = page != NULL ? page->through : scan->snapshot_request.snapshot.id,
                                     .with_history = page != NULL,
                                     .since = request->since,
                                     .signer = request->signs_urls ? scan->session->lake->storage : NULL};
    scan->sink->note_read(scan->sink, &info->table, walk->resolve.snapshot);
    scan->sink->encoding->begin_scan(scan->sink, info);
}

static void record_outcome(CatalogScan *scan)
{
    ScanWalk *walk = &scan->walk;
    LakeCounters *counters = &scan->session->lake->counters;
    const ScanInfo *info = scan_info(walk->table_scan);
    const Filter *filter = scan_filter(walk->table_scan);

    counters->files_planned += walk->totals.file_count;
    counters->files_pruned += info->files_total - walk->totals.file_count;
    *VECTOR_ADD(scan->arena, &walk->outcomes) = (ScanOutcome){
        .table = &info->table,
        .files_total = info->files_total,
        .files_planned = walk->totals.file_count,
        .has_filter = filter->root.kind != FILTER_ANY || filter->warnings.count > 0,
        .pruning_columns = {.items = filter->columns.items, .count = filter->columns.count},
        .unusable_conditions = filter->warnings.count,
    };
}

static ScanStep end_scan(CatalogScan *scan)
{
    ScanWalk *walk = &scan->walk;

    if (scan->page == NULL)
        record_outcome(scan);
    if (scan->sink->encoding->end_scan != NULL)
        scan->sink->encoding->end_scan(scan->sink, &walk->totals);
    walk->phase = WALK_NEXT_SCAN;
    walk->scans_done++;
    return walk->scans_done % SCANS_PER_PAUSE == 0 && walk->scans_done < scan->request_count ? STEP_PAUSE : STEP_ITEM;
}

static void count_deletes(const PlannedFile *planned, const Snapshot *snapshot, ScanTotals *totals)
{
    int64_t last_position = NONE;

    totals->is_partial |= planned->file.partial_max > snapshot->id;
    for (size_t i = 0; i < planned->delete_file_count; i++) {
        const DeleteFile *file = &planned->delete_files[i];

        if (!lifetime_holds(file->life, snapshot->id))
            continue;
        /* A flush leaves partial_max out of the delete files that it backdates, but their ids show that they are newer.
         */
        if (file->partial_max == NONE ? file->id >= snapshot->next_file_id : file->partial_max > snapshot->id)
            totals->is_partial = true;
        else
            totals->delete_count += MAX_OF(file->delete_count, 0);
    }
    for (size_t i = 0; i < planned->delete_count; i++) {
        if (planned->deletes[i].snapshot <= snapshot->id && planned->deletes[i].position != last_position) {
            last_position = planned->deletes[i].position;
            totals->delete_count++;
        }
    }
}

static bool give_file(CatalogScan *scan, const PlannedFile *planned)
{
    ScanWalk *walk = &scan->walk;
    ResolvedFile resolved;

    walk->totals.file_count++;
    walk->totals.record_count += MAX_OF(planned->file.record_count, 0);
    walk->totals.byte_count += MAX_OF(planned->file.size_bytes, 0);
    if (scan->page == NULL)
        count_deletes(planned, &scan->snapshot_request.snapshot, &walk->totals);
    if (walk->summary_only)
        return true;
    arena_reset(walk->file_arena);
    if (!resolve_file(&walk->resolve, walk->file_arena, planned, &resolved, scan->error))
        return false;
    /* A copy, because a streamed table lets go of the part of its index that holds the mapping. */
    mappings_add_copy(scan->arena, &walk->totals.mappings, planned->mapping);
    scan->sink->encoding->file(scan->sink, &resolved);
    return true;
}

static ScanStep step_files(CatalogScan *scan)
{
    const ScanEncoding *encoding = scan->sink->encoding;
    PlannedFile planned;
    ScanStep step = scan_next_file(scan->walk.table_scan, &planned, scan->error);

    if (step == STEP_END) {
        encoding->end_files(scan->sink, &scan->walk.totals);
        scan->walk.phase = encoding->row_id != NULL ? WALK_ROW_IDS : WALK_ROWS;
        return STEP_ITEM;
    }
    if (step != STEP_ITEM || (scan->page != NULL && !feed_needs_file(scan->page, &planned)))
        return step;
    return give_file(scan, &planned) ? STEP_ITEM : STEP_FAILED;
}

static ScanStep end_row_ids(CatalogScan *scan)
{
    ScanWalk *walk = &scan->walk;

    scan->sink->encoding->end_row_ids(scan->sink);
    if (walk->summary_only || walk->totals.row_count == 0)
        return end_scan(scan);
    scan_rewind_rows(walk->table_scan);
    walk->totals.row_count = 0;
    walk->phase = WALK_ROWS;
    return STEP_ITEM;
}

static ScanStep step_rows(CatalogScan *scan)
{
    ScanWalk *walk = &scan->walk;
    InlinedRow row;
    ScanStep step = scan_next_row(walk->table_scan, &row, scan->error);

    if (step == STEP_END)
        return walk->phase == WALK_ROW_IDS ? end_row_ids(scan) : end_scan(scan);
    if (step != STEP_ITEM || (scan->page != NULL && !feed_needs_row(scan->page, &row)))
        return step;
    walk->totals.row_count++;
    if (walk->summary_only)
        return STEP_ITEM;
    if (walk->phase == WALK_ROW_IDS)
        scan->sink->encoding->row_id(scan->sink, row.row_id);
    else
        scan->sink->encoding->row(scan->sink, &row);
    return STEP_ITEM;
}

static ScanStep step_once(CatalogScan *scan)
{
    ScanWalk *walk = &scan->walk;
    ScanSink *sink = scan->sink;

    switch (walk->phase) {
    case WALK_BEGIN:
        walk->file_arena = arena_new();
        walk->phase = WALK_NEXT_SCAN;
        sink->encoding->begin(sink, scan->page != NULL ? &scan->page->last : &scan->snapshot_request.snapshot,
                              scan->page);
        return STEP_ITEM;
    case WALK_NEXT_SCAN:
        if (walk->scans_done == scan->request_count) {
            sink->encoding->end(sink);
            if (scan->page == NULL)
                sink->note_plan(sink, scan->snapshot_request.snapshot.id, &walk->outcomes);
            return STEP_END;
        }
        begin_scan(scan);
        return STEP_ITEM;
    case WALK_FILES:
        return step_files(scan);
    default:
        return step_rows(scan);
    }
}

ScanStep scan_walk(CatalogScan *scan, size_t byte_limit, int pause_limit)
{
    for (int pauses = 0; scan->sink->output.size < byte_limit && pauses < pause_limit;) {
        ScanStep step = step_once(scan);

        if (step == STEP_END || step == STEP_FAILED)
            return step;
        pauses += step == STEP_PAUSE;
    }
    return STEP_PAUSE;
}
