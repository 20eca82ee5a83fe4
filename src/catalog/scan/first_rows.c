/* Planning a table, and passing its files and inlined rows to a row search until that has found enough. */
#include "tarn/catalog/first_rows.h"

#include <string.h>

#include "catalog/lake.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/commit/row_search.h"

#define WAITING_SECONDS 30
#define READING_SECONDS 30
#define REPLY_LIMIT (64 * MEBIBYTE)
#define COPY_LIMIT ((int64_t)(2048 * MEBIBYTE))
#define DUCKDB_FAILED "DuckDB failed: "

typedef struct {
    WorkItem item;
    CatalogSession *session;
    FirstRowsRequest request;
    RowSink *sink;
    Error *error;
    int64_t asked_at, deadline; /* on the monotonic clock */
    /* Of the attempt under way. */
    RowSearchOutput output;
    int64_t row_count; /* one past the limit shows that there are more */
} FirstRows;

static bool take_row(void *context, const Value *values, Error *error)
{
    FirstRows *first = context;

    if (first->row_count++ < first->request.limit)
        first->sink->row(first->sink, &first->output.columns, values);
    return first->sink->output.size <= REPLY_LIMIT ||
           error_set(error, ERROR_TOO_LARGE, "the rows are larger than the limit of %zu MiB", REPLY_LIMIT / MEBIBYTE);
}

static bool search_files(Scan *scan, RowSearch *search, Error *error)
{
    PlannedFile planned;

    for (ScanStep step; search->wanted > 0 && (step = scan_next_file(scan, &planned, error)) != STEP_END;) {
        if (step == STEP_FAILED || !row_search_check_time(search, error))
            return false;
        if (step == STEP_ITEM && !row_search_add_file(search, &planned, scan_file_must_match(scan), error))
            return false;
    }
    return true;
}

/* The scan has applied an exact filter, so such a row needs no DuckDB. */
static bool take_inlined_row(FirstRows *first, RowSearch *search, const InlinedRow *row, Value *chosen)
{
    const ColumnList *columns = &first->output.columns;

    if (!search->filter->is_exact)
        return row_search_add_row(search, row->values, first->error);
    for (size_t i = 0; i < columns->count; i++)
        chosen[i] = row->values[columns->items[i] - search->table->columns];
    search->wanted--;
    return take_row(first, chosen, first->error);
}

static bool search_inlined_rows(FirstRows *first, Arena *arena, Scan *scan, RowSearch *search)
{
    Value *chosen = ARENA_ARRAY(arena, Value, first->output.columns.count);
    InlinedRow row;

    for (ScanStep step; search->wanted > 0 && (step = scan_next_row(scan, &row, first->error)) != STEP_END;) {
        if (step == STEP_FAILED || !(step == STEP_PAUSE ? row_search_check_time(search, first->error)
                                                        : take_inlined_row(first, search, &row, chosen)))
            return false;
    }
    return true;
}

static bool explain_failure(const FirstRows *first, const RowSearch *search, Error *error)
{
    bool is_duckdbs = error->code == ERROR_INTERNAL && text_starts_with(error->message, DUCKDB_FAILED);

    if (is_duckdbs) {
        const char *cause = arena_copy_text(first->session->arena, error->message + strlen(DUCKDB_FAILED));

        if (text_starts_with(cause, "Out of Memory"))
            error_fill(error, ERROR_TOO_LARGE, "DuckDB needs more memory than --job-memory: %s", cause);
        else if (!search->filter_failed)
            error_fill(error, ERROR_INVALID_FILE, "DuckDB cannot read a file of table %s: %s",
                       search->table->version->text, cause);
        else
            error_fill(error, ERROR_INVALID_FILTER, "DuckDB cannot apply the filter: %s", cause);
    } else if (error->code == ERROR_TOO_LARGE && clock_monotonic_micros() >= first->deadline) {
        error_fill(error, ERROR_TOO_LARGE, "reading took more than the limit of %d seconds", READING_SECONDS);
    }
    if (error->code == ERROR_TOO_LARGE)
        error_fill_hint(error, "ask for fewer rows or columns, filter by a column that the table is sorted or "
                               "partitioned by, or read the table with a client");
    return false;
}

