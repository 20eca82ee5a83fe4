/* A task between its planning and its commit: what is stored of it, and the commit itself. */
#include "tarn/base/clock.h"
#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/base/thread.h"
#include "task.h"

static void write_numbers(JsonWriter *writer, const int64_t *numbers, size_t count)
{
    json_begin_array(writer);
    for (size_t i = 0; i < count; i++)
        json_write_int(writer, numbers[i]);
    json_end_array(writer);
}

static void write_output(JsonWriter *writer, const RewriteOutput *output)
{
    json_begin_object(writer);
    json_write_member_text(writer, "name", output->name);
    json_write_member_int(writer, "deletes", output->is_delete_file);
    json_write_member_int(writer, "rows", output->row_count);
    json_write_member_int(writer, "digest", (int64_t)output->digest);
    json_write_member_int(writer, "first", output->snapshots.first);
    json_write_member_int(writer, "last", output->snapshots.last);
    json_write_member_int(writer, "data_file", output->data_file_id);
    json_write_member_int(writer, "partition", output->partition_id);
    json_begin_member_array(writer, "values");
    VECTOR_EACH (value, &output->partition_values)
        json_write_text(writer, *value);
    json_end_array(writer);
    json_end_object(writer);
}

static const char *write_expectation(const Task *task)
{
    const Rewrite *rewrite = &task->rewrite;
    Buffer text = {0};
    JsonWriter writer = {.out = &text};

    json_begin_object(&writer);
    json_write_member_text(&writer, "kind", REWRITE_KIND_NAMES[rewrite->kind]);
    json_write_member_int(&writer, "snapshot", rewrite->snapshot);
    json_write_member_int(&writer, "layout", task->layout_snapshot);
    json_write_member_text(&writer, "inlined_table", rewrite->inlined_table);
    json_write_member_int(&writer, "deletes", (int64_t)rewrite->deletes_digest);
    json_write_key(&writer, "files");
    write_numbers(&writer, rewrite->file_ids.items, rewrite->file_ids.count);
    json_begin_member_array(&writer, "floors");
    VECTOR_EACH (min_count, &task->min_counts)
        write_numbers(&writer,
                      (int64_t[]){min_count->column_id, min_count->least_values, min_count->may_have_nan,
                                  min_count->needs_decimal},
                      4);
    json_end_array(&writer);
    json_begin_member_array(&writer, "outputs");
    VECTOR_EACH (output, &rewrite->outputs)
        write_output(&writer, output);
    json_end_array(&writer);
    json_end_object(&writer);
    return buffer_finish(&text, task->arena);
}

bool task_lease(DbConnection *db, Task *task, int64_t job_id, int64_t expires_at, bool *leased, Error *error)
{
    const Rewrite *rewrite = &task->rewrite;
    IdList claims =
        rewrite->kind == REWRITE_FLUSH_ROWS ? (IdList){&(int64_t){INLINED_ROWS_CLAIM}, 1, 1} : rewrite->file_ids;

    task->expires_at = expires_at;
    return db_add_task(db,
                       &(TaskRecord){.id = rewrite->task_id,
                                     .table_id = rewrite->table_id,
                                     .job_id = job_id,
                                     .file_ids = claims,
                                     .expectation = write_expectation(task),
                                     .expires_at = expires_at},
                       leased, error);
}

static int64_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static int64_t item_at(const json_t *array, size_t index)
{
    return json_integer_value(json_array_get(array, index));
}

static void read_output(Arena *arena, const json_t *json, RewriteOutput *output)
{
    json_t *values = json_object_get(json, "values");

    *output = (RewriteOutput){.name = json_string_value(json_object_get(json, "name")),
                              .is_delete_file = number_at(json, "deletes") != 0,
                              .row_count = number_at(json, "rows"),
                              .digest = (uint64_t)number_at(json, "digest"),
                              .snapshots = {number_at(json, "first"), number_at(json, "last")},
                              .data_file_id = number_at(json, "data_file"),
                              .partition_id = number_at(json, "partition")};
    for (size_t i = 0; i < json_array_size(values); i++)
        *VECTOR_ADD(arena, &output->partition_values) = json_string_value(json_array_get(values, i));
}

