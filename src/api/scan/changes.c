/* POST changes: its request, its page tokens, and the sink that writes a page of the change feed. */
#include <stdlib.h>
#include <zlib.h>

#include "api/codec/codec.h"
#include "api/codec/files.h"
#include "api/handlers.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/dispatch/streamed_reply.h"
#include "tarn/lake/json.h"
#include "tarn/value/json.h"

#define DEFAULT_LIMIT 1000
#define LARGEST_LIMIT 10000
#define LONGEST_WAIT_SECONDS 60

typedef struct {
    StreamedReply reply;
    const FeedPage *page;
    const ScanInfo *info; /* NULL if the page has no scan */
} PageReply;

/* The checksum catches a damaged token, or one of another lake. */
static const char *make_token(Call *call, int64_t table_id, int64_t after, const Snapshot *last)
{
    const char *place = arena_printf(call->arena, "%" PRId64 "-%" PRId64 "-%" PRId64 "-%" PRId64, table_id, after,
                                     last->id, last->time);
    Bytes sealed = bytes_of(arena_printf(call->arena, "%s %s", place, lake_data_path(call->session.lake)));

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

static bool decode_changes(Call *call, FeedRequest *request, int64_t *deadline)
{
    Error *error = &call->error;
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
        !decode_wait(wait, deadline, error))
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
    ObjectName *name = ARENA_NEW(call->arena, ObjectName);

    request->table = name;
    return decode_object_name(call->arena, "table", table, name, error);
}

static PageReply *page_reply_of(ScanSink *sink)
{
    return CONTAINER_OF(sink, PageReply, reply.sink);
}

static void write_snapshots(JsonWriter *json, const FeedPage *page)
{
    json_begin_member_array(json, "snapshots");
    VECTOR_EACH (id, &page->snapshots) {
        json_begin_object(json);
        json_write_member_int(json, "id", *id);
        json_write_member_bool(json, "inserts", ids_contain(&page->inserting, *id));
        json_write_member_bool(json, "deletes", ids_contain(&page->deleting, *id));
        json_write_member_bool(json, "alters", ids_contain(&page->altering, *id));
        if (ids_contain(&page->repeating, *id))
            json_write_member_bool(json, "repeats_rows", true);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_replaced_files(JsonWriter *json, const ReplacedFiles *files)
{
    if (files->count == 0)
        return;
    json_begin_member_array(json, "replaced_files");
    VECTOR_EACH (file, files) {
        json_begin_object(json);
        json_write_member_int(json, "old_id", file->old_id);
        json_write_member_int(json, "new_id", file->new_id);
        json_end_object(json);
    }
    json_end_array(json);
}

static void begin_page(ScanSink *sink, const Snapshot *last, const FeedPage *page)
{
    PageReply *self = page_reply_of(sink);
    JsonWriter *json = &self->reply.json;
    Call *call = self->reply.call;

    self->page = page;
    json_begin_object(json);
    json_write_member_text(json, "table", page->table.version->text);
    json_write_member_int(json, "table_id", page->table.id);
    json_write_key(json, "snapshot");
    snapshot_write_json(json, last);
    json_write_member_bool(json, "dropped", page->dropped);
    json_write_member_int(json, "after_snapshot", page->after);
    json_write_member_int(json, "through_snapshot", page->through);
    json_write_key(json, "through_snapshot_time");
    time_write_json(json, page->through_time);
    json_write_member_int(json, "deletes_after", page->deletes_after);
    json_write_member_text(json, "next_page_token",
                           page->through == last->id ? NULL : make_token(call, page->table.id, page->through, last));
    write_snapshots(json, page);
    write_replaced_files(json, &page->replaced_files);
    json_begin_member_array(json, "columns");
    for (size_t i = 0; i < page->table.column_count; i++)
        encode_column(json, call->arena, &page->table.columns[i]);
    json_end_array(json);
    json_begin_member_array(json, "files");
}

static void begin_scan(ScanSink *sink, const ScanInfo *info)
{
    page_reply_of(sink)->info = info;
}

static void write_file(ScanSink *sink, const ResolvedFile *file)
{
    PageReply *self = page_reply_of(sink);

    encode_file_history(&self->reply.json, file, self->page->through);
}

static void end_files(ScanSink *sink, const ScanTotals *totals)
{
    JsonWriter *json = &page_reply_of(sink)->reply.json;

    json_end_array(json);
    encode_mappings(json, &totals->mappings);
    json_begin_member_array(json, "inlined");
}

static void write_row(ScanSink *sink, const InlinedRow *row)
{
    PageReply *self = page_reply_of(sink);
    const ColumnList *columns = &self->info->columns;
    JsonWriter *json = &self->reply.json;

    json_begin_object(json);
    json_write_member_int(json, "row_id", row->row_id);
    encode_lifetime(json, row->life, self->page->through);
    json_begin_member_array(json, "values");
    for (size_t i = 0; i < columns->count; i++)
        value_write_json(json, columns->items[i], &row->values[i]);
    json_end_array(json);
    json_end_object(json);
}

static void end_page(ScanSink *sink)
{
    PageReply *self = page_reply_of(sink);

    if (self->info == NULL)
        end_files(sink, &(ScanTotals){0});
    json_end_array(&self->reply.json);
    json_end_object(&self->reply.json);
}

static const ScanEncoding PAGE_ENCODING = {
    .begin = begin_page,
    .begin_scan = begin_scan,
    .file = write_file,
    .end_files = end_files,
    .row = write_row,
    .end = end_page,
};

bool start_changes(Call *call)
{
    PageReply *page = ARENA_NEW(call->arena, PageReply);
    FeedRequest request;
    int64_t deadline;

    if (!decode_changes(call, &request, &deadline))
        return false;
    streamed_reply_init(&page->reply, call, &PAGE_ENCODING);
    catalog_read_changes(&call->session, &request, deadline, &page->reply.sink, &call->error);
    return true;
}
