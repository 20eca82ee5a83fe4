/* The routes by which an outside engine flushes and compacts. */
#include "api/browse/common.h"
#include "api/codec/codec.h"
#include "api/codec/files.h"
#include "api/handlers.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/commit/idempotency.h"
#include "tarn/lake/commit_json.h"
#include "tarn/lake/json.h"
#include "tarn/value/json.h"
#include <catalog/scan/resolve.h>

#define LEASE_LIMIT 100
#define DEFAULT_LEASE "1h"
#define LONGEST_LEASE_MICROS (INT64_C(7) * 24 * 3600 * 1000000)
/* A reply takes no further task once it is this large. */
#define REPLY_BYTES (16 * MEBIBYTE)
#define REASON_LIMIT 100

typedef struct {
    TaskSearch search;
    Call *call;
    JsonWriter *out;
    int64_t wanted, expires_at;
    TextList reasons, leased;
} Leasing;

static void write_order(JsonWriter *out, const Task *task)
{
    json_begin_member_array(out, "sort_by");
    VECTOR_EACH (key, &task->order) {
        json_begin_object(out);
        json_write_member_text(out, "expression", key->expression);
        json_write_optional_int(out, "column_id", key->column == NULL ? NONE : key->column->id);
        json_write_member_text(out, "direction", key->descending ? "DESC" : "ASC");
        json_write_member_text(out, "null_order", key->nulls_first ? "NULLS_FIRST" : "NULLS_LAST");
        json_end_object(out);
    }
    json_end_array(out);
}

static bool write_sources(JsonWriter *out, const Task *task, Error *error)
{
    Table table = task->table;
    ResolveOptions options = {.table = &table,
                              .snapshot = task->rewrite.snapshot,
                              .with_history = task->rewrite.kind == REWRITE_MERGE,
                              .since = task->rewrite.snapshot};
    Mappings mappings = {0};

    table.columns = task->columns;
    table.column_count = task->column_count;
    json_begin_member_array(out, "files");
    VECTOR_EACH (source, &task->sources) {
        PlannedFile planned = {.file = source->file,
                               .delete_files = source->delete_files.items,
                               .delete_file_count = source->delete_files.count,
                               .deletes = source->inlined_deletes.items,
                               .delete_count = source->inlined_deletes.count,
                               .mapping = source->mapping};
        ResolvedFile resolved;

        if (!resolve_file(&options, task->arena, &planned, &resolved, error))
            return false;
        mappings_add_copy(task->arena, &mappings, source->mapping);
        if (options.with_history)
            encode_file_history(out, &resolved, options.snapshot);
        else
            encode_file(out, &resolved, NULL);
    }
    json_end_array(out);
    encode_mappings(out, &mappings);
    return true;
}

static void write_part(JsonWriter *out, const Task *task, const Part *part)
{
    json_write_optional_text(out, "data_file_path", part->data_file_path);
    if (part->data_file_path == NULL)
        json_write_member_bool(out, "keep_order", part->keeps_order);
    json_begin_member_array(out, part->data_file_path == NULL ? "rows" : "positions");
    VECTOR_EACH (row, &part->rows) {
        json_begin_array(out);
        for (size_t i = 0; i < task->column_count; i++)
            value_write_json(out, &task->columns[i], &row->values[i]);
        json_write_int(out, row->row_id);
        json_write_int(out, row->life.begin);
        json_end_array(out);
    }
    VECTOR_EACH (item, &part->positions) {
        json_begin_array(out);
        json_write_int(out, item->position);
        json_write_int(out, item->snapshot);
        json_end_array(out);
    }
    json_end_array(out);
}

static void write_lease(JsonWriter *out, const char *id, int64_t expires_at)
{
    json_write_member_text(out, "id", id);
    json_write_key(out, "expires_at");
    time_write_json(out, expires_at);
}

