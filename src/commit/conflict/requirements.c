/*
 * `require`: whether any live row matches a filter. Bounds and inlined rows decide most cases. The rest are read, by
 * DuckDB, before the commit joins the queue.
 *
 * Preparation ends with a snapshot at which all requirements held. A deleted row never comes back under its old file or
 * its old lifetime, so the committer has to look only at what was added since.
 */
#include "commit/operation.h"
#include "commit/prepare/prepare.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/commit/row_search.h"

/* Pruning that takes longer is slow reading too. Under the lock this doubles with each preparation. */
#define QUICK_MICROS 25000
#define READING_SECONDS 120

struct RequirementsProof {
    bool exists;
    Snapshot snapshot;
    int64_t *table_ids;       /* for each requirement; NONE for a table that the commit creates */
    int64_t reading_deadline; /* set when the commit first needs slow reading */
};

typedef enum {
    FINDING_NO_MATCH,
    FINDING_MATCH,         /* the error is filled */
    FINDING_NEEDS_READING, /* never when the check may read */
    FINDING_FAILURE,       /* of pruning or of reading */
    FINDING_NO_PLAN,
} Finding;

/* One pass over all of a commit's requirements, at one head. */
typedef struct {
    const WriterCache *cache;
    Commit *commit;
    bool may_read;
    int64_t micros_left; /* for pruning, unless it may read */
    int64_t deadline;    /* of the scan under way */
    SnapshotRequest head;
    const RequirementsProof *proof; /* NULL if there is none to build on */
    int64_t *table_ids;
    size_t position;
} Pass;

static bool creates_table(const Commit *commit, const ObjectName *name)
{
    VECTOR_EACH (operation, &commit->request->operations) {
        const OperationType *type = operation_type(operation);

        if (type->creates_table != NULL && type->creates_table(operation) &&
            text_same_name(operation->target.name.text, name->text))
            return true;
    }
    return false;
}

static bool surely_has_live_rows(const PlannedFile *planned, int64_t snapshot)
{
    int64_t left = planned->file.record_count - (int64_t)planned->delete_count;

    for (size_t i = 0; i < planned->delete_file_count && left > 0; i++) {
        const DeleteFile *file = &planned->delete_files[i];

        if (lifetime_holds(file->life, snapshot))
            left = file->delete_count < 0 ? 0 : left - file->delete_count;
    }
    return left > 0;
}

static Finding finding_after_search(const RowSearch *search, bool searched, Error *error)
{
    if (searched && search->wanted == 0)
        error_fill(error, ERROR_REQUIREMENT_FAILED, "table %s has a matching row", search->table->version->text);
    return !searched ? FINDING_FAILURE : search->wanted == 0 ? FINDING_MATCH : FINDING_NO_MATCH;
}

static Finding finding_after_pause(const Pass *pass, const RowSearch *search, Error *error)
{
    if (pass->may_read)
        return row_search_check_time(search, error) ? FINDING_NO_MATCH : FINDING_FAILURE;
    return clock_monotonic_micros() < pass->deadline ? FINDING_NO_MATCH : FINDING_NEEDS_READING;
}

static Finding check_file(const Pass *pass, Scan *scan, const PlannedFile *planned, RowSearch *search, Error *error)
{
    const TableVersion *table = search->table->version;
    const DataFile *file = &planned->file;

    if (scan_file_must_match(scan) && surely_has_live_rows(planned, search->snapshot)) {
        error_fill(error, ERROR_REQUIREMENT_FAILED, "table %s has matching rows in %s, added in snapshot %" PRId64,
                   table->text, path_resolve(pass->commit->arena, table->path, file->path, file->path_is_relative),
                   file->life.begin);
        return FINDING_MATCH;
    }
    if (!pass->may_read)
        return FINDING_NEEDS_READING;
    return finding_after_search(search, row_search_add_file(search, planned, false, error), error);
}

static Finding check_files(const Pass *pass, Scan *scan, int64_t first_id, RowSearch *search, Error *error)
{
    Finding finding = FINDING_NO_MATCH;
    PlannedFile planned;

    for (ScanStep step; finding == FINDING_NO_MATCH && (step = scan_next_file(scan, &planned, error)) != STEP_END;) {
        if (step == STEP_FAILED)
            return FINDING_FAILURE;
        if (step == STEP_PAUSE)
            finding = finding_after_pause(pass, search, error);
        else if (planned.file.id >= first_id && planned.file.record_count != 0)
            finding = check_file(pass, scan, &planned, search, error);
    }
    return finding;
}

