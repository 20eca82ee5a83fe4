#include "builder.h"

#define ONE_COLUMN .nodes = {{.name = "x", .type = INT32}}

START_TEST(tail_gives_the_footer_size_or_the_reason)
{
    int64_t size;

    ck_assert(parquet_footer_size(RAW("more\x01\x02\x00\x00PAR1"), 525, &size, &error));
    ck_assert_int_eq(size, 513);
    ASSERT_REFUSED(parquet_footer_size(RAW("\x01\x02\x00\x00PAR1"), 524, &size, &error), ERROR_INVALID_FILE, "damaged");
    ASSERT_REFUSED(parquet_footer_size(RAW("PAR1"), 4, &size, &error), ERROR_INVALID_FILE, "only 4 bytes");
    ASSERT_REFUSED(parquet_footer_size(RAW("a,b\n1,2\n"), 99, &size, &error), ERROR_INVALID_FILE, "not a Parquet");
    ASSERT_REFUSED(parquet_footer_size(RAW("\x01\0\0\0PARE"), 99, &size, &error), ERROR_UNSUPPORTED, "encrypted");
    ASSERT_REFUSED(parquet_footer_size(RAW("\xFF\xFF\xFF\xFFPAR1"), INT64_MAX, &size, &error), ERROR_TOO_LARGE,
                   "64 MiB");
}
END_TEST

START_TEST(rows_and_row_groups_are_counted)
{
    const ParquetFile *file = FILE_OF(ONE_COLUMN, .two_groups = true);

    ck_assert_int_eq(parquet_record_count(file), 20);
    ck_assert_int_eq(parquet_row_group_count(file), 2);
}
END_TEST

START_TEST(files_that_cannot_be_read_are_refused)
{
    ASSERT_REFUSED(FILE_OF(ONE_COLUMN, .is_encrypted = true), ERROR_UNSUPPORTED, "encrypted");
    ASSERT_REFUSED(FILE_OF(ONE_COLUMN, .column_is_encrypted = true), ERROR_UNSUPPORTED, "\"x\" is encrypted");
    ASSERT_REFUSED(FILE_OF(ONE_COLUMN, .chunk_path = "part-0.parquet"), ERROR_UNSUPPORTED, "another file");
    ASSERT_REFUSED(FILE_OF(ONE_COLUMN, .codec = 3), ERROR_UNSUPPORTED, "LZO");
    ASSERT_REFUSED(FILE_OF(ONE_COLUMN, .extra_offset = 1), ERROR_INVALID_FILE, "outside the file");
    ASSERT_REFUSED(FILE_OF(ONE_COLUMN, .extra_rows = 1), ERROR_INVALID_FILE, "says 11, and its row groups hold 10");
    ASSERT_REFUSED(FILE_OF(ONE_COLUMN, .extra_values = 1), ERROR_INVALID_FILE, "11 values in 10 rows");
}
END_TEST

START_TEST(schemas_that_cannot_be_read_are_refused)
{
    ASSERT_REFUSED(NODES({.name = "a", INT32}, {.name = "A", INT32}), ERROR_INVALID_FILE, "same name");
    ASSERT_REFUSED(NODES({.name = "\xFF", INT32}), ERROR_INVALID_FILE, "UTF-8");
    ASSERT_REFUSED(NODES({.name = "a", INT64, DATE}), ERROR_INVALID_FILE, "physical type");
    ASSERT_REFUSED(NODES({.name = "a", FIXED, .length = 15, .logical = LOGICAL_UUID}), ERROR_INVALID_FILE, "physical");
    ASSERT_REFUSED(NODES({.name = "a", INT32, DECIMAL, .precision = 2, .scale = 3}), ERROR_INVALID_FILE, "scale 3");
    ASSERT_REFUSED(NODES({.name = "a", BYTE_ARRAY, BSON}), ERROR_UNSUPPORTED, "BSON");
    ASSERT_REFUSED(NODES({.name = "_ducklake_internal_snapshot_id", INT64}), ERROR_UNSUPPORTED, "bookkeeping");
    ASSERT_REFUSED(NODES({.name = "a", .children = 2}, {.name = "b", INT32}), ERROR_INVALID_FILE, "fewer columns");
}
END_TEST

START_TEST(depth_and_counts_are_capped)
{
    TestFile deep = {0};
    size_t size = 100000;
    char *bytes = arena_alloc(arena, size);

    for (size_t i = 0; i < 70; i++)
        deep.nodes[i] = (TestNode){.name = "s", .children = 1};
    deep.nodes[70] = (TestNode){.name = "x", .type = INT32};
    ASSERT_REFUSED(decode_bytes(build_footer(&deep)), ERROR_TOO_LARGE, "deeper");
    /* A schema of 30,000 empty elements, and no rows. */
    memcpy(bytes, "\x36\x00\x09\x04\xFC\xB0\xEA\x01", 9);
    ASSERT_REFUSED(decode_bytes((Bytes){bytes, size}), ERROR_TOO_LARGE, "30000 elements");
    /* An unknown field that is a struct in a struct in a struct... */
    memset(bytes, 0x1C, size);
    ASSERT_REFUSED(decode_bytes((Bytes){bytes, size}), ERROR_INVALID_FILE, "damaged");
    ASSERT_REFUSED(decode_bytes(RAW("\x29\xFC\xFF\xFF\xFF\xFF\x0F\x00")), ERROR_INVALID_FILE, "damaged");
}
END_TEST

