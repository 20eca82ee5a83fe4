/* What the two forms of a filter accept, warn of and refuse. */
#include "cases.h"

static bool try_on_table(const char *text, Filter *filter, Error *error)
{
    const Column table[] = {
        make_column("id", "int64"),          make_column("name", "varchar"),
        make_column("day", "date"),          make_column("address", "STRUCT(city VARCHAR, zip INT)"),
        make_column("tags", "VARCHAR[]"),    make_column("scores", "MAP(VARCHAR, INT)"),
        make_column("doc", "json"),          make_column("span", "interval"),
        make_column("odd \"one\"", "int32"), make_column("a", "boolean"),
        make_column("b", "boolean"),
    };

    return try_filter(text, arena_copy(arena, table, sizeof table), COUNT_OF(table), filter, error);
}

static Filter accepted(const char *text)
{
    Filter filter;
    Error error;

    ck_assert_msg(try_on_table(text, &filter, &error), "%.300s: %.300s", text, error.message);
    return filter;
}

static Error refused(const char *text, ErrorCode code, const char *message)
{
    Filter filter;
    Error error;

    ck_assert_msg(!try_on_table(text, &filter, &error), "%.300s was accepted", text);
    ck_assert_msg(error.code == code && strstr(error.message, message) != NULL, "%.300s: %.300s", text, error.message);
    return error;
}

/* `opening` and `closing`, each `count` times, around `middle`. */
static const char *nest(const char *opening, const char *middle, const char *closing, size_t count)
{
    Buffer text = {0};

    for (size_t i = 0; i < count; i++)
        buffer_add_text(&text, opening);
    buffer_add_text(&text, middle);
    for (size_t i = 0; i < count; i++)
        buffer_add_text(&text, closing);
    return buffer_finish(&text, arena);
}

START_TEST(spellings_of_one_condition_prune_alike)
{
    CHECK_ROWS({"int32", "WHERE X == 5;", "5", "4"}, {"int32", "\"x\"\r\n=\t5 -- five\r\n", "5", "4"},
               {"int32", "x /* a /* b */ c */ = +5", "5", "4"}, {"int32", "x\xC2\xA0=\xC2\xA0 5", "5", "4"},
               {"int32", "x!=-5", "5", "-5"}, {"int32", "x<-5", "-6", "-5"}, {"int32", "5 < x", "6", "5"},
               {"int32", "x = - -(5)", "5", "-5"}, {"int32", "x not in (4, 6,)", "5", "4|6"},
               {"int32", "x ISNULL", "NULL", "1"}, {"int32", "x NOTNULL", "1", "NULL"},
               {"int32", "x NOT NULL", "1", "NULL"}, {"int32", "x = 1_000::INT8", "1000", "1"},
               {"int32", "1=1 AND x = 5 OR 1=0", "5", "4"}, {"varchar", "x = 'it''s'", "it's", "it"},
               {"varchar", "x = $a$it's$a$", "it's", "it"}, {"varchar", "x = E'a\\'\\tb'", "a'\tb", "a"},
               {"varchar", "x = 'a'\n'b'", "ab", "a"}, {"boolean", "x", "true", "false|NULL"},
               {"boolean", "NOT x", "false", "true|NULL"}, {"boolean", "x IS NOT TRUE", "false|NULL", "true"},
               {"STRUCT(a STRUCT(b INT))", "x.A.b = 5", "5", "4"},
               {"STRUCT(a STRUCT(b INT))", "(x['a']).\"b\" IS NULL", "NULL", "4"});
    ck_assert_str_eq(accepted("\"Odd \"\"one\"\"\" = 1").columns.items[0]->name, "odd \"one\"");
}
END_TEST

