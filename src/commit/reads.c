/*
 * `reads`: refusing a commit if a row that may match was added or deleted since its base. The change log says which
 * snapshots added to the table and which deleted from it. Flushes and compactions are in neither set, so the files that
 * they move count only if they hold rows from those snapshots.
 */
#include "authorize.h"
#include "deletes.h"
#include "prepare.h"

#define LOG_PAGE 50000

typedef struct {
    Draft *draft;
    const WorkTable *table;
    const SnapshotLookup *base;
    IdList adding, deleting; /* snapshots after the base, ascending */
    int64_t last_delete;     /* the last of `deleting` that is no flush, or NONE */
} Since;

/* The first of `snapshots` from `first` through `last`, or NONE. */
static int64_t first_between(const IdList *snapshots, int64_t first, int64_t last)
{
    size_t position = ids_lower_bound(snapshots->items, snapshots->count, first);

    return position < snapshots->count && snapshots->items[position] <= last ? snapshots->items[position] : NONE;
}

static void note_snapshot(Since *since, int64_t snapshot, const Changes *changes)
{
    bool has[CHANGE_KIND_COUNT] = {false};

    VECTOR_EACH (change, changes)
        has[change->kind] |= change->id == since->table->table.id || change->kind == CHANGE_UNKNOWN;
    if (has[CHANGE_UNKNOWN] || has[CHANGE_INSERTED_INTO_TABLE] || has[CHANGE_INLINED_INSERT])
        *VECTOR_ADD(since->draft->arena, &since->adding) = snapshot;
    if (has[CHANGE_UNKNOWN] || has[CHANGE_DELETED_FROM_TABLE] || has[CHANGE_INLINED_DELETE]) {
        *VECTOR_ADD(since->draft->arena, &since->deleting) = snapshot;
        since->last_delete = has[CHANGE_INLINE_FLUSH] ? since->last_delete : snapshot;
    }
}

static bool read_log(Draft *draft, Since *tables, size_t count, Error *error)
{
    Arena *arena = arena_new();
    int64_t seen = draft->commit->base_snapshot;
    bool read = true;

    for (bool contiguous = true; read && contiguous && seen < draft->head.id; arena_reset(arena)) {
        ChangeLog log = {0};

        store_read_change_log(draft->store, arena, seen, draft->head.id, LOG_PAGE, &log);
        read = store_flush(draft->store, error);
        contiguous = log.count > 0;
        for (size_t i = 0; contiguous && i < log.count; i++) {
            Changes changes = changes_parse(arena, log.items[i].text);

            contiguous = log.items[i].previous == seen;
            seen = contiguous ? log.items[i].snapshot : seen;
            for (size_t j = 0; j < count && !log.items[i].borders_gap; j++)
                note_snapshot(&tables[j], seen, &changes);
        }
    }
    arena_free(arena);
    return read &&
           (seen == draft->head.id ||
            draft_conflict(draft, NONE, error,
                           "snapshot %" PRId64 " has expired, and with it the record of what it changed", seen + 1));
}

static int64_t deleted_from_at(const Since *since, const PlannedFile *planned)
{
    int64_t rival = first_between(&since->deleting, planned->file.life.end, planned->file.life.end);

    for (size_t i = 0; i < planned->delete_file_count && rival == NONE; i++) {
        const DeleteFile *file = &planned->delete_files[i];

        /* A delete file's own snapshots can be too early: after a retry DuckDB keeps the id that it first tried. */
        rival = first_between(&since->deleting, file->life.begin, MAX_OF(file->life.begin, file->partial_max));
        if (rival == NONE && file->id >= since->base->snapshot.next_file_id)
            rival = since->last_delete;
    }
    for (size_t i = 0; i < planned->delete_count && rival == NONE; i++)
        rival = first_between(&since->deleting, planned->deletes[i].snapshot, planned->deletes[i].snapshot);
    return rival;
}

static bool check_files(const Since *since, Scan *scan, Error *error)
{
    const char *table = scan_info(scan)->table.version->text;
    PlannedFile planned;

    for (ScanStep step; (step = scan_next_file(scan, &planned, error)) != STEP_END;) {
        if (step == STEP_FAILED || !store_check_time(since->draft->store, error))
            return false;
        if (step == STEP_PAUSE)
            continue;
        const DataFile *file = &planned.file;
        int64_t added = first_between(&since->adding, file->life.begin, MAX_OF(file->life.begin, file->partial_max));
        int64_t rival = added != NONE ? added : deleted_from_at(since, &planned);

        if (rival != NONE)
            return draft_conflict(since->draft, rival, error,
                                  "rows that may match were %s file %" PRId64 " of table %s",
                                  added != NONE ? "added in" : "deleted from", file->id, table);
    }
    return true;
}

static bool check_rows(const Since *since, Scan *scan, Error *error)
{
    InlinedRow row;

    for (ScanStep step; (step = scan_next_row(scan, &row, error)) != STEP_END;) {
        if (step == STEP_FAILED || !store_check_time(since->draft->store, error))
            return false;
        if (step == STEP_PAUSE)
            continue;
        bool added = row.life.begin > since->draft->commit->base_snapshot;

        if (added || row.life.end != FOREVER)
            return draft_conflict(since->draft, added ? row.life.begin : row.life.end, error,
                                  "row %" PRId64 " of table %s, which may match, was %s", row.row_id,
                                  scan_info(scan)->table.version->text, added ? "added" : "deleted");
    }
    return true;
}

