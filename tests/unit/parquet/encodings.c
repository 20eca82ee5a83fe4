#include "parquet/read/pages.h"
#include "unit/unit.h"

#define BYTES(text) ((Bytes){text, sizeof(text) - 1})

static Buffer seen;
static Error error;

static bool note(void *context, int64_t value, Error *unused)
{
    (void)context, (void)unused;
    buffer_printf(&seen, "%s%" PRId64, seen.size == 0 ? "" : " ", value);
    return true;
}

static const ValueOutput OUTPUT = {note, NULL, &error};

/* The values, or the error's code. */
static const char *outcome(bool ok)
{
    const char *values = buffer_finish(&seen, arena);

    return ok ? values : error_code_name(error.code);
}

/* The packed bytes are the example in Parquet's specification of encodings. */
START_TEST(runs_and_packed_groups_alternate)
{
    Bytes bytes = BYTES("\x03\x88\xC6\xFA\x06\x05");

    ck_assert_str_eq(outcome(encoding_read_hybrid(bytes, 3, 11, &OUTPUT)), "0 1 2 3 4 5 6 7 5 5 5");
    ck_assert_str_eq(outcome(encoding_read_hybrid(bytes, 3, 3, &OUTPUT)), "0 1 2");
    ck_assert_str_eq(outcome(encoding_read_hybrid(bytes, 3, 12, &OUTPUT)), "invalid_file");
    ck_assert_str_eq(outcome(encoding_read_hybrid(bytes, 33, 1, &OUTPUT)), "invalid_file");
    ck_assert_str_eq(outcome(encoding_read_hybrid(BYTES("\x04"), 0, 2, &OUTPUT)), "0 0");
}
END_TEST

/* The specification's second example: 7 first, a least delta of -2, and two bits for each of the rest. */
START_TEST(deltas_add_up_and_need_all_their_bytes)
{
    Bytes bytes = BYTES("\x08\x01\x08\x0E\x03\x02\xC0\x3F");

    ck_assert_str_eq(outcome(encoding_read_deltas(bytes, 8, &OUTPUT)), "7 5 3 1 2 3 4 5");
    ck_assert_str_eq(outcome(encoding_read_deltas(bytes, 9, &OUTPUT)), "invalid_file");
    while (bytes.size-- > 0)
        ck_assert_str_eq(outcome(encoding_read_deltas(bytes, 8, &OUTPUT)), "invalid_file");
}
END_TEST

UNIT_MAIN("parquet_encodings", runs_and_packed_groups_alternate, deltas_add_up_and_need_all_their_bytes)
