/* Inlined cells, JSON values and schema evolution. */
#include "fixtures.h"

static const char *cell_as_json(const Column *column, const char *cell)
{
    Value value;
    Error error;

    ck_assert_msg(value_parse_cell(arena, column, bytes_of(cell), &value, &error), "%s: %s", cell, error.message);
    return json_of(column, &value);
}

START_TEST(cells_that_duckdb_wrote_give_the_inserted_values)
{
    static const char *const CASES[][3] = {
        {"boolean", "t", "true"},
        {"varchar", "\\x610062", "\"a\\u0000b\""},
        {"blob", "\\x00ff", "\"00FF\""},
        {"float32", "-Infinity", "\"-inf\""},
        {"int64", "5", "\"5\""},
        {"int[]", "[1, NULL]", "[1,null]"},
        {"text[]", "['NULL', '', a b, a\\, 'a\\'b', 'a\\\\,b']",
         "[\"NULL\",\"\",\"a b\",\"a\\\\\",\"a'b\",\"a\\\\,b\"]"},
        {"map(text, int)", "{'a=b'=1, 'NULL'=NULL, ''=2}", "[[\"a=b\",1],[\"NULL\",null],[\"\",2]]"},
        {"struct(a text, b text[])", "{'a': 'it''s\\', 'b': ['it\\'s']}", "{\"a\":\"it's\\\\\",\"b\":[\"it's\"]}"},
        {"struct(a text)", "{'a': 'C:\\\\temp'}", "{\"a\":\"C:\\\\temp\"}"},
        {"struct(a text)", "{'a': 'C:\\temp'}", "{\"a\":\"C:\\\\temp\"}"},
        {"struct(a text, b text)", "{'a': '\\\\', 'b': 'it''s'}", "{\"a\":\"\\\\\\\\\",\"b\":\"it's\"}"},
        {"struct(a text)", "{'a': CONCAT('a', chr(0), '')}", "{\"a\":\"a\\u0000\"}"},
        {"struct(d blob, c double)", "{'c': CAST('nan' AS DOUBLE PRECISION), 'd': CAST('\\x00\\x27' AS VARCHAR)}",
         "{\"d\":\"0027\",\"c\":\"nan\"}"},
        {"struct(e interval, f int)", "{'e': CAST('0 months 1 days 1000000 microseconds' AS INTERVAL)}",
         "{\"e\":\"1 day 00:00:01\",\"f\":null}"},
        {"struct(x double[], d date)[]", "[{'x': [nan, 1.5], 'd': 2021-02-03}]",
         "[{\"x\":[\"nan\",1.5],\"d\":\"2021-02-03\"}]"},
        {"json[]", "['{\"a\":1}', 1, NULL]", "[\"{\\\"a\\\":1}\",\"1\",null]"},
    };

    for (EACH(row, CASES))
        ck_assert_str_eq(cell_as_json(column_of((*row)[0]), (*row)[1]), (*row)[2]);
}
END_TEST

START_TEST(cells_are_written_as_duckdb_reads_them)
{
    static const char *const CASES[][3] = {
        {"varchar", "\"a\\u0000\"", "\\x6100"},
        {"interval", "\"-1 month 2 days\"", "-1 months +2 days +0 microseconds"},
        {"text[]", "[\"null\",null,\" a\",\"b\",\"it's\"]", "['null', NULL, ' a', b, 'it\\'s']"},
        {"struct(a text, b text, c date)", "{\"a\":\"it's\\\\\",\"B\":\"x\"}",
         "{'a': \"it's\\\\\", 'b': 'x', 'c': NULL}"},
        {"text[][]", "[[\"[a]\"],[\"]\"]]", "[['[a]'], '[\\']\\']']"},
        {"map(int, time)", "{\"1\":\"10:00\"}", "{1='10:00:00'}"},
        {"json[]", "[{\"a\":0.1},\"null\"]", "[{\"a\":0.1}, null]"},
    };

    for (EACH(row, CASES)) {
        const Column *column = column_of((*row)[0]);
        Buffer cell = {0};
        Value value;
        Error error;

        ck_assert_msg(read_json(column, (*row)[1], &value, &error), "%s", error.message);
        value_format_cell(&cell, column, &value);
        ck_assert_str_eq(buffer_text(&cell), (*row)[2]);
        ck_assert_str_eq(cell_as_json(column, buffer_finish(&cell, arena)), json_of(column, &value));
    }
}
END_TEST

