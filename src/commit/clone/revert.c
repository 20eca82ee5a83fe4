/* revert_snapshot: taking back what one snapshot did to a table's rows, and leaving the later ones. */
#include "commit/operation.h"
#include "commit/prepare/layout.h"
#include "reversal.h"
#include "summary.h"
#include "tarn/db/iceberg.h"
#include "tarn/db/loaded_files.h"
#include "tarn/db/restore.h"

/* ---- The plan ---- */

static bool read_own_changes(TransferPlan *plan, RevertedSnapshot *reverted, Error *error)
{
    const Table *table = &plan->source.table;
    int64_t id = reverted->snapshot.id;
    TableLog own;

    if (!table_log_read(plan->db, plan->arena, table->id, id - 1, id, &own, error))
        return false;
    if (history_version_at(table->history, id) == NULL || !(own.effects & (EFFECT_INSERTS | EFFECT_DELETES))) {
        error_fill(error, ERROR_INVALID_REQUEST, "snapshot %" PRId64 " added no rows to table %s, and deleted none", id,
                   table->version->text);
        return error_hint(error, "the table's history lists those that did; restore_table takes back other changes");
    }
    reverted->has_deletes = (own.effects & EFFECT_DELETES) && history_version_at(table->history, id - 1) != NULL;
    if (!reverted->has_deletes ||
        db_find_snapshot(plan->db, &(SnapshotChoice){.kind = AT_ID, .number = id - 1}, &reverted->before, error))
        return true;
    if (error->code != ERROR_SNAPSHOT_EXPIRED)
        return false;
    error_fill(error, ERROR_SNAPSHOT_EXPIRED,
               "snapshot %" PRId64 " deleted rows, and the snapshot before it, which had them, has expired", id);
    return error_hint(error, "load those rows again from their source");
}

static bool read_later_changes(TransferPlan *plan, RevertedSnapshot *reverted, Error *error)
{
    int64_t table_id = plan->source.table.id;
    ClientSnapshots overwrites = {0};
    MirroredTables mirrored = {0};

    if (!table_log_read(plan->db, plan->arena, table_id, reverted->snapshot.id, plan->head.id, &reverted->since, error))
        return false;
    db_read_client_snapshots(plan->db, plan->arena, table_id, &reverted->since.replacing, &overwrites);
    /* Where the log has expired, it is enough that such a client has loaded the table. */
    if (!reverted->since.is_complete)
        db_read_mirrored_tables(plan->db, plan->arena, table_id, &mirrored);
    if (!db_flush(plan->db, error))
        return false;
    reverted->may_be_overwritten = overwrites.count + mirrored.count > 0;
    return true;
}

/* The bounds covered the rows that come back. They still do if nothing can have started them afresh since. */
static bool do_bounds_hold(const TransferPlan *plan, const RevertedSnapshot *reverted)
{
    bool hold = !table_log_allows(&reverted->since, EFFECT_NARROWS_BOUNDS) &&
                !layout_columns_changed(plan->source.table.history, reverted->before.id, plan->head.id);

    /* DuckDB after 1.5 does so when dropped files leave a table empty, and logs only a delete. */
    VECTOR_EACH (change, &plan->files)
        hold &= change->copied == NULL || change->copied->life.end == FOREVER;
    return hold;
}

static bool decide_revert(TransferPlan *plan, Error *error)
{
    const Transfer *transfer = plan->transfer;
    RevertedSnapshot reverted = {0};

    if (!db_find_snapshot(plan->db, &transfer->snapshot, &reverted.snapshot, error))
        return error_under_key(error, "snapshot");
    if (!contents_read(plan->db, plan->arena, transfer->table_id, plan->head.id, reverted.snapshot.id - 1,
                       &plan->source, error))
        return false;
    if (!read_own_changes(plan, &reverted, error) || !read_later_changes(plan, &reverted, error))
        return error_under_key(error, "snapshot");
    plan_end_reading(plan);
    plan->at = reverted.has_deletes ? reverted.before : reverted.snapshot;
    if (!reversal_plan(plan, &reverted, error))
        return error_under_key(error, "snapshot");
    plan->has_bounds = do_bounds_hold(plan, &reverted);
    return true;
}

/* Plain appends spoil nothing, since their rows have new ids. */
static const TransferType REVERT = {
    .name = "revert", .prefix = "restored-", .decide = decide_revert, .spoils_table = MOVES_ROWS | EFFECT_ALTERS};

/* ---- Under the lock ---- */

static bool write_reversal(CommitContext *context, const TransferPlan *plan, CachedTable *table, Error *error)
{
    const Table *now = &table->table;
    int64_t first_file_id = context->next.next_file_id;

    if (!plan_apply(context, plan, table, error))
        return false;
    context_summarize(context, arena_printf(context->arena, "Revert snapshot %" PRId64 " of table %s",
                                            plan->transfer->snapshot.number, now->version->text));
    writer_cache_retire(context->cache, table);
    if (plan_adds(plan) && !plan->has_bounds) {
        db_forget_table_bounds(context->db, now->id);
        definition_widen_float_bounds(context, now->history, plan->at.id, now, first_file_id);
    }
    return true;
}

static bool apply_revert_snapshot(CommitContext *context, const RevertSnapshot *request, Error *error)
{
    const TransferPlan *plan;
    CachedTable *table;

    if (!context_find_table(context, &request->table, &table, error) ||
        !transfer_check_committed(context, &table->table, "table", error))
        return false;
    int64_t id = table->table.id;
    Transfer *transfer = transfer_find(context, &REVERT, id, id);

    context->result->table_id = id;
    transfer->snapshot = request->snapshot;
    transfer->folder = folder_normalize(context->commit->arena, table->table.version->path);
    if (!transfer_await(context, transfer, &plan, error))
        return false;
    if (plan == NULL)
        return true;
    bool has_effect = plan_adds(plan) || plan_removes(plan);

    /* A load whose rows are all gone gets no snapshot, but it can be made again all the same. */
    db_revert_loaded_files(context->db, id, request->snapshot.number, has_effect ? context->next.id : context->head.id);
    plan_report_nothing(context);
    return !has_effect || write_reversal(context, plan, table, error);
}

DEFINE_OPERATION(revert_snapshot, apply_revert_snapshot, .level = LEVEL_WRITE, .adds_files = true,
                 .replaces_rows = operation_always);
