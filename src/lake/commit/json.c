/* A commit's result to and from JSON. */
#include "tarn/lake/commit/json.h"

#include "tarn/lake/json.h"
#include "tarn/value/json.h"

/* A replay repeats the first reply byte for byte, so the order of these members must never change. */
static const struct {
    const char *key;
    size_t offset;
} NUMBERS[] = {
    {"schema_id", offsetof(OperationResult, schema_id)},
    {"table_id", offsetof(OperationResult, table_id)},
    {"view_id", offsetof(OperationResult, view_id)},
    {"macro_id", offsetof(OperationResult, macro_id)},
    {"column_id", offsetof(OperationResult, column_id)},
    {"partition_id", offsetof(OperationResult, partition_id)},
    {"first_file_id", offsetof(OperationResult, first_file_id)},
    {"files", offsetof(OperationResult, files)},
    {"rows", offsetof(OperationResult, rows)},
    {"first_row_id", offsetof(OperationResult, first_row_id)},
    {"inlined_rows", offsetof(OperationResult, inlined_rows)},
    {"to_snapshot", offsetof(OperationResult, restore.to_snapshot)},
    {"files_added", offsetof(OperationResult, restore.files_added)},
    {"files_removed", offsetof(OperationResult, restore.files_removed)},
    {"files_not_found", offsetof(OperationResult, restore.files_not_found)},
    {"inlined_rows_added", offsetof(OperationResult, restore.inlined_rows_added)},
    {"inlined_rows_removed", offsetof(OperationResult, restore.inlined_rows_removed)},
};

static void write_operation(JsonWriter *writer, const OperationResult *result)
{
    json_begin_object(writer);
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++)
        json_write_optional_int(writer, NUMBERS[i].key,
                                *(const int64_t *)(const void *)((const char *)result + NUMBERS[i].offset));
    if (result->created != TRUTH_UNKNOWN)
        json_write_member_bool(writer, "created", result->created == TRUTH_TRUE);
    if (result->option.is_present)
        json_write_member_text(writer, "value", result->option.value);
    json_end_object(writer);
}

void commit_result_write_members(JsonWriter *writer, const CommitResult *result)
{
    json_begin_member_object(writer, "snapshot");
    json_write_member_int(writer, "id", result->snapshot_id);
    if (result->snapshot_time != NONE) {
        json_write_key(writer, "time");
        time_write_json(writer, result->snapshot_time);
    }
    json_end_object(writer);
    json_begin_member_array(writer, "results");
    VECTOR_EACH (operation, &result->operations)
        write_operation(writer, operation);
    json_end_array(writer);
    if (result->receipt != NULL) {
        json_write_member_text(writer, "receipt", result->receipt);
        json_begin_member_array(writer, "targets");
        VECTOR_EACH (target, &result->targets)
            json_write_text(writer, *target);
        json_end_array(writer);
    }
}

void commit_result_write_json(JsonWriter *writer, const CommitResult *result)
{
    json_begin_object(writer);
    commit_result_write_members(writer, result);
    json_end_object(writer);
}

static void read_operation(const json_t *json, OperationResult *result)
{
    const json_t *created = json_object_get(json, "created");
    const json_t *value = json_object_get(json, "value");

    *result = EMPTY_OPERATION_RESULT;
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        const json_t *number = json_object_get(json, NUMBERS[i].key);

        if (json_is_integer(number))
            *(int64_t *)(void *)((char *)result + NUMBERS[i].offset) = json_integer_value(number);
    }
    if (json_is_boolean(created))
        result->created = json_is_true(created) ? TRUTH_TRUE : TRUTH_FALSE;
    result->option.is_present = value != NULL;
    result->option.value = json_string_value(value);
}

static bool read_snapshot(Arena *arena, const json_t *json, CommitResult *result, Error *error)
{
    const json_t *id = json_object_get(json, "id");
    Value time;

    if (!json_is_integer(id) ||
        !value_from_json(arena, &(Column){.type.id = TYPE_TIMESTAMPTZ}, json_object_get(json, "time"), &time, error))
        return false;
    result->snapshot_id = json_integer_value(id);
    result->snapshot_time = time.is_null ? NONE : (int64_t)time.integer;
    return true;
}

bool commit_result_read_json(Arena *arena, Bytes text, CommitResult *result, Error *error)
{
    json_t *document;

    *result = (CommitResult){0};
    if (!json_parse(arena, text, SIZE_MAX, &document, error) ||
        !read_snapshot(arena, json_object_get(document, "snapshot"), result, error))
        return error_set(error, ERROR_INTERNAL, "the result that is stored under the idempotency key cannot be read");
    const json_t *operations = json_object_get(document, "results");

    for (size_t i = 0; i < json_array_size(operations); i++)
        read_operation(json_array_get(operations, i), VECTOR_ADD(arena, &result->operations));
    const json_t *targets = json_object_get(document, "targets");

    for (size_t i = 0; i < json_array_size(targets); i++)
        *VECTOR_ADD(arena, &result->targets) = json_string_value(json_array_get(targets, i));
    result->receipt = json_string_value(json_object_get(document, "receipt"));
    return true;
}
