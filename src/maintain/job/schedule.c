/* The log says which tables have changed, so a round costs nothing for the others. */
#include "schedule.h"

#include <stdlib.h>
#include <uthash.h>

#include "maintain/duckdb/task_runner.h"
#include "maintain/rewrite/task.h"
#include "tarn/base/clock.h"
#include "tarn/base/log.h"
#include "tarn/base/memory.h"
#include "tarn/base/text.h"

#define SECOND INT64_C(1000000)
#define HOUR (3600 * SECOND)
/* After a job that got nowhere. */
#define RETRY_MICROS (600 * SECOND)
#define LOG_PAGE 20000
/* Of one round. What is left waits for the next. */
#define SURVEY_MICROS SECOND
/* A table's files are looked at for no more than this share of the time. */
#define SURVEY_REST_FACTOR 50

typedef struct {
    int64_t id;
    bool rows_changed, files_changed;
    InlinedBacklog backlog;
    int64_t small_files;
    int64_t waiting_since; /* with a backlog; 0 without */
    int64_t flush_after, compact_after;
    bool wants_compaction;
    UT_hash_handle hh;
} Tracked;

struct Schedule {
    const LakeContext *lake;
    DbConnection *db;
    MaintenanceMetrics *metrics;
    JobStarter *start;
    void *context;
    Arena *arena; /* of one step */
    Tracked *tables;
    int64_t seen; /* the last snapshot that has been read, or NONE */
    int64_t next_round, next_policy_round;
    bool can_rewrite, has_warned;
};

static int64_t after_interval(const Schedule *schedule)
{
    return clock_monotonic_micros() + schedule->lake->options->interval_seconds * SECOND;
}

Schedule *schedule_new(const LakeContext *lake, DbConnection *db, MaintenanceMetrics *metrics, JobStarter *start,
                       void *context)
{
    Schedule *schedule = memory_alloc(sizeof(Schedule));

    *schedule = (Schedule){.lake = lake,
                           .db = db,
                           .metrics = metrics,
                           .start = start,
                           .context = context,
                           .arena = arena_new(),
                           .seen = NONE};
    schedule->next_round = schedule->next_policy_round = after_interval(schedule);
    return schedule;
}

void schedule_free(Schedule *schedule)
{
    if (schedule == NULL)
        return;
    Tracked *table = schedule->tables;

    HASH_CLEAR(hh, schedule->tables);
    for (Tracked *next; table != NULL; table = next) {
        next = table->hh.next;
        free(table);
    }
    schedule->metrics->inlined_rows = schedule->metrics->inlined_deletes = schedule->metrics->small_files = 0;
    arena_free(schedule->arena);
    free(schedule);
}

static void mark(Schedule *schedule, int64_t id, bool rows_changed, bool files_changed)
{
    Tracked *table;

    HASH_FIND(hh, schedule->tables, &id, sizeof id, table);
    if (table == NULL) {
        table = memory_alloc(sizeof(Tracked));
        table->id = id;
        HASH_ADD(hh, schedule->tables, id, sizeof id, table);
    }
    table->rows_changed |= rows_changed;
    table->files_changed |= files_changed;
}

/* False if the entry has a change that is not understood, which may have touched any table. */
static bool mark_changes(Schedule *schedule, const char *text)
{
    Changes changes = changes_parse(schedule->arena, text);

    VECTOR_EACH (change, &changes) {
        EffectSet effects = change_kind_effects(change->kind);

        if (effects == EFFECTS_ALL)
            return false;
        if (effects != 0 && change->id != NONE)
            mark(schedule, change->id, !(effects & EFFECT_APPENDS_FILES), !(effects & EFFECT_APPENDS_INLINED_ROWS));
    }
    return true;
}

