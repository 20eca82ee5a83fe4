/* The routes of maintenance jobs. */
#include "tarn/api/jobs.h"

#include "api/handlers.h"
#include "api/paging.h"
#include "tarn/base/text.h"
#include "tarn/catalog/jobs.h"
#include "tarn/lake/json.h"
#include "tarn/lake/load_json.h"

static void write_notes(JsonWriter *out, const char *key, const JobNotes *notes)
{
    json_begin_member_array(out, key);
    VECTOR_EACH (note, notes) {
        json_begin_object(out);
        json_write_optional_text(out, "table", note->table);
        json_write_member_text(out, "reason", note->reason);
        json_end_object(out);
    }
    json_end_array(out);
}

static void write_removed_files(JsonWriter *out, const TextList *paths)
{
    json_begin_member_array(out, "files");
    VECTOR_EACH (path, paths) {
        json_begin_object(out);
        json_write_member_text(out, "path", *path);
        json_end_object(out);
    }
    json_end_array(out);
}

static void write_findings(JsonWriter *out, const JobResult *result)
{
    json_begin_member_array(out, "findings");
    VECTOR_EACH (finding, &result->findings) {
        json_begin_object(out);
        json_write_member_text(out, "kind", finding->kind);
        json_write_optional_text(out, "table", finding->table);
        json_write_optional_text(out, "path", finding->path);
        json_write_optional_text(out, "message", finding->message);
        json_write_optional_text(out, "advice", finding->advice);
        json_end_object(out);
    }
    json_end_array(out);
}

static void write_counts(JsonWriter *out, JobType type, const JobResult *result)
{
    for (JobCountKind kind = 0; kind < COUNT_KIND_COUNT; kind++) {
        if (job_count_applies(kind, type))
            json_write_member_int(out, job_count_name(kind), result->counts[kind]);
    }
}

void encode_job_result(JsonWriter *out, JobType type, const JobResult *result)
{
    json_begin_object(out);
    write_counts(out, type, result);
    write_notes(out, "skipped", &result->skipped);
    write_notes(out, "failures", &result->failures);
    if (job_type_removes_files(type))
        write_removed_files(out, &result->removed_paths);
    if (type == JOB_CHECK) {
        write_findings(out, result);
        write_notes(out, "iceberg_refusals", &result->iceberg_refusals);
    }
    if (type == JOB_LOAD) {
        bad_rows_write_json(out, &result->bad_rows);
        json_write_key(out, "snapshot");
        if (result->snapshot == 0)
            json_write_null(out);
        else
            json_write_int(out, result->snapshot);
    }
    json_end_object(out);
}

static void write_progress(JsonWriter *out, const JobProgress *progress)
{
    json_write_key(out, "progress");
    if (progress == NULL) {
        json_write_null(out);
        return;
    }
    json_begin_object(out);
    json_write_member_text(out, "phase", progress->phase);
    json_write_member_int(out, "done", progress->done);
    json_write_optional_int(out, "total", progress->total);
    json_end_object(out);
}

static void write_job_members(JsonWriter *out, const JobInfo *info, const JobResult *result)
{
    const JobRecord *job = &info->record;

    json_write_member_int(out, "id", job->id);
    json_write_member_text(out, "type", JOB_TYPE_NAMES[job->type]);
    json_write_member_text(out, "table", info->table_name);
    json_write_optional_int(out, "table_id", job->table_id);
    if (info->is_table_dropped)
        json_write_member_bool(out, "table_dropped", true);
    if (job->table_name != NULL && !text_equal(job->table_name, info->table_name))
        json_write_member_text(out, "former_table", job->table_name);
    time_write_json_member(out, "older_than", job->older_than);
    json_write_optional_int(out, "max_removals", job->max_removals);
    json_write_member_bool(out, "dry_run", job->dry_run);
    json_write_member_bool(out, "purge", job->purge);
    json_write_member_bool(out, "scheduled", job->scheduled);
    json_write_member_text(out, "requested_by", job->requested_by);
    json_write_member_text(out, "state", JOB_STATE_NAMES[job->state]);
    json_write_member_bool(out, "cancel_requested", job->cancel_requested);
    write_progress(out, job->progress);
    json_write_key(out, "result");
    if (result == NULL)
        json_write_null(out);
    else
        encode_job_result(out, job->type, result);
    json_write_member_text(out, "error", job->error);
    time_write_json_member(out, "created_at", job->created_at);
    time_write_json_member(out, "started_at", job->started_at);
    time_write_json_member(out, "finished_at", job->finished_at);
}

static void write_job(JsonWriter *out, const JobInfo *info)
{
    json_begin_object(out);
    write_job_members(out, info, info->record.result);
    json_end_object(out);
}

