/* The names of job types and states, and which counts each type of job reports. */
#include "tarn/lake/jobs.h"

#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

const char *const JOB_TYPE_NAMES[] = {"flush", "compact", "expire", "cleanup", "orphans", "check", "load"};
const char *const JOB_STATE_NAMES[] = {"queued", "running", "done", "failed", "cancelled"};

#define OF(type) (1U << JOB_##type)
#define REWRITING (OF(FLUSH) | OF(COMPACT))
#define REMOVING (OF(CLEANUP) | OF(ORPHANS))
#define EVERY_TYPE (~0U)

static const struct {
    const char *name;
    unsigned types;
    bool is_cumulative;
} COUNTS[COUNT_KIND_COUNT] = {
    [COUNT_TASKS] = {"tasks", REWRITING, true},
    [COUNT_ROWS] = {"rows", REWRITING | OF(LOAD), true},
    [COUNT_DELETES] = {"deletes", OF(FLUSH), true},
    [COUNT_FILES_READ] = {"files_read", OF(COMPACT) | OF(LOAD), true},
    [COUNT_FILES_WRITTEN] = {"files_written", REWRITING | OF(LOAD), true},
    [COUNT_FILES_SKIPPED] = {"files_skipped", OF(LOAD), false},
    [COUNT_BAD_ROWS] = {"bad_row_count", OF(LOAD), false},
    [COUNT_CONFLICTS] = {"conflicts", REWRITING, true},
    [COUNT_SKIPPED] = {"skipped_count", EVERY_TYPE, false},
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
    [COUNT_FAILURES] = {"failure_count", EVERY_TYPE, false},
};

bool job_type_parse(const char *text, JobType *type, Error *error)
{
    Suggestion suggestion = {.typed = text};

    for (*type = 0; *type < JOB_TYPE_COUNT; ++*type) {
        if (text_same_name(text, JOB_TYPE_NAMES[*type]))
            return true;
        suggestion_offer(&suggestion, JOB_TYPE_NAMES[*type]);
    }
    error_fill(error, ERROR_INVALID_REQUEST, "a job's type is flush, compact, expire, cleanup, orphans, check or load");
    if (suggestion.best != NULL)
        error_fill_hint(error, "did you mean \"%s\"?", suggestion.best);
    return false;
}

bool job_type_removes_files(JobType type)
{
    return type == JOB_CLEANUP || type == JOB_ORPHANS;
}

const char *job_count_name(JobCountKind kind)
{
    return COUNTS[kind].name;
}

bool job_count_applies(JobCountKind kind, JobType type)
{
    return (COUNTS[kind].types & 1U << type) != 0;
}

bool job_count_is_cumulative(JobCountKind kind)
{
    return COUNTS[kind].is_cumulative;
}