static bool read_expectation(const char *text, Task *task, Error *error)
{
    Rewrite *rewrite = &task->rewrite;
    json_t *json;

    if (!json_parse(task->arena, bytes_of(text), SIZE_MAX, &json, error))
        return false;
    json_t *files = json_object_get(json, "files");
    json_t *min_counts = json_object_get(json, "floors");
    json_t *outputs = json_object_get(json, "outputs");

    while (rewrite->kind < REWRITE_KIND_COUNT &&
           !text_equal(REWRITE_KIND_NAMES[rewrite->kind], json_string_value(json_object_get(json, "kind"))))
        rewrite->kind++;
    rewrite->snapshot = number_at(json, "snapshot");
    rewrite->inlined_table = json_string_value(json_object_get(json, "inlined_table"));
    rewrite->deletes_digest = (uint64_t)number_at(json, "deletes");
    task->layout_snapshot = number_at(json, "layout");
    for (size_t i = 0; i < json_array_size(files); i++)
        *VECTOR_ADD(task->arena, &rewrite->file_ids) = item_at(files, i);
    for (size_t i = 0; i < json_array_size(min_counts); i++) {
        json_t *min_count = json_array_get(min_counts, i);

        *VECTOR_ADD(task->arena, &task->min_counts) = (MinValueCount){.column_id = item_at(min_count, 0),
                                                                      .least_values = item_at(min_count, 1),
                                                                      .may_have_nan = item_at(min_count, 2) != 0,
                                                                      .needs_decimal = item_at(min_count, 3) != 0};
    }
    for (size_t i = 0; i < json_array_size(outputs); i++)
        read_output(task->arena, json_array_get(outputs, i), VECTOR_ADD(task->arena, &rewrite->outputs));
    return rewrite->kind < REWRITE_KIND_COUNT ||
           error_set(error, ERROR_UNSUPPORTED, "a newer Tarn has planned this task");
}

bool task_load(DbConnection *db, Arena *arena, const TaskRecord *record, Task *task, Error *error)
{
    TableState state;
    bool loaded = table_state_load(db, arena, record->table_id, &state, error);

    db_rollback(db);
    *task = (Task){.arena = arena,
                   .rewrite = {.task_id = record->id, .table_id = record->table_id},
                   .table = state.table,
                   .expires_at = record->expires_at};
    if (!loaded || !read_expectation(record->expectation, task, error))
        return false;
    if (!state.is_live)
        return error_set(error, ERROR_CONFLICT, "the task's table has been dropped");
    task->columns = history_columns_at(arena, state.history, task->layout_snapshot, &task->column_count);
    return true;
}

const char *task_commit_key(Arena *arena, const char *task_id)
{
    return arena_printf(arena, "tarn-task-%s", task_id);
}

typedef struct {
    CommitSubmission commit;
    pthread_mutex_t mutex;
    pthread_cond_t decided;
    bool is_decided;
} AwaitedCommit;

static void note_outcome(WorkItem *job)
{
    AwaitedCommit *awaited = CONTAINER_OF(job, AwaitedCommit, commit.done);

    pthread_mutex_lock(&awaited->mutex);
    awaited->is_decided = true;
    pthread_cond_signal(&awaited->decided);
    pthread_mutex_unlock(&awaited->mutex);
}

bool task_commit(const LakeContext *lake, Task *task, const char *author, const char *key, const CommitResult **result,
                 Error *error)
{
    const TableVersion *version = task->table.version;
    bool is_flush = task->rewrite.kind <= REWRITE_FLUSH_DELETES;
    Operation operation = {.kind = OP_REWRITE,
                           .table = {version->schema.name, version->name, version->text},
                           .table_id = task->table.id,
                           .rewrite = &task->rewrite};
    CommitRequest request = {.base_snapshot = NONE,
                             .note = {.author = author, .message = is_flush ? "flush" : "compaction"},
                             .operations = {.items = &operation, .count = 1},
                             .key = {.text = key, .arrived_at = clock_monotonic_micros()}};
    AwaitedCommit awaited = {
        .commit = {.arena = task->arena, .request = &request, .caller = "", .done.run = note_outcome, .error = error},
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .decided = PTHREAD_COND_INITIALIZER,
    };

    if (!task_verify(lake, task, error))
        return false;
    text_sha256(bytes_of(task->rewrite.task_id), request.key.request_hash);
    committer_submit(lake->committer, &awaited.commit);
    pthread_mutex_lock(&awaited.mutex);
    while (!awaited.is_decided)
        pthread_cond_wait(&awaited.decided, &awaited.mutex);
    pthread_mutex_unlock(&awaited.mutex);
    pthread_cond_destroy(&awaited.decided);
    pthread_mutex_destroy(&awaited.mutex);
    *result = awaited.commit.result;
    if (*result != NULL)
        return true;
    error->pointer[0] = '\0';
    error->code = error_is_unknown_name(error) ? ERROR_CONFLICT : error->code;
    return false;
}
