/* POST changes. It finds a page, waits if that is empty, and then writes it, streamed if large. All on the pool. */
#include <stdlib.h>
#include <zlib.h>

#include "api/call/admission.h"
#include "api/codec/codec.h"
#include "api/handlers.h"
#include "changes_writer.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"

#define DEFAULT_LIMIT 1000
#define LARGEST_LIMIT 10000
#define LONGEST_WAIT_SECONDS 60
#define PIECE_BYTES ((size_t)256 * 1024)

typedef struct {
    Call *call;
    ObjectName table;
    FeedRequest request;
    Watch watch;
    Arena *arena; /* of the page, so that looking again does not add to the call's */
    FeedPage page;
    SnapshotRequest snapshot_request;
    ScanRequest scan;
    Plan *plan;
    ChangesWriter writer;
    Buffer piece;
    HttpStream stream;
    bool streaming, broke_off;
    WorkItem item;
} ChangesCall;

/* The checksum catches a damaged token, or one of another lake. */
static const char *make_token(Call *call, int64_t table_id, int64_t after, const Snapshot *last)
{
    const char *place = arena_printf(call->arena, "%" PRId64 "-%" PRId64 "-%" PRId64 "-%" PRId64, table_id, after,
                                     last->id, last->time);
    Bytes sealed = bytes_of(arena_printf(call->arena, "%s %s", place, database_data_path(call->lake->database)));

    return arena_printf(call->arena, "%s-%08lx", place, crc32_z(0, (const Bytef *)sealed.data, sealed.size));
}

/* A token says everything but the limit: the name and the consumer may mean something else by now. */
static bool decode_token(Call *call, const char *token, FeedRequest *request)
{
    char *end;
    int64_t table_id = strtoll(token, &end, 10);
    int64_t after = *end == '-' ? strtoll(end + 1, &end, 10) : NONE;
    Snapshot last = {.id = *end == '-' ? strtoll(end + 1, &end, 10) : NONE};

    last.time = *end == '-' ? strtoll(end + 1, &end, 10) : NONE;
    if (table_id < 0 || after < 0 || last.id < 0 || !text_equal(token, make_token(call, table_id, after, &last)) ||
        (request->table_id != NONE && request->table_id != table_id)) {
        error_fill(&call->error, ERROR_INVALID_REQUEST, "the page_token is damaged, or belongs to another feed");
        error_fill_hint(&call->error, "send next_page_token unchanged");
        return error_under_key(&call->error, "page_token");
    }
    *request = (FeedRequest){.table_id = table_id,
                             .after = {.kind = AT_ID, .number = after},
                             .through = {.kind = AT_ID, .number = last.id, .time_of_id = last.time},
                             .limit = request->limit};
    return true;
}

static bool decode_wait(json_t *wait, int64_t *deadline, Error *error)
{
    double seconds = json_number_value(wait);

    if ((wait != NULL && !json_is_null(wait) && !json_is_number(wait)) || seconds < 0 ||
        seconds > LONGEST_WAIT_SECONDS) {
        error_fill(error, ERROR_INVALID_REQUEST, "wait_seconds must be a number from 0 to %d", LONGEST_WAIT_SECONDS);
        return error_under_key(error, "wait_seconds");
    }
    *deadline = clock_monotonic_micros() + (int64_t)(seconds * 1e6);
    return true;
}

static bool decode_changes(ChangesCall *work, Error *error)
{
    Call *call = work->call;
    FeedRequest *request = &work->request;
    RawChoice after = {.id = NONE};
    RawChoice through = {.id = NONE};
    const char *table = NULL;
    const char *token = "";
    json_t *wait = NULL;
    const JsonMember members[] = {
        {"table", MEMBER_TEXT, &table, false},
        {"table_id", MEMBER_COUNT, &request->table_id, false},
        {"after_snapshot", MEMBER_COUNT, &after.id, false},
        {"after_snapshot_time", MEMBER_TEXT, &after.time_of_id, false},
        {"after_timestamp", MEMBER_TEXT, &after.timestamp, false},
        {"after_tag", MEMBER_TEXT, &after.tag, false},
        {"through_snapshot", MEMBER_COUNT, &through.id, false},
        {"through_snapshot_time", MEMBER_TEXT, &through.time_of_id, false},
        {"through_timestamp", MEMBER_TEXT, &through.timestamp, false},
        {"through_tag", MEMBER_TEXT, &through.tag, false},
        {"consumer", MEMBER_TEXT, &request->consumer, false},
        {"limit", MEMBER_COUNT, &request->limit, false},
        {"page_token", MEMBER_TEXT, &token, false},
        {"wait_seconds", MEMBER_ANY, &wait, false},
    };

    *request = (FeedRequest){.table_id = NONE, .limit = DEFAULT_LIMIT};
    if (!json_read_members(call->body, members, COUNT_OF(members), error) ||
        !decode_snapshot_choice(call->arena, "after_", &after, &request->after, error) ||
        !decode_snapshot_choice(call->arena, "through_", &through, &request->through, error) ||
        !decode_wait(wait, &work->watch.deadline, error))
        return false;
    request->after.is_position = true;
    if (request->limit < 1 || request->limit > LARGEST_LIMIT) {
        error_fill(error, ERROR_INVALID_REQUEST, "limit must be from 1 to %d snapshots", LARGEST_LIMIT);
        return error_under_key(error, "limit");
    }
    if (request->consumer != NULL && !name_check(request->consumer, error))
        return error_under_key(error, "consumer");
    if (token[0] != '\0')
        return decode_token(call, token, request);
    if (table == NULL)
        return request->table_id != NONE || error_set(error, ERROR_INVALID_REQUEST, "give a table or a table_id");
    request->table = &work->table;
    return decode_object_name(call->arena, "table", table, &work->table, error);
}