START_TEST(operators_bind_in_duckdbs_order)
{
    CHECK_ROWS({"int32", "x = 1 OR x = 2 AND x = 3", "1", "2|3"}, {"int32", "NOT x = 1 AND x < 3", "2", "1|3"},
               {"int32", "x BETWEEN 1 AND 5 AND x > 3", "4", "3|6"}, {"int32", "NOT x IS NULL", "1", "NULL"},
               {"int32", "x = 1 IS NOT TRUE", "2|NULL", "1"}, {"int32", "x = 1 + 1", "2", ""},
               {"int32", "x = 1 IS NULL", "NULL", ""}, {"int32", "x + 1 = 3 AND x < 5", "2", "5"},
               {"int32", "NOT (abs(x) = 1 OR x > 5)", "2", "6"}, {"uint8", "x = -1::UTINYINT", "255", ""});
}
END_TEST

START_TEST(a_blank_filter_is_no_filter)
{
    static const char *const BLANKS[] = {"", " \r\n", "-- nothing"};

    for (size_t i = 0; i < COUNT_OF(BLANKS); i++) {
        ck_assert_int_eq(accepted(BLANKS[i]).root.kind, FILTER_ANY);
        ck_assert_uint_eq(accepted(BLANKS[i]).warnings.count, 0);
    }
}
END_TEST

START_TEST(other_expressions_prune_nothing_and_are_quoted_even_under_not)
{
    static const char *const PARTS[] = {
        "lower(name) = 'a'",
        "id % 2 = 0",
        "name || 'x' = 'ax'",
        "CASE WHEN id > 1 THEN true ELSE false END",
        "CASE id WHEN 1 THEN 2 END = 2",
        "name ILIKE 'a%'",
        "name LIKE '%a'",
        "name NOT SIMILAR TO 'a.*'",
        "name = 'a' COLLATE nocase",
        "name BETWEEN 'a' AND 'b' COLLATE nocase",
        "id::VARCHAR = '1'",
        "TRY_CAST(name AS DECIMAL(9, 2)) > 1",
        "id = TRY_CAST('a' AS INT)",
        "id = address.zip",
        "tags[1] = 'a'",
        "tags[1:2] = ['a', 'b']::VARCHAR[]",
        "tags IS NULL",
        "address IS NOT NULL",
        "scores['a'] IS NULL",
        "address = {'city': 'a', zip: 1}",
        "scores = MAP {'a': 1}",
        "day > current_date - INTERVAL 1 DAY",
        "day > now() - INTERVAL '1 day'",
        "EXTRACT(year FROM day) = 2024",
        "substring(name FROM 1 FOR 2) = trim(BOTH 'x' FROM name)",
        "position('a' IN name) > round(id, precision := 2)",
        "day AT TIME ZONE 'UTC' > '2024-01-01'",
        "len(list_filter(tags, t -> t = 'a' AND t <> 'b')) > 0",
        "list_reduce(tags, lambda a, b: a || b) = 'a'",
        "[t FOR t IN tags IF t > 'a'] = ARRAY['b']",
        "name.upper() = 'A'",
        "id IN (SELECT k FROM other WHERE (k > 1))",
        "EXISTS (FROM other)",
        "id = ANY ([1, 2])",
        "id IN [1, 2]",
        "id IN (1, id)",
        "id BETWEEN id = 1 AND 2",
        "(id, name) IN ((1, 'a'))",
        "doc->>'a' = 'b'",
        "doc = '1'",
        "span > '1 day'",
        "trips.id = 1",
        "rowid = 1",
        "id = 2022 - 03 - 15",
        "id = 100-10-1",
        "id = 2022-3",
        "day > DATE '2022-03-15' - 1",
        "tags[10:30] = tags",
        "tags && ['a']",
        "'[a]' && tags",
        "id & 4 = 4",
        "name = 'a' || 'b'",
        "a || b = 'truefalse'",
        "(name = 'a' || name) IS NULL",
        "(id = 1) || 'x' = 'truex'",
    };

    for (size_t i = 0; i < 2 * COUNT_OF(PARTS); i++) {
        const char *part = PARTS[i / 2];
        Filter filter = accepted(i % 2 == 0 ? part : arena_printf(arena, "NOT (%s)", part));

        ck_assert_msg(filter.root.kind == FILTER_ANY && filter.columns.count == 0, "%s prunes", part);
        ck_assert_msg(filter.warnings.count == 1 && strstr(filter.warnings.items[0], part) != NULL, "%s", part);
    }
}
END_TEST

