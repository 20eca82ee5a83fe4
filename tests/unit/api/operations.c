/* Decoding the operations of a commit. The JSON in these tests is written with single quotes. */
#include "unit/unit.h"

#include <string.h>

#include "api/codec/input.h"
#include "api/commit/decoders.h"
#include "api/commit/request.h"
#include "tarn/base/text.h"

static json_t *parse(const char *text)
{
    char *copy = arena_copy_text(arena, text);
    json_t *json;
    Error error;

    for (char *quote; (quote = strchr(copy, '\'')) != NULL;)
        *quote = '"';
    ck_assert_msg(json_parse(arena, bytes_of(copy), SIZE_MAX, &json, &error), "%s: %s", text, error.message);
    return json;
}

static const Operation *decode(const char *text)
{
    Operation *operation = ARENA_NEW(arena, Operation);
    Error error;

    ck_assert_msg(decode_operation(arena, parse(text), operation, &error), "%s: %s", text, error.message);
    return operation;
}

#define KIND_OF(kind, name, Struct) kind,

START_TEST(every_kind_of_a_request_is_decoded_and_names_its_target)
{
    static const struct {
        const char *members; /* besides "op" */
        TargetKind kind;
        const char *name;
    } CASES[OPERATION_KIND_COUNT] = {
        [OP_CREATE_SCHEMA] = {"'schema':'a.b'", TARGET_SCHEMA, "a.b"},
        [OP_DROP_SCHEMA] = {"'schema':'a.b'", TARGET_SCHEMA, "a.b"},
        [OP_CREATE_TABLE] = {"'table':'t','columns':[{'name':'x','type':'int'}]", TARGET_TABLE, "main.t"},
        [OP_DROP_TABLE] = {"'table':'t'", TARGET_TABLE, "main.t"},
        [OP_RENAME_TABLE] = {"'table':'t','to':'u'", TARGET_TABLE, "main.t"},
        [OP_ADD_COLUMN] = {"'table':'t','column':'y','type':'int'", TARGET_TABLE, "main.t"},
        [OP_DROP_COLUMN] = {"'table':'t','column':'x'", TARGET_TABLE, "main.t"},
        [OP_RENAME_COLUMN] = {"'table':'t','column':'x','to':'y'", TARGET_TABLE, "main.t"},
        [OP_ALTER_COLUMN] = {"'table':'t','column':'x','nullable':true", TARGET_TABLE, "main.t"},
        [OP_SET_PARTITIONING] = {"'table':'t','partition_by':[]", TARGET_TABLE, "main.t"},
        [OP_SET_SORTING] = {"'table':'t','sort_by':[]", TARGET_TABLE, "main.t"},
        [OP_APPEND_FILES] = {"'table':'t','files':[]", TARGET_TABLE, "main.t"},
        [OP_IMPORT_FILES] = {"'table':'t','paths':['*']", TARGET_TABLE, "main.t"},
        [OP_INSERT_ROWS] = {"'table':'t','rows':[]", TARGET_TABLE, "main.t"},
        [OP_DELETE_ROWS] = {"'table':'t'", TARGET_TABLE, "main.t"},
        [OP_ADD_DELETE_FILES] = {"'table':'t','files':[]", TARGET_TABLE, "main.t"},
        [OP_DROP_FILES] = {"'table':'t','file_ids':[]", TARGET_TABLE, "main.t"},
        [OP_TRUNCATE_TABLE] = {"'table':'t'", TARGET_TABLE, "main.t"},
        [OP_RESTORE_TABLE] = {"'table':'t','to_tag':'a'", TARGET_TABLE, "main.t"},
        [OP_CLONE_TABLE] = {"'table':'s.c','from':'t','tag':'a'", TARGET_TABLE, "s.c"},
        [OP_PUBLISH_TABLE] = {"'table':'t','from':'s.c'", TARGET_TABLE, "main.t"},
        [OP_REVERT_SNAPSHOT] = {"'table':'t','snapshot':3", TARGET_TABLE, "main.t"},
        [OP_SET_COMMENT] = {"'view':'v','comment':null", TARGET_VIEW, "main.v"},
        [OP_SET_OPTION] = {"'name':'auto_compact','value':true,'schema':'s'", TARGET_SCHEMA, "s"},
        [OP_CREATE_VIEW] = {"'view':'v','sql':'SELECT 1'", TARGET_VIEW, "main.v"},
        [OP_DROP_VIEW] = {"'view':'v'", TARGET_VIEW, "main.v"},
        [OP_RENAME_VIEW] = {"'view':'v','to':'w'", TARGET_VIEW, "main.v"},
        [OP_CREATE_MACRO] = {"'macro':'m','implementations':[{'sql':'1'}]", TARGET_MACRO, "main.m"},
        [OP_DROP_MACRO] = {"'macro':'m'", TARGET_MACRO, "main.m"},
        [OP_CREATE_TAG] = {"'tag':'a.b'", TARGET_TAG, "a.b"},
        [OP_MOVE_CONSUMER] = {"'consumer':'a.b','table_id':1,'snapshot':2,'expected_snapshot':1", TARGET_CONSUMER,
                              "a.b"},
        [OP_DROP_TAG] = {"'tag':'a.b'", TARGET_TAG, "a.b"},
    };
    static const OperationKind KINDS[] = {REQUEST_OPERATIONS(KIND_OF)};

    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        OperationKind kind = KINDS[i];

        ck_assert_msg(CASES[kind].members != NULL, "%s has no case", operation_name(kind));
        const Operation *operation =
            decode(arena_printf(arena, "{'op':'%s',%s}", operation_name(kind), CASES[kind].members));

        ck_assert_int_eq(operation->kind, kind);
        ck_assert_int_eq(operation->target.kind, CASES[kind].kind);
        ck_assert_str_eq(operation->target.name.text, CASES[kind].name);
        ck_assert_int_eq(operation->target.id, NONE);
    }
}
END_TEST