static bool follow_log(Schedule *schedule, Error *error)
{
    Snapshot head;
    IdList ids = {0};

    if (!db_find_snapshot(schedule->db, &(SnapshotChoice){.kind = AT_HEAD}, &head, error))
        return false;
    for (bool is_whole = schedule->seen != NONE; is_whole && schedule->seen < head.id; arena_reset(schedule->arena)) {
        ChangeLog log = {0};

        db_read_change_log(schedule->db, schedule->arena, schedule->seen, head.id, LOG_PAGE, &log);
        if (!db_flush(schedule->db, error))
            return false;
        is_whole = log.count > 0 && log.items[log.count - 1].snapshot == schedule->seen + (int64_t)log.count;
        for (size_t i = 0; is_whole && i < log.count; i++) {
            if (i == 0 || !text_equal(log.items[i].text, log.items[i - 1].text))
                is_whole = mark_changes(schedule, log.items[i].text);
            schedule->seen += is_whole;
        }
    }
    if (schedule->seen == head.id)
        return true;
    db_read_table_ids(schedule->db, schedule->arena, true, &ids);
    if (!db_flush(schedule->db, error))
        return false;
    for (Tracked *table = schedule->tables; table != NULL; table = table->hh.next)
        table->rows_changed = table->files_changed = true;
    VECTOR_EACH (id, &ids)
        mark(schedule, *id, true, true);
    schedule->seen = head.id;
    return true;
}

static void set_backlog(Schedule *schedule, Tracked *table, InlinedBacklog backlog, int64_t small_files)
{
    schedule->metrics->inlined_rows += backlog.rows - table->backlog.rows;
    schedule->metrics->inlined_deletes += backlog.deletes - table->backlog.deletes;
    schedule->metrics->small_files += small_files - table->small_files;
    table->backlog = backlog;
    table->small_files = small_files;
    if (backlog.rows + backlog.deletes == 0)
        table->waiting_since = 0;
    else if (table->waiting_since == 0)
        table->waiting_since = clock_monotonic_micros();
}

/* A table that is dropped, or has auto_compact off, counts as having no backlog. */
static bool survey(Schedule *schedule, Tracked *table, Error *error)
{
    int64_t began = clock_monotonic_micros();
    bool counts_files = table->files_changed && began >= table->compact_after;
    InlinedBacklog backlog = table->backlog;
    int64_t small_files = table->small_files;
    TableState state;

    arena_reset(schedule->arena);
    if (!table_state_load(schedule->db, schedule->arena, table->id, &state, error))
        return false;
    bool is_wanted = state.is_live && !table_opts_out(&state);

    if (is_wanted && counts_files)
        db_count_small_files(schedule->db, table->id, small_file_size(&state.options), &small_files);
    if (is_wanted && !db_count_inlined(schedule->db, schedule->arena, table->id, &backlog, error))
        return false;
    db_rollback(schedule->db);
    set_backlog(schedule, table, is_wanted ? backlog : (InlinedBacklog){0}, is_wanted ? small_files : 0);
    table->rows_changed = false;
    if (!counts_files)
        return true;
    table->files_changed = false;
    if (is_wanted && !compaction_is_due(schedule->lake, schedule->db, table->id, &table->wants_compaction, error))
        return false;
    table->compact_after = began + (clock_monotonic_micros() - began) * SURVEY_REST_FACTOR;
    return true;
}

static bool survey_some(Schedule *schedule, Error *error)
{
    int64_t now = clock_monotonic_micros();

    /* Tables with new rows come first, so that a first look at thousands of others does not hold up their flush. */
    for (int pass = 0; pass < 2; pass++) {
        for (Tracked *table = schedule->tables; table != NULL; table = table->hh.next) {
            bool is_stale = table->rows_changed || (table->files_changed && now >= table->compact_after);
            bool is_new = table->compact_after == 0 && table->files_changed;

            if (!is_stale || is_new != (pass == 1))
                continue;
            if (is_new && clock_monotonic_micros() - now > SURVEY_MICROS)
                return true;
            bool surveyed = survey(schedule, table, error);

            db_rollback(schedule->db);
            if (!surveyed && error->code == ERROR_UNAVAILABLE)
                return false;
            if (!surveyed)
                log_write(LOG_DEBUG, "cannot look at table %" PRId64 ": %s", table->id, error->message);
        }
    }
    return true;
}