static void release(ChangesCall *work)
{
    changes_writer_free(&work->writer);
    if (work->plan != NULL)
        plan_close(work->plan);
    arena_free(work->arena);
}

static void fail(ChangesCall *work)
{
    release(work);
    buffer_free(&work->piece);
    call_fail(work->call);
}

static void write_piece(WorkItem *item)
{
    ChangesCall *work = CONTAINER_OF(item, ChangesCall, item);
    Call *call = work->call;
    ScanStep step = changes_writer_write(&work->writer, PIECE_BYTES, &call->error);

    item->run = write_piece;
    if (step == STEP_PAUSE && work->piece.size < PIECE_BYTES) {
        call_submit(call, item);
    } else if (work->streaming && step == STEP_FAILED) {
        call_log_failure(call);
        work->broke_off = true;
        http_stream_fail(call->request);
    } else if (work->streaming) {
        http_stream_send(call->request, &work->piece, step == STEP_END);
    } else if (step == STEP_FAILED) {
        fail(work);
    } else if (step == STEP_END) {
        release(work);
        call_reply(call, 200, &work->piece);
    } else {
        work->streaming = true;
        http_stream_begin(call->request, JSON_CONTENT_TYPE, &work->stream, &work->piece);
    }
}

static void want_more(HttpStream *stream)
{
    ChangesCall *work = CONTAINER_OF(stream, ChangesCall, stream);

    call_submit(work->call, &work->item);
}

static void close_stream(HttpStream *stream)
{
    ChangesCall *work = CONTAINER_OF(stream, ChangesCall, stream);

    release(work);
    buffer_free(&work->piece);
    call_release(work->call, work->broke_off ? 500 : 200);
}

static void write_page(ChangesCall *work, Scan *scan)
{
    const FeedPage *page = &work->page;
    const char *token =
        page->through == page->last.id ? NULL : make_token(work->call, page->table.id, page->through, &page->last);

    changes_writer_begin(&work->writer, work->arena, page, scan, token, &work->piece);
    write_piece(&work->item);
}

static bool check_unexpired(ChangesCall *work, Error *error)
{
    DbConnection *db;

    if (!db_acquire(work->call->lake->database, &db, error))
        return false;
    bool unexpired = feed_check_unexpired(db, &work->page, error);

    db_release(db);
    return unexpired;
}

static void prepare(WorkItem *item)
{
    ChangesCall *work = CONTAINER_OF(item, ChangesCall, item);
    PlanState state = plan_prepare(work->plan, item, &work->call->error);

    if (state == PLAN_READY && check_unexpired(work, &work->call->error))
        write_page(work, plan_scan(work->plan, 0));
    else if (state != PLAN_PENDING)
        fail(work);
}

static void start_scan(ChangesCall *work)
{
    Call *call = work->call;

    work->snapshot_request =
        (SnapshotRequest){.choice = {.kind = AT_ID, .number = work->page.last.id, .time_of_id = work->page.last.time},
                          .error = &call->error};
    if (!planner_follow_now(call->lake->planner, &work->snapshot_request)) {
        fail(work);
        return;
    }
    work->scan = feed_scan_request(&work->page);
    work->plan = plan_new(call->lake->planner, work->arena, &work->snapshot_request, &work->scan, 1);
    work->item.run = prepare;
    prepare(&work->item);
}

/* The call is no longer this thread's if that succeeds. */
static bool start_waiting(ChangesCall *work)
{
    const FeedPage *page = &work->page;

    if (page->snapshots.count > 0 || page->through < page->last.id || page->dropped ||
        work->request.through.kind != AT_HEAD || clock_monotonic_micros() >= work->watch.deadline)
        return false;
    /* From here on it is this table and this position, whatever happens to the name, the tag or the consumer. */
    work->request.table = NULL;
    work->request.table_id = work->watch.table_id = page->table.id;
    if (work->request.after.kind != AT_ID)
        work->request.after = (SnapshotChoice){.kind = AT_ID, .number = page->after, .is_position = true};
    work->watch.seen = page->through;
    work->watch.wake = &work->item;
    return watcher_add(work->call->lake->watcher, &work->watch);
}

static bool find_page(ChangesCall *work, Error *error)
{
    DbConnection *db;

    arena_reset(work->arena);
    /* A grant may have been revoked during a wait. */
    if (work->watch.wake != NULL &&
        admission_check(work->call, (AuthWait){true, clock_monotonic_micros()}) != AUTH_PASSED)
        return false;
    work->request.rights = work->call->rights;
    if (!db_acquire(work->call->lake->database, &db, error))
        return false;
    ReadTransaction transaction = {.planner = work->call->lake->planner, .db = db, .arena = work->arena};
    bool found = feed_find_page(&transaction, &work->request, &work->page, error);

    db_release(db);
    return found;
}

static void look(WorkItem *item)
{
    ChangesCall *work = CONTAINER_OF(item, ChangesCall, item);

    if (!find_page(work, &work->call->error))
        fail(work);
    else if (work->page.inserting.count + work->page.deleting.count > 0)
        start_scan(work);
    else if (!start_waiting(work))
        write_page(work, NULL);
}

bool start_changes(Call *call)
{
    ChangesCall *work = ARENA_NEW(call->arena, ChangesCall);

    work->call = call;
    if (!decode_changes(work, &call->error))
        return false;
    work->arena = arena_new();
    work->stream = (HttpStream){want_more, close_stream};
    work->item.run = look;
    call_submit(call, &work->item);
    return true;
}