START_TEST(malformed_text_is_refused_with_its_position)
{
    static const struct {
        const char *text;
        int position;
    } CASES[] = {
        {"id >", 5},
        {"id = 1 AND", 11},
        {"(id = 1", 8},
        {"id = 1)", 7},
        {"id 1", 4},
        {"name 'a'", 6},
        {"name = 'abc", 8},
        {"\"id = 1", 1},
        {"id = 1 /* x", 8},
        {"id IN ()", 8},
        {"id BETWEEN 1", 13},
        {"1 < id < 3", 8},
        {"id === 1", 6},
        {"id => 1", 4},
        {"id IS 1", 7},
        {"id = ?", 6},
        {"`id` = 1", 1},
        {"id = 1; DROP", 9},
        {"name = 'é' é", 12},
        {"lower(name", 11},
        {"CASE id END", 9},
        {"id IN (SELECT 1", 16},
        {"id = 1 ORDER BY id", 8},
        {"WHERE", 6},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        refused(CASES[i].text, ERROR_INVALID_FILTER, arena_printf(arena, "position %d ", CASES[i].position));
}
END_TEST

START_TEST(a_misspelt_column_gets_a_hint)
{
    ck_assert_ptr_nonnull(strstr(refused("nmae = 'a'", ERROR_COLUMN_NOT_FOUND, "nmae").hint, "name"));
    ck_assert_ptr_nonnull(strstr(refused("lower(nmae) = 'a'", ERROR_COLUMN_NOT_FOUND, "nmae").hint, "name"));
    ck_assert_ptr_nonnull(strstr(refused("address.cty = 'a'", ERROR_COLUMN_NOT_FOUND, "cty").hint, "city"));
    ck_assert_ptr_nonnull(strstr(refused("name = \"Oslo\"", ERROR_COLUMN_NOT_FOUND, "Oslo").hint, "quotes: 'Oslo'"));
}
END_TEST

START_TEST(habits_of_other_languages_get_advice_at_their_place)
{
    static const struct {
        const char *text;
        int position;
        const char *hint;
    } CASES[] = {
        {"day = 2022-03-15", 7, "quotes: '2022-03-15'"},
        {"name = 'é😀' AND day>2022-3-5", 21, "quotes: '2022-3-5'"},
        {"id > 2022-03-15", 6, "quotes: '2022-03-15'"},
        {"day IN (2022-03-15)", 9, "quotes: '2022-03-15'"},
        {"day = DATE 2022-03-15", 12, "quotes: '2022-03-15'"},
        {"id IN (SELECT 2022-03-15)", 15, "quotes: '2022-03-15'"},
        {"day > 2022-03-15 10:30:00 AND a", 7, "quotes: '2022-03-15 10:30:00'"},
        {"day > 2022-03-15T10:30:00.5Z", 7, "quotes: '2022-03-15T10:30:00.5Z'"},
        {"day = 15.03.2022", 7, "single quotes, with the year first"},
        {"day = 3/15/2022", 7, "single quotes, with the year first"},
        {"day = 3/15/22", 7, "single quotes, with the year first"},
        {"2022-03 < day", 1, "whole date in single quotes"},
        {"name = 555-1234", 8, "quotes: '555-1234'"},
        {"day > 10:30", 7, "quotes: '10:30'"},
        {"a && b", 3, "write AND"},
        {"a && b && id > 1", 3, "write AND"},
        {"id > 1 && id < 5", 8, "write AND"},
        {"id > 1 && a", 8, "write AND"},
        {"(id > 1) & (id < 5)", 10, "write AND"},
        {"a || b", 3, "write OR"},
        {"id = 1 || id + 1 = 2", 8, "write OR"},
        {"id = 1 || id IN (2, 3)", 8, "write OR"},
        {"id = 1 || name IS NULL", 8, "write OR"},
        {"id IS NULL || id = 2", 12, "write OR"},
        {"name LIKE 'a%' || name LIKE 'b%'", 16, "write OR"},
        {"!a", 1, "write NOT"},
        {"id === 1", 6, "comparisons are"},
        {"id =< 1", 5, "comparisons are"},
        {"id ≥ 1", 4, "write >="},
        {"id > 1,5", 7, "decimal point"},
        {"id > '1,5'", 6, "decimal point"},
        {"id > 1, a", 7, "AND or OR"},
        {"name = Oslo", 8, "quotes: 'Oslo'"},
        {"name = \"Oslo\"", 8, "quotes: 'Oslo'"},
        {"name = New York", 12, "single quotes"},
        {"name = ‘Oslo’", 8, "curly"},
        {"name = “New York”", 13, "curly"},
        {"name = 'O'Brien'", 11, "twice"},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *position = arena_printf(arena, "at position %d of the filter", CASES[i].position);
        Filter filter;
        Error error;

        ck_assert_msg(!try_on_table(CASES[i].text, &filter, &error), "%s was accepted", CASES[i].text);
        ck_assert_msg(strstr(error.message, position) != NULL && strstr(error.hint, CASES[i].hint) != NULL,
                      "%s: %s; %s", CASES[i].text, error.message, error.hint);
    }
    ck_assert_ptr_nonnull(strstr(accepted("id = NULL").warnings.items[0], "IS NULL"));
}
END_TEST

START_TEST(nesting_is_limited_in_every_form)
{
    static const char *const FORMS[][3] = {
        {"(", "id = 1", ")"},
        {"NOT ", "id = 1", ""},
        {"- ", "id", ""},
        {"abs(", "id", ")"},
        {"[", "id", "]"},
        {"id IN (", "1", ")"},
        {"id BETWEEN ", "1", " AND 2"},
        {"tags[", "1", "]"},
        {"CAST(", "id", " AS INT)"},
        {"CASE WHEN ", "true", " THEN 1 END"},
        {"", "id = 1", " IS TRUE"},
        {"{\"type\":\"not\",\"child\":", "true", "}"},
    };

    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        accepted(nest(FORMS[i][0], FORMS[i][1], FORMS[i][2], FILTER_DEPTH_LIMIT));
        refused(nest(FORMS[i][0], FORMS[i][1], FORMS[i][2], FILTER_DEPTH_LIMIT + 1), ERROR_TOO_LARGE, "128");
    }
    refused(nest("(", "", "", 1000000), ERROR_TOO_LARGE, "depth");
}
END_TEST

