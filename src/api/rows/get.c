/* GET tables/{name}/rows: its parameters, and the sinks that write its reply as JSON or CSV. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "api/browse/query.h"
#include "api/codec/codec.h"
#include "api/handlers.h"
#include "get_csv.h"
#include "tarn/base/text.h"
#include "tarn/catalog/first_rows.h"
#include "tarn/filter/json.h"
#include "tarn/lake/json.h"
#include "tarn/value/json.h"

#define DEFAULT_LIMIT 100
#define LARGEST_LIMIT 10000

typedef struct {
    RowSink sink;
    Call *call;
    bool is_csv;
    JsonWriter json;
    int64_t snapshot;
} RowsReply;

/* ---- The request ---- */

static const char *trim(Arena *arena, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return arena_copy_bytes(arena, (Bytes){start, (size_t)(end - start)});
}

/* The items of a list, without their blanks and without empty ones. A comma between double quotes parts nothing. */
static TextList split_list(Arena *arena, const char *text)
{
    TextList items = {0};

    while (text != NULL && *text != '\0') {
        const char *end = text;

        for (bool is_quoted = false; *end != '\0' && (is_quoted || *end != ','); end++)
            is_quoted ^= *end == '"';
        const char *item = trim(arena, text, end);

        if (item[0] != '\0')
            *VECTOR_ADD(arena, &items) = item;
        text = end + (*end == ',');
    }
    return items;
}

/* NULL if it is absent or blank, as a form sends a field that was left empty. */
static const char *read_word(Call *call, const char *parameter)
{
    const char *text = call_query(call, parameter);

    text = text == NULL ? "" : trim(call->arena, text, text + strlen(text));
    return text[0] == '\0' ? NULL : text;
}

static bool decode_limit(Call *call, int64_t *limit)
{
    const char *text = read_word(call, "limit");

    *limit = DEFAULT_LIMIT;
    if (text == NULL || (text_to_count(text, limit) && *limit <= LARGEST_LIMIT))
        return true;
    error_fill(&call->error, ERROR_INVALID_REQUEST, "limit must be a whole number from 0 to %d, not \"%s\"",
               LARGEST_LIMIT, text);
    return error_hint(&call->error, "to get more rows, read the table with a client");
}

/* The weight that an Accept header gives a media type by its own name, or else 0. */
static double find_weight(const TextList *accepted, const char *type)
{
    VECTOR_EACH (item, accepted) {
        const char *weight = strstr(*item, "q=");

        if (strcspn(*item, "; ") == strlen(type) && text_starts_with(*item, type))
            return weight == NULL ? 1 : strtod(weight + strlen("q="), NULL);
    }
    return 0;
}

static bool decode_format(Call *call, bool *is_csv)
{
    const char *format = read_word(call, "format");
    const char *accept = http_header(call->request, "Accept");

    if (format == NULL) {
        TextList accepted = split_list(call->arena, accept == NULL ? NULL : text_lower(call->arena, accept));

        *is_csv = find_weight(&accepted, "text/csv") > find_weight(&accepted, JSON_CONTENT_TYPE);
        return true;
    }
    *is_csv = text_same_name(format, "csv");
    return *is_csv || text_same_name(format, "json") ||
           error_set(&call->error, ERROR_INVALID_REQUEST, "format must be json or csv, not \"%s\"", format);
}

static bool decode_request(Call *call, FirstRowsRequest *request)
{
    const char *filter = call_query(call, "filter");
    ScanRequest *scan = &request->scan;

    *request = (FirstRowsRequest){.scan.columns = split_list(call->arena, call_query(call, "columns"))};
    if (scan->columns.count == 1 && text_equal(scan->columns.items[0], "*"))
        scan->columns.count = 0;
    scan->all_columns = scan->columns.count == 0;
    return object_name_parse(call->arena, call->parameter, &scan->table, &call->error) &&
           query_read_snapshot_choice(call, &request->choice) && decode_limit(call, &request->limit) &&
           (filter == NULL || filter_parse_sql(call->arena, filter, &scan->filter, &call->error));
}

/* ---- The reply ---- */

static void begin_json(RowsReply *reply, const Snapshot *snapshot, const ColumnList *columns)
{
    JsonWriter *json = &reply->json;

    *json = (JsonWriter){.out = &reply->sink.output};
    json_begin_object(json);
    json_write_key(json, "snapshot");
    snapshot_write_json(json, snapshot);
    json_begin_member_array(json, "columns");
    VECTOR_EACH (column, columns)
        encode_column(json, reply->call->arena, *column);
    json_end_array(json);
    json_begin_member_array(json, "rows");
}

static void begin(RowSink *sink, const Snapshot *snapshot, const Table *table, const ColumnList *columns)
{
    RowsReply *reply = CONTAINER_OF(sink, RowsReply, sink);

    reply->snapshot = snapshot->id;
    call_audit_read(reply->call, table->version->text, table->id, snapshot->id);
    if (reply->is_csv)
        csv_write_header(&sink->output, columns);
    else
        begin_json(reply, snapshot, columns);
}

static void write_row(RowSink *sink, const ColumnList *columns, const Value *values)
{
    RowsReply *reply = CONTAINER_OF(sink, RowsReply, sink);

    if (reply->is_csv) {
        csv_write_row(&sink->output, columns, values);
        return;
    }
    json_begin_object(&reply->json);
    for (size_t i = 0; i < columns->count; i++) {
        json_write_key(&reply->json, columns->items[i]->name);
        value_write_json(&reply->json, columns->items[i], &values[i]);
    }
    json_end_object(&reply->json);
}

static void finish(RowSink *sink, bool succeeded, bool has_more)
{
    RowsReply *reply = CONTAINER_OF(sink, RowsReply, sink);
    Call *call = reply->call;

    if (!succeeded) {
        buffer_free(&sink->output);
        (void)call_drop_error_pointer(call);
        call_fail(call);
        return;
    }
    http_add_header(call->request, "Vary", "Accept");
    http_add_header(call->request, "X-Content-Type-Options", "nosniff");
    if (reply->is_csv) {
        http_add_header(call->request, "Snapshot-Id", arena_printf(call->arena, "%" PRId64, reply->snapshot));
        http_add_header(call->request, "Has-More", has_more ? "true" : "false");
        call_release(call, 200);
        http_reply(call->request, 200, CSV_CONTENT_TYPE, &sink->output);
        return;
    }
    json_end_array(&reply->json);
    json_write_member_bool(&reply->json, "has_more", has_more);
    json_end_object(&reply->json);
    call_reply(call, 200, &sink->output);
}

bool start_get_rows(Call *call)
{
    RowsReply *reply = ARENA_NEW(call->arena, RowsReply);
    FirstRowsRequest request;

    *reply = (RowsReply){.sink = {.begin = begin, .row = write_row, .finish = finish}, .call = call};
    if (!decode_format(call, &reply->is_csv) || !decode_request(call, &request))
        return call_drop_error_pointer(call);
    catalog_read_first_rows(&call->session, &request, &reply->sink, &call->error);
    return true;
}