START_TEST(a_bad_operation_is_refused_with_a_pointer_to_its_fault)
{
    static const char *const CASES[][2] = {
        {"{'op':'rewrite_table','table':'t'}", "/op"},
        {"{'op':'truncate_table','table':'t','if_exists':true}", "/if_exists"},
        {"{'op':'rename_table','table':'t'}", "/to"},
        {"{'op':'drop_table','table':'t','table_id':-1}", "/table_id"},
        {"{'op':'create_table','table':'t','columns':[]}", "/columns"},
        {"{'op':'create_table','table':'t','columns':[{'name':'x','type':'int8','default':300}]}",
         "/columns/0/default"},
        {"{'op':'alter_column','table':'t','column':'x'}", ""},
        {"{'op':'alter_column','table':'t','column':'x','type':'nothing'}", "/type"},
        {"{'op':'alter_column','table':'t','column':'x','default':'1 +','default_is_expression':true}", "/default"},
        {"{'op':'set_comment','view':'v','table_id':1,'comment':'c'}", "/table_id"},
        {"{'op':'set_comment','table':'t'}", "/comment"},
        {"{'op':'set_option','name':'auto_compact','value':[]}", "/value"},
        {"{'op':'set_option','name':'auto_compact','value':true,'schema':'s','table':'t'}", ""},
        {"{'op':'create_view','view':'v','sql':'SELECT 1','replace':true,'if_not_exists':true}", ""},
        {"{'op':'restore_table','table':'t','to_snapshot':1,'to_tag':'a'}", ""},
        {"{'op':'clone_table','table':'c','from':'t','snapshot':1,'tag':'a'}", ""},
        {"{'op':'clone_table','table':'c','from':'t','timestamp':'noon'}", "/timestamp"},
        {"{'op':'publish_table','table':'t','from':'a..b'}", "/from"},
        {"{'op':'revert_snapshot','table':'t','snapshot':-1}", "/snapshot"},
        {"{'op':'delete_rows','table':'t','files':[{'file_id':1,'positions':[0,-1]}]}", "/files/0/positions/1"},
    };
    Operation operation;
    Error error;

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ck_assert_msg(!decode_operation(arena, parse(CASES[i][0]), &operation, &error), "%s", CASES[i][0]);
        ck_assert_str_eq(error.pointer, CASES[i][1]);
    }
}
END_TEST

