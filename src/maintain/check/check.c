/* The check job, which looks for damage in the catalog and in the files. It changes nothing. */
#include "check.h"

#include <stdlib.h>

#include "tarn/db/check.h"
#include "tarn/db/write.h"
#include "tarn/maintain/iceberg.h"

#define PAGE_ROWS 20000
#define PAGE_BYTES (32 * MEBIBYTE)
/* A bit for each row id takes 1 GB at this limit, of which only the pages in use are touched. */
#define ROW_ID_LIMIT (INT64_C(1) << 33)

void check_report(RunningJob *run, const char *kind, const char *table, const char *path, const char *message,
                  const char *advice)
{
    Arena *arena = run->arena;

    if (run->result.counts[COUNT_FINDINGS]++ < JOB_LIST_LIMIT)
        *VECTOR_ADD(arena, &run->result.findings) = (CheckFinding){.kind = kind,
                                                                   .table = arena_copy_text(arena, table),
                                                                   .path = arena_copy_text(arena, path),
                                                                   .message = arena_copy_text(arena, message),
                                                                   .advice = arena_copy_text(arena, advice)};
}

void check_note_row_id(TableCheck *check, int64_t id)
{
    if (id < 0 || id >= check->stats.next_row_id) {
        check->unissued_ids++;
    } else if (check->row_ids != NULL) {
        uint8_t bit = (uint8_t)(1U << id % 8);

        if ((check->row_ids[id / 8] & bit) != 0 && check->repeated_ids++ == 0)
            check->example_id = id;
        check->row_ids[id / 8] |= bit;
    }
}

static bool check_inlined_table(TableCheck *check, const InlinedTable *inlined, Error *error)
{
    size_t count;
    const Column *columns = history_inlined_columns(check->arena, check->state.history, inlined, &count);
    Arena *scratch = arena_new();
    RowKey after = {NONE, NONE};
    bool ok = true;

    for (bool has_more = true; ok && has_more; arena_reset(scratch)) {
        InlinedRows rows = {0};

        ok = db_load_inlined_page(check->reader, scratch, inlined, columns, count, after, PAGE_ROWS, PAGE_BYTES, &rows,
                                  error);
        has_more = rows.count > 0;
        VECTOR_EACH (row, &rows) {
            after = (RowKey){row->life.begin, row->row_id};
            if (row->life.end != FOREVER)
                continue;
            check_note_row_id(check, row->row_id);
            check_row_bounds(check, scratch, columns, count, row);
        }
    }
    arena_free(scratch);
    return ok;
}

/* Locks on inlined tables would keep DuckDB 1.5's flush, which drops them, waiting for the rest of the check. */
static bool check_inlined(TableCheck *check, Error *error)
{
    InlinedTables tables = {0};

    db_read_inlined_tables(check->reader, check->arena, check->state.history->id, &tables);
    if (!db_flush(check->reader, error))
        return false;
    VECTOR_EACH (inlined, &tables) {
        db_begin_borrowing_locks(check->reader);
        /* DuckDB 1.5's flush may have dropped the table. If it was lost instead, check_catalog reports that. */
        if (!check_inlined_table(check, inlined, error) && error->db_fault != DB_FAULT_MISSING_TABLE) {
            if (error->code == ERROR_UNAVAILABLE)
                return false;
            check_report(check->run, "damaged_rows", check->name, NULL, error->message,
                         "The table cannot be read. Bring its inlined table back from a backup.");
        }
        db_return_locks(check->reader);
    }
    return true;
}

static void report_row_ids(TableCheck *check)
{
    if (check->repeated_ids > 0)
        check_report(check->run, "duplicate_row_ids", check->name, NULL,
                     arena_printf(check->arena, "%" PRId64 " live rows have the id of another, such as %" PRId64,
                                  check->repeated_ids, check->example_id),
                     "Scans are right, but updates and the change feed can confuse these rows. Read the table and "
                     "overwrite it with the result.");
    if (check->unissued_ids > 0)
        check_report(
            check->run, "duplicate_row_ids", check->name, NULL,
            arena_printf(check->arena, "%" PRId64 " live rows have ids that the table has yet to give out",
                         check->unissued_ids),
            "Raise next_row_id in ducklake_table_stats above the greatest id, before anything more is inserted.");
}

