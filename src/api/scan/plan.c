/* POST plan, whose reply is written by a sink of the catalog's scan, and POST parse-filter. */
#include "api/codec/codec.h"
#include "api/codec/files.h"
#include "api/handlers.h"
#include "plan_request.h"
#include "tarn/dispatch/streamed_reply.h"
#include "tarn/filter/json.h"
#include "tarn/lake/json.h"
#include "tarn/value/json.h"

typedef struct {
    StreamedReply reply;
    DecodedPlan plan;
    size_t scans_done;
    const ScanInfo *info; /* of the scan that is being written */
    bool has_more_delete_files;
} PlanReply;

static PlanReply *plan_reply_of(ScanSink *sink)
{
    return CONTAINER_OF(sink, PlanReply, reply.sink);
}

static JsonWriter *json_of(ScanSink *sink)
{
    return &plan_reply_of(sink)->reply.json;
}

static void begin_plan(ScanSink *sink, const Snapshot *snapshot, const FeedPage *page)
{
    JsonWriter *json = json_of(sink);

    (void)page;
    json_begin_object(json);
    json_write_key(json, "snapshot");
    snapshot_write_json(json, snapshot);
    json_begin_member_array(json, "scans");
}

/* A file without field ids or a mapping is read by position, which a choice of columns would otherwise hide. */
static void write_column_positions(JsonWriter *json, const ScanInfo *info)
{
    bool in_place = true;

    for (size_t i = 0; i < info->columns.count; i++)
        in_place &= info->columns.items[i] == &info->table.columns[i];
    if (in_place)
        return;
    json_begin_member_array(json, "column_positions");
    VECTOR_EACH (column, &info->columns)
        json_write_int(json, *column - info->table.columns);
    json_end_array(json);
}

static void begin_scan(ScanSink *sink, const ScanInfo *info)
{
    PlanReply *plan = plan_reply_of(sink);
    JsonWriter *json = json_of(sink);
    Bytes parsed_filter = plan->plan.parsed_filters[plan->scans_done];

    plan->info = info;
    plan->has_more_delete_files = false;
    json_begin_object(json);
    json_write_member_text(json, "table", info->table.version->text);
    json_write_member_int(json, "table_id", info->table.id);
    json_begin_member_array(json, "columns");
    VECTOR_EACH (column, &info->columns)
        encode_column(json, plan->reply.call->arena, *column);
    json_end_array(json);
    write_column_positions(json, info);
    if (parsed_filter.size > 0) {
        json_write_key(json, "parsed_filter");
        json_write_raw(json, parsed_filter);
    }
    json_begin_member_array(json, "files");
}

static void write_file(ScanSink *sink, const ResolvedFile *file)
{
    PlanReply *plan = plan_reply_of(sink);

    plan->has_more_delete_files |= file->delete_files.count > 1;
    encode_file(&plan->reply.json, file, plan->info);
}

static void end_files(ScanSink *sink, const ScanTotals *totals)
{
    JsonWriter *json = json_of(sink);

    (void)totals;
    json_end_array(json);
    json_begin_member_object(json, "inlined");
    json_begin_member_array(json, "row_ids");
}

static void write_row_id(ScanSink *sink, int64_t row_id)
{
    json_write_int(json_of(sink), row_id);
}

static void end_row_ids(ScanSink *sink)
{
    json_end_array(json_of(sink));
    json_begin_member_array(json_of(sink), "rows");
}

static void write_row(ScanSink *sink, const InlinedRow *row)
{
    const ColumnList *columns = &plan_reply_of(sink)->info->columns;
    JsonWriter *json = json_of(sink);

    json_begin_array(json);
    for (size_t i = 0; i < columns->count; i++)
        value_write_json(json, columns->items[i], &row->values[i]);
    json_end_array(json);
}

static void end_scan(ScanSink *sink, const ScanTotals *totals)
{
    PlanReply *plan = plan_reply_of(sink);
    JsonWriter *json = json_of(sink);

    json_end_array(json);
    json_end_object(json);
    encode_mappings(json, &totals->mappings);
    json_begin_member_object(json, "summary");
    json_write_member_int(json, "files_total", plan->info->files_total);
    json_write_member_int(json, "files_planned", totals->file_count);
    json_write_member_int(json, "records_planned", totals->record_count);
    if (totals->delete_count > 0)
        json_write_member_int(json, "deletes_planned", totals->delete_count);
    if (totals->is_partial)
        json_write_member_bool(json, "partial", true);
    json_write_member_int(json, "bytes_planned", totals->byte_count);
    json_write_member_int(json, "inlined_rows", totals->row_count);
    json_end_object(json);
    json_begin_member_array(json, "warnings");
    VECTOR_EACH (warning, &plan->info->warnings)
        json_write_text(json, *warning);
    if (plan->has_more_delete_files)
        json_write_text(json, "the catalog gives a file several delete files: apply those in more_delete_files too");
    json_end_array(json);
    json_end_object(json);
    plan->scans_done++;
}

static void end_plan(ScanSink *sink)
{
    json_end_array(json_of(sink));
    json_end_object(json_of(sink));
}

static const ScanEncoding PLAN_ENCODING = {
    .begin = begin_plan,
    .begin_scan = begin_scan,
    .file = write_file,
    .end_files = end_files,
    .row_id = write_row_id,
    .end_row_ids = end_row_ids,
    .row = write_row,
    .end_scan = end_scan,
    .end = end_plan,
};

bool start_plan(Call *call)
{
    PlanReply *plan = ARENA_NEW(call->arena, PlanReply);

    if (!decode_plan(call->arena, call->body, &plan->plan, &call->error))
        return false;
    streamed_reply_init(&plan->reply, call, &PLAN_ENCODING);
    catalog_plan(&call->session, &plan->plan.request, &plan->reply.sink, &call->error);
    return true;
}

bool start_parse_filter(Call *call)
{
    json_t *filter = NULL;
    const JsonMember members[] = {{"filter", MEMBER_ANY, &filter, true}};
    const FilterSyntax *syntax;
    FilterTree tree;
    Buffer body = {0};
    JsonWriter json = {.out = &body};

    if (!json_read_members(call->body, members, COUNT_OF(members), &call->error))
        return false;
    if (!filter_parse_tree(call->arena, filter, &syntax, &tree, &call->error))
        return error_under_key(&call->error, "filter");
    json_begin_object(&json);
    json_write_key(&json, "parsed_filter");
    json_write_raw(&json, tree.json);
    json_end_object(&json);
    call_reply(call, 200, &body);
    return true;
}