START_TEST(a_null_default_removes_the_default_and_an_absent_one_keeps_it)
{
    const ColumnDefault *removal =
        decode("{'op':'alter_column','table':'t','column':'x','default':null,'default_is_expression':true}")
            ->alter_column.new_default;

    ck_assert(removal != NULL && removal->value.format == NULL && removal->expression == NULL);
    ck_assert_ptr_null(
        decode("{'op':'alter_column','table':'t','column':'x','nullable':false}")->alter_column.new_default);
}
END_TEST

START_TEST(rows_are_read_by_name_or_by_position_and_parsed_for_any_type)
{
    InputRows rows = decode("{'op':'insert_rows','table':'t','rows':[{'a':1,'b':'2'},[null],3]}")->insert_rows.rows;
    InputRecord record = {0};
    Value value;
    Error error;

    ck_assert(rows.read(arena, rows.input, 0, &record, &error) && record.has_names && record.fields.count == 2);
    ck_assert_str_eq(record.fields.items[1].name, "b");
    InputValue b = record.fields.items[1].value;

    ck_assert(b.format->parse(arena, &(Column){.type.id = TYPE_INT32}, b.input, &value, &error) && value.integer == 2);
    ck_assert(b.format->parse(arena, &(Column){.type.id = TYPE_VARCHAR}, b.input, &value, &error) &&
              value.bytes.size == 1);
    ck_assert(rows.read(arena, rows.input, 1, &record, &error) && !record.has_names && record.fields.count == 1);
    ck_assert(!rows.read(arena, rows.input, 2, &record, &error));
}
END_TEST

START_TEST(the_size_of_a_value_includes_the_fields_that_it_leaves_out)
{
    static const char *const CASES[][2] = {
        {"struct<a int, b int, c int>[]", "[{},{}]"},
        {"map<varchar, struct<a int, b int, c int>>", "{'k':{},'l':{}}"},
        {"map<int, struct<a int, b int, c int>>", "[[1,{}],[2,{}]]"},
        {"struct<s struct<a int, b int, c int>[]>", "{'S':[{},{}]}"},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        InputValue value = input_unless_null(parse(CASES[i][1]));
        Column column = {0};

        ck_assert(type_parse(arena, CASES[i][0], &column, &(Error){0}));
        ck_assert_uint_ge(value.format->estimate_size(&column, value.input, SIZE_MAX), 6 * sizeof(Value));
    }
}
END_TEST

START_TEST(the_audit_line_names_each_target_up_to_its_limit)
{
    CommitRequest commit;
    Error error;

    ck_assert(decode_commit(arena,
                            parse("{'operations':[{'op':'set_option','name':'auto_compact','value':null},{'op':'drop_"
                                  "tag','tag':'a'},{'op':'drop_view','view':'s.v'}]}"),
                            NULL, &commit, &error));
    ck_assert_str_eq(describe_operations(arena, &commit, 100), "set_option, drop_tag a, drop_view s.v");
    ck_assert_str_eq(describe_operations(arena, &commit, 5), "set_option, and 2 more");
}
END_TEST

UNIT_MAIN("operations", every_kind_of_a_request_is_decoded_and_names_its_target,
          a_bad_operation_is_refused_with_a_pointer_to_its_fault,
          a_null_default_removes_the_default_and_an_absent_one_keeps_it,
          rows_are_read_by_name_or_by_position_and_parsed_for_any_type,
          the_size_of_a_value_includes_the_fields_that_it_leaves_out, the_audit_line_names_each_target_up_to_its_limit)