START_TEST(long_chains_and_lists_are_flat)
{
    Buffer list = {0};

    ck_assert_int_eq(accepted(nest("id = 1 OR ", "id = 2", "", 50000)).root.value_count, 2);
    ck_assert_int_eq(accepted(nest("id > 1 AND ", "id < 9", "", 50000)).root.kind, FILTER_RANGE);
    ck_assert_int_eq(accepted(nest("{\"type\":\"or\",\"left\":", "false", ",\"right\":false}", 1000)).root.kind,
                     FILTER_NOTHING);
    for (int i = 1; i <= 100000; i++)
        buffer_printf(&list, "%s%d", i == 1 ? "id IN (" : ", ", -2 * i);
    buffer_add_char(&list, ')');
    Filter filter = accepted(buffer_finish(&list, arena));
    ColumnFacts member = row_facts((Type){.id = TYPE_INT64}, "-123456");
    ColumnFacts stranger = row_facts((Type){.id = TYPE_INT64}, "-123457");

    ck_assert(filter_may_match(&filter, &member));
    ck_assert(!filter_may_match(&filter, &stranger));
    refused(nest("id = 1 OR ", "id = 2", "", 70000), ERROR_TOO_LARGE, "200000");
}
END_TEST

#define ON_X(type, rest) "{\"type\":\"" type "\",\"term\":\"x\"" rest "}"

