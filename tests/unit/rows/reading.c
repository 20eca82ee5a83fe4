#include "unit/unit.h"

#include "rows/files/packing.h"
#include "tarn/base/text.h"
#include "tarn/rows.h"
#include "tarn/value/json.h"

typedef struct {
    ColumnPlan plan;
    Buffer json;
} ReadRows;

/* Each row is packed and unpacked on the way, as it is on its way to a partition's file. */
static bool write_row(void *context, const Value *values, Error *error)
{
    ReadRows *read = context;
    const ColumnPlan *plan = &read->plan;
    Column row = {.type.id = TYPE_STRUCT, .children = plan->columns, .child_count = plan->count};
    Value *unpacked = ARENA_ARRAY(arena, Value, plan->count);
    Buffer packed = {0};

    (void)error;
    row_pack(&packed, plan->columns, plan->count, values);
    ck_assert_ptr_eq(row_unpack(arena, plan->columns, plan->count, packed.data, unpacked), packed.data + packed.size);
    value_write_json(&(JsonWriter){.out = &read->json}, &row, &(Value){.nested = {unpacked, plan->count}});
    buffer_free(&packed);
    return true;
}

/* The rows of a new table as JSON, or the error. `*type` is that of its first column. */
static const char *read_new_table(const char *text, const char **type)
{
    LoadOptions options = {.format = ROW_FORMAT_JSON, .create = true};
    RowBody body = {.bytes = bytes_of(text), .options = &options, .expansion_limit = MEBIBYTE};
    ReadRows read = {0};
    BadRows bad_rows;
    Error error;
    bool is_read = rows_plan_columns(arena, &body, NULL, 0, &read.plan, &error) &&
                   rows_read(arena, &body, &(RowReceiver){read.plan.columns, read.plan.count, write_row, &read},
                             &bad_rows, &error);
    const char *json = buffer_finish(&read.json, arena);

    *type = is_read ? read.plan.columns[0].type_name : NULL;
    return is_read ? json : arena_copy_text(arena, error.message);
}

START_TEST(a_new_column_holds_both_values)
{
    static const char *const CASES[][3] = {
        {"9223372036854775807", "-0", "int64"},
        {"9223372036854775808", "1", "decimal(38,0)"},
        {"9007199254740992", "0.5", "float64"},
        {"9007199254740993", "0.5", "decimal(38,1)"},
        {"1.7976931348623157e308", "NaN", "float64"},
        {"1e-400", "1", "varchar"},
        {"0.10000000000000001", "NaN", "varchar"},
        {"100000000000000000000000000000000000000", "1", "varchar"},
        {"true", "1", "varchar"},
        {"{}", "null", "varchar"},
        {"[1]", "{\"a\":1}", "varchar"},
        {"\"2024/01/31\"", "null", "varchar"},
        {"\"2024-01-31 10:00:00.123456789\"", "\"2024-01-31\"", "timestamp_ns"},
        {"\"2024-01-31 10:00:00.123456789\"", "\"9999-12-31\"", "varchar"},
        {"\"2024-01-31T10:00:00Z\"", "\"2024-01-31T10:00:00\"", "varchar"},
    };
    const char *type;

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *rows =
            read_new_table(arena_printf(arena, "{\"x\":%s}\n{\"x\":%s}", CASES[i][0], CASES[i][1]), &type);

        ck_assert_msg(text_equal(type, CASES[i][2]), "case %zu is %s: %s", i, type, rows);
    }
}

START_TEST(a_string_ends_or_escapes_at_any_place_of_a_word)
{
    static const char *const ENDINGS[][2] = {
        {"", ""}, {"\\\"", "\\\""}, {"\\\\", "\\\\"}, {"é", "é"}, {"\\ud83d\\ude00\\u20ac\\/", "😀€/"}};
    const char *type;

    for (int size = 0; size < 20; size++) {
        for (size_t i = 0; i < COUNT_OF(ENDINGS); i++) {
            const char *start = arena_printf(arena, "{\"x\":\"%.*s", size, "abcdefghijklmnopqrstuvwxyz");

            ck_assert_str_eq(read_new_table(arena_printf(arena, "%s%s\",\"y\":[-1.5]}", start, ENDINGS[i][0]), &type),
                             arena_printf(arena, "%s%s\",\"y\":[-1.5]}", start, ENDINGS[i][1]));
        }
    }
}

START_TEST(what_is_not_json_is_refused_with_its_line)
{
    static const char *const VALUES[] = {
        "01",      "1.",       "-",      ".5",   "1e",  "tru",         "'a'",
        "\"\\x\"", "\"\xC3\"", "\"\t\"", "[1,]", "{,}", "\"\\ud83d\"", "{\"\\u0000\":1}"};
    const char *type;

    for (size_t i = 0; i < COUNT_OF(VALUES); i++) {
        const char *message = read_new_table(arena_printf(arena, "{\"x\":1}\r\n\n{\"x\":%s}\n", VALUES[i]), &type);

        ck_assert_msg(text_starts_with(message, "line 3: malformed JSON"), "%s gives %s", VALUES[i], message);
    }
}

START_TEST(names_that_vary_end_at_the_limit_on_new_columns)
{
    Buffer rows = {0};
    const char *type;

    for (int i = 0; i < 10000; i++)
        buffer_printf(&rows, "{\"x\":{\"%d\":1}}\n", i);
    ck_assert_str_eq(read_new_table(buffer_finish(&rows, arena), &type),
                     "line 10000: the rows have more than the limit of 10000 new columns and fields");
}

UNIT_MAIN("reading rows", a_new_column_holds_both_values, a_string_ends_or_escapes_at_any_place_of_a_word,
          what_is_not_json_is_refused_with_its_line, names_that_vary_end_at_the_limit_on_new_columns)
