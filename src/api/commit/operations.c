/* A commit's operations, from JSON to the model. */
#include <string.h>

#include "api/codec/codec.h"
#include "api/codec/requests.h"
#include "definitions.h"
#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"

#define PARTITION_KEY_LIMIT 100
#define SORT_KEY_LIMIT 100

/* Each operation's members. One that is followed by `!` is required. */
static const struct {
    const char *name;
    OperationKind kind;
    const char *members;
} OPERATIONS[] = {
    {"create_schema", OP_CREATE_SCHEMA, "schema! if_not_exists"},
    {"drop_schema", OP_DROP_SCHEMA, "schema! if_exists"},
    {"create_table", OP_CREATE_TABLE, "table! columns! partition_by sort_by comment uuid if_not_exists replace"},
    {"drop_table", OP_DROP_TABLE, "table! table_id if_exists"},
    {"rename_table", OP_RENAME_TABLE, "table! table_id to!"},
    {"add_column", OP_ADD_COLUMN,
     "table! table_id column! type! children default default_is_expression nullable comment if_not_exists"},
    {"drop_column", OP_DROP_COLUMN, "table! table_id column! if_exists"},
    {"rename_column", OP_RENAME_COLUMN, "table! table_id column! to!"},
    {"alter_column", OP_ALTER_COLUMN, "table! table_id column! type default default_is_expression nullable"},
    {"set_partitioning", OP_SET_PARTITIONING, "table! table_id partition_by!"},
    {"set_sorting", OP_SET_SORTING, "table! table_id sort_by!"},
    {"set_comment", OP_SET_COMMENT, "table table_id view column comment"},
    {"set_option", OP_SET_OPTION, "name! value schema table table_id"},
    {"create_view", OP_CREATE_VIEW, "view! sql! dialect column_aliases comment replace if_not_exists"},
    {"drop_view", OP_DROP_VIEW, "view! if_exists"},
    {"rename_view", OP_RENAME_VIEW, "view! to!"},
    {"create_macro", OP_CREATE_MACRO, "macro! implementations! replace if_not_exists"},
    {"drop_macro", OP_DROP_MACRO, "macro! if_exists"},
    {"create_tag", OP_CREATE_TAG, "tag! snapshot snapshot_time replace"},
    {"drop_tag", OP_DROP_TAG, "tag! if_exists"},
    {"append_files", OP_APPEND_FILES, "table! table_id files!"},
    {"import_files", OP_IMPORT_FILES, "table! table_id paths! create allow_missing ignore_extra_columns"},
    {"insert_rows", OP_INSERT_ROWS, "table! table_id rows! row_ids"},
    {"delete_rows", OP_DELETE_ROWS, "table! table_id files row_ids"},
    {"add_delete_files", OP_ADD_DELETE_FILES, "table! table_id files!"},
    {"drop_files", OP_DROP_FILES, "table! table_id file_ids!"},
    {"truncate_table", OP_TRUNCATE_TABLE, "table! table_id"},
    {"restore_table", OP_RESTORE_TABLE, "table! table_id to_snapshot to_snapshot_time to_timestamp to_tag"},
};

const char *operation_name(OperationKind kind)
{
    for (size_t i = 0; i < COUNT_OF(OPERATIONS); i++) {
        if (OPERATIONS[i].kind == kind)
            return OPERATIONS[i].name;
    }
    return "other";
}

/* The members that need more decoding than their JSON type. */
typedef struct {
    const char *op, *schema, *table;
    json_t *columns, *partition_by, *sort_by, *files, *paths, *row_ids, *file_ids;
    RawChoice target;
    RawDefinition definition;
} Raw;

static bool find_operation(json_t *json, size_t *index, Error *error)
{
    const char *name = json_string_value(json_object_get(json, "op"));
    Suggestion suggestion = {.typed = name};

    if (name == NULL) {
        error_fill(error, ERROR_INVALID_REQUEST, "an operation is an object whose \"op\" names it");
        return json_is_object(json) && error_under_key(error, "op");
    }
    for (*index = 0; *index < COUNT_OF(OPERATIONS); ++*index) {
        if (text_same_name(OPERATIONS[*index].name, name))
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(OPERATIONS); i++)
        suggestion_offer(&suggestion, OPERATIONS[i].name);
    error_fill(error, ERROR_INVALID_REQUEST, "there is no operation \"%s\"", name);
    if (suggestion.best != NULL)
        error_fill_hint(error, "did you mean \"%s\"?", suggestion.best);
    return error_under_key(error, "op");
}