static Finding check_row(const Pass *pass, const InlinedRow *row, RowSearch *search, Error *error)
{
    if (search->filter->is_exact) {
        error_fill(error, ERROR_REQUIREMENT_FAILED,
                   "row %" PRId64 " of table %s, added in snapshot %" PRId64 ", matches", row->row_id,
                   search->table->version->text, row->life.begin);
        return FINDING_MATCH;
    }
    if (!pass->may_read)
        return FINDING_NEEDS_READING;
    return finding_after_search(search, row_search_add_row(search, row->values, error), error);
}

static Finding check_rows(const Pass *pass, Scan *scan, RowSearch *search, Error *error)
{
    Finding finding = FINDING_NO_MATCH;
    InlinedRow row;

    for (ScanStep step; finding == FINDING_NO_MATCH && (step = scan_next_row(scan, &row, error)) != STEP_END;) {
        if (step == STEP_FAILED)
            return FINDING_FAILURE;
        finding = step == STEP_PAUSE ? finding_after_pause(pass, search, error) : check_row(pass, &row, search, error);
    }
    return finding;
}

/* Whether the filter meant the same when the proof was made. */
static bool proof_applies(const Pass *pass, Arena *arena, const Table *table)
{
    size_t count;

    if (pass->proof == NULL || pass->proof->table_ids[pass->position] != table->id)
        return false;
    const Column *columns = history_columns_at(arena, table->history, pass->proof->snapshot.id, &count);

    return columns_same_layout(columns, count, table->columns, table->column_count);
}

static Finding check_scan(Pass *pass, Arena *arena, Scan *scan, ScanRequest *request, Error *error)
{
    RowSearch search = {
        .storage = pass->cache->storage,
        .duckdb = pass->cache->duckdb,
        .purpose = "requirements that bounds do not decide",
        .table = &scan_info(scan)->table,
        .filter = scan_filter(scan),
        .snapshot = pass->head.snapshot.id,
        .is_confined = commit_is_confined(pass->commit),
        .deadline = pass->commit->proof->reading_deadline,
        .wanted = 1,
    };

    pass->table_ids[pass->position] = search.table->id;
    if (proof_applies(pass, arena, search.table)) {
        request->first_file_id = pass->proof->snapshot.next_file_id;
        request->first_row_snapshot = pass->proof->snapshot.id + 1;
    }
    pass->deadline = clock_monotonic_micros() + pass->micros_left;
    Finding finding = check_rows(pass, scan, &search, error);

    if (finding == FINDING_NO_MATCH)
        finding = check_files(pass, scan, request->first_file_id, &search, error);
    if (finding == FINDING_NO_MATCH)
        finding = finding_after_search(&search, row_search_flush(&search, error), error);
    row_search_free(&search);
    pass->micros_left = pass->deadline - clock_monotonic_micros();
    return finding;
}

static Finding check_requirement(Pass *pass, Error *error)
{
    ScanRequest request = pass->commit->request->requirements.items[pass->position];
    Arena *arena = arena_new();
    Finding finding = FINDING_NO_PLAN;

    request.all_columns = pass->may_read;
    pass->table_ids[pass->position] = NONE;
    Plan *plan = plan_new(pass->cache->planner, arena, &pass->head, &request, 1);

    if (plan_prepare(plan, NULL, error) == PLAN_READY)
        finding = check_scan(pass, arena, plan_scan(plan, 0), &request, error);
    else if (error_is_unknown_name(error) && creates_table(pass->commit, &request.table))
        finding = FINDING_NO_MATCH;
    else
        error_rename_first_key(error, "filter", "no_rows_match");
    plan_close(plan);
    arena_free(arena);
    return finding;
}

/* A failover can lose the proof's snapshot. Asking costs a round trip, which only a costly proof is worth. */
static const RequirementsProof *find_usable_proof(const Pass *pass)
{
    const RequirementsProof *proof = pass->commit->proof;
    Error ignored;
    SnapshotRequest snapshot_request = {.choice = {.kind = AT_ID, .number = proof->snapshot.id}, .error = &ignored};

    return proof->exists && pass->commit->needs_row_search &&
                   planner_follow_now(pass->cache->planner, &snapshot_request) &&
                   snapshot_request.snapshot.time == proof->snapshot.time
               ? proof
               : NULL;
}

