/* The expire job: removing from the catalog all that no kept snapshot has. Files are only scheduled for deletion. */
#include "expire.h"

#include "maintain/iceberg/cleanup.h"
#include "tarn/commit/rewrite.h"
#include "tarn/db/clones.h"
#include "tarn/db/delete.h"
#include "tarn/db/jobs.h"
#include "tarn/db/paths.h"
#include "tarn/db/write.h"

/* Each batch holds the writers' lock for some milliseconds. */
#define FILE_WINDOW 1000
#define TABLE_BATCH 100
/* The job waits and starts again if another client has locked rows that it needs, as DuckDB's own expiry does. */
#define LOCK_PAUSE_MICROS 1000000
#define LOCK_ATTEMPTS 300

static IdList ids_of(Arena *arena, const CatalogFiles *files, int64_t table_id)
{
    IdList ids = {0};

    VECTOR_EACH (file, files) {
        if (table_id == NONE || file->table_id == table_id)
            *VECTOR_ADD(arena, &ids) = file->id;
    }
    return ids;
}

/*
 * Statistics and partition values are most of the rows, and are removed before the writers' lock is taken. The lock
 * then keeps a flush from giving one of the files a new delete file. The files' delete files are added to `deletes`.
 * Their inlined deletes are left to prune_inlined.
 */
static void remove_data_files(Expiry *expiry, const CatalogFiles *files, CatalogFiles *deletes)
{
    IdList all = ids_of(expiry->arena, files, NONE);
    IdList tables = {0};

    VECTOR_EACH (file, files)
        *VECTOR_ADD(expiry->arena, &tables) = file->table_id;
    ids_sort(&tables);
    IdList *ids = ARENA_ARRAY(expiry->arena, IdList, tables.count);

    db_begin(expiry->db);
    for (size_t i = 0; i < tables.count; i++) {
        ids[i] = ids_of(expiry->arena, files, tables.items[i]);
        db_remove_file_details(expiry->db, tables.items[i], &ids[i]);
    }
    db_lock_writers(expiry->db);
    db_shorten_lock_timeout(expiry->db);
    for (size_t i = 0; i < tables.count; i++)
        db_read_delete_files_of(expiry->db, expiry->arena, tables.items[i], &ids[i], deletes);
    db_remove_files(expiry->db, &all);
}

static void add_retired(Arena *arena, const CatalogFiles *files, RetiredFiles *retired)
{
    VECTOR_EACH (file, files) {
        if (file->path != NULL)
            *VECTOR_ADD(arena, retired) = (RetiredFile){file->id, file->path, file->size_bytes};
    }
}

static bool remove_files(Expiry *expiry, const CatalogFiles *files, bool are_deletes, Error *error)
{
    RunningJob *run = expiry->run;
    CatalogFiles deletes = {0};
    RetiredFiles retired = {0};
    int64_t scheduled = 0;

    if (files->count > 0 && !run->job.dry_run) {
        if (are_deletes) {
            db_begin_write(expiry->db);
            db_shorten_lock_timeout(expiry->db);
        } else {
            remove_data_files(expiry, files, &deletes);
        }
        if (!db_flush(expiry->db, error))
            return false;
        IdList delete_ids = ids_of(expiry->arena, are_deletes ? files : &deletes, NONE);

        db_remove_delete_files(expiry->db, &delete_ids);
        add_retired(expiry->arena, files, &retired);
        add_retired(expiry->arena, &deletes, &retired);
        if (!files_retire(run->lake->database, expiry->db, expiry->arena, &retired, &scheduled, error) ||
            !db_end(expiry->db, error))
            return false;
    }
    run->result.counts[COUNT_FILES_EXPIRED] += (int64_t)(files->count + deletes.count);
    run->result.counts[COUNT_FILES_SCHEDULED] += scheduled;
    return run_yield(run, error);
}

static bool expire_files(Expiry *expiry, bool are_deletes, Error *error)
{
    run_begin_phase(expiry->run, are_deletes ? "delete files" : "data files", NONE);
    for (FileWindow window = {are_deletes, true, {0, NONE}}; window.ids.last != FOREVER;
         expiry->run->progress.done += FILE_WINDOW) {
        CatalogFiles ended = {0};
        CatalogFiles dead = {0};

        arena_reset(expiry->arena);
        window.ids.first = window.ids.last + 1;
        db_read_window_end(expiry->db, are_deletes, window.ids.first, FILE_WINDOW, &window.ids.last);
        if (!db_flush(expiry->db, error))
            return false;
        db_read_catalog_files(expiry->db, expiry->arena, &window, &ended);
        if (!db_flush(expiry->db, error))
            return false;
        VECTOR_EACH (file, &ended) {
            if (!kept_snapshots_overlap(&expiry->kept, file->life))
                *VECTOR_ADD(expiry->arena, &dead) = *file;
        }
        if (!remove_files(expiry, &dead, are_deletes, error))
            return false;
    }
    return true;
}

