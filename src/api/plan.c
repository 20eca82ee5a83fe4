/* POST plan. A small, cached plan is answered on the loop; anything more goes on in the pool, and is streamed if large.
 */
#include "codec.h"
#include "handlers.h"
#include "plan_writer.h"

#define SCAN_LIMIT 1000
#define LOOP_BYTES ((size_t)64 * 1024)
#define LOOP_PAUSES 2
#define PIECE_BYTES ((size_t)256 * 1024)
/* So that a long, selective walk takes turns with other jobs. */
#define PIECE_PAUSES 32
#define WORK_SECONDS_LIMIT 120

typedef struct {
    Call *call;
    Moment moment;
    VECTOR(ScanRequest) scans;
    ScanManner *manners;
    Plan *plan;
    PlanWriter *writer;
    Buffer piece;
    HttpStream stream;
    bool streaming, broke_off;
    int64_t silent_micros; /* of pruning since anything was last sent */
    Job job;
} PlanCall;

static bool decode_scan(const Call *call, json_t *json, ScanRequest *scan, ScanManner *manner, Error *error)
{
    Arena *arena = call->arena;
    const char *table = NULL;
    json_t *filter = NULL;
    json_t *columns = NULL;
    json_t *stats = NULL;
    bool presign = false;
    const Member members[] = {
        {"table", MEMBER_TEXT, &table, true},       {"filter", MEMBER_ANY, &filter, false},
        {"columns", MEMBER_ARRAY, &columns, false}, {"table_id", MEMBER_COUNT, &scan->table_id, false},
        {"stats", MEMBER_ARRAY, &stats, false},     {"summary_only", MEMBER_BOOL, &manner->summary_only, false},
        {"presign", MEMBER_BOOL, &presign, false},
    };

    scan->table_id = scan->since = NONE;
    if (!reader_read_members(json, members, COUNT_OF(members), error))
        return false;
    if (presign && !storage_check_can_presign(call->lake->storage, error))
        return error_under_key(error, "presign");
    manner->signer = presign ? call->lake->storage : NULL;
    scan->all_columns = columns == NULL;
    return decode_object_name(arena, "table", table, &scan->table, error) &&
           decode_texts(arena, "columns", columns, &scan->columns, error) &&
           decode_texts(arena, "stats", stats, &scan->stats, error) &&
           (filter_parse(arena, filter, &scan->filter, error) || error_under_key(error, "filter"));
}

static bool decode_plan(PlanCall *work, Error *error)
{
    Arena *arena = work->call->arena;
    int64_t snapshot = NONE;
    const char *timestamp = NULL;
    const char *tag = NULL;
    json_t *scans = NULL;
    const Member members[] = {
        {"scans", MEMBER_ARRAY, &scans, true},
        {"snapshot", MEMBER_COUNT, &snapshot, false},
        {"timestamp", MEMBER_TEXT, &timestamp, false},
        {"tag", MEMBER_TEXT, &tag, false},
    };

    if (!reader_read_members(work->call->body, members, COUNT_OF(members), error) ||
        !decode_snapshot_choice(arena, snapshot, timestamp, tag, &work->moment.choice, error))
        return false;
    size_t count = json_array_size(scans);

    if (count == 0)
        return error_set(error, ERROR_INVALID_REQUEST, "a plan needs at least one scan") ||
               error_under_key(error, "scans");
    if (count > SCAN_LIMIT)
        return error_set(error, ERROR_TOO_LARGE, "a plan has more than the limit of %d scans", SCAN_LIMIT) ||
               error_under_key(error, "scans");
    work->manners = ARENA_ARRAY(arena, ScanManner, count);
    for (size_t i = 0; i < count; i++) {
        if (!decode_scan(work->call, json_array_get(scans, i), VECTOR_ADD(arena, &work->scans), &work->manners[i],
                         error))
            return error_under_item(error, "scans", i);
    }
    return true;
}

static void release(PlanCall *work)
{
    plan_writer_free(work->writer);
    plan_close(work->plan);
}

static void fail(PlanCall *work)
{
    int64_t scan = plan_failed_scan(work->plan);

    if (scan != NONE)
        (void)error_under_item(&work->call->error, "scans", (size_t)scan);
    release(work);
    buffer_free(&work->piece);
    call_fail(work->call);
}

static void continue_on_pool(PlanCall *work, void (*run)(Job *job))
{
    work->job.run = run;
    pool_submit(work->call->api->pool, &work->job);
}

