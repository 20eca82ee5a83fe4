/*
 * Random filters against a model in which a value is its rank in a sorted list of spellings. The model evaluates each
 * row under three-valued logic while the filter's text is being written.
 */
#include "cases.h"

#define ROW_COUNT 24
#define ROWS_PER_FILE 3
#define COLUMN_COUNT 2
#define RANK_COUNT 5
#define NULL_RANK (-1)

static const struct {
    const char *type;
    const char *values[RANK_COUNT]; /* ascending */
} DOMAINS[] = {
    {"int32", {"-2147483648", "-1", "0", "7", "2147483647"}},
    {"uint64", {"0", "1", "9223372036854775807", "9223372036854775808", "18446744073709551615"}},
    {"float32", {"-inf", "-0.0", "0.1", "inf", "nan"}},
    {"float64", {"-1e300", "0.0", "5e-324", "0.1", "nan"}},
    {"decimal(20,2)", {"-10.50", "-0.01", "9.00", "10.00", "999999999999999999.99"}},
    {"date", {"-infinity", "1969-12-31", "1970-01-01", "2024-02-29", "infinity"}},
    {"timestamp_ms", {"1969-12-31 23:59:59.999", "1970-01-01", "2024-01-01", "2024-01-01 00:00:00.001", "infinity"}},
    {"varchar", {"", "Z", "abcdefgh", "abcdefghi", "é"}},
};

/* In this order AND is the minimum, OR the maximum and NOT the mirror image. */
enum {
    IS_FALSE,
    IS_NULL,
    IS_TRUE
};

typedef struct {
    int of_row[ROW_COUNT];
} Results;

static uint64_t seed;
static size_t domain_of[COLUMN_COUNT];
static int ranks[COLUMN_COUNT][ROW_COUNT];
static bool has_opaque_part;

static int pick(int count)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (uint64_t)count);
}

static int truth(bool value)
{
    return value ? IS_TRUE : IS_FALSE;
}

static int write_literal(Buffer *text, int column)
{
    int rank = pick(12) == 0 ? NULL_RANK : pick(RANK_COUNT);

    if (rank == NULL_RANK)
        buffer_add_text(text, "NULL");
    else
        buffer_add_quoted(text, DOMAINS[domain_of[column]].values[rank], '\'');
    return rank;
}

enum {
    LESS,
    AT_MOST,
    EQUAL,
    UNEQUAL,
    AT_LEAST,
    GREATER,
    SAME,
    DISTINCT,
    BETWEEN,
    IN,
    TEST_COUNT
};

static int compare(int test, int a, int b)
{
    const bool holds[] = {a<b, a <= b, a == b, a != b, a >= b, a> b, a == b, a != b};

    return test < SAME && (a == NULL_RANK || b == NULL_RANK) ? IS_NULL : truth(holds[test]);
}

static Results write_test(Buffer *text)
{
    static const char *const SPELLINGS[] = {
        "< ", "<= ", "= ", "<> ", ">= ", "> ", "IS NOT DISTINCT FROM ", "IS DISTINCT FROM ", "BETWEEN ", "IN ("};
    int column = pick(COLUMN_COUNT);
    int test = pick(TEST_COUNT);
    bool negated = test >= BETWEEN && pick(2) == 0;
    Results results;

    buffer_printf(text, "c%d %s%s", column, negated ? "NOT " : "", SPELLINGS[test]);
    int first = write_literal(text, column);
    int second = first;

    if (test >= BETWEEN) {
        buffer_add_text(text, test == IN ? ", " : " AND ");
        second = write_literal(text, column);
        buffer_add_text(text, test == IN ? ")" : "");
    }
    for (int row = 0; row < ROW_COUNT; row++) {
        int rank = ranks[column][row];
        int result = IS_NULL;

        if (test == IN)
            result = MAX_OF(compare(EQUAL, rank, first), compare(EQUAL, rank, second));
        else if (test == BETWEEN)
            result = MIN_OF(compare(AT_LEAST, rank, first), compare(AT_MOST, rank, second));
        else
            result = compare(test, rank, first);
        results.of_row[row] = negated ? IS_TRUE - result : result;
    }
    return results;
}

static Results write_opaque(Buffer *text)
{
    Results results;

    has_opaque_part = true;
    buffer_add_text(text, "f(c0)");
    for (int row = 0; row < ROW_COUNT; row++)
        results.of_row[row] = pick(3);
    return results;
}

static Results write_condition(Buffer *text, int depth)
{
    static const char *const SUFFIXES[] = {" AND ",     " OR ",         "", " IS TRUE", " IS NOT TRUE",
                                           " IS FALSE", " IS NOT FALSE"};

    if (depth == 0)
        return pick(15) == 0 ? write_opaque(text) : write_test(text);
    int form = pick(2) == 0 ? pick(3) : pick(COUNT_OF(SUFFIXES));

    buffer_add_text(text, form == 2 ? "(NOT (" : "((");
    Results left = write_condition(text, pick(depth));

    buffer_printf(text, ")%s", SUFFIXES[form]);
    Results right = form < 2 ? write_condition(text, depth - 1) : left;

    buffer_add_char(text, ')');
    for (int row = 0; row < ROW_COUNT; row++) {
        int a = left.of_row[row];
        int b = right.of_row[row];
        const int by_form[] = {MIN_OF(a, b),        MAX_OF(a, b),         IS_TRUE - a,         truth(a == IS_TRUE),
                               truth(a != IS_TRUE), truth(a == IS_FALSE), truth(a != IS_FALSE)};

        left.of_row[row] = by_form[form];
    }
    return left;
}