/* A racing writer can leave a dropped table with files that never ended. */
static bool expire_table(Expiry *expiry, int64_t table_id, Error *error)
{
    for (size_t count = 1; count > 0;) {
        CatalogFiles files = {0};
        IdList ids = {0};

        arena_reset(expiry->arena);
        db_read_file_ids(expiry->db, expiry->arena, table_id, FILE_WINDOW, &ids);
        if (!db_flush(expiry->db, error))
            return false;
        VECTOR_EACH (id, &ids)
            db_read_catalog_files(expiry->db, expiry->arena, &(FileWindow){.ids = {*id, *id}}, &files);
        if (!db_flush(expiry->db, error) || !remove_files(expiry, &files, false, error))
            return false;
        count = ids.count;
    }
    /*
     * A delete_older_than of its own would be removed with the table, so such a table stays until clean-up has taken
     * its files.
     */
    bool has_waiting_files = false;

    db_read_own_grace_in_use(expiry->db, table_id, &has_waiting_files);
    if (!db_flush(expiry->db, error))
        return false;
    if (has_waiting_files)
        return true;
    db_begin(expiry->db);
    db_shorten_lock_timeout(expiry->db);
    if (db_remove_table(expiry->db, expiry->arena, table_id, error) && db_end(expiry->db, error)) {
        expiry->run->result.counts[COUNT_TABLES_EXPIRED]++;
        return true;
    }
    db_rollback(expiry->db);
    if (error->db_fault != DB_FAULT_LOCK_TIMEOUT)
        return false;
    /* A backup holds such a lock for as long as it takes. */
    run_note_skip(
        expiry->run, NULL,
        arena_printf(expiry->arena, "another client has a lock on the dropped table with id %" PRId64, table_id));
    return true;
}

static bool expire_definitions(Expiry *expiry, Error *error)
{
    IdList ids = {0};

    run_begin_phase(expiry->run, "dropped tables", NONE);
    do {
        int64_t first = ids.count == 0 ? 0 : ids.items[ids.count - 1] + 1;

        ids.count = 0;
        db_read_dead_tables(expiry->db, expiry->run->arena, &expiry->kept, first, TABLE_BATCH, &ids);
        if (!db_flush(expiry->db, error))
            return false;
        for (size_t i = 0; i < ids.count; i++, expiry->run->progress.done++) {
            if (!expire_table(expiry, ids.items[i], error))
                return false;
        }
    } while (ids.count == TABLE_BATCH);
    db_begin(expiry->db);
    db_remove_dead_definitions(expiry->db, &expiry->kept);
    db_prune_clone_records(expiry->db, &expiry->kept);
    return db_end(expiry->db, error);
}

/*
 * Removes the inlined rows that no kept snapshot has, and the inlined deletes of files that are gone. DuckDB 1.5's
 * expiry leaves both behind.
 */
static bool prune_inlined(Expiry *expiry, int64_t table_id, Error *error)
{
    InlinedTables tables = {0};
    FileStates states = {0};
    IdList ids = {0};
    IdList gone = {0};

    db_read_inlined_tables(expiry->db, expiry->arena, table_id, &tables);
    if (!db_load_files_with_inlined_deletes(expiry->db, expiry->arena, table_id, &ids, error))
        return false;
    db_read_file_states(expiry->db, expiry->arena, table_id, &ids, &states);
    if (!db_flush(expiry->db, error))
        return false;
    VECTOR_EACH (id, &ids) {
        size_t count;

        if (RUN_OF(&states, id, *id, &count) == NULL)
            *VECTOR_ADD(expiry->arena, &gone) = *id;
    }
    VECTOR_EACH (table, &tables) {
        for (bool has_more = true; has_more;) {
            if (!db_prune_inlined_rows(expiry->db, table, &expiry->kept,
                                       &expiry->run->result.counts[COUNT_ROWS_EXPIRED], &has_more, error) ||
                !run_yield(expiry->run, error))
                return false;
        }
    }
    return gone.count == 0 || db_remove_deletes(expiry->db, table_id, &gone, FOREVER, error);
}

static bool prune_all_inlined(Expiry *expiry, Error *error)
{
    RunningJob *run = expiry->run;
    IdList ids = {0};

    db_read_inlining_tables(expiry->db, run->arena, &ids);
    if (!db_flush(expiry->db, error))
        return false;
    run_begin_phase(run, "inlined rows", (int64_t)ids.count);
    for (size_t i = 0; i < ids.count; i++, run->progress.done++) {
        arena_reset(expiry->arena);
        if ((!prune_inlined(expiry, ids.items[i], error) && !db_error_is_transient(error)) || !run_yield(run, error))
            return false;
    }
    return true;
}

static bool forget_bad_rows(const RunningJob *run, Error *error)
{
    db_forget_bad_rows(run->db, run->job.older_than);
    return db_flush(run->db, error);
}

static bool expire_once(RunningJob *run, Error *error)
{
    Expiry expiry = {.run = run, .db = run->db, .arena = arena_new()};

    run->result.counts[COUNT_KEPT_FOR_TAGS] = run->result.counts[COUNT_KEPT_FOR_TRANSACTIONS] =
        run->result.counts[COUNT_SKIPPED] = 0;
    run->result.skipped.count = 0;
    bool expired = (run->job.dry_run || served_snapshots_extend(run, error)) && expire_snapshots(&expiry, error) &&
                   (run->job.dry_run || iceberg_note_expiry(run, error)) && expire_files(&expiry, false, error) &&
                   expire_files(&expiry, true, error) &&
                   (run->job.dry_run || (expire_definitions(&expiry, error) && prune_all_inlined(&expiry, error) &&
                                         forget_bad_rows(run, error)));

    arena_free(expiry.arena);
    return expired;
}

bool run_expire(RunningJob *run, Error *error)
{
    for (int attempt = 1; !expire_once(run, error); attempt++) {
        db_rollback(run->db);
        if (run->interrupted || attempt == LOCK_ATTEMPTS ||
            !(error->db_fault == DB_FAULT_LOCK_TIMEOUT || db_error_is_transient(error)))
            return false;
        run_begin_phase(run, "waiting for a lock", NONE);
        if (!run_sleep(run, LOCK_PAUSE_MICROS, error))
            return false;
    }
    return true;
}
