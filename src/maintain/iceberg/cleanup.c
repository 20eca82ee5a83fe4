/* Removing one table's unneeded parts from the catalog, and then the files that no part names. */
#include "cleanup.h"

#include <string.h>

#include "maintain/expire/retention.h"
#include "maintain/job/policy.h"
#include "needed_parts.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/db/jobs.h"
#include "tarn/maintain/iceberg.h"
#include "tarn/plan/definitions.h"

#define LOCK_PAUSE_MICROS 20000
#define LOCK_ATTEMPTS 1500
/* Readers that need a new file wait while files are removed. */
#define TURN_MICROS 200000
/* A job whose cutoff is this close to when it was queued asked for no grace period. */
#define NO_GRACE_MICROS 500000

typedef struct {
    RunningJob *run;
    Arena *arena;
    MirroredTable table;
    TextList old_files; /* names */
    size_t young_count; /* of the files that were written after the cutoff */
    NeededParts needed;
    int64_t marked_at;
} GeneratedCleanup;

static bool note_listed_file(void *context, const ListedFile *file, Error *error)
{
    GeneratedCleanup *cleanup = context;
    const char *name = strrchr(file->path, '/') + 1;

    (void)error;
    if (text_equal(name, MARKER_NAME))
        return true;
    if (file->modified <= cleanup->run->job.older_than)
        *VECTOR_ADD(cleanup->arena, &cleanup->old_files) = arena_copy_text(cleanup->arena, name);
    else
        cleanup->young_count++;
    return true;
}

/* Begins a transaction. Waiting in PostgreSQL's queue would hold up every reader behind this job. */
static bool lock_table(GeneratedCleanup *cleanup, Error *error)
{
    RunningJob *run = cleanup->run;

    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        bool is_locked = false;

        db_begin(run->db);
        db_try_lock_mirrored_table(run->db, cleanup->table.table_id, &is_locked);
        if (!db_flush(run->db, error))
            return false;
        if (is_locked)
            return true;
        db_rollback(run->db);
        if (!run_sleep(run, LOCK_PAUSE_MICROS, error))
            return false;
    }
    return error_set(error, ERROR_CONFLICT, "files are being generated in %.1500s, so none was removed there",
                     cleanup->table.folder);
}

static bool find_whether_live(GeneratedCleanup *cleanup, bool *is_live, Error *error)
{
    ReadTransaction transaction = {.db = cleanup->run->db, .arena = cleanup->arena};
    const TableHistory *history;
    bool found = read_transaction_begin(&transaction, NULL, error) &&
                 definition_find_by_id(&transaction, NULL, cleanup->table.table_id, &history, error);

    db_rollback(transaction.db);
    *is_live = found && history_version_at(history, transaction.head.id) != NULL;
    return found || error->code == ERROR_TABLE_NOT_FOUND;
}

static void keep_unneeded_files(GeneratedCleanup *cleanup, const TextList *needed)
{
    size_t kept = 0;

    VECTOR_EACH (name, &cleanup->old_files) {
        if (!texts_contain(needed, *name))
            cleanup->old_files.items[kept++] = *name;
    }
    cleanup->old_files.count = kept;
}

/* A new marker makes every replica forget what it has kept in memory, and a catalog restored later distrust its parts.
 */
static bool remove_parts(GeneratedCleanup *cleanup, PartRetention retention, Error *error)
{
    RunningJob *run = cleanup->run;
    MirroredTable *table = &cleanup->table;
    NeededParts *needed = &cleanup->needed;
    MirroredTables current;
    bool matches;

    db_lock_mirrored_row(run->db, table->table_id);
    db_read_now(run->db, &cleanup->marked_at);
    db_read_mirrored_tables(run->db, cleanup->arena, table->table_id, &current);
    db_end_untagged_exports(run->db, table->table_id, retention.ends_leases ? retention.cutoff : run->job.created_at);
    if (!needed_parts_find(run->db, cleanup->arena, table->table_id, retention, needed, error))
        return false;
    keep_unneeded_files(cleanup, &needed->files);
    if (current.count == 0 || !text_equal(current.items[0].folder, table->folder))
        cleanup->old_files.count = 0;
    if (run->job.dry_run || current.count == 0) {
        db_rollback(run->db);
        return true;
    }
    *table = current.items[0];
    table->cleanup_from = needed->cleanup_from;
    if (table->cleanup_from == NONE && (cleanup->young_count > 0 || cleanup->old_files.count > 0))
        table->cleanup_from = cleanup->marked_at;
    if (needed->unneeded_keys.count + cleanup->old_files.count > 0) {
        if (!marker_matches(run->lake, cleanup->arena, table, &matches, error) ||
            !marker_renew(run->lake, cleanup->arena, table, error))
            return false;
        table->epoch += !matches;
        db_remove_parts(run->db, table->table_id, &needed->unneeded_keys);
        db_prune_served_snapshots(run->db, table->table_id);
        db_advance_mirror_generation(run->db);
    }
    db_save_mirrored_table(run->db, table);
    return db_end(run->db, error);
}

/* Files are named by their contents, so a reader may have had one of them generated again since the marking. */
static bool remove_some_files(GeneratedCleanup *cleanup, Error *error)
{
    RunningJob *run = cleanup->run;
    TextList *names = &cleanup->old_files;
    TextList lists = {0};
    TextList revived = {0};

    db_read_files_leased_since(run->db, cleanup->arena, cleanup->table.table_id, cleanup->marked_at, &lists);
    if (!db_flush(run->db, error) || (!run->job.dry_run && !ownership_check_sole(run->lake->ownership, error)))
        return false;
    VECTOR_EACH (list, &lists)
        part_words_split(cleanup->arena, *list, &revived);
    texts_sort(&revived);
    keep_unneeded_files(cleanup, &revived);
    for (int64_t end = clock_monotonic_micros() + TURN_MICROS; names->count > 0 && clock_monotonic_micros() < end;) {
        const char *path = arena_printf(cleanup->arena, "%s%s", cleanup->table.folder, names->items[--names->count]);

        if (run->result.counts[COUNT_FILES_REMOVED] >= run->job.max_removals)
            run->result.counts[COUNT_FILES_LEFT]++;
        else if (run->job.dry_run || storage_remove(run->lake->storage, cleanup->arena, path, error))
            run_note_removal(run, path);
        else
            return false;
    }
    return true;
}