/* Pairs of tests joined by one operator, in a chain of the other that is long enough to be grouped. */
static Results write_chain(Buffer *text)
{
    bool is_or = pick(2) == 0;
    Results chain;

    for (int row = 0; row < ROW_COUNT; row++)
        chain.of_row[row] = truth(!is_or);
    for (int link = 0, count = 17 + pick(30); link < count; link++) {
        Results all = chain;

        buffer_add_text(text, link == 0 ? "(" : is_or ? " OR (" : " AND (");
        for (int part = 0; part < 5; part++) {
            buffer_add_text(text, part == 0 ? "" : is_or ? " AND " : " OR ");
            Results one = write_test(text);

            for (int row = 0; row < ROW_COUNT; row++) {
                int a = part == 0 ? one.of_row[row] : all.of_row[row];

                all.of_row[row] = is_or ? MIN_OF(a, one.of_row[row]) : MAX_OF(a, one.of_row[row]);
            }
        }
        buffer_add_char(text, ')');
        for (int row = 0; row < ROW_COUNT; row++)
            chain.of_row[row] =
                is_or ? MAX_OF(chain.of_row[row], all.of_row[row]) : MIN_OF(chain.of_row[row], all.of_row[row]);
    }
    return chain;
}

static void make_table(Column *columns)
{
    for (int column = 0; column < COLUMN_COUNT; column++) {
        domain_of[column] = (size_t)pick(COUNT_OF(DOMAINS));
        columns[column] = make_column(arena_printf(arena, "c%d", column), DOMAINS[domain_of[column]].type);
        for (int row = 0; row < ROW_COUNT; row++)
            ranks[column][row] = pick(RANK_COUNT + 1) - 1;
    }
}

typedef bool Judge(const Filter *filter, const ColumnFacts *facts);

static bool classify_rows(Judge *classify, const Filter *filter, const Column *columns, int first, int count)
{
    ColumnFacts facts[COLUMN_COUNT] = {0};

    for (size_t slot = 0; slot < filter->columns.count; slot++) {
        ptrdiff_t column = filter->columns.items[slot] - columns;

        for (int row = first; row < first + count; row++) {
            int rank = ranks[column][row];
            ColumnFacts one =
                row_facts(columns[column].type, rank == NULL_RANK ? "NULL" : DOMAINS[domain_of[column]].values[rank]);

            if (row == first)
                facts[slot] = one;
            else
                bounds_widen(columns[column].type, &facts[slot].bounds, &one.bounds);
        }
    }
    return classify(filter, facts);
}

START_TEST(no_file_with_a_match_is_pruned_and_single_rows_are_judged_exactly)
{
    int pruned = 0;
    int without_match = 0;

    seed = 20240229;
    for (int round = 0; round < 1500; round++) {
        Column columns[COLUMN_COUNT];
        Buffer buffer = {0};

        arena_reset(arena);
        has_opaque_part = false;
        make_table(columns);
        Results results = round % 5 == 0 ? write_chain(&buffer) : write_condition(&buffer, pick(5));
        const char *text = buffer_finish(&buffer, arena);
        Filter filter = make_filter(text, columns, COLUMN_COUNT);

        for (int first = 0; first < ROW_COUNT; first += ROWS_PER_FILE) {
            bool has_match = false;
            bool all_match = true;
            bool file_kept = classify_rows(filter_may_match, &filter, columns, first, ROWS_PER_FILE);

            for (int row = first; row < first + ROWS_PER_FILE; row++) {
                has_match |= results.of_row[row] == IS_TRUE;
                all_match &= results.of_row[row] == IS_TRUE;
            }
            ck_assert_msg(all_match || !classify_rows(filter_must_match, &filter, columns, first, ROWS_PER_FILE),
                          "round %d took a row for a match: %.900s", round, text);
            ck_assert_msg(!filter.is_exact || classify_rows(filter_must_match, &filter, columns, first, 1) ==
                                                  (results.of_row[first] == IS_TRUE),
                          "round %d is unsure of row %d: %.900s", round, first, text);
            ck_assert_msg(file_kept || !has_match, "round %d lost a row: %.900s", round, text);
            ck_assert_msg(has_opaque_part || classify_rows(filter_may_match, &filter, columns, first, 1) ==
                                                 (results.of_row[first] == IS_TRUE),
                          "round %d misjudged row %d: %.900s", round, first, text);
            without_match += !has_match;
            pruned += !file_kept;
        }
    }
    ck_assert_int_gt(pruned, without_match / 2);
}
END_TEST

UNIT_MAIN("filter_property", no_file_with_a_match_is_pruned_and_single_rows_are_judged_exactly)