START_TEST(awkward_strings_survive_nesting)
{
    static const char ALPHABET[] = "a '\"\\,:=[]{}()\n";
    const Column *column = column_of("struct(a text, b map(text, text))");

    for (int i = 0; i < 3000; i++) {
        char text[6] = "";
        Buffer cell = {0};

        for (size_t at = random_next() % sizeof text; at-- > 0;)
            text[at] = ALPHABET[random_next() % strlen(ALPHABET)];
        Value pair[] = {{.bytes = bytes_of(text)}, {.bytes = bytes_of(text)}};
        Value fields[] = {pair[0], {.nested = {pair, 2}}};
        Value value = {.nested = {fields, 2}};

        value_format_cell(&cell, column, &value);
        ck_assert_str_eq(cell_as_json(column, buffer_finish(&cell, arena)), json_of(column, &value));
    }
}
END_TEST

START_TEST(a_cut_off_cell_is_refused)
{
    const Column *column = column_of("struct(a text, b map(text, int[]), c date)");
    Bytes whole = bytes_of("{'a': 'x''y', 'b': {'k\\''=[1, NULL]}, 'c': CAST('2020-01-01' AS VARCHAR)}");
    Value value;
    Error error;

    for (size_t size = 0; size <= whole.size; size++)
        ck_assert(value_parse_cell(arena, column, (Bytes){whole.data, size}, &value, &error) == (size == whole.size));
}
END_TEST

START_TEST(only_types_that_duckdb_inlines_have_a_cell_type)
{
    ck_assert_str_eq(column_inlined_type(arena, column_of("uint32")), "bigint");
    ck_assert_str_eq(column_inlined_type(arena, column_of("timestamptz")), "varchar");
    ck_assert_ptr_null(column_inlined_type(arena, column_of("geometry[]")));
    ck_assert_str_eq(column_inlined_type(arena, column_of("variant")), "bytea");
    ck_assert_str_eq(column_inlined_type(arena, column_of("time_ns")), "varchar");
}
END_TEST

START_TEST(json_numbers_are_taken_where_exact)
{
    static const char *const CASES[][3] = {
        {"decimal(18,3)", "0.1", "\"0.100\""},
        {"int32", "5.0", "5"},
        {"int64", "9223372036854775807", "\"9223372036854775807\""},
        {"float32", "0.1", "0.1"},
        {"json", "\"[1e999, 18446744073709551616]\"", "\"[1e999, 18446744073709551616]\""},
    };

    for (EACH(row, CASES)) {
        Value value;
        Error error;

        ck_assert_msg(read_json(column_of((*row)[0]), (*row)[1], &value, &error), "%s", error.message);
        ck_assert_str_eq(json_of(column_of((*row)[0]), &value), (*row)[2]);
    }
}
END_TEST