/* `scan` has all of the table's columns, which the filter may need, and `shown` those that were asked for. */
static bool search_table(FirstRows *first, Arena *arena, const Snapshot *snapshot, Scan *scan, const ScanInfo *shown)
{
    const LakeHandle *lake = first->session->lake;
    Error *error = first->error;
    RowSearch search = {
        .storage = lake->storage,
        .duckdb = &lake->options->maintenance.duckdb,
        .purpose = "rows in files, and filters that Tarn does not evaluate itself,",
        .table = &scan_info(scan)->table,
        .filter = scan_filter(scan),
        .snapshot = snapshot->id,
        .is_confined = !rights_cover_lake(first->session->rights, LEVEL_ADMIN),
        .deadline = first->deadline,
        .output = &first->output,
        .wanted = first->request.limit + 1,
    };

    first->output =
        (RowSearchOutput){.value_limit = REPLY_LIMIT, .copy_limit = COPY_LIMIT, .take = take_row, .context = first};
    VECTOR_EACH (column, &shown->columns)
        *VECTOR_ADD(arena, &first->output.columns) = &search.table->columns[*column - shown->table.columns];
    first->row_count = 0;
    first->sink->output.size = 0;
    first->sink->begin(first->sink, snapshot, search.table, &first->output.columns);
    bool searched = search_files(scan, &search, error) && row_search_flush(&search, error) &&
                    search_inlined_rows(first, arena, scan, &search) && row_search_flush(&search, error);

    row_search_free(&search);
    return searched || explain_failure(first, &search, error);
}

static bool attempt(FirstRows *first)
{
    Planner *planner = first->session->lake->planner;
    SnapshotRequest at = {.choice = first->request.choice, .error = first->error};
    ScanRequest requests[] = {first->request.scan, first->request.scan};
    size_t count = requests[0].all_columns ? 1 : 2;

    if (!planner_follow_now(planner, &at))
        return false;
    requests[0].all_columns = true;
    requests[0].columns = (TextList){0};
    Arena *arena = arena_new();
    Plan *plan = plan_new(planner, arena, &at, requests, count);
    bool read = plan_prepare(plan, NULL, first->error) == PLAN_READY &&
                search_table(first, arena, &at.snapshot, plan_scan(plan, 0), scan_info(plan_scan(plan, count - 1)));

    plan_close(plan);
    arena_free(arena);
    return read;
}

static bool read_rows(FirstRows *first)
{
    int64_t now = clock_monotonic_micros();

    if (now - first->asked_at >= WAITING_SECONDS * INT64_C(1000000))
        return error_set(first->error, ERROR_UNAVAILABLE,
                         "the request waited for its turn to read rows past the limit of %d seconds", WAITING_SECONDS);
    first->deadline = now + READING_SECONDS * INT64_C(1000000);
    /* Compaction and clean-up may have replaced a file while it was being read. */
    return attempt(first) || (first->error->storage_fault == STORAGE_FAULT_MISSING && attempt(first));
}

static void run(WorkItem *item)
{
    FirstRows *first = CONTAINER_OF(item, FirstRows, item);
    bool succeeded = read_rows(first);

    first->sink->finish(first->sink, succeeded, first->row_count > first->request.limit);
}

void catalog_read_first_rows(CatalogSession *session, const FirstRowsRequest *request, RowSink *sink, Error *error)
{
    FirstRows *first = ARENA_NEW(session->arena, FirstRows);

    *first = (FirstRows){.item = {.run = run, .owner = session->caller.name},
                         .session = session,
                         .request = *request,
                         .sink = sink,
                         .error = error,
                         .asked_at = clock_monotonic_micros()};
    first->request.scan.table_id = first->request.scan.since = NONE;
    first->request.scan.rights = session->rights;
    pool_submit(session->catalog->row_readers, &first->item);
}