START_TEST(unknown_fields_of_every_type_are_skipped)
{
    /* Fields 100 to 106: true, a byte, a double, a list of two booleans, a map of one string to i32, a set, a uuid. */
    Bytes unknown = RAW("\x01\xC8\x01\x13\x7F\x17........\x19\x21\x01\x02\x1B\x01\x85\x01k\x02\x1A\x14\x02"
                        "\x1D................");
    Bytes footer = build_footer(&(TestFile){ONE_COLUMN});
    char *joined = arena_alloc(arena, unknown.size + footer.size);

    memcpy(mempcpy(joined, unknown.data, unknown.size), footer.data, footer.size);
    const ParquetFile *file = decode_bytes((Bytes){joined, unknown.size + footer.size});

    ck_assert_msg(file != NULL, "%s", error.message);
    ck_assert_int_eq(parquet_record_count(file), 10);
}
END_TEST

static Bytes varied_footer(void)
{
    return build_footer(
        &(TestFile){.two_groups = true,
                    .nodes = {
                        {.name = "d",
                         FIXED,
                         DECIMAL,
                         .length = 2,
                         .precision = 4,
                         .stats = {{.min = RAW("\xFF\x00"), RAW("\1\1")}}},
                        {.name = "t",
                         INT64,
                         .logical = LOGICAL_UTC_MILLIS,
                         .stats = {{.min = I64(1), I64(2)}, {.min = I64(3), I64(4)}}},
                        {.name = "m", .converted = MAP, .children = 1},
                        {.name = "key_value", .repetition = REPEATED, .children = 2},
                        {.name = "key",
                         BYTE_ARRAY,
                         UTF8,
                         REQUIRED,
                         .stats = {{.min = RAW("a"), RAW("b")}, {.min = RAW(""), RAW("z")}}},
                        {.name = "value", .converted = LIST, .children = 1},
                        {.name = "list", .repetition = REPEATED, .children = 1},
                        {.name = "element", DOUBLE, .stats = {{.min = F64(1), F64(2)}, {.nulls = COUNT(10)}}},
                    }});
}

START_TEST(every_cut_off_footer_is_refused)
{
    Bytes footer = varied_footer();

    ck_assert_ptr_nonnull(decode_bytes(footer));
    for (size_t size = 0; size < footer.size; size++)
        ASSERT_REFUSED(decode_bytes((Bytes){arena_copy(arena, footer.data, size), size}), ERROR_INVALID_FILE,
                       "damaged");
}
END_TEST

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

/* False if the footer is refused. */
static bool fits_its_own_table(Bytes footer)
{
    const ParquetFile *file = decode_bytes(footer);
    Column table = {0};
    ParquetInference inference = {0};
    ParquetFit fit;

    if (file == NULL || !parquet_infer_columns(arena, &inference, file, &(PathValues){0}, &error))
        return false;
    table.children = parquet_inferred_columns(arena, &inference, &table.child_count);
    number_columns(table.children, table.child_count, 1);
    ck_assert_msg(fit_to(file, "", table, (ParquetFitOptions){0}, &fit), "%s", error.message);
    return true;
}

START_TEST(mutated_footers_are_refused_or_fit_their_own_table)
{
    Bytes footer = varied_footer();
    Arena *outer = arena;
    uint64_t seed = 1;
    int accepted = 0;

    arena = arena_new();
    for (int round = 0; round < 30000; round++) {
        char *bytes = arena_copy(arena, footer.data, footer.size);

        for (uint32_t left = 1 + next_random(&seed) % 3; left > 0; left--)
            bytes[next_random(&seed) % footer.size] = (char)(next_random(&seed) % (round % 2 == 0 ? 256 : 24));
        accepted += fits_its_own_table((Bytes){bytes, footer.size});
        if (arena_size(arena) > MEBIBYTE)
            ck_abort_msg("round %d took %zu bytes", round, arena_size(arena));
        arena_reset(arena);
    }
    arena_free(arena);
    arena = outer;
    ck_assert(accepted > 1000 && accepted < 29000);
}
END_TEST

UNIT_MAIN("parquet_footer", tail_gives_the_footer_size_or_the_reason, rows_and_row_groups_are_counted,
          files_that_cannot_be_read_are_refused, schemas_that_cannot_be_read_are_refused, depth_and_counts_are_capped,
          unknown_fields_of_every_type_are_skipped, every_cut_off_footer_is_refused,
          mutated_footers_are_refused_or_fit_their_own_table)
