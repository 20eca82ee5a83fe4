/* Tables of filter cases, shared by the filter tests. */
#ifndef TARN_TESTS_FILTER_CASES_H
#define TARN_TESTS_FILTER_CASES_H

#include <string.h>

#include "tarn/base/json_writer.h"
#include "tarn/base/text.h"
#include "tarn/filter.h"
#include "tarn/filter/json.h"
#include "unit/unit.h"

/* A column whose type may be nested, in DuckLake's or SQL's spelling. */
static inline Column make_column(const char *name, const char *type)
{
    Column column = {.name = name, .nullable = true};
    Error error;

    ck_assert_msg(type_parse(arena, type, &column, &error), "%s: %s", type, error.message);
    return column;
}

/* Text that starts with a brace and a double quote is the JSON form. */
static inline bool try_filter(const char *text, const Column *columns, size_t count, Filter *filter, Error *error)
{
    Buffer document = {0};
    const FilterSyntax *syntax = NULL;
    json_t *source = NULL;

    if (text_starts_with(text, "{\""))
        buffer_add_text(&document, text);
    else
        json_write_text(&(JsonWriter){.out = &document}, text);
    const char *json = arena_printf(arena, "[%s]", buffer_finish(&document, arena));

    ck_assert_msg(json_parse(arena, bytes_of(json), 1024 * MEBIBYTE, &source, error), "%s", error->message);
    return filter_parse(arena, json_array_get(source, 0), &syntax, error) &&
           filter_bind(arena, syntax, columns, count, filter, error);
}

static inline Filter make_filter(const char *text, const Column *columns, size_t count)
{
    Filter filter;
    Error error;

    ck_assert_msg(try_filter(text, columns, count, &filter, &error), "%.300s: %.300s", text, error.message);
    return filter;
}

/* The facts of one row. The text NULL is SQL's NULL. */
static inline ColumnFacts row_facts(Type type, const char *text)
{
    Value value = {.is_null = true};
    Error error;

    if (strcmp(text, "NULL") != 0)
        ck_assert_msg(value_parse(arena, type, TEXT_DUCKDB, bytes_of(text), &value, &error), "%s", error.message);
    return (ColumnFacts){.bounds = bounds_of_value(type, &value)};
}

/* A filter on a column `x`, with the rows that it must keep and drop. A bar separates rows. */
typedef struct {
    const char *type, *filter, *keep, *drop;
} RowCase;

static inline void check_rows(const RowCase *test, const Filter *filter, Type type, const char *rows, bool kept)
{
    char *rest = arena_copy_text(arena, rows);

    for (char *row = strtok_r(rest, "|", &rest); row != NULL; row = strtok_r(NULL, "|", &rest)) {
        ColumnFacts facts = row_facts(type, row);

        ck_assert_msg(filter_may_match(filter, &facts) == kept, "%s %s: %s must %s it", test->type, row, test->filter,
                      kept ? "keep" : "drop");
    }
}

static inline void check_row_cases(const RowCase *cases, size_t count)
{
    for (const RowCase *test = cases; test < cases + count; test++) {
        Column column = make_column("x", test->type);
        Filter filter = make_filter(test->filter, &column, 1);
        Type type = filter.columns.count > 0 ? filter.columns.items[0]->type : column.type;

        check_rows(test, &filter, type, test->keep, true);
        check_rows(test, &filter, type, test->drop, false);
    }
}

#define CHECK_ROWS(...)                                                                                                \
    do {                                                                                                               \
        static const RowCase CASES[] = {__VA_ARGS__};                                                                  \
        check_row_cases(CASES, COUNT_OF(CASES));                                                                       \
    } while (0)

#endif