/* Without its row, whatever is left in the folder is for the search for orphans. */
static bool forget_table(GeneratedCleanup *cleanup, Error *error)
{
    RunningJob *run = cleanup->run;
    PartUses uses = {0};
    int64_t exported;

    db_read_part_uses(run->db, cleanup->arena, cleanup->table.table_id, &uses);
    db_read_newest_export(run->db, cleanup->table.table_id, &exported);
    if (!db_flush(run->db, error))
        return false;
    if (uses.count == 0 && exported == NONE) {
        if (!storage_remove(run->lake->storage, cleanup->arena,
                            arena_printf(cleanup->arena, "%s" MARKER_NAME, cleanup->table.folder), error))
            return false;
        db_remove_mirrored_table(run->db, cleanup->table.table_id);
    }
    return db_end(run->db, error);
}

static bool clean_table(GeneratedCleanup *cleanup, Error *error)
{
    RunningJob *run = cleanup->run;
    PartRetention retention = {.cutoff = run->job.older_than,
                               .ends_leases = run->job.older_than >= run->job.created_at - NO_GRACE_MICROS};

    if (!find_whether_live(cleanup, &retention.is_live, error) ||
        !generated_folder_check(run->lake, cleanup->arena, cleanup->table.folder, error) ||
        !storage_list(run->lake->storage, cleanup->table.folder, note_listed_file, cleanup, error) ||
        !lock_table(cleanup, error) || !remove_parts(cleanup, retention, error))
        return false;
    while (cleanup->old_files.count > 0) {
        if (!run_yield(run, error) || !lock_table(cleanup, error) || !remove_some_files(cleanup, error))
            return false;
        db_rollback(run->db);
    }
    if (retention.is_live || run->job.dry_run || cleanup->needed.count + cleanup->young_count > 0 ||
        run->result.counts[COUNT_FILES_LEFT] > 0)
        return true;
    return lock_table(cleanup, error) && forget_table(cleanup, error);
}

/* Outside a job, only the tables that are due are visited. */
static bool clean_tables(RunningJob *run, bool only_due, Error *error)
{
    MirroredTables tables;

    db_read_mirrored_tables(run->db, run->arena, run->job.table_id, &tables);
    if (!db_flush(run->db, error))
        return false;
    VECTOR_EACH (table, &tables) {
        if (only_due && (table->cleanup_from == NONE || table->cleanup_from > run->job.older_than))
            continue;
        GeneratedCleanup cleanup = {.run = run, .arena = arena_new(), .table = *table};
        bool cleaned = clean_table(&cleanup, error);

        db_rollback(run->db);
        arena_free(cleanup.arena);
        if (!cleaned && (run->interrupted || error->db_fault != DB_FAULT_NONE))
            return false;
        if (!cleaned)
            run_note_failure(run, NULL, error);
    }
    return true;
}

bool generated_files_remove(RunningJob *run, Error *error)
{
    return clean_tables(run, run->job.scheduled, error);
}

bool generated_files_remove_if_due(RunningJob *run, int64_t *last_run, Error *error)
{
    PolicyTimes times = {.last_run = *last_run};
    ListedOptions options;

    db_read_mirror_cleanup_from(run->db, &times.oldest_pending);
    db_read_now(run->db, &times.now);
    db_read_options(run->db, run->arena, NONE, NONE, &options);
    if (!db_flush(run->db, error))
        return false;
    run->job = (JobRecord){
        .id = NONE, .type = JOB_CLEANUP, .table_id = NONE, .max_removals = FOREVER, .created_at = times.now};
    if (times.oldest_pending == NONE || !policy_job_is_due(run->arena, &options, JOB_CLEANUP, times) ||
        !policy_choose_cutoff(run->arena, &options, JOB_CLEANUP, NULL, times.now, &run->job.older_than, error) ||
        times.oldest_pending > run->job.older_than)
        return true;
    *last_run = times.now;
    return run_confirm_ownership(run, error) && retention_delay_removal(run, error) && clean_tables(run, true, error);
}

bool generated_folders_load(RunningJob *run, TextList *folders, Error *error)
{
    MirroredTables tables;

    *folders = (TextList){0};
    db_read_mirrored_tables(run->db, run->arena, NONE, &tables);
    if (!db_flush(run->db, error))
        return false;
    VECTOR_EACH (table, &tables)
        *VECTOR_ADD(run->arena, folders) = storage_identify_folder(run->arena, table->folder);
    texts_sort(folders);
    return true;
}

bool generated_file_is_stray(Arena *arena, const TextList *folders, const char *identity)
{
    static const char MIDDLE[] = "/" GENERATED_FOLDER "/";
    const char *name = strrchr(identity, '/');
    const char *table = name == NULL ? NULL : memrchr(identity, '/', (size_t)(name - identity));

    return table != NULL && (size_t)(table + 1 - identity) >= strlen(MIDDLE) &&
           text_starts_with(table + 1 - strlen(MIDDLE), MIDDLE) &&
           !texts_contain(folders, arena_copy_bytes(arena, (Bytes){identity, (size_t)(name + 1 - identity)}));
}
