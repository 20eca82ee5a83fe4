/* From a request to a queued job. */
#include "run.h"
#include "schedule.h"

#define WAITING_LIMIT 1000
#define DEFAULT_REMOVALS 100000
/* Unless the request says otherwise, a writer has this long to commit a file. */
#define LEAST_ORPHAN_MICROS (INT64_C(3600) * 1000000)

static bool refuse_member(const JobRecord *job, const char *member, Error *error)
{
    error_fill(error, ERROR_INVALID_REQUEST, "a job of type %s takes no \"%s\"", JOB_TYPE_NAMES[job->type], member);
    return error_under_key(error, member);
}

static bool check_members(const JobRecord *job, const char *older_than, Error *error)
{
    bool removes = job->type == JOB_CLEANUP || job->type == JOB_ORPHANS;

    if (older_than != NULL && !removes && job->type != JOB_EXPIRE)
        return refuse_member(job, "older_than", error);
    if (job->table_id != NONE && job->type == JOB_EXPIRE) {
        (void)refuse_member(job, "table", error);
        return error_hint(error, "snapshots belong to the whole lake");
    }
    if (job->purge && job->type != JOB_COMPACT)
        return refuse_member(job, "purge", error);
    if (job->max_removals != NONE && !removes)
        return refuse_member(job, "max_removals", error);
    if (job->max_removals <= REMOVALS_LIMIT)
        return true;
    error_fill(error, ERROR_TOO_LARGE, "max_removals is past the limit of %d", REMOVALS_LIMIT);
    return error_under_key(error, "max_removals");
}

const char *policy_age(const ListedOptions *options, JobType type)
{
    const char *age = options_find(options, type == JOB_EXPIRE ? "expire_older_than" : "delete_older_than");

    return age == NULL || age[0] == '\0' ? NULL : age;
}

/* The moment is fixed now, so that a job that waits or resumes removes no more than was asked for. */
static bool choose_cutoff(DbConnection *db, Arena *arena, const char *older_than, JobRecord *job, Error *error)
{
    ListedOptions options;
    int64_t now = 0;
    int64_t least_age = job->type == JOB_ORPHANS && older_than == NULL ? LEAST_ORPHAN_MICROS : 0;

    db_read_now(db, &now);
    if (!db_list_options(db, arena, NONE, NONE, &options, error))
        return false;
    const char *age = older_than != NULL ? older_than : policy_age(&options, job->type);

    if (age == NULL && job->type == JOB_EXPIRE)
        return error_set(error, ERROR_INVALID_REQUEST,
                         "an expire job needs \"older_than\", unless the lake has the option expire_older_than");
    job->older_than = now - DEFAULT_GRACE_MICROS;
    if (age != NULL && !time_parse_relative(arena, age, now, -1, &job->older_than, error))
        return older_than != NULL ? error_under_key(error, "older_than")
                                  : error_context(error, "the lake's option %s_older_than",
                                                  job->type == JOB_EXPIRE ? "expire" : "delete");
    job->older_than = MAX_OF(0, MIN_OF(job->older_than, now - least_age));
    return true;
}

bool job_submit(const LakeContext *lake, DbConnection *db, Arena *arena, const char *older_than, JobRecord *job,
                Error *error)
{
    bool removes = job->type == JOB_CLEANUP || job->type == JOB_ORPHANS;
    JobRecords added = {0};

    job->older_than = NONE;
    if (!check_members(job, older_than, error) ||
        ((removes || job->type == JOB_EXPIRE) && !choose_cutoff(db, arena, older_than, job, error)))
        return false;
    if (removes && !storage_path_is_absolute(database_data_path(lake->database))) {
        error_fill(error, ERROR_UNSUPPORTED,
                   "the lake's data path is relative, so Tarn cannot tell where its files are");
        return error_hint(error, "start Tarn with --data-path");
    }
    if (removes && job->max_removals == NONE)
        job->max_removals = DEFAULT_REMOVALS;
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

bool job_check_now(const LakeContext *lake, DbConnection *db, int64_t table_id, Buffer *result, Error *error)
{
    RunningJob run = {.lake = lake,
                      .db = db,
                      .arena = arena_new(),
                      .job = {.id = NONE, .type = JOB_CHECK, .table_id = table_id},
                      .total = NONE};
    bool checked = run_check(&run, error);

    run_write_result(&run, result);
    arena_free(run.arena);
    return checked;
}
