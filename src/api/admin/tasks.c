/* The routes by which an outside engine flushes and compacts. */
#include "tarn/catalog/tasks.h"

#include "api/codec/codec.h"
#include "api/codec/files.h"
#include "api/handlers.h"
#include "tarn/lake/commit/json.h"
#include "tarn/lake/json.h"
#include "tarn/value/json.h"

/* A reply takes no further task once it is this large. */
#define REPLY_BYTES (16 * MEBIBYTE)

static void write_sort_keys(JsonWriter *out, const OutputSortKeys *keys)
{
    json_begin_member_array(out, "sort_by");
    VECTOR_EACH (key, keys) {
        json_begin_object(out);
        json_write_member_text(out, "expression", key->expression);
        json_write_optional_int(out, "column_id", key->column == NULL ? NONE : key->column->id);
        json_write_member_text(out, "direction", key->descending ? "DESC" : "ASC");
        json_write_member_text(out, "null_order", key->nulls_first ? "NULLS_FIRST" : "NULLS_LAST");
        json_end_object(out);
    }
    json_end_array(out);
}

static void write_inputs(JsonWriter *out, const LeasedTask *task)
{
    json_begin_member_array(out, "files");
    VECTOR_EACH (input, &task->inputs) {
        if (task->kind == REWRITE_MERGE)
            encode_file_history(out, input, task->snapshot);
        else
            encode_file(out, input, NULL);
    }
    json_end_array(out);
    encode_mappings(out, &task->mappings);
}

static void write_rows(JsonWriter *out, const Table *table, const OutputContents *contents)
{
    json_write_member_bool(out, "keep_order", contents->keeps_order);
    json_begin_member_array(out, "rows");
    VECTOR_EACH (row, &contents->rows) {
        json_begin_array(out);
        for (size_t i = 0; i < table->column_count; i++)
            value_write_json(out, &table->columns[i], &row->values[i]);
        json_write_int(out, row->row_id);
        json_write_int(out, row->life.begin);
        json_end_array(out);
    }
    json_end_array(out);
}

static void write_positions(JsonWriter *out, const OutputContents *contents)
{
    json_write_member_text(out, "data_file_path", contents->data_file_path);
    json_begin_member_array(out, "positions");
    VECTOR_EACH (deleted, &contents->positions) {
        json_begin_array(out);
        json_write_int(out, deleted->position);
        json_write_int(out, deleted->snapshot);
        json_end_array(out);
    }
    json_end_array(out);
}

static void write_outputs(JsonWriter *out, const LeasedTask *task)
{
    json_begin_member_array(out, "outputs");
    VECTOR_EACH (output, &task->outputs) {
        json_begin_object(out);
        json_write_member_text(out, "path", output->path);
        json_write_member_int(out, "record_count", output->row_count);
        if (output->contents != NULL && output->contents->data_file_path != NULL)
            write_positions(out, output->contents);
        else if (output->contents != NULL)
            write_rows(out, &task->table, output->contents);
        json_end_object(out);
    }
    json_end_array(out);
}

typedef struct {
    TaskSink sink;
    JsonWriter *out;
} TaskEncoder;

static bool write_task(TaskSink *sink, const LeasedTask *task, Error *error)
{
    JsonWriter *out = CONTAINER_OF(sink, TaskEncoder, sink)->out;
    Arena *scratch = arena_new();

    (void)error;
    json_begin_object(out);
    json_write_member_text(out, "id", task->id);
    time_write_json_member(out, "expires_at", task->expires_at);
    json_write_member_text(out, "kind", REWRITE_KIND_NAMES[task->kind]);
    json_write_member_text(out, "table", task->table.version->text);
    json_write_member_int(out, "table_id", task->table.id);
    json_write_member_int(out, "snapshot", task->snapshot);
    json_write_member_text(out, "compression", task->compression);
    json_begin_member_array(out, "columns");
    for (size_t i = 0; i < task->table.column_count; i++)
        encode_column(out, scratch, &task->table.columns[i]);
    json_end_array(out);
    json_begin_member_array(out, "decimal_columns");
    VECTOR_EACH (id, &task->decimal_column_ids)
        json_write_int(out, *id);
    json_end_array(out);
    write_sort_keys(out, &task->sort_keys);
    write_inputs(out, task);
    write_outputs(out, task);
    json_end_object(out);
    arena_free(scratch);
    sink->is_full = out->out->size > REPLY_BYTES;
    return true;
}

bool lease_tasks(Call *call, JsonWriter *out)
{
    TaskEncoder encoder = {.sink.receive = write_task, .out = out};
    LeaseRequest request = {.limit = 1};
    const char *type = NULL;
    const JsonMember members[] = {
        {"type", MEMBER_TEXT, &type, true},
        {"table", MEMBER_TEXT, &request.table, true},
        {"limit", MEMBER_COUNT, &request.limit, false},
        {"lease", MEMBER_TEXT, &request.duration, false},
        {"purge", MEMBER_BOOL, &request.purge, false},
    };
    TextList skipped;

    if (!json_read_members(call->body, members, COUNT_OF(members), &call->error))
        return false;
    /* The catalog's refusal of an unknown type names the two that a task can have. */
    if (job_type_parse(type, &request.type, &call->error))
        call->subject = arena_printf(call->arena, "%s %s", JOB_TYPE_NAMES[request.type], request.table);
    else
        request.type = JOB_TYPE_COUNT;
    json_begin_object(out);
    json_begin_member_array(out, "tasks");
    if (!catalog_lease_tasks(&call->session, &request, &encoder.sink, &skipped, &call->error))
        return false;
    json_end_array(out);
    json_begin_member_array(out, "skipped");
    VECTOR_EACH (reason, &skipped)
        json_write_text(out, *reason);
    json_end_array(out);
    json_end_object(out);
    return true;
}

static void set_subject(Call *call, const TaskLease *lease)
{
    if (lease->task_id != NULL)
        call->subject = arena_printf(call->arena, "task %s of %s", lease->task_id,
                                     lease->table_name == NULL ? "a dropped table" : lease->table_name);
}

static void write_lease(JsonWriter *out, const TaskLease *lease)
{
    json_begin_object(out);
    json_write_member_text(out, "id", lease->task_id);
    time_write_json_member(out, "expires_at", lease->expires_at);
    json_end_object(out);
}

bool renew_task(Call *call, JsonWriter *out)
{
    const char *duration = NULL;
    const JsonMember member = {.name = "lease", .kind = MEMBER_TEXT, .target = &duration};
    TaskLease lease;

    if (!json_read_members(call->body, &member, 1, &call->error))
        return false;
    bool renewed = catalog_renew_task(&call->session, call->parameter, duration, &lease, &call->error);

    set_subject(call, &lease);
    if (renewed)
        write_lease(out, &lease);
    return renewed;
}

bool release_task(Call *call, JsonWriter *out)
{
    TaskLease lease;
    bool released = catalog_release_task(&call->session, call->parameter, &lease, &call->error);

    set_subject(call, &lease);
    if (released)
        write_lease(out, &lease);
    return released;
}

bool commit_task(Call *call, JsonWriter *out)
{
    const char *author = NULL;
    const JsonMember member = {.name = "author", .kind = MEMBER_TEXT, .target = &author};
    const CommitResult *result;
    TaskLease lease;

    if (!json_read_members(call->body, &member, 1, &call->error))
        return false;
    bool committed = catalog_commit_task(&call->session, call->parameter, author, &lease, &result, &call->error);

    set_subject(call, &lease);
    if (committed)
        commit_result_write_json(out, result);
    return committed;
}
