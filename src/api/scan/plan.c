/* POST plan. A small, cached plan is answered on the loop; anything more goes on in the pool, and is streamed if large.
 */
#include "api/codec/requests.h"
#include "api/handlers.h"
#include "tarn/base/clock.h"

#define LOOP_BYTES ((size_t)64 * 1024)
#define LOOP_PAUSES 2
#define PIECE_BYTES ((size_t)256 * 1024)
/* So that a long, selective walk takes turns with other jobs. */
#define PIECE_PAUSES 32
#define WORK_SECONDS_LIMIT 120

typedef struct {
    Call *call;
    SnapshotRequest snapshot_request;
    PlanRequest request;
    Plan *plan;
    PlanWriter *writer;
    Buffer piece;
    HttpStream stream;
    bool streaming, broke_off;
    int64_t silent_micros; /* of pruning since anything was last sent */
    WorkItem item;
} PlanCall;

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

static void continue_on_pool(PlanCall *work, void (*run)(WorkItem *item))
{
    work->item.run = run;
    call_submit(work->call, &work->item);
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

static void write_piece(WorkItem *item)
{
    PlanCall *work = CONTAINER_OF(item, PlanCall, item);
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
        call_log_failure(call);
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

static void prepare(WorkItem *item)
{
    PlanCall *work = CONTAINER_OF(item, PlanCall, item);
    PlanState state = plan_prepare(work->plan, item, &work->call->error);

    if (state == PLAN_READY)
        write_piece(item);
    else if (state == PLAN_FAILED)
        fail(work);
}

static void try_on_loop(WorkItem *item)
{
    PlanCall *work = CONTAINER_OF(item, PlanCall, item);
    Error *error = &work->call->error;
    PlanState state = work->call->on_loop ? plan_prepare_cached(work->plan, error) : PLAN_PENDING;
    LakeCounters *metrics = &work->call->lake->counters;

    if (work->call->on_loop)
        ++*(state == PLAN_PENDING ? &metrics->cache_misses : &metrics->cache_hits);
    if (state == PLAN_PENDING)
        continue_on_pool(work, prepare);
    else if (state == PLAN_FAILED)
        fail(work);
    else if (!answer_whole(work, plan_writer_write(work->writer, &work->piece, LOOP_BYTES, LOOP_PAUSES, error)))
        continue_on_pool(work, write_piece);
}

static void after_following(WorkItem *item)
{
    static const char *const KEYS[] = {[AT_ID] = "snapshot", [AT_TIME] = "timestamp", [AT_TAG] = "tag"};
    PlanCall *work = CONTAINER_OF(item, PlanCall, snapshot_request.done);
    ErrorCode code = work->call->error.code;

    if (work->snapshot_request.found) {
        work->item.run = try_on_loop;
        http_run_on_loop(work->call->request, &work->item);
        return;
    }
    if (code == ERROR_SNAPSHOT_NOT_FOUND || code == ERROR_SNAPSHOT_EXPIRED)
        error_prefix_key(&work->call->error, KEYS[work->snapshot_request.choice.kind]);
    fail(work);
}

bool start_plan(Call *call)
{
    PlanCall *work = ARENA_NEW(call->arena, PlanCall);
    PlanRequest *request = &work->request;

    work->call = call;
    if (!decode_plan(call->arena, call->body, call->lake->storage, request, &call->error))
        return false;
    VECTOR_EACH (scan, &request->scans)
        scan->rights = call->rights;
    work->snapshot_request.choice = request->choice;
    work->plan =
        plan_new(call->lake->planner, call->arena, &work->snapshot_request, request->scans.items, request->scans.count);
    work->writer = plan_writer_new(call->arena, work->plan, &work->snapshot_request.snapshot, request->manners,
                                   request->scans.count, &call->lake->counters);
    work->stream = (HttpStream){want_more, close_stream};
    work->snapshot_request.error = &call->error;
    work->snapshot_request.done.run = after_following;
    planner_follow(call->lake->planner, &work->snapshot_request);
    return true;
}
