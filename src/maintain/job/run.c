#include "run.h"

#include "tarn/base/clock.h"
#include "tarn/base/json_writer.h"
#include "tarn/base/log.h"
#include "tarn/base/text.h"

#define SAVE_MICROS 200000
#define REST_MICROS 50000
/* Of a job that did no lasting work each time, as one that crashes the server would. */
#define ATTEMPT_LIMIT 20

#define OF(type) (1U << JOB_##type)
#define REWRITING (OF(FLUSH) | OF(COMPACT))
#define REMOVING (OF(CLEANUP) | OF(ORPHANS))

typedef struct {
    const char *name;
    unsigned types;
    bool accumulates; /* it counts lasting work, so it goes on after a restart */
} ResultMember;

static const ResultMember COUNTS[COUNT_KIND_COUNT] = {
    [COUNT_TASKS] = {"tasks", REWRITING, true},
    [COUNT_ROWS] = {"rows", REWRITING, true},
    [COUNT_DELETES] = {"deletes", OF(FLUSH), true},
    [COUNT_FILES_READ] = {"files_read", OF(COMPACT), true},
    [COUNT_FILES_WRITTEN] = {"files_written", REWRITING, true},
    [COUNT_CONFLICTS] = {"conflicts", REWRITING, true},
    [COUNT_SKIPPED] = {"skipped_count", REWRITING | REMOVING | OF(EXPIRE) | OF(CHECK), false},
    [COUNT_SNAPSHOTS] = {"snapshots_expired", OF(EXPIRE), true},
    [COUNT_KEPT_FOR_TAGS] = {"kept_for_tags", OF(EXPIRE), false},
    [COUNT_KEPT_FOR_TRANSACTIONS] = {"kept_for_transactions", OF(EXPIRE), false},
    [COUNT_FILES_EXPIRED] = {"files_expired", OF(EXPIRE), true},
    [COUNT_FILES_SCHEDULED] = {"files_scheduled", OF(EXPIRE), true},
    [COUNT_ROWS_EXPIRED] = {"inlined_rows_expired", OF(EXPIRE), true},
    [COUNT_TABLES_EXPIRED] = {"tables_expired", OF(EXPIRE), true},
    [COUNT_FILES_LISTED] = {"files_listed", OF(ORPHANS), false},
    [COUNT_FILES_REMOVED] = {"files_removed", REMOVING, true},
    [COUNT_FILES_IN_USE] = {"files_in_use", REMOVING, false},
    [COUNT_FILES_OUTSIDE] = {"files_outside", OF(CLEANUP), false},
    [COUNT_FILES_LEFT] = {"files_left", REMOVING, false},
    [COUNT_TABLES_CHECKED] = {"tables_checked", OF(CHECK), false},
    [COUNT_FILES_CHECKED] = {"files_checked", OF(CHECK), false},
    [COUNT_FINDINGS] = {"finding_count", OF(CHECK), false},
    [COUNT_FAILURES] = {"failure_count", REWRITING | REMOVING | OF(EXPIRE) | OF(CHECK), false},
};

static const ResultMember NOTES[NOTES_KIND_COUNT] = {
    [NOTES_SKIPPED] = {"skipped", REWRITING | REMOVING | OF(EXPIRE) | OF(CHECK), false},
    [NOTES_FAILURES] = {"failures", REWRITING | REMOVING | OF(EXPIRE) | OF(CHECK), false},
    [NOTES_FILES] = {"files", REMOVING, false},
    [NOTES_FINDINGS] = {"findings", OF(CHECK), false},
};

static JobBody *const BODIES[JOB_TYPE_COUNT] = {run_rewrites, run_rewrites, run_expire,
                                                run_cleanup,  run_orphans,  run_check};