static bool write_task(JsonWriter *out, const Task *task, Error *error)
{
    json_begin_object(out);
    write_lease(out, task->rewrite.task_id, task->expires_at);
    json_write_member_text(out, "kind", REWRITE_KIND_NAMES[task->rewrite.kind]);
    json_write_member_text(out, "table", task->table.version->text);
    json_write_member_int(out, "table_id", task->table.id);
    json_write_member_int(out, "snapshot", task->rewrite.snapshot);
    json_write_member_text(out, "compression", task_compression(task));
    json_begin_member_array(out, "columns");
    for (size_t i = 0; i < task->column_count; i++)
        encode_column(out, task->arena, &task->columns[i]);
    json_end_array(out);
    json_begin_member_array(out, "decimal_columns");
    VECTOR_EACH (min_count, &task->min_counts) {
        if (min_count->needs_decimal)
            json_write_int(out, min_count->column_id);
    }
    json_end_array(out);
    write_order(out, task);
    if (!write_sources(out, task, error))
        return false;
    json_begin_member_array(out, "outputs");
    for (size_t i = 0; i < task->rewrite.outputs.count; i++) {
        json_begin_object(out);
        json_write_member_text(out, "path", task_output_path(task, &task->rewrite.outputs.items[i]));
        json_write_member_int(out, "record_count", task->rewrite.outputs.items[i].row_count);
        if (i < task->parts.count)
            write_part(out, task, &task->parts.items[i]);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}

static bool take(TaskSearch *search, Task *task, Error *error)
{
    Leasing *leasing = CONTAINER_OF(search, Leasing, search);
    Arena *arena = leasing->call->arena;
    bool leased;

    if (!task_lease(search->db, task, NONE, leasing->expires_at, &leased, error))
        return false;
    if (leased)
        *VECTOR_ADD(arena, &leasing->leased) = arena_copy_text(arena, task->rewrite.task_id);
    if (leased && !write_task(leasing->out, task, error))
        return false;
    /* A table's inlined rows are leased to one task at a time. */
    search->enough = (int64_t)leasing->leased.count == leasing->wanted || leasing->out->out->size > REPLY_BYTES ||
                     task->rewrite.kind == REWRITE_FLUSH_ROWS;
    return true;
}

static void skip(TaskSearch *search, const char *table, const char *reason)
{
    Leasing *leasing = CONTAINER_OF(search, Leasing, search);

    (void)table;
    if (leasing->reasons.count < REASON_LIMIT)
        *VECTOR_ADD(leasing->call->arena, &leasing->reasons) = arena_copy_text(leasing->call->arena, reason);
    else
        search->enough = true;
}

static bool read_expiry(Call *call, const char *lease, int64_t *expires_at)
{
    int64_t micros;

    if (!duration_parse(call->arena, lease, &micros, &call->error))
        return error_under_key(&call->error, "lease");
    *expires_at = clock_wall_micros() + micros;
    if (micros > 0 && micros <= LONGEST_LEASE_MICROS)
        return true;
    error_fill(&call->error, ERROR_INVALID_REQUEST, "a lease is longer than nothing, and within the limit of 7 days");
    return error_under_key(&call->error, "lease");
}

static bool decode_leasing(Leasing *leasing, JobType *type)
{
    Call *call = leasing->call;
    Error *error = &call->error;
    const char *type_text = NULL;
    const char *table = NULL;
    const char *lease = DEFAULT_LEASE;
    const JsonMember members[] = {
        {"type", MEMBER_TEXT, &type_text, true},
        {"table", MEMBER_TEXT, &table, true},
        {"limit", MEMBER_COUNT, &leasing->wanted, false},
        {"lease", MEMBER_TEXT, &lease, false},
        {"purge", MEMBER_BOOL, &leasing->search.purge, false},
    };

    if (!json_read_members(call->body, members, COUNT_OF(members), error))
        return false;
    if (!decode_job_type(type_text, type, error) || *type > JOB_COMPACT) {
        error_fill(error, ERROR_INVALID_REQUEST, "a task's type is flush or compact");
        return error_under_key(error, "type");
    }
    if (leasing->wanted < 1 || leasing->wanted > LEASE_LIMIT) {
        error_fill(error, ERROR_INVALID_REQUEST, "limit must be from 1 to %d tasks", LEASE_LIMIT);
        return error_under_key(error, "limit");
    }
    call->subject = arena_printf(call->arena, "%s %s", JOB_TYPE_NAMES[*type], table);
    return read_expiry(call, lease, &leasing->expires_at) &&
           get_administered_table(call, leasing->search.db, table, &leasing->search.table_id);
}

bool lease_tasks(Call *call, DbConnection *db, JsonWriter *out)
{
    Leasing leasing = {.search = {.lake = &call->lake->context, .db = db, .take = take, .skip = skip},
                       .call = call,
                       .out = out,
                       .wanted = 1};
    JobType type;

    if (!decode_leasing(&leasing, &type) || !ownership_check(call->lake->context.ownership, &call->error))
        return false;
    db_remove_stale_tasks(db, false);
    json_begin_object(out);
    json_begin_member_array(out, "tasks");
    if (!db_flush(db, &call->error) ||
        !(type == JOB_FLUSH ? search_flush_tasks : search_compaction_tasks)(&leasing.search, &call->error)) {
        /* Nobody will hear of them. */
        VECTOR_EACH (id, &leasing.leased)
            db_remove_task(db, *id, ARENA_NEW(call->arena, bool));
        return false;
    }
    json_end_array(out);
    json_begin_member_array(out, "skipped");
    VECTOR_EACH (reason, &leasing.reasons)
        json_write_text(out, *reason);
    json_end_array(out);
    json_end_object(out);
    return true;
}

/* Fails with not_found if the lease has ended, or is a job's or on a table that the caller is no admin of. */
static bool find_task(Call *call, DbConnection *db, TaskRecord *record)
{
    ObjectLabel label;
    bool is_admin = false;

    db_read_task(db, call->arena, call->parameter, record);
    if (!db_flush(db, &call->error) || (record->id != NULL && record->job_id == NONE &&
                                        !get_is_admin_of(call, db, record->table_id, &label, &is_admin)))
        return false;
    if (is_admin)
        call->subject =
            arena_printf(call->arena, "task %s of %s", record->id, label.name == NULL ? "a dropped table" : label.name);
    return is_admin || error_set(&call->error, ERROR_NOT_FOUND, "there is no such task, or its lease has ended");
}

static bool answer_with_lease(Call *call, DbConnection *db, JsonWriter *out, const bool *found, int64_t expires_at)
{
    if (!db_flush(db, &call->error))
        return false;
    json_begin_object(out);
    write_lease(out, call->parameter, expires_at);
    json_end_object(out);
    return *found || error_set(&call->error, ERROR_NOT_FOUND, "the task's lease has just ended");
}

bool renew_task(Call *call, DbConnection *db, JsonWriter *out)
{
    const char *lease = DEFAULT_LEASE;
    TaskRecord record;
    int64_t expires_at;
    bool renewed;

    if (!json_read_members(call->body,
                           &(JsonMember){.name = "lease", .kind = MEMBER_TEXT, .target = &lease, .required = false}, 1,
                           &call->error) ||
        !read_expiry(call, lease, &expires_at) || !find_task(call, db, &record))
        return false;
    db_renew_task(db, record.id, expires_at, &renewed);
    return answer_with_lease(call, db, out, &renewed, expires_at);
}

bool release_task(Call *call, DbConnection *db, JsonWriter *out)
{
    TaskRecord record;
    bool removed;

    if (!find_task(call, db, &record))
        return false;
    db_remove_task(db, record.id, &removed);
    return answer_with_lease(call, db, out, &removed, clock_wall_micros());
}

/* A resend finds the lease gone, and the first reply under the task's key. */
static bool replay(Call *call, DbConnection *db, const char *key, const CommitResult **result)
{
    /* A task's commit is recorded under no caller, and the rights of whoever resends it are checked on its reply. */
    KeyLookup lookup = {.arena = call->arena, .asked = {.key = key, .caller = ""}, .error = &(Error){0}};

    if (!idempotency_find_result(db, &lookup, result)) {
        call->error = *lookup.error;
        return false;
    }
    return *result != NULL && idempotency_check_readable(db, call->arena, call->rights, *result, &call->error);
}

bool commit_task(Call *call, DbConnection *db, JsonWriter *out)
{
    const char *key = task_commit_key(call->arena, call->parameter);
    const char *author = NULL;
    const CommitResult *result;
    TaskRecord record;
    Task task;

    if (!json_read_members(call->body,
                           &(JsonMember){.name = "author", .kind = MEMBER_TEXT, .target = &author, .required = false},
                           1, &call->error) ||
        !text_check_length("author", author, &call->error))
        return false;
    bool committed = find_task(call, db, &record)
                         ? task_load(db, call->arena, &record, &task, &call->error) &&
                               task_commit(&call->lake->context, &task, author, key, &result, &call->error)
                         : call->error.code == ERROR_NOT_FOUND && replay(call, db, key, &result);

    if (committed)
        commit_result_write_json(out, result);
    return committed;
}