static bool look_for_duckdb(Schedule *schedule)
{
    const char *program;
    Error error;

    schedule->can_rewrite = task_find_duckdb(schedule->lake, schedule->arena, &program, &error);
    if (!schedule->can_rewrite && !schedule->has_warned)
        log_write(LOG_WARNING, "lake %s is neither flushed nor compacted: %s; %s", schedule->lake->name, error.message,
                  error.hint);
    schedule->has_warned = !schedule->can_rewrite;
    return schedule->can_rewrite;
}

bool schedule_flushes(Schedule *schedule, Error *error)
{
    int64_t now = clock_monotonic_micros();

    if (now < schedule->next_round)
        return true;
    schedule->next_round = after_interval(schedule);
    if (!follow_log(schedule, error) || !survey_some(schedule, error))
        return false;
    if (!look_for_duckdb(schedule))
        return true;
    for (Tracked *table = schedule->tables; table != NULL; table = table->hh.next) {
        bool is_full = (size_t)(table->backlog.rows + table->backlog.deletes) >= schedule->lake->options->flush_rows;
        bool got_on;

        if (table->waiting_since == 0 || now < table->flush_after || (!is_full && now - table->waiting_since < HOUR))
            continue;
        if (!schedule->start(schedule->context, JOB_FLUSH, table->id, &got_on, error))
            return false;
        table->flush_after = got_on ? 0 : now + RETRY_MICROS;
        table->waiting_since = now;
        table->rows_changed = true;
    }
    return true;
}

/* Without any option, clean-up runs only when a file has had its grace. The empty text means never. */
static bool policy_wants(const Schedule *schedule, const ListedOptions *options, JobType type)
{
    int64_t since = schedule->metrics->pending_since;

    if (type == JOB_EXPIRE || options_find(options, "delete_older_than") != NULL)
        return policy_age(options, type) != NULL;
    return policy_age(options, JOB_EXPIRE) != NULL ||
           (since != 0 && since < clock_wall_micros() - DEFAULT_GRACE_MICROS &&
            storage_path_is_absolute(database_data_path(schedule->lake->database)));
}

/* Every hour, or more often for a short age. */
static bool run_by_policy(Schedule *schedule, JobType type, bool *ran, Error *error)
{
    ListedOptions options;
    int64_t last;
    int64_t micros;
    bool got_on;

    arena_reset(schedule->arena);
    db_read_last_scheduled(schedule->db, type, &last);
    if (!db_list_options(schedule->db, schedule->arena, NONE, NONE, &options, error))
        return false;
    const char *age = policy_age(&options, type);

    if (!policy_wants(schedule, &options, type))
        return true;
    int64_t period =
        age != NULL && duration_parse(schedule->arena, age, &micros, error) ? MIN_OF(micros / 4, HOUR) : HOUR;

    if (last != NONE && clock_wall_micros() - last < period)
        return true;
    *ran = true;
    return schedule->start(schedule->context, type, NONE, &got_on, error);
}

bool schedule_other(Schedule *schedule, bool *ran, Error *error)
{
    *ran = false;
    if (clock_monotonic_micros() >= schedule->next_policy_round) {
        bool succeeded =
            run_by_policy(schedule, JOB_EXPIRE, ran, error) && run_by_policy(schedule, JOB_CLEANUP, ran, error);

        schedule->next_policy_round = after_interval(schedule);
        return succeeded;
    }
    Tracked *due = NULL;

    for (Tracked *table = schedule->tables; schedule->can_rewrite && table != NULL; table = table->hh.next) {
        if (table->wants_compaction && (due == NULL || table->compact_after < due->compact_after))
            due = table;
    }
    if (due == NULL)
        return true;
    bool got_on;

    *ran = true;
    if (!schedule->start(schedule->context, JOB_COMPACT, due->id, &got_on, error))
        return false;
    due->wants_compaction = false;
    due->files_changed = true;
    due->compact_after = MAX_OF(due->compact_after, clock_monotonic_micros() + (got_on ? 0 : RETRY_MICROS));
    return true;
}