START_TEST(bad_json_values_are_named_and_pointed_at)
{
    static const char *const CASES[][4] = {
        {"int64", "1e15", "send it as a string", ""},
        {"decimal(38,20)", "0.12345678901234567", "send it as a string", ""},
        {"int32", "true", "not a boolean", ""},
        {"varchar", "5", "expected a string", ""},
        {"json", "\"hello\"", "JSON document", ""},
        {"json", "\"[1,]\"", "JSON document", ""},
        {"json", "\"\\\"\\\\ud800\\\"\"", "JSON document", ""},
        {"struct(a int8[])", "{\"a\":[1,300]}", "\"300\"", "/a/1"},
        {"struct(a int)", "{\"b\":1}", "no field \"b\"", "/b"},
        {"struct(a int)", "{\"a\":1,\"A\":2}", "twice", "/A"},
        {"int[]", "{}", "an array", ""},
        {"map(int, int)", "[[1,1],[null,2]]", "NULL", "/1/0"},
        {"map(int, int)", "[[1]]", "a key and a value", "/0"},
        {"map(int, int)", "{\"1\":1,\"01\":2}", "same key", ""},
        {"map(double, int)", "[[0.0,1],[-0.0,2]]", "same key", ""},
        {"text[][][][][][]", "[[[[[[\"]\"]]]]]]", "closing bracket", ""},
        {"json[]", "[null]", "NULL", "/0"},
    };

    for (EACH(row, CASES)) {
        Value value;
        Error error;

        ck_assert_msg(!read_json(column_of((*row)[0]), (*row)[1], &value, &error), "%s", (*row)[1]);
        ASSERT_HOLDS(error.message, (*row)[2]);
        ck_assert_str_eq(error.pointer, (*row)[3]);
    }
}
END_TEST

START_TEST(promoted_values_read_as_duckdb_casts_them)
{
    static const char *const CASES[][4] = {
        {"boolean", "true", "int8", "1"},
        {"uint32", "4294967295", "int64", "4294967295"},
        {"int32", "16777217", "float32", "16777216.0"},
        {"float32", "0.1", "float64", "0.10000000149011612"},
        {"int8", "-5", "decimal(4,1)", "-5.0"},
        {"decimal(4,1)", "-2.5", "decimal(38,0)", "-3"},
        {"decimal(3,3)", "0.1", "float64", "0.1"},
        {"date", "-infinity", "timestamp_s", "-infinity"},
        {"date", "1960-01-02", "timestamptz", "1960-01-02 00:00:00+00"},
        {"timestamp_ns", "2000-12-31 23:59:59.9999996", "timestamp", "2000-12-31 23:59:59.999999"},
        {"timestamp", "2000-12-31 23:59:59.6", "timestamp_s", "2001-01-01 00:00:00"},
        {"date", "2020-01-01", "json", "\"2020-01-01\""},
    };

    for (EACH(row, CASES)) {
        const Column *from = column_of((*row)[0]);
        const Column *to = column_of((*row)[2]);
        Value result;
        Error error;

        ck_assert_msg(value_evolve(arena, from, value_of(from->type, (*row)[1]), to, &result, &error), "%s",
                      error.message);
        ck_assert_str_eq(text_of(to->type, TEXT_API, &result), (*row)[3]);
    }
}
END_TEST

START_TEST(struct_fields_evolve_by_id)
{
    Column *from = column_of("struct(a int, b int)[]");
    Column *to = column_of("struct(a int, renamed double)[]");
    Value value;
    Error error;

    from->children->children[0].id = 3;
    from->children->children[1].id = to->children->children[1].id = 4;
    to->children->children[0].id = 5;
    to->children->children[0].initial_default = "42";
    ck_assert(read_json(from, "[{\"a\":1,\"b\":2},null]", &value, &error));
    ck_assert(value_evolve(arena, from, &value, to, &value, &error));
    ck_assert_str_eq(json_of(to, &value), "[{\"a\":42,\"renamed\":2.0},null]");
    ck_assert(value_evolve(arena, NULL, NULL, to, &value, &error) && value.is_null);
}
END_TEST

UNIT_MAIN("value_cells", cells_that_duckdb_wrote_give_the_inserted_values, cells_are_written_as_duckdb_reads_them,
          awkward_strings_survive_nesting, a_cut_off_cell_is_refused, only_types_that_duckdb_inlines_have_a_cell_type,
          json_numbers_are_taken_where_exact, bad_json_values_are_named_and_pointed_at,
          promoted_values_read_as_duckdb_casts_them, struct_fields_evolve_by_id)
