/* A task's plan, to and from its stored form. */
#include "task_plans.h"

#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/json.h"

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

const char *stored_plan_write(Arena *arena, const TaskRecord *task)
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
    VECTOR_EACH (leaf, &task->leaves)
        write_numbers(&writer, (int64_t[]){leaf->column_id, leaf->min_values, leaf->may_have_nan, leaf->needs_decimal},
                      4);
    json_end_array(&writer);
    json_begin_member_array(&writer, "outputs");
    VECTOR_EACH (output, &rewrite->outputs)
        write_output(&writer, output);
    json_end_array(&writer);
    json_end_object(&writer);
    return buffer_finish(&text, arena);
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

void stored_plan_read(Arena *arena, const char *text, TaskRecord *task)
{
    Rewrite *rewrite = &task->rewrite;
    json_t *json;

    if (!json_parse(arena, bytes_of(text), SIZE_MAX, &json, &(Error){0})) {
        rewrite->kind = REWRITE_KIND_COUNT;
        return;
    }
    json_t *files = json_object_get(json, "files");
    json_t *leaves = json_object_get(json, "floors");
    json_t *outputs = json_object_get(json, "outputs");

    rewrite->kind = 0;
    while (rewrite->kind < REWRITE_KIND_COUNT &&
           !text_equal(REWRITE_KIND_NAMES[rewrite->kind], json_string_value(json_object_get(json, "kind"))))
        rewrite->kind++;
    rewrite->snapshot = number_at(json, "snapshot");
    rewrite->inlined_table = json_string_value(json_object_get(json, "inlined_table"));
    rewrite->deletes_digest = (uint64_t)number_at(json, "deletes");
    task->layout_snapshot = number_at(json, "layout");
    for (size_t i = 0; i < json_array_size(files); i++)
        *VECTOR_ADD(arena, &rewrite->file_ids) = item_at(files, i);
    for (size_t i = 0; i < json_array_size(leaves); i++) {
        json_t *leaf = json_array_get(leaves, i);

        *VECTOR_ADD(arena, &task->leaves) = (ExpectedLeaf){.column_id = item_at(leaf, 0),
                                                           .min_values = item_at(leaf, 1),
                                                           .may_have_nan = item_at(leaf, 2) != 0,
                                                           .needs_decimal = item_at(leaf, 3) != 0};
    }
    for (size_t i = 0; i < json_array_size(outputs); i++)
        read_output(arena, json_array_get(outputs, i), VECTOR_ADD(arena, &rewrite->outputs));
}