START_TEST(json_expressions_prune_like_sql)
{
    CHECK_ROWS(
        {"int32", ON_X("lt", ",\"value\":5"), "4", "5"}, {"int32", ON_X("lt-eq", ",\"value\":5"), "5", "6"},
        {"int32", ON_X("gt", ",\"value\":\"5\""), "6", "5"}, {"int32", ON_X("GT_EQ", ",\"value\":5"), "5", "4"},
        {"date", ON_X("eq", ",\"value\":\"2024-01-01\""), "2024-01-01", "2024-01-02"},
        {"int32", ON_X("not-eq", ",\"value\":5"), "4", "5|NULL"},
        {"int32", ON_X("in", ",\"values\":[7,5]"), "5|7", "6"}, {"int32", ON_X("in", ",\"values\":[]"), "", "6"},
        {"int32", ON_X("not-in", ",\"values\":[7,5]"), "6", "5|7|NULL"}, {"int32", ON_X("is-null", ""), "NULL", "1"},
        {"int32", ON_X("not-null", ""), "1", "NULL"}, {"float32", ON_X("is-nan", ""), "nan", "inf|NULL"},
        {"float64", ON_X("not-nan", ""), "inf", "nan"},
        {"varchar", ON_X("starts-with", ",\"value\":\"a%\""), "a%b", "ab"},
        {"varchar", ON_X("not-starts-with", ",\"value\":\"a\""), "b", "ab"},
        {"int32", "{\"type\":\"not\",\"child\":" ON_X("lt", ",\"value\":5") "}", "5", "4|NULL"},
        {"int32", "{\"type\":\"and\",\"left\":{\"type\":\"true\"},\"right\":" ON_X("is-null", "") "}", "NULL", "1"},
        {"STRUCT(a INT)", "{\"type\":\"eq\",\"term\":{\"type\":\"reference\",\"term\":\"x.a\"},\"value\":1}", "1",
         "2"});
    Filter bucket = accepted("{\"type\":\"eq\",\"value\":1,"
                             "\"term\":{\"type\":\"transform\",\"transform\":\"bucket[4]\",\"term\":\"id\"}}");

    ck_assert_int_eq(bucket.root.kind, FILTER_ANY);
    ck_assert_ptr_nonnull(strstr(bucket.warnings.items[0], "bucket[4](id)"));
}
END_TEST

START_TEST(json_errors_point_at_their_cause)
{
    static const struct {
        const char *child, *message, *pointer;
        ErrorCode code;
    } CASES[] = {
        {"{\"type\":\"gte\"}", "gte", "/child/type", ERROR_INVALID_FILTER},
        {"5", "expression", "/child", ERROR_INVALID_FILTER},
        {"{\"type\":\"eq\",\"term\":\"id\",\"value\":null}", "null", "/child/value", ERROR_INVALID_FILTER},
        {"{\"type\":\"in\",\"term\":\"id\",\"values\":[1,\"a\"]}", "int64", "/child/values/1", ERROR_INVALID_FILTER},
        {"{\"type\":\"is-null\",\"term\":\"id\",\"value\":1}", "value", "/child/value", ERROR_INVALID_FILTER},
        {"{\"type\":\"is-null\",\"term\":\"idd\"}", "idd", "/child/term", ERROR_COLUMN_NOT_FOUND},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Error error = refused(arena_printf(arena, "{\"type\":\"not\",\"child\":%s}", CASES[i].child), CASES[i].code,
                              CASES[i].message);

        ck_assert_str_eq(error.pointer, CASES[i].pointer);
    }
}
END_TEST

UNIT_MAIN("filter_syntax", spellings_of_one_condition_prune_alike, operators_bind_in_duckdbs_order,
          a_blank_filter_is_no_filter, other_expressions_prune_nothing_and_are_quoted_even_under_not,
          malformed_text_is_refused_with_its_position, a_misspelt_column_gets_a_hint,
          habits_of_other_languages_get_advice_at_their_place, nesting_is_limited_in_every_form,
          long_chains_and_lists_are_flat, json_expressions_prune_like_sql, json_errors_point_at_their_cause)