/* Stops at the first finding, with `pass->position` at its requirement. `*snapshot` is the head that it began at. */
static Finding run_pass(Pass *pass, Snapshot *snapshot, Error *error)
{
    Commit *commit = pass->commit;

    pass->position = 0;
    pass->table_ids = ARENA_ARRAY(commit->arena, int64_t, commit->request->requirements.count);
    pass->head = (SnapshotRequest){.error = error};
    if (!planner_follow_now(pass->cache->planner, &pass->head))
        return FINDING_NO_PLAN;
    *snapshot = pass->head.snapshot;
    pass->proof = find_usable_proof(pass);
    for (; pass->position < commit->request->requirements.count; pass->position++) {
        Finding finding = check_requirement(pass, error);

        if (finding != FINDING_NO_MATCH)
            return finding;
    }
    return FINDING_NO_MATCH;
}

static void ask_for_row_search(Commit *commit)
{
    if (!commit->needs_row_search)
        commit->proof->reading_deadline = clock_monotonic_micros() + READING_SECONDS * INT64_C(1000000);
    commit->needs_row_search = true;
}

static void explain_failure(const Pass *pass, Error *error)
{
    const char *table = pass->commit->request->requirements.items[pass->position].table.text;

    if (error->code == ERROR_UNAVAILABLE || error->db_fault != DB_FAULT_NONE)
        return;
    if (pass->may_read && clock_monotonic_micros() >= pass->commit->proof->reading_deadline) {
        error_fill(error, ERROR_REQUIREMENT_UNDECIDED, "reading took more than the limit of %d seconds",
                   READING_SECONDS);
        error_fill_hint(error, "add a condition on a column that the table is sorted or partitioned by");
    }
    error->code = ERROR_REQUIREMENT_UNDECIDED;
    error_prefix_message(error, "cannot tell whether a row of table %s matches", table);
    if (error->hint[0] == '\0')
        error_fill_hint(error, "nothing was written; fix the cause, or use a filter that the files' bounds decide");
}

bool requirements_prepare(const WriterCache *cache, Commit *commit, Error *error)
{
    Pass pass = {.cache = cache, .commit = commit, .may_read = commit->needs_row_search, .micros_left = QUICK_MICROS};
    Snapshot snapshot = {0};

    if (commit->proof == NULL)
        commit->proof = ARENA_NEW(commit->arena, RequirementsProof);
    if (pass.may_read && clock_monotonic_micros() >= commit->proof->reading_deadline)
        return error_set(error, ERROR_UNAVAILABLE, "the commit waited %d seconds for its turn to read rows",
                         READING_SECONDS);
    Finding finding = run_pass(&pass, &snapshot, error);

    /* Compaction and clean-up may have replaced a file while it was being read. */
    if (finding == FINDING_FAILURE && error->storage_fault == STORAGE_FAULT_MISSING)
        finding = run_pass(&pass, &snapshot, error);
    if (finding == FINDING_NO_MATCH) {
        commit->proof->exists = true;
        commit->proof->snapshot = snapshot;
        commit->proof->table_ids = pass.table_ids;
    } else if (finding == FINDING_NEEDS_READING) {
        ask_for_row_search(commit);
        commit->needs_preparing_again = true;
    } else if (finding == FINDING_FAILURE) {
        explain_failure(&pass, error);
    }
    /* Without a plan, the check under the lock meets the same failure, and reports it. */
    return (finding != FINDING_MATCH && finding != FINDING_FAILURE) ||
           error_under_item(error, "require", pass.position);
}

bool context_check_requirements(CommitContext *context, Error *error)
{
    Commit *commit = context->commit;
    const RequirementsProof *proof = commit->proof;
    Pass pass = {.cache = context->cache,
                 .commit = commit,
                 .micros_left = (int64_t)QUICK_MICROS << MIN_OF(commit->preparations, PREPARATION_LIMIT)};
    Snapshot head;

    if (commit->request->requirements.count == 0 ||
        (proof->exists && proof->snapshot.id == context->head.id && proof->snapshot.time == context->head.time))
        return true;
    /* The next id is claimed, so the head that this finds stays the head until the commit is decided. */
    Finding finding = run_pass(&pass, &head, error);

    if (finding == FINDING_NEEDS_READING) {
        ask_for_row_search(commit);
        (void)context_prepare_again(context, error, "table %s kept getting rows that had to be read",
                                    commit->request->requirements.items[pass.position].table.text);
    } else if (finding == FINDING_FAILURE) {
        explain_failure(&pass, error);
    }
    return finding == FINDING_NO_MATCH || error_under_item(error, "require", pass.position);
}
