/* Checking a request for a job, and putting the job in the queue. */
#include "tarn/maintain/jobs.h"

#include "policy.h"
#include "run.h"
#include "tarn/db/access.h"
#include "tarn/db/jobs.h"

#define WAITING_LIMIT 1000
#define DEFAULT_REMOVALS 100000
#define REMOVALS_LIMIT 1000000

static bool refuse_option(const JobRecord *job, const char *option, Error *error)
{
    error_fill(error, ERROR_INVALID_REQUEST, "a job of type %s takes no \"%s\"", JOB_TYPE_NAMES[job->type], option);
    return error_under_key(error, option);
}

static bool check_options(const JobRecord *job, const char *older_than, Error *error)
{
    bool removes = job_type_removes_files(job->type);

    if (older_than != NULL && !removes && job->type != JOB_EXPIRE)
        return refuse_option(job, "older_than", error);
    if (job->table_id != NONE && job->type == JOB_EXPIRE) {
        (void)refuse_option(job, "table", error);
        return error_hint(error, "snapshots belong to the whole lake");
    }
    if (job->purge && job->type != JOB_COMPACT)
        return refuse_option(job, "purge", error);
    if (job->max_removals != NONE && !removes)
        return refuse_option(job, "max_removals", error);
    if (job->max_removals <= REMOVALS_LIMIT)
        return true;
    error_fill(error, ERROR_TOO_LARGE, "max_removals is past the limit of %d", REMOVALS_LIMIT);
    return error_under_key(error, "max_removals");
}

/* The age becomes a fixed time now, so that a job that waits or resumes removes no more than was asked for. */
static bool choose_cutoff(DbConnection *db, Arena *arena, const char *older_than, JobRecord *job, Error *error)
{
    ListedOptions options;
    int64_t now = 0;

    db_read_now(db, &now);
    db_read_options(db, arena, NONE, NONE, &options);
    return db_flush(db, error) &&
           policy_choose_cutoff(arena, &options, job->type, older_than, now, &job->older_than, error);
}

bool job_submit(const LakeContext *lake, DbConnection *db, Arena *arena, const char *older_than, JobRecord *job,
                Error *error)
{
    bool removes = job_type_removes_files(job->type);
    JobRecords added = {0};
    ObjectLabel label;

    job->older_than = NONE;
    if (!check_options(job, older_than, error) ||
        ((removes || job->type == JOB_EXPIRE) && !choose_cutoff(db, arena, older_than, job, error)))
        return false;
    if (removes && !storage_path_is_absolute(database_data_path(lake->database))) {
        error_fill(error, ERROR_UNSUPPORTED,
                   "the lake's data path is relative, so Tarn cannot tell where its files are");
        return error_hint(error, "start Tarn with --data-path");
    }
    if (removes && job->max_removals == NONE)
        job->max_removals = DEFAULT_REMOVALS;
    if (!db_label_object(db, arena, NONE, job->table_id, &label, error))
        return false;
    job->table_name = label.name == NULL ? job->table_name : label.name;
    db_add_job(db, arena, job, job->scheduled ? FOREVER : WAITING_LIMIT, &added);
    if (!db_flush(db, error))
        return false;
    if (added.count == 0) {
        error_fill(error, ERROR_TOO_LARGE, "you have reached the limit of %d unfinished jobs", WAITING_LIMIT);
        return error_hint(error, "wait for some of them to end, or cancel them");
    }
    *job = added.items[0];
    return true;
}

bool job_check_now(const LakeContext *lake, DbConnection *db, Arena *arena, int64_t table_id, JobResult *result,
                   Error *error)
{
    RunningJob run = {
        .lake = lake, .db = db, .arena = arena, .job = {.id = NONE, .type = JOB_CHECK, .table_id = table_id}};
    bool checked = run_check(&run, error);

    *result = run.result;
    return checked;
}