static bool check_iceberg(TableCheck *check, Error *error)
{
    RunningJob *run = check->run;
    IcebergVerdict verdict;

    if (!iceberg_judge_table(run->lake, check->reader, check->arena, &check->state.table, check->state.head.id,
                             &verdict, error))
        return false;
    if (verdict.refusal != NULL && run->result.iceberg_refusals.count < JOB_LIST_LIMIT)
        *VECTOR_ADD(run->arena, &run->result.iceberg_refusals) =
            (JobNote){arena_copy_text(run->arena, check->name), arena_copy_text(run->arena, verdict.refusal)};
    return true;
}

static bool check_table(TableCheck *check, int64_t table_id, Error *error)
{
    /* A check is about what the catalog stores, so it does not take the definition from the cache. */
    if (!table_state_load(check->reader, check->arena, table_id, &check->state, error))
        return false;
    const TableHistory *history = check->state.history;

    if (history->versions.count == 0)
        return true;
    check->name = history->versions.items[history->versions.count - 1].text;
    check->folder = history->versions.items[0].path;
    db_read_table_stats(check->reader, check->arena, table_id, &check->stats);
    if (!db_flush(check->reader, error))
        return false;
    if (check->stats.next_row_id <= ROW_ID_LIMIT)
        check->row_ids = calloc((size_t)check->stats.next_row_id / 8 + 1, 1);
    if (check->row_ids == NULL)
        run_note_skip(check->run, check->name, "it has had too many rows for their ids to be compared");
    if ((check->state.is_live && !check_inlined(check, error)) || !check_files(check, error))
        return false;
    report_row_ids(check);
    check->run->result.counts[COUNT_TABLES_CHECKED]++;
    return !check->state.is_live || check_iceberg(check, error);
}

static bool check_catalog(RunningJob *run, DbConnection *reader, Error *error)
{
    DanglingKinds kinds = {0};

    run_begin_phase(run, "catalog", NONE);
    db_begin_read(reader);
    bool checked = db_find_dangling_rows(reader, run->arena, &kinds, error);

    db_rollback(reader);
    VECTOR_EACH (kind, &kinds)
        check_report(run, "dangling_rows", NULL, NULL,
                     arena_printf(run->arena, "there are %" PRId64 " %s, the first for id %" PRId64, kind->count,
                                  kind->what, kind->example),
                     kind->advice);
    return checked;
}

static bool check_all(RunningJob *run, DbConnection *reader, Error *error)
{
    IdList ids = {0};

    if (run->job.table_id != NONE)
        *VECTOR_ADD(run->arena, &ids) = run->job.table_id;
    else
        db_read_table_ids(reader, run->arena, false, &ids);
    if (!db_flush(reader, error) || (run->job.table_id == NONE && !check_catalog(run, reader, error)))
        return false;
    if (database_is_encrypted(run->lake->database))
        run_note_skip(run, NULL, "the lake is encrypted, so only the presence and size of its files is checked");
    run_begin_phase(run, "tables", (int64_t)ids.count);
    for (size_t i = 0; i < ids.count; i++, run->progress.done++) {
        TableCheck check = {.run = run, .reader = reader, .arena = arena_new()};
        bool checked = check_table(&check, ids.items[i], error);

        db_rollback(reader);
        if (!checked && !run->interrupted && error->code != ERROR_UNAVAILABLE) {
            run_note_failure(run, check.name, error);
            checked = true;
        }
        free(check.row_ids);
        arena_free(check.arena);
        if (!checked || !run_yield(run, error))
            return false;
    }
    return true;
}

bool run_check(RunningJob *run, Error *error)
{
    DbConnection *reader;

    if (!db_acquire(run->lake->database, &reader, error))
        return false;
    bool checked = check_all(run, reader, error);

    db_release(reader);
    return checked;
}