/* Answers the call if the plan has ended or failed before any of it was sent. */
static bool answer_whole(PlanCall *work, ScanStep step)
{
    if (step == STEP_FAILED) {
        fail(work);
    } else if (step == STEP_END) {
        release(work);
        call_reply(work->call, 200, &work->piece);
    }
    return step != STEP_PAUSE;
}

static void write_piece(Job *job)
{
    PlanCall *work = CONTAINER_OF(job, PlanCall, job);
    Call *call = work->call;
    int64_t began = clock_monotonic_micros();
    ScanStep step = plan_writer_write(work->writer, &work->piece, PIECE_BYTES, PIECE_PAUSES, &call->error);

    /* Only sending shows that a client has left, so work that sends nothing must end by itself. */
    work->silent_micros = work->piece.size < PIECE_BYTES ? work->silent_micros + clock_monotonic_micros() - began : 0;
    if (step == STEP_PAUSE && work->silent_micros > WORK_SECONDS_LIMIT * INT64_C(1000000)) {
        error_fill(&call->error, ERROR_TOO_LARGE, "pruning took more than the limit of %d seconds", WORK_SECONDS_LIMIT);
        step = STEP_FAILED;
    }
    if (step == STEP_PAUSE && work->piece.size < PIECE_BYTES) {
        continue_on_pool(work, write_piece);
    } else if (!work->streaming) {
        work->streaming = step == STEP_PAUSE;
        if (!answer_whole(work, step))
            http_stream_begin(call->request, JSON_CONTENT_TYPE, &work->stream, &work->piece);
    } else if (step == STEP_FAILED) {
        log_write(LOG_ERROR, "a plan broke off: %s", call->error.message);
        work->broke_off = true;
        http_stream_fail(call->request);
    } else {
        http_stream_send(call->request, &work->piece, step == STEP_END);
    }
}

static void want_more(HttpStream *stream)
{
    continue_on_pool(CONTAINER_OF(stream, PlanCall, stream), write_piece);
}

static void close_stream(HttpStream *stream)
{
    PlanCall *work = CONTAINER_OF(stream, PlanCall, stream);

    release(work);
    buffer_free(&work->piece);
    call_release(work->call, work->broke_off ? 500 : 200);
}

static void prepare(Job *job)
{
    PlanCall *work = CONTAINER_OF(job, PlanCall, job);
    PlanState state = plan_prepare(work->plan, job, &work->call->error);

    if (state == PLAN_READY)
        write_piece(job);
    else if (state == PLAN_FAILED)
        fail(work);
}

static void try_on_loop(Job *job)
{
    PlanCall *work = CONTAINER_OF(job, PlanCall, job);
    Error *error = &work->call->error;
    PlanState state = work->call->on_loop ? plan_prepare_cached(work->plan, error) : PLAN_PENDING;
    LakeMetrics *metrics = &work->call->lake->metrics;

    if (work->call->on_loop)
        ++*(state == PLAN_PENDING ? &metrics->cache_misses : &metrics->cache_hits);
    if (state == PLAN_PENDING)
        continue_on_pool(work, prepare);
    else if (state == PLAN_FAILED)
        fail(work);
    else if (!answer_whole(work, plan_writer_write(work->writer, &work->piece, LOOP_BYTES, LOOP_PAUSES, error)))
        continue_on_pool(work, write_piece);
}

static void after_following(Job *job)
{
    static const char *const KEYS[] = {[AT_ID] = "snapshot", [AT_TIME] = "timestamp", [AT_TAG] = "tag"};
    PlanCall *work = CONTAINER_OF(job, PlanCall, moment.done);
    ErrorCode code = work->call->error.code;

    if (work->moment.found) {
        work->job.run = try_on_loop;
        http_run_on_loop(work->call->request, &work->job);
        return;
    }
    if (code == ERROR_SNAPSHOT_NOT_FOUND || code == ERROR_SNAPSHOT_EXPIRED)
        error_prefix_key(&work->call->error, KEYS[work->moment.choice.kind]);
    fail(work);
}

bool start_plan(Call *call)
{
    PlanCall *work = ARENA_NEW(call->arena, PlanCall);

    work->call = call;
    if (!decode_plan(work, &call->error))
        return false;
    work->plan = plan_new(call->lake->planner, call->arena, &work->moment, work->scans.items, work->scans.count);
    work->writer = plan_writer_new(call->arena, work->plan, &work->moment.snapshot, work->manners, work->scans.count,
                                   &call->lake->metrics);
    work->stream = (HttpStream){want_more, close_stream};
    work->moment.error = &call->error;
    work->moment.done.run = after_following;
    planner_follow(call->lake->planner, &work->moment);
    return true;
}