static bool read_members(json_t *json, const char *wanted, Operation *operation, Raw *raw, Error *error)
{
    const JsonMember all[] = {
        {"op", MEMBER_TEXT, &raw->op, true},
        {"table", MEMBER_TEXT, &raw->table, false},
        {"table_id", MEMBER_COUNT, &operation->table_id, false},
        {"rows", MEMBER_ARRAY, &operation->rows, false},
        {"files", MEMBER_ARRAY, &raw->files, false},
        {"row_ids", MEMBER_ARRAY, &raw->row_ids, false},
        {"file_ids", MEMBER_ARRAY, &raw->file_ids, false},
        {"schema", MEMBER_TEXT, &raw->schema, false},
        {"columns", MEMBER_ARRAY, &raw->columns, false},
        {"partition_by", MEMBER_ARRAY, &raw->partition_by, false},
        {"sort_by", MEMBER_ARRAY, &raw->sort_by, false},
        {"comment", MEMBER_TEXT, &operation->comment, false},
        {"uuid", MEMBER_TEXT, &operation->uuid, false},
        {"if_not_exists", MEMBER_BOOL, &operation->if_not_exists, false},
        {"if_exists", MEMBER_BOOL, &operation->if_exists, false},
        {"to_snapshot", MEMBER_COUNT, &raw->target.id, false},
        {"to_snapshot_time", MEMBER_TEXT, &raw->target.time_of_id, false},
        {"to_timestamp", MEMBER_TEXT, &raw->target.timestamp, false},
        {"to_tag", MEMBER_TEXT, &raw->target.tag, false},
        {"replace", MEMBER_BOOL, &operation->replace, false},
        {"column", MEMBER_TEXT, &operation->column, false},
        {"to", MEMBER_TEXT, &operation->to, false},
        {"type", MEMBER_TEXT, &operation->type, false},
        {"default", MEMBER_ANY, &operation->default_value, false},
        {"default_is_expression", MEMBER_BOOL, &operation->default_is_expression, false},
        {"nullable", MEMBER_ANY, &raw->definition.nullable, false},
        {"children", MEMBER_ARRAY, &raw->definition.children, false},
        {"view", MEMBER_TEXT, &raw->definition.view, false},
        {"sql", MEMBER_TEXT, &raw->definition.sql, false},
        {"dialect", MEMBER_TEXT, &raw->definition.dialect, false},
        {"column_aliases", MEMBER_ARRAY, &raw->definition.column_aliases, false},
        {"macro", MEMBER_TEXT, &raw->definition.macro, false},
        {"implementations", MEMBER_ARRAY, &raw->definition.implementations, false},
        {"name", MEMBER_TEXT, &operation->option, false},
        {"value", MEMBER_ANY, &operation->value, false},
        {"tag", MEMBER_TEXT, &operation->tag, false},
        {"snapshot", MEMBER_COUNT, &raw->target.id, false},
        {"snapshot_time", MEMBER_TEXT, &raw->target.time_of_id, false},
        {"paths", MEMBER_ARRAY, &raw->paths, false},
        {"create", MEMBER_BOOL, &operation->create, false},
        {"allow_missing", MEMBER_BOOL, &operation->fit.allow_missing, false},
        {"ignore_extra_columns", MEMBER_BOOL, &operation->fit.ignore_extra_columns, false},
    };
    JsonMember members[COUNT_OF(all)] = {all[0]};
    size_t count = 1;

    for (const char *at = wanted; *at != '\0'; at += strspn(at, "! ")) {
        Bytes name = {at, strcspn(at, "! ")};
        size_t i = 1;

        while (i + 1 < COUNT_OF(all) && bytes_compare(bytes_of(all[i].name), name) != 0)
            i++;
        at += name.size;
        members[count] = all[i];
        members[count++].required = *at == '!';
    }
    return json_read_members(json, members, count, error);
}

/* What an item of `files` is depends on the operation. */
static bool decode_files_item(Arena *arena, json_t *json, Operation *operation, Error *error)
{
    if (operation->kind == OP_DELETE_ROWS)
        return decode_deleted_positions(arena, json, VECTOR_ADD(arena, &operation->deletes), error);
    if (operation->kind == OP_ADD_DELETE_FILES)
        return decode_delete_file(json, VECTOR_ADD(arena, &operation->deletes), error);
    return decode_file(arena, json, VECTOR_ADD(arena, &operation->files), error);
}

