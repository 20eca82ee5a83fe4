/* Type names, promotion, and finding columns. */
#include "fixtures.h"

static const char *spell(const Column *column)
{
    const char *text = column->type_name;

    for (size_t i = 0; i < column->child_count; i++)
        text = arena_printf(arena, "%s%s%s %s", text, i == 0 ? "(" : ", ", column->children[i].name,
                            spell(&column->children[i]));
    return column->child_count > 0 ? arena_printf(arena, "%s)", text) : text;
}

START_TEST(sql_spellings_become_ducklake_types)
{
    static const char *const CASES[][2] = {
        {" BIGINT ", "int64"},
        {"int8", "int8"},
        {"Double Precision", "float64"},
        {"numeric( 10 , 2 )", "decimal(10,2)"},
        {"decimal", "decimal(18,3)"},
        {"character varying(20)", "varchar"},
        {"timestamp with time zone", "timestamptz"},
        {"timestamp(3) without time zone", "timestamp_ms"},
        {"time with time zone", "timetz"},
        {"INT[][]", "list(element list(element int32))"},
        {"list<int32>", "list(element int32)"},
        {"MAP(VARCHAR, INT)", "map(key varchar, value int32)"},
        {"struct<a: int, \"b \"\"c\" text[]>", "struct(a int32, b \"c list(element varchar))"},
        {"struct", "struct"},
    };

    for (EACH(row, CASES))
        ck_assert_str_eq(spell(column_of((*row)[0])), (*row)[1]);
}
END_TEST

START_TEST(bad_types_are_refused_with_their_cause)
{
    const char *deep_suffix = "int";
    const char *deep_prefix = "int";

    for (int i = 0; i < COLUMN_DEPTH_LIMIT; i++) {
        deep_suffix = arena_printf(arena, "%s[]", deep_suffix);
        deep_prefix = arena_printf(arena, "list<%s>", deep_prefix);
    }
    const char *const cases[][2] = {
        {"", "name of a type"},   {"varchr", "unknown type"},
        {"decimal(39,0)", "38"},  {"decimal(2,3)", "scale"},
        {"int[3]", "fixed size"}, {"struct(a int, A int)", "twice"},
        {"map(int)", "key type"}, {"list<struct>", "what it holds"},
        {"int x", "unexpected"},  {deep_suffix, "64"},
        {deep_prefix, "64"},
    };

    for (EACH(row, cases)) {
        Column column = {0};
        Error error;

        ck_assert(!type_parse(arena, (*row)[0], &column, &error));
        ASSERT_HOLDS(error.message, (*row)[1]);
    }
}
END_TEST

START_TEST(catalog_names_that_tarn_lacks_are_unknown)
{
    ck_assert(type_equal(type_from_catalog("decimal(18, 3)"), (Type){TYPE_DECIMAL, 18, 3}));
    ck_assert_int_eq(type_from_catalog("timestamp_us").id, TYPE_TIMESTAMP);
    ck_assert_int_eq(type_from_catalog("\"NULL\"").id, TYPE_NULL);
    ck_assert_int_eq(type_from_catalog("decimal(76,0)").id, TYPE_UNKNOWN);
    ck_assert_int_eq(type_from_catalog("point").id, TYPE_UNKNOWN);
}
END_TEST

/* Each row is what ALTER TYPE allowed in DuckDB 1.5.5, apart from json and variant, which all of them may become. */
START_TEST(promotions_are_duckdbs)
{
    static const char *const ALLOWED[][2] = {
        {"boolean", " int8 int32 int128 uint8 uint64 "},
        {"int8", " int32 int128 float32 float64 decimal(4,1) decimal(18,10) decimal(38,0) "},
        {"int32", " int128 float32 float64 decimal(38,0) "},
        {"int128", " float32 float64 decimal(38,0) "},
        {"uint8", " int32 int128 uint64 float32 float64 decimal(4,1) decimal(18,10) decimal(38,0) "},
        {"uint64", " int128 float32 float64 decimal(38,0) "},
        {"float32", " float64 "},
        {"float64", ""},
        {"decimal(4,1)", " float32 float64 decimal(18,10) decimal(38,0) "},
        {"decimal(18,10)", " float32 float64 decimal(38,0) "},
        {"decimal(38,0)", " float32 float64 "},
        {"date", " timestamp timestamp_s timestamp_ms timestamp_ns timestamptz "},
        {"timestamp", " timestamp_ns timestamptz "},
        {"timestamp_s", " timestamp timestamp_ms timestamp_ns "},
        {"timestamp_ms", " timestamp timestamp_ns "},
        {"timestamp_ns", ""},
        {"timestamptz", ""},
        {"time", ""},
        {"time_ns", ""},
        {"varchar", ""},
        {"blob", ""},
    };

    for (EACH(from, ALLOWED)) {
        ck_assert(type_can_promote(type_of((*from)[0]), type_of("json")));
        for (EACH(to, ALLOWED)) {
            bool allowed = strstr((*from)[1], arena_printf(arena, " %s ", (*to)[0])) != NULL;

            ck_assert_msg(type_can_promote(type_of((*from)[0]), type_of((*to)[0])) == allowed, "%s to %s", (*from)[0],
                          (*to)[0]);
        }
    }
}
END_TEST

START_TEST(paths_resolve_to_columns_and_fields)
{
    const Column *table = column_of("struct(fare int, address struct(city text), \"odd.name\" struct(x int[]))");
    static const char *const CASES[][2] = {
        {"FARE", "fare"}, {"address . City", "city"}, {"odd.name", "odd.name"}, {"\"odd.name\".x.element", "element"}};
    const Column *found = NULL;
    Error error;

    for (EACH(row, CASES)) {
        ck_assert(column_resolve(arena, table->children, table->child_count, (*row)[0], &found, &error));
        ck_assert_str_eq(found->name, (*row)[1]);
    }
    ck_assert(!column_resolve(arena, table->children, table->child_count, "address.citi", &found, &error));
    ck_assert_int_eq(error.code, ERROR_COLUMN_NOT_FOUND);
    ASSERT_HOLDS(error.hint, "\"city\"");
}
END_TEST

START_TEST(names_are_quoted_and_split_as_in_sql)
{
    static const char *const MALFORMED[] = {"", "a.", ".a", "\"a", "a\"b\"", "\"a\"b", "\"\""};
    Buffer name = {0};
    TextList parts;
    Error error;

    name_write(&name, "main");
    buffer_add_char(&name, '.');
    name_write(&name, " a.\"b");
    ck_assert_str_eq(buffer_text(&name), "main.\" a.\"\"b\"");
    ck_assert(name_split(arena, buffer_finish(&name, arena), &parts, &error));
    ck_assert_uint_eq(parts.count, 2);
    ck_assert_str_eq(parts.items[1], " a.\"b");
    for (EACH(text, MALFORMED))
        ck_assert_msg(!name_split(arena, *text, &parts, &error), "%s", *text);
}
END_TEST

UNIT_MAIN("value_types", sql_spellings_become_ducklake_types, bad_types_are_refused_with_their_cause,
          catalog_names_that_tarn_lacks_are_unknown, promotions_are_duckdbs, paths_resolve_to_columns_and_fields,
          names_are_quoted_and_split_as_in_sql)
