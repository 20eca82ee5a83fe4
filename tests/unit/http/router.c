/* Matching requests against a table of routes. */
#include "unit/unit.h"

#include "http/server.h"
#include "tarn/http/router.h"

typedef struct {
    HttpRoute http;
    int handler;
} Row;

static const Row ROWS[] = {
    {{"GET", "/shops", "limit page_token"}, 1},
    {{"GET", "/shops/{shop}/items/{item}", ""}, 2},
    {{"DELETE", "/shops/{shop}/items/{item}", ""}, 3},
    {{"POST", "/shops/{shop}/items/{item}/sell", ""}, 4},
};

static HttpMessage message;
static HttpRouteMatch match;
static Error error;

/* The handler of the row that matches, or zero. */
static int route(const char *method, const char *target)
{
    message = (HttpMessage){.method = method};
    ck_assert(target_parse(arena, target, &message, &error));
    if (!http_find_route(arena, (HttpRouteTable){ROWS, COUNT_OF(ROWS), sizeof(Row)}, &message, &match, &error))
        return 0;
    return CONTAINER_OF(match.route, Row, http)->handler;
}

static bool takes_query(const char *target)
{
    ck_assert_int_ne(route("GET", target), 0);
    return http_check_query(arena, match.route, &message, &error);
}

START_TEST(the_method_and_every_segment_choose_the_row)
{
    ck_assert_int_eq(route("GET", "/shops"), 1);
    ck_assert_int_eq(route("GET", "/shops/a/items/b"), 2);
    ck_assert_int_eq(route("DELETE", "/shops/a/items/b"), 3);
    ck_assert_int_eq(route("POST", "/shops/a/items/b/sell"), 4);
}

START_TEST(segments_in_braces_are_captured_by_name)
{
    ck_assert_int_eq(route("POST", "/shops/north/items/a%2Fb/sell"), 4);
    ck_assert_uint_eq(match.captures.count, 2);
    ck_assert_str_eq(http_find_parameter(&match.captures, "shop"), "north");
    ck_assert_str_eq(http_find_parameter(&match.captures, "item"), "a/b");
    ck_assert_ptr_null(http_find_parameter(&match.captures, "sell"));
}

START_TEST(a_path_that_is_shorter_or_longer_is_not_found)
{
    const char *targets[] = {"/", "/shop", "/shopss", "/shops/a", "/shops/a/items", "/shops/a/items/b/sell/now"};

    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        ck_assert_int_eq(route("GET", targets[i]), 0);
        ck_assert_int_eq(error.code, ERROR_NOT_FOUND);
        ck_assert_str_eq(error.message, arena_printf(arena, "there is no route %s", targets[i]));
    }
}

START_TEST(another_method_is_told_which_ones_the_path_takes)
{
    ck_assert_int_eq(route("PUT", "/shops/a/items/b"), 0);
    ck_assert_int_eq(error.code, ERROR_METHOD_NOT_ALLOWED);
    ck_assert_str_eq(match.allowed_methods, "GET, DELETE");
}

START_TEST(a_query_may_have_each_listed_name_once)
{
    ck_assert(takes_query("/shops?page_token=&limit=3"));
    ck_assert(!takes_query("/shops?limit=3&limit=3"));
    ck_assert(!takes_query("/shops?page=1"));
    ck_assert(!takes_query("/shops?limit+page_token=1"));
    ck_assert(!takes_query("/shops/a/items/b?=1"));
    ck_assert_str_eq(error.hint, "this route takes: none");
}

UNIT_MAIN("http router", the_method_and_every_segment_choose_the_row, segments_in_braces_are_captured_by_name,
          a_path_that_is_shorter_or_longer_is_not_found, another_method_is_told_which_ones_the_path_takes,
          a_query_may_have_each_listed_name_once)