void run_write_result(const RunningJob *run, Buffer *out)
{
    JsonWriter writer = {.out = out};
    unsigned type = 1U << run->job.type;

    json_begin_object(&writer);
    for (size_t i = 0; i < COUNT_KIND_COUNT; i++) {
        if ((COUNTS[i].types & type) != 0)
            json_write_member_int(&writer, COUNTS[i].name, run->counts[i]);
    }
    for (size_t i = 0; i < NOTES_KIND_COUNT; i++) {
        if ((NOTES[i].types & type) == 0)
            continue;
        json_begin_member_array(&writer, NOTES[i].name);
        VECTOR_EACH (note, &run->notes[i])
            json_write_raw(&writer, bytes_of(*note));
        json_end_array(&writer);
    }
    json_end_object(&writer);
}

static void write_progress(const RunningJob *run, Buffer *out)
{
    JsonWriter writer = {.out = out};

    json_begin_object(&writer);
    json_write_member_text(&writer, "phase", run->phase);
    json_write_member_int(&writer, "done", run->done);
    json_write_optional_int(&writer, "total", run->total == NONE ? NONE : MAX_OF(run->total, run->done));
    json_end_object(&writer);
}

static int64_t count_lasting_work(const RunningJob *run)
{
    int64_t sum = 0;

    for (size_t i = 0; i < COUNT_KIND_COUNT && !run->job.dry_run; i++)
        sum += COUNTS[i].accumulates ? run->counts[i] : 0;
    return sum;
}

static bool save(RunningJob *run, Error *error)
{
    Buffer progress = {0};
    Buffer result = {0};

    if (count_lasting_work(run) > run->earlier_work)
        run->job.attempts = 1;
    write_progress(run, &progress);
    run_write_result(run, &result);
    run->job.progress = buffer_text(&progress);
    run->job.result = buffer_text(&result);
    db_save_job(run->db, &run->job);
    bool saved = db_flush(run->db, error);

    run->job.progress = run->job.result = NULL;
    run->saved_at = clock_monotonic_micros();
    buffer_free(&progress);
    buffer_free(&result);
    return saved;
}

bool run_save(RunningJob *run, Error *error)
{
    if (run->job.id == NONE)
        return true;
    if (clock_monotonic_micros() - run->saved_at >= SAVE_MICROS && !save(run, error))
        run->interrupted = true;
    else if (run->job.cancel_requested || (run->stopping != NULL && *run->stopping))
        run->interrupted = !error_set(error, ERROR_UNAVAILABLE, "the job was stopped");
    return !run->interrupted;
}

bool run_pause(RunningJob *run, Error *error)
{
    if (!run_save(run, error))
        return false;
    run->interrupted = run->make_way != NULL && !run->make_way(run->context, error);
    return !run->interrupted;
}

bool run_rest(RunningJob *run, int64_t micros, Error *error)
{
    for (int64_t end = clock_monotonic_micros() + micros; clock_monotonic_micros() < end;) {
        clock_sleep_micros(REST_MICROS);
        if (!run_pause(run, error))
            return false;
    }
    return true;
}

void run_begin_phase(RunningJob *run, const char *phase, int64_t total)
{
    run->phase = phase;
    run->done = 0;
    run->total = total;
}

void run_note(RunningJob *run, NotesKind kind, const char *const *members, size_t count)
{
    Buffer text = {0};
    JsonWriter writer = {.out = &text};
    TextList *notes = &run->notes[kind];

    if (notes->count == NOTE_LIMIT)
        return;
    json_begin_object(&writer);
    for (size_t i = 0; i + 1 < count; i += 2)
        json_write_optional_text(&writer, members[i], members[i + 1]);
    json_end_object(&writer);
    const char *note = buffer_finish(&text, run->arena);

    *VECTOR_ADD(run->arena, notes) = note;
}

void run_skip(RunningJob *run, const char *table, const char *reason)
{
    run->counts[COUNT_SKIPPED]++;
    RUN_NOTE(run, NOTES_SKIPPED, "table", table, "reason", reason);
}

