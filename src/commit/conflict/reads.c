/*
 * `reads`: refusing a commit if a row that may match was added or deleted since its base. The change log says which
 * snapshots added to the table and which deleted from it. Flushes and compactions are in neither set, so the files that
 * they move count only if they hold rows from those snapshots.
 */
#include "commit/delete/deletes.h"
#include "commit/prepare/prepare.h"
#include "commit/transaction/authorize.h"

#define LOG_PAGE 50000

typedef struct {
    CommitContext *context;
    const CachedTable *table;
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
    TableEffects effects = changes_effects_on_table(changes, since->table->table.id);

    if (effects.possible & EFFECT_INSERTS)
        *VECTOR_ADD(since->context->arena, &since->adding) = snapshot;
    if (effects.possible & EFFECT_DELETES) {
        *VECTOR_ADD(since->context->arena, &since->deleting) = snapshot;
        since->last_delete = effects.certain & EFFECT_FLUSHES ? since->last_delete : snapshot;
    }
}

static bool read_log(CommitContext *context, Since *tables, size_t count, Error *error)
{
    Arena *arena = arena_new();
    int64_t seen = context->commit->request->base_snapshot;
    bool read = true;

    for (bool contiguous = true; read && contiguous && seen < context->head.id; arena_reset(arena)) {
        ChangeLog log = {0};

        db_read_change_log(context->db, arena, seen, context->head.id, LOG_PAGE, &log);
        read = db_flush(context->db, error);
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
    return read && (seen == context->head.id ||
                    context_permanent_conflict(
                        context, NONE, error,
                        "snapshot %" PRId64 " has expired, and with it the record of what it changed", seen + 1));
}

static int64_t deleted_from_at(const Since *since, const PlannedFile *planned)
{
    int64_t conflicting = first_between(&since->deleting, planned->file.life.end, planned->file.life.end);

    for (size_t i = 0; i < planned->delete_file_count && conflicting == NONE; i++) {
        const DeleteFile *file = &planned->delete_files[i];

        /* A delete file's own snapshots can be too early: after a retry DuckDB keeps the id that it first tried. */
        conflicting = first_between(&since->deleting, file->life.begin, MAX_OF(file->life.begin, file->partial_max));
        if (conflicting == NONE && file->id >= since->base->snapshot.next_file_id)
            conflicting = since->last_delete;
    }
    for (size_t i = 0; i < planned->delete_count && conflicting == NONE; i++)
        conflicting = first_between(&since->deleting, planned->deletes[i].snapshot, planned->deletes[i].snapshot);
    return conflicting;
}

static bool check_files(const Since *since, Scan *scan, Error *error)
{
    const char *table = scan_info(scan)->table.version->text;
    PlannedFile planned;

    for (ScanStep step; (step = scan_next_file(scan, &planned, error)) != STEP_END;) {
        if (step == STEP_FAILED || !db_check_time(since->context->db, error))
            return false;
        if (step == STEP_PAUSE)
            continue;
        const DataFile *file = &planned.file;
        int64_t added = first_between(&since->adding, file->life.begin, MAX_OF(file->life.begin, file->partial_max));
        int64_t conflicting = added != NONE ? added : deleted_from_at(since, &planned);

        if (conflicting != NONE)
            return context_permanent_conflict(since->context, conflicting, error,
                                              "rows that may match were %s file %" PRId64 " of table %s",
                                              added != NONE ? "added in" : "deleted from", file->id, table);
    }
    return true;
}

static bool check_rows(const Since *since, Scan *scan, Error *error)
{
    InlinedRow row;

    for (ScanStep step; (step = scan_next_row(scan, &row, error)) != STEP_END;) {
        if (step == STEP_FAILED || !db_check_time(since->context->db, error))
            return false;
        if (step == STEP_PAUSE)
            continue;
        bool added = row.life.begin > since->context->commit->request->base_snapshot;

        if (added || row.life.end != FOREVER)
            return context_permanent_conflict(since->context, added ? row.life.begin : row.life.end, error,
                                              "row %" PRId64 " of table %s, which may match, was %s", row.row_id,
                                              scan_info(scan)->table.version->text, added ? "added" : "deleted");
    }
    return true;
}

/* The plan binds the filter at the head, in the widest types since the base, so it must mean there what it did. */
static bool check_same_meaning(const Since *since, const ScanRequest *request, Error *error)
{
    CommitContext *context = since->context;
    Table widest;
    const Table *now = &widest;
    Filter seen_filter;
    Filter filter;
    Table seen;

    if (!context_table_at_base(context, since->table, &seen) ||
        !history_table_at(context->arena, since->table->table.history, context->head.id, &widest))
        return true;
    table_widen_types(&widest, context->commit->request->base_snapshot, context->head.id);
    if (columns_same_layout(seen.columns, seen.column_count, now->columns, now->column_count))
        return true;
    if (!filter_bind(context->arena, request->filter, seen.columns, seen.column_count, &seen_filter, error))
        return error_under_key(error, "filter");
    bool same = filter_bind(context->arena, request->filter, now->columns, now->column_count, &filter, error) &&
                filter.columns.count == seen_filter.columns.count;

    for (size_t i = 0; same && i < filter.columns.count; i++)
        same = filter.columns.items[i]->id == seen_filter.columns.items[i]->id &&
               type_equal(filter.columns.items[i]->type, seen_filter.columns.items[i]->type);
    return same || context_conflict(context, deletes_find_conflicting_snapshot(context, now->id, EFFECT_ALTERS), error,
                                    "a column that the filter on table %s names was dropped, renamed or retyped",
                                    now->version->text);
}

static bool check_read(const Since *since, SnapshotRequest *snapshot_request, ScanRequest request, Error *error)
{
    CommitContext *context = since->context;

    if (!check_same_meaning(since, &request, error))
        return false;
    request.since = context->commit->request->base_snapshot;
    request.first_row_snapshot = request.since + 1;
    Plan *plan = plan_new(context->cache->planner, context->arena, snapshot_request, &request, 1);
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
static bool check_evidence_remains(CommitContext *context, const Since *tables, size_t count, Error *error)
{
    int64_t base = context->commit->request->base_snapshot;
    bool has_deletes = false;
    int64_t remaining;

    for (size_t i = 0; i < count; i++)
        has_deletes |= tables[i].deleting.count > 0;
    if (!has_deletes)
        return true;
    db_count_snapshots(context->db, base, context->head.id, &remaining);
    return db_flush(context->db, error) &&
           (remaining > context->head.id - base ||
            context_permanent_conflict(
                context, NONE, error,
                "snapshots from %" PRId64 " on have expired, and with them the record of what was deleted", base));
}

/* Warms the cache. A failure is left for the check under the lock, which meets it again. */
void reads_prepare(const WriterCache *cache, Commit *commit)
{
    Error ignored;
    SnapshotRequest snapshot_request = {.error = &ignored};

    VECTOR_EACH (request, &commit->request->reads) {
        Arena *arena = arena_new();
        Plan *plan = plan_new(cache->planner, arena, &snapshot_request, request, 1);

        if (snapshot_request.found || planner_follow_now(cache->planner, &snapshot_request))
            (void)plan_prepare(plan, NULL, &ignored);
        plan_close(plan);
        arena_free(arena);
    }
}

bool context_check_reads(CommitContext *context, Error *error)
{
    const ScanRequests *reads = &context->commit->request->reads;
    Since *tables = ARENA_ARRAY(context->arena, Since, reads->count);
    SnapshotRequest snapshot_request = {.error = error};
    SnapshotLookup base;

    if (reads->count == 0)
        return true;
    if (!context_require_base(context, "has reads", error))
        return false;
    for (size_t i = 0; i < reads->count; i++) {
        OperationTarget target = {TARGET_TABLE, reads->items[i].table, reads->items[i].table_id};
        CachedTable *table;

        if (!authorize_target(context, &target, LEVEL_READ, error) ||
            !context_find_table(context, &target, &table, error))
            return error_under_item(error, "reads", i);
        tables[i] = (Since){.context = context, .table = table, .base = &base, .last_delete = NONE};
    }
    db_look_up_snapshot(context->db,
                        &(SnapshotChoice){.kind = AT_ID, .number = context->commit->request->base_snapshot}, &base);
    if (!db_flush(context->db, error) || !read_log(context, tables, reads->count, error) ||
        !planner_follow_now(context->cache->planner, &snapshot_request))
        return error_under_key(error, "reads");
    for (size_t i = 0; i < reads->count; i++) {
        if (!db_check_time(context->db, error) || !check_read(&tables[i], &snapshot_request, reads->items[i], error))
            return error_under_item(error, "reads", i);
    }
    return check_evidence_remains(context, tables, reads->count, error) || error_under_key(error, "reads");
}
