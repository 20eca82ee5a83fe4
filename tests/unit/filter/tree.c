/* The tree that a client gets for a SQL filter. */
#include "cases.h"

static bool try_tree(const char *sql, FilterTree *tree, Error *error)
{
    Buffer document = {0};
    const FilterSyntax *syntax = NULL;
    json_t *source = NULL;

    json_write_text(&(JsonWriter){.out = &document}, sql);
    const char *json = arena_printf(arena, "[%s]", buffer_finish(&document, arena));

    ck_assert(json_parse(arena, bytes_of(json), MEBIBYTE, &source, error));
    return filter_parse_tree(arena, json_array_get(source, 0), &syntax, tree, error);
}

/* The JSON without its double quotes, which would drown the expected values. */
static const char *tree_text(const char *sql)
{
    FilterTree tree;
    Error error;
    Buffer text = {0};

    ck_assert_msg(try_tree(sql, &tree, &error), "%s: %s", sql, error.message);
    for (size_t i = 0; i < tree.json.size; i++) {
        if (tree.json.data[i] != '"')
            buffer_add_char(&text, tree.json.data[i]);
    }
    return buffer_finish(&text, arena);
}

static void check_refused(const char *sql, const char *words)
{
    FilterTree tree;
    Error error;

    ck_assert_msg(!try_tree(sql, &tree, &error), "%.200s is accepted", sql);
    ck_assert_int_eq(error.code, ERROR_INVALID_FILTER);
    ck_assert_msg(strstr(error.message, words) != NULL, "%.200s: %s", sql, error.message);
}

#define X_IS_NULL "{type:is-null,column:[x],constants:[]}"
#define B_IS_TRUE "{type:eq,column:[b],constants:[{string:true,type:boolean}]}"

START_TEST(every_condition_becomes_one_of_a_few_nodes)
{
    static const char *const CASES[][2] = {
        {"1 < st['a b'].c", "{type:gt,column:[st,a b,c],constants:[{number:1}]}"},
        {"x != 1", "{type:not-eq,column:[x],constants:[{number:1}]}"},
        {"b OR x IS NULL OR NULL", "{type:or,children:[" B_IS_TRUE "," X_IS_NULL ",{type:null}]}"},
        {"x IS NOT NULL", "{type:not,child:" X_IS_NULL "}"},
        {"NOT x IS NOT NULL", X_IS_NULL},
        {"NULL IS NOT DISTINCT FROM x", X_IS_NULL},
        {"b IS DISTINCT FROM true", "{type:not,child:{type:is-true,child:" B_IS_TRUE "}}"},
        {"b IS FALSE", "{type:is-true,child:{type:not,child:" B_IS_TRUE "}}"},
        {"x IN (1, NULL)", "{type:in,column:[x],constants:[{number:1},{}]}"},
        {"x BETWEEN 'a' AND 'b'", "{type:between,column:[x],constants:[{string:a},{string:b}]}"},
        {"x LIKE 'a!%%' ESCAPE '!'", "{type:starts-with,column:[x],constants:[{string:a%,type:varchar}]}"},
        {"x LIKE 'a'", "{type:eq,column:[x],constants:[{string:a,type:varchar}]}"},
        {"1 = 1.0", "{type:true}"},
        {"-0 = 0", "{type:true}"},
        {"-2 > -1.5", "{type:false}"},
        {"-1 < 0.5", "{type:true}"},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        ck_assert_str_eq(tree_text(CASES[i][0]), CASES[i][1]);
}
END_TEST

START_TEST(a_constant_keeps_its_text_and_its_type)
{
    static const char *const CASES[][2] = {
        {"- 1_000.50", "number:-1000.50"},
        {"-(-1)", "number:1"},
        {"-170141183460469231731687303715884105728", "number:-170141183460469231731687303715884105728"},
        {"1e-1", "number:1e-1,type:float64"},
        {"1e-1::FLOAT", "number:1e-1,type:float32"},
        {"1.5::INT", "number:1.5,type:int32"},
        {"CAST('1.5' AS NUMERIC(4, 1))", "string:1.5,type:decimal(4,1)"},
        {"'it''s'", "string:it's"},
        {"DATE '2024-1-2'", "string:2024-1-2,type:date"},
        {"TIME WITH TIME ZONE '01:00+01'", "string:01:00+01,type:timetz"},
        {"INTERVAL '1 day'", "string:1 day,type:interval"},
        {"INTERVAL '-2' DAYS", "string:-2 DAYS,type:interval"},
        {"INTERVAL (-2) HOUR", "string:-2 HOUR,type:interval"},
        {"'1 day'::INTERVAL", "string:1 day,type:interval"},
        {"NULL::DOUBLE", "type:float64"},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        ck_assert_str_eq(tree_text(arena_printf(arena, "x = %s", CASES[i][0])),
                         arena_printf(arena, "{type:eq,column:[x],constants:[{%s}]}", CASES[i][1]));
}
END_TEST

START_TEST(what_the_tree_cannot_say_exactly_is_refused_and_quoted)
{
    static const char *const CASES[] = {
        "lower(x) = 'a'",
        "x + 1 = 2",
        "x = y",
        "x::INT = 1",
        "x IN (1, y)",
        "x IN (SELECT 1)",
        "x BETWEEN SYMMETRIC 2 AND 1",
        "x LIKE '%a'",
        "x LIKE 'a_'",
        "x ILIKE 'a%'",
        "1 IS NULL",
        "'a' = 'a'",
        "2",
        "x = ~1",
        "x = -1::UINTEGER",
        "x = -'1'::INT",
        "x = 1.5::INT::DOUBLE",
        "x = TRY_CAST('a' AS INT)",
        "x = '1'::INT[]",
        "x = INTERVAL 1.5 DAY",
        "x = INTERVAL '1 hour' DAY",
        "x = INTERVAL '1' DAY TO HOUR",
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        check_refused(arena_printf(arena, "b AND NOT %s", CASES[i]), arena_printf(arena, "`%s`", CASES[i]));
    check_refused(" -- nothing", "blank");
}
END_TEST

static const char *nested(const char *opening, const char *closing, int depth)
{
    const char *sql = "x IN (-1)";

    for (int i = 0; i < depth; i++)
        sql = arena_printf(arena, "%s%s%s", opening, sql, closing);
    return sql;
}

START_TEST(parentheses_and_negations_nest_64_deep)
{
    ck_assert_str_eq(tree_text(nested("(", ")", 64)), "{type:in,column:[x],constants:[{number:-1}]}");
    check_refused(nested("(", ")", 65), "limit of 64");
    check_refused(nested("NOT ", "", 65), "limit of 64");
    check_refused(nested("(", ")", FILTER_DEPTH_LIMIT + 1), "limit of 64");
}
END_TEST

START_TEST(each_column_is_named_once)
{
    FilterTree tree;
    Error error;

    ck_assert(try_tree("st.a = 1 AND b AND ST.c = 2", &tree, &error));
    ck_assert_uint_eq(tree.column_names.count, 2);
    ck_assert_str_eq(tree.column_names.items[0], "b");
    ck_assert(text_same_name(tree.column_names.items[1], "st"));
}
END_TEST

UNIT_MAIN("filter_tree", every_condition_becomes_one_of_a_few_nodes, a_constant_keeps_its_text_and_its_type,
          what_the_tree_cannot_say_exactly_is_refused_and_quoted, parentheses_and_negations_nest_64_deep,
          each_column_is_named_once)