/* The plan binds the filter at the head, in the widest types since the base, so it must mean there what it did. */
static bool check_same_meaning(const Since *since, const ScanRequest *request, Error *error)
{
    Draft *draft = since->draft;
    Table widest;
    const Table *now = &widest;
    Filter seen_filter;
    Filter filter;
    Table seen;

    if (!draft_table_at_base(draft, since->table, &seen) ||
        !history_table_at(draft->arena, &since->table->history, draft->head.id, &widest))
        return true;
    table_widen_types(&widest, draft->commit->base_snapshot, draft->head.id);
    if (columns_same_layout(seen.columns, seen.column_count, now->columns, now->column_count))
        return true;
    if (!filter_bind(draft->arena, request->filter, seen.columns, seen.column_count, &seen_filter, error))
        return error_under_key(error, "filter");
    bool same = filter_bind(draft->arena, request->filter, now->columns, now->column_count, &filter, error) &&
                filter.columns.count == seen_filter.columns.count;

    for (size_t i = 0; same && i < filter.columns.count; i++)
        same = filter.columns.items[i]->id == seen_filter.columns.items[i]->id &&
               type_equal(filter.columns.items[i]->type, seen_filter.columns.items[i]->type);
    return same || draft_conflict(draft, deletes_find_rival(draft, now->id, CHANGE_ALTERED_TABLE), error,
                                  "a column that the filter on table %s names was dropped, renamed or retyped",
                                  now->version->text);
}

static bool check_read(const Since *since, Moment *moment, ScanRequest request, Error *error)
{
    Draft *draft = since->draft;

    if (!check_same_meaning(since, &request, error))
        return false;
    request.since = draft->commit->base_snapshot;
    request.first_row_snapshot = request.since + 1;
    Plan *plan = plan_new(draft->workspace->planner, draft->arena, moment, &request, 1);
    bool holds = plan_prepare(plan, NULL, error) == PLAN_READY;

    if (holds && since->adding.count + since->deleting.count > 0)
        holds = check_files(since, plan_scan(plan, 0), error) && check_rows(since, plan_scan(plan, 0), error);
    plan_close(plan);
    return holds;
}

/*
 * Expiry removes the files that no snapshot has, and makes no snapshot itself. So if rows were deleted, the files that
 * were checked are all there were only if every snapshot from the base on is there afterwards.
 */
static bool check_evidence_remains(Draft *draft, const Since *tables, size_t count, Error *error)
{
    int64_t base = draft->commit->base_snapshot;
    bool has_deletes = false;
    int64_t remaining;

    for (size_t i = 0; i < count; i++)
        has_deletes |= tables[i].deleting.count > 0;
    if (!has_deletes)
        return true;
    store_count_snapshots(draft->store, base, draft->head.id, &remaining);
    return store_flush(draft->store, error) &&
           (remaining > draft->head.id - base ||
            draft_conflict(draft, NONE, error,
                           "snapshots from %" PRId64 " on have expired, and with them the record of what was deleted",
                           base));
}

/* Warms the cache. The committer meets any failure again, at the moment that counts. */
bool reads_prepare(const Workspace *workspace, Commit *commit, Error *error)
{
    Moment moment = {.error = error};

    VECTOR_EACH (request, &commit->reads) {
        Arena *arena = arena_new();
        Plan *plan = plan_new(workspace->planner, arena, &moment, request, 1);

        if (moment.found || planner_follow_now(workspace->planner, &moment))
            (void)plan_prepare(plan, NULL, error);
        plan_close(plan);
        arena_free(arena);
    }
    return true;
}

bool draft_check_reads(Draft *draft, Error *error)
{
    const ScanRequests *reads = &draft->commit->reads;
    Since *tables = ARENA_ARRAY(draft->arena, Since, reads->count);
    Moment moment = {.error = error};
    SnapshotLookup base;

    if (reads->count == 0)
        return true;
    if (!draft_require_base(draft, "has reads", error))
        return false;
    for (size_t i = 0; i < reads->count; i++) {
        WorkTable *table;

        if (!authorize_reading(draft, &reads->items[i].table, error) ||
            !draft_find_table(draft, &(Operation){.table = reads->items[i].table, .table_id = reads->items[i].table_id},
                              &table, error))
            return error_under_item(error, "reads", i);
        tables[i] = (Since){.draft = draft, .table = table, .base = &base, .last_delete = NONE};
    }
    store_look_up_snapshot(draft->store, &(SnapshotChoice){.kind = AT_ID, .number = draft->commit->base_snapshot},
                           &base);
    if (!store_flush(draft->store, error) || !read_log(draft, tables, reads->count, error) ||
        !planner_follow_now(draft->workspace->planner, &moment))
        return error_under_key(error, "reads");
    for (size_t i = 0; i < reads->count; i++) {
        if (!store_check_time(draft->store, error) || !check_read(&tables[i], &moment, reads->items[i], error))
            return error_under_item(error, "reads", i);
    }
    return check_evidence_remains(draft, tables, reads->count, error) || error_under_key(error, "reads");
}