static void write_listed_job(JsonWriter *out, const JobInfo *info)
{
    json_begin_object(out);
    write_job_members(out, info, NULL);
    if (info->record.result != NULL) {
        json_begin_member_object(out, "counts");
        write_counts(out, info->record.type, info->record.result);
        json_end_object(out);
    }
    json_end_object(out);
}

static bool decode_job_id(Call *call, int64_t *id)
{
    return text_to_count(call->parameter, id) ||
           error_set(&call->error, ERROR_INVALID_REQUEST, "a job's id is a whole number");
}

bool get_job(Call *call, JsonWriter *out)
{
    JobInfo job;
    int64_t id;

    if (!decode_job_id(call, &id) || !catalog_get_job(&call->session, id, &job, &call->error))
        return false;
    write_job(out, &job);
    return true;
}

bool cancel_job(Call *call, JsonWriter *out)
{
    JobInfo job;
    int64_t id;

    if (!decode_job_id(call, &id) || !catalog_cancel_job(&call->session, id, &job, &call->error))
        return false;
    call->subject = arena_printf(call->arena, "job %" PRId64, id);
    write_job(out, &job);
    return true;
}

bool get_jobs(Call *call, JsonWriter *out)
{
    JobPage found;
    ListPage page;

    if (!page_begin_by_table(call, NULL, &page))
        return false;
    JobListRequest request = {.table = call_query(call, "table"), .page = page.request};

    if (!catalog_list_jobs(&call->session, &request, &found, &call->error))
        return call_drop_error_pointer(call);
    json_begin_object(out);
    json_begin_member_array(out, "jobs");
    VECTOR_EACH (job, &found.jobs)
        write_listed_job(out, job);
    page_end_unversioned(call, out, &page, found.next_id);
    return true;
}

/* POST jobs. It is not a blocking handler, because it may wait for the job without holding a worker. */
typedef struct {
    Call *call;
    JobRequest request;
    bool waits;
    JobInfo job;
    WorkItem queue, reply;
} JobCall;

static void reply_with_job(WorkItem *item)
{
    JobCall *work = CONTAINER_OF(item, JobCall, reply);
    Buffer body = {0};

    write_job(&(JsonWriter){.out = &body}, &work->job);
    call_reply(work->call, work->job.record.finished_at != NONE ? 200 : 202, &body);
}

static void queue_job(WorkItem *item)
{
    JobCall *work = CONTAINER_OF(item, JobCall, queue);
    const JobRequest *request = &work->request;
    Call *call = work->call;

    if (!catalog_start_job(&call->session, request, &work->job, &call->error)) {
        call_fail(call);
        return;
    }
    call->subject =
        arena_printf(call->arena, "job %" PRId64 ": %s %s", work->job.record.id, JOB_TYPE_NAMES[request->type],
                     work->job.table_name == NULL ? "the lake" : work->job.table_name);
    if (work->waits)
        catalog_wait_for_job(&call->session, &work->job, &work->reply);
    else
        reply_with_job(&work->reply);
}

static bool decode_maintenance(Call *call, JobCall *work)
{
    JobRequest *request = &work->request;
    const char *type = NULL;
    const JsonMember members[] = {
        {"type", MEMBER_TEXT, &type, true},
        {"table", MEMBER_TEXT, &request->table, false},
        {"table_id", MEMBER_COUNT, &request->table_id, false},
        {"older_than", MEMBER_TEXT, &request->older_than, false},
        {"dry_run", MEMBER_BOOL, &request->dry_run, false},
        {"purge", MEMBER_BOOL, &request->purge, false},
        {"max_removals", MEMBER_COUNT, &request->max_removals, false},
        {"wait", MEMBER_BOOL, &work->waits, false},
    };

    return json_read_members(call->body, members, COUNT_OF(members), &call->error);
}

static bool decode_load(Call *call, JobCall *work)
{
    JobRequest *request = &work->request;
    const char *type = NULL;
    const JsonMember members[] = {
        {"type", MEMBER_TEXT, &type, true},
        {"dry_run", MEMBER_BOOL, &request->dry_run, false},
        {"wait", MEMBER_BOOL, &work->waits, false},
    };

    if (!load_request_read_json(call->arena, call->body, members, COUNT_OF(members), &request->load, &call->error))
        return false;
    request->table = request->load.table;
    return true;
}

bool start_job(Call *call)
{
    JobCall *work = ARENA_NEW(call->arena, JobCall);
    const char *type = json_string_value(json_object_get(call->body, "type"));

    *work = (JobCall){.call = call,
                      .request = {.table_id = NONE, .max_removals = NONE},
                      .queue.run = queue_job,
                      .reply.run = reply_with_job};
    if (type != NULL && !job_type_parse(type, &work->request.type, &call->error))
        return error_under_key(&call->error, "type");
    if (!(work->request.type == JOB_LOAD ? decode_load : decode_maintenance)(call, work))
        return false;
    catalog_submit(&call->session, &work->queue);
    return true;
}