static bool decode_lists(Arena *arena, const Raw *raw, Operation *operation, Error *error)
{
    if (!decode_check_count("partition_by", raw->partition_by, PARTITION_KEY_LIMIT, error) ||
        !decode_check_count("sort_by", raw->sort_by, SORT_KEY_LIMIT, error))
        return false;
    for (size_t i = 0; i < json_array_size(raw->columns); i++) {
        if (!decode_column(arena, json_array_get(raw->columns, i), VECTOR_ADD(arena, &operation->columns), error))
            return error_under_item(error, "columns", i);
    }
    for (size_t i = 0; i < json_array_size(raw->partition_by); i++) {
        if (!decode_partition_key(arena, json_array_get(raw->partition_by, i),
                                  VECTOR_ADD(arena, &operation->partition_by), error))
            return error_under_item(error, "partition_by", i);
    }
    for (size_t i = 0; i < json_array_size(raw->sort_by); i++) {
        if (!decode_sort_key(arena, json_array_get(raw->sort_by, i), VECTOR_ADD(arena, &operation->sort_by), error))
            return error_under_item(error, "sort_by", i);
    }
    for (size_t i = 0; i < json_array_size(raw->files); i++) {
        if (!decode_files_item(arena, json_array_get(raw->files, i), operation, error))
            return error_under_item(error, "files", i);
    }
    return decode_ids(arena, "row_ids", raw->row_ids, &operation->row_ids, error) &&
           decode_ids(arena, "file_ids", raw->file_ids, &operation->file_ids, error) &&
           decode_texts(arena, "paths", raw->paths, &operation->paths, error);
}

static bool refuse_empty(const char *key, const json_t *array, Error *error)
{
    if (array == NULL || json_array_size(array) > 0)
        return true;
    error_fill(error, ERROR_INVALID_REQUEST, "\"%s\" must not be empty", key);
    return error_under_key(error, key);
}

static bool decode_target(Arena *arena, const RawChoice *raw, Operation *operation, Error *error)
{
    if (operation->kind != OP_RESTORE_TABLE)
        return decode_snapshot_choice(arena, "", raw, &operation->target, error);
    if ((raw->id != NONE) + (raw->timestamp != NULL) + (raw->tag != NULL) != 1)
        return error_set(error, ERROR_INVALID_REQUEST, "give exactly one of to_snapshot, to_timestamp and to_tag");
    bool decoded = decode_snapshot_choice(arena, "to_", raw, &operation->target, error);

    operation->target.is_position = true;
    return decoded;
}

bool decode_operation(Arena *arena, json_t *json, Operation *operation, Error *error)
{
    Raw raw = {.target.id = NONE};
    size_t index;

    if (!find_operation(json, &index, error))
        return false;
    *operation = (Operation){.kind = OPERATIONS[index].kind, .table_id = NONE};
    return read_members(json, OPERATIONS[index].members, operation, &raw, error) &&
           decode_target(arena, &raw.target, operation, error) &&
           (raw.table == NULL || decode_object_name(arena, "table", raw.table, &operation->table, error)) &&
           (raw.schema == NULL || schema_name_parse(arena, raw.schema, &operation->schema, error) ||
            error_under_key(error, "schema")) &&
           refuse_empty("columns", raw.columns, error) && refuse_empty("paths", raw.paths, error) &&
           decode_lists(arena, &raw, operation, error) &&
           decode_definition(arena, json, &raw.definition, operation, error);
}

const char *describe_operations(Arena *arena, const CommitRequest *commit, size_t limit)
{
    Buffer text = {0};

    VECTOR_EACH (operation, &commit->operations) {
        const char *names[] = {operation->table.text, operation->view.text, operation->macro.text, operation->tag,
                               operation->schema.count > 0 ? name_join(arena, &operation->schema, NULL) : NULL};

        if (text.size > limit) {
            buffer_printf(&text, ", and %td more", commit->operations.items + commit->operations.count - operation);
            break;
        }
        buffer_add_text(&text, text.size == 0 ? "" : ", ");
        buffer_add_text(&text, operation_name(operation->kind));
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (names[i] != NULL)
                buffer_printf(&text, " %s", names[i]);
        }
    }
    return buffer_finish(&text, arena);
}