static const char *explain(Arena *arena, const Error *error)
{
    return arena_printf(arena, "%s%s%s", error->message, error->hint[0] == '\0' ? "" : "; ", error->hint);
}

void run_note_failure(RunningJob *run, const char *table, const Error *error)
{
    if (run->counts[COUNT_FAILURES]++ >= NOTE_LIMIT)
        return;
    const char *text = explain(run->arena, error);

    run->first_failure = run->first_failure == NULL ? text : run->first_failure;
    RUN_NOTE(run, NOTES_FAILURES, "table", table, "reason", text);
}

static void resume_counts(RunningJob *run)
{
    json_t *result;

    if (run->job.result == NULL || run->job.dry_run ||
        !json_parse(run->arena, bytes_of(run->job.result), SIZE_MAX, &result, &(Error){0}))
        return;
    for (size_t i = 0; i < COUNT_KIND_COUNT; i++)
        run->counts[i] = COUNTS[i].accumulates ? json_integer_value(json_object_get(result, COUNTS[i].name)) : 0;
}

/* PostgreSQL takes only UTF-8, and a message may have been cut inside a character. */
static const char *as_utf8(Arena *arena, const char *text)
{
    Buffer quoted = {0};
    json_t *parsed;

    json_write_text(&(JsonWriter){.out = &quoted}, text);
    text = buffer_finish(&quoted, arena);
    return json_parse(arena, bytes_of(text), SIZE_MAX, &parsed, &(Error){0}) ? json_string_value(parsed) : text;
}

static void log_end(const RunningJob *run)
{
    const JobRecord *job = &run->job;
    const LogField fields[] = {LOG_TEXT("lake", run->lake->name),
                               LOG_NUMBER("job", job->id),
                               LOG_TEXT("type", JOB_TYPE_NAMES[job->type]),
                               LOG_NUMBER("table_id", job->table_id),
                               LOG_TEXT("state", JOB_STATE_NAMES[job->state]),
                               LOG_TEXT("cause", job->error)};

    log_event(job->state == JOB_FAILED ? LOG_WARNING : LOG_INFO, "job ended", fields, COUNT_OF(fields));
}

static bool confirm_ownership(RunningJob *run, Error *error)
{
    Ownership *ownership = run->lake->ownership;
    unsigned type = 1U << run->job.type;
    int64_t wait;

    if (run->job.dry_run || (type & (REWRITING | REMOVING)) == 0)
        return true;
    if (!ownership_confirm(ownership, run->db, &wait, error))
        return false;
    if ((type & REMOVING) == 0)
        return true;
    if (wait > 0 && (!run_rest(run, wait, error) || !ownership_confirm(ownership, run->db, &wait, error)))
        return false;
    return ownership_check_sole(ownership, error);
}

bool run_to_end(RunningJob *run, Error *error)
{
    JobRecord *job = &run->job;

    resume_counts(run);
    run->earlier_work = count_lasting_work(run);
    run_begin_phase(run, "starting", NONE);
    bool finished = (job->attempts <= ATTEMPT_LIMIT ||
                     error_set(error, ERROR_INTERNAL, "it was begun %d times without progress", ATTEMPT_LIMIT)) &&
                    !job->cancel_requested && confirm_ownership(run, error) && BODIES[job->type](run, error);

    db_rollback(run->db);
    if (!finished && !job->cancel_requested &&
        (run->interrupted || db_error_is_lost_connection(error) || error->code == ERROR_COMMIT_UNKNOWN))
        return false;
    if (!finished && !job->cancel_requested)
        run->first_failure = explain(run->arena, error);
    job->state = !finished && job->cancel_requested ? JOB_CANCELLED
                 : run->first_failure != NULL       ? JOB_FAILED
                                                    : JOB_DONE;
    job->error = job->state == JOB_FAILED ? as_utf8(run->arena, run->first_failure) : NULL;
    if (!save(run, error))
        return false;
    log_end(run);
    return true;
}
