/* Files from the writer, read back with Tarn's own decoders. Other readers try them in tests/maintenance. */
#include "tarn/parquet/writer.h"

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/parquet.h"
#include "unit/unit.h"

#define CELLS(...) (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))

static Error error;

typedef struct {
    Bytes bytes, footer;
    const ParquetFile *file;
    const Column *fields;
} Written;

static void number_fields(Column *column, int64_t *next_id)
{
    column->id = (*next_id)++;
    column->nullable = true;
    for (size_t i = 0; i < column->child_count; i++)
        number_fields(&column->children[i], next_id);
}

static Column *column_of(const char *type)
{
    Column *column = ARENA_NEW(arena, Column);

    ck_assert_msg(type_parse(arena, type, column, &error), "%s", error.message);
    column->name = "x";
    number_fields(column, &(int64_t){1});
    return column;
}

static Written write_values(const Column *column, const Value *values, size_t count, ParquetWriteOptions options)
{
    ParquetWriter *writer = parquet_writer_new(column, 1, options);
    Buffer out = {0};
    int64_t footer_size;
    size_t field_count;

    ck_assert(parquet_can_write(column));
    for (size_t i = 0; i < count; i++)
        parquet_writer_add_row(writer, &values[i]);
    parquet_writer_finish(writer, &out);
    Written written = {.bytes.size = out.size};

    written.bytes.data = buffer_finish(&out, arena);
    ck_assert(parquet_footer_size(written.bytes, (int64_t)written.bytes.size, &footer_size, &error));
    written.footer =
        (Bytes){written.bytes.data + written.bytes.size - PARQUET_TAIL_SIZE - footer_size, (size_t)footer_size};
    ck_assert_msg(parquet_decode_footer(arena, written.footer, (int64_t)written.bytes.size, &written.file, &error),
                  "%s", error.message);
    written.fields = parquet_columns(arena, written.file, &field_count);
    ck_assert_uint_eq(field_count, 1);
    ck_assert_int_eq(parquet_record_count(written.file), (int64_t)count);
    return written;
}

static Written write_cells(const Column *column, const char *const *cells, size_t count)
{
    Value *values = ARENA_ARRAY(arena, Value, count);

    for (size_t i = 0; i < count; i++) {
        values[i].is_null = cells[i] == NULL;
        ck_assert_msg(cells[i] == NULL ||
                          (type_is_nested(column->type)
                               ? value_parse_cell(arena, column, bytes_of(cells[i]), &values[i], &error)
                               : value_parse(arena, column->type, TEXT_API, bytes_of(cells[i]), &values[i], &error)),
                      "%s", error.message);
    }
    return write_values(column, values, count, (ParquetWriteOptions){0});
}

static ColumnStats stats_of(const Written *written, const Column *field, const Column *column)
{
    ColumnStats stats;

    ck_assert_msg(parquet_field_stats(arena, written->file, written->fields, field, column, &stats), "%s",
                  column->type_name);
    return stats;
}

static ColumnStats stats_of_cells(const char *type, const char *const *cells, size_t count)
{
    const Column *column = column_of(type);
    Written written = write_cells(column, cells, count);

    return stats_of(&written, written.fields, column);
}

static bool read_range(void *context, Arena *scratch, int64_t offset, size_t size, Bytes *bytes, Error *failure)
{
    (void)scratch;
    (void)failure;
    *bytes = (Bytes){((const Bytes *)context)->data + offset, size};
    return true;
}

static bool keep_number(void *context, int64_t number, Error *failure)
{
    (void)failure;
    *VECTOR_ADD(arena, (IdList *)context) = number;
    return true;
}

static void assert_numbers_come_back(const Column *column, const Value *values, size_t count,
                                     ParquetWriteOptions options)
{
    Written written = write_values(column, values, count, options);
    ParquetSource source = {
        .footer = written.footer, .size = (int64_t)written.bytes.size, .read = read_range, .context = &written.bytes};
    IdList numbers = {0};
    size_t same = 0;
    bool found;

    ck_assert_msg(parquet_read_int64_column(&source, "x", keep_number, &numbers, &found, &error), "%s", error.message);
    ck_assert_uint_eq(numbers.count, count);
    while (same < count && numbers.items[same] == values[same].integer)
        same++;
    ck_assert_uint_eq(same, count);
}

/* The shapes are: ascending, any bits, a few values in runs of many lengths, and the two extremes. */
static Value *make_numbers(int shape, size_t count)
{
    Value *values = ARENA_ARRAY(arena, Value, count);
    uint64_t state = count;

    for (size_t i = 0; i < count; i++) {
        state = state * UINT64_C(6364136223846793005) + 1;
        if (shape == 0)
            values[i].integer = (int64_t)i * 3;
        else if (shape == 1)
            values[i].integer = (int64_t)state;
        else if (shape == 2)
            values[i].integer = i > 0 && state >> 61 != 0 ? values[i - 1].integer : (int64_t)(state >> 40) % 300;
        else
            values[i].integer = state >> 63 != 0 ? INT64_MIN + (int64_t)i : INT64_MAX - (int64_t)i;
    }
    return values;
}

START_TEST(numbers_come_back_in_every_encoding_and_codec)
{
    static const size_t COUNTS[] = {0, 1, 2, 7, 8, 9, 33, 128, 129, 130, 1000, 20001};
    Column *column = column_of("int64");
    int round = 0;

    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
        for (int shape = 0; shape < 4; shape++) {
            const Value *values = make_numbers(shape, COUNTS[i]);

            for (int form = 0; form < 4; form++) {
                column->nullable = form % 2 == 0;
                assert_numbers_come_back(column, values, COUNTS[i],
                                         (ParquetWriteOptions){.codec = (ParquetCodec)(round++ % (PARQUET_LZ4_RAW + 1)),
                                                               .is_version_2 = form >= 2});
            }
        }
    }
}
END_TEST

static int64_t count_groups(ParquetWriteOptions options)
{
    const Column *column = column_of("int64");
    const Value *values = make_numbers(1, 1000);

    assert_numbers_come_back(column, values, 1000, options);
    return parquet_row_group_count(write_values(column, values, 1000, options).file);
}

START_TEST(row_groups_end_at_their_rows_or_bytes)
{
    ck_assert_int_eq(count_groups((ParquetWriteOptions){0}), 1);
    ck_assert_int_eq(count_groups((ParquetWriteOptions){.row_group_rows = 50}), 20);
    ck_assert_int_eq(count_groups((ParquetWriteOptions){.row_group_rows = 999}), 2);
    ck_assert_int_eq(count_groups((ParquetWriteOptions){.row_group_bytes = 900}), 10);
    ck_assert_int_eq(count_groups((ParquetWriteOptions){.row_group_rows = 1, .least_group_rows = 400}), 3);
    ck_assert_int_eq(count_groups((ParquetWriteOptions){.row_group_bytes = 1, .least_group_rows = 400}), 3);
}
END_TEST

START_TEST(bounds_follow_the_order_of_each_type)
{
    /* The type, its least value, one between, and its greatest. */
    static const char *const CASES[][4] = {
        {"boolean", "0", "1", "1"},
        {"int8", "-128", "1", "127"},
        {"int16", "-32768", "1", "32767"},
        {"int32", "-2147483648", "-1", "2147483647"},
        {"int64", "-9223372036854775808", "-1", "9223372036854775807"},
        {"uint8", "0", "127", "255"},
        {"uint16", "0", "32767", "65535"},
        {"uint32", "1", "2147483648", "4294967295"},
        {"uint64", "1", "9223372036854775808", "18446744073709551615"},
        {"float32", "-2.5", "-1.5", "0.25"},
        {"float64", "-inf", "-1.5", "inf"},
        {"decimal(9,2)", "-9999999.99", "-0.01", "9999999.99"},
        {"decimal(18,0)", "-999999999999999999", "1", "999999999999999999"},
        {"decimal(19,0)", "-9999999999999999999", "-1", "9999999999999999999"},
        {"decimal(21,0)", "-999999999999999999999", "-256", "-255"},
        {"decimal(38,0)", "-99999999999999999999999999999999999999", "0", "99999999999999999999999999999999999999"},
        {"date", "1969-12-31", "1970-01-01", "infinity"},
        {"time", "00:00:00", "00:00:00.000001", "24:00:00"},
        {"timestamp", "-infinity", "1970-01-01 00:00:00", "2024-02-29 01:02:03.000004"},
        {"timestamp_s", "1960-01-01 00:00:01", "1970-01-01 00:00:00", "infinity"},
        {"timestamp_ms", "1960-01-01 00:00:00.001", "1970-01-01 00:00:00", "2024-02-29 01:02:03"},
        {"timestamp_ns", "1960-01-01 00:00:00.000000001", "1970-01-01 00:00:00", "2024-02-29 01:02:03"},
        {"timestamptz", "1960-01-01 00:00:00+00", "1970-01-01 00:00:00+00", "2024-02-29 01:02:03+00"},
        {"varchar", "", "z", "é"},
        {"json", "1", "[]", "{}"},
        {"blob", "00", "7F", "80"},
        {"uuid", "00000000-0000-0000-0000-0000000000ff", "7fffffff-0000-0000-0000-000000000000",
         "80000000-0000-0000-0000-000000000000"},
    };

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ColumnStats stats = stats_of_cells(CASES[i][0], CELLS(CASES[i][2], NULL, CASES[i][3], CASES[i][1], NULL));

        ck_assert_pstr_eq(stats.min, CASES[i][1]);
        ck_assert_pstr_eq(stats.max, CASES[i][3]);
        ck_assert(stats.exact && stats.null_count == 2 && stats.value_count == 3);
    }
}
END_TEST

START_TEST(types_without_an_order_have_only_counts)
{
    static const char *const CASES[][2] = {{"interval", "1 day"}, {"timetz", "01:02:03+00"}};

    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ColumnStats stats = stats_of_cells(CASES[i][0], CELLS(CASES[i][1], NULL));

        ck_assert(stats.min == NULL && stats.max == NULL && stats.null_count == 1 && stats.value_count == 1);
    }
}
END_TEST

START_TEST(a_nan_is_counted_and_leaves_no_bounds)
{
    ColumnStats with = stats_of_cells("float32", CELLS("1", "nan", "2"));

    ck_assert(with.contains_nan == TRUTH_TRUE && with.min == NULL && with.max == NULL);
    ck_assert(stats_of_cells("float64", CELLS("1", "2")).contains_nan == TRUTH_FALSE);
}
END_TEST

static bool has_bytes(Bytes whole, const char *part, size_t size)
{
    return memmem(whole.data, whole.size, part, size) != NULL;
}

START_TEST(the_two_zeros_stay_apart_and_bound_each_other)
{
    /* The fields max_value and min_value, each with its header and length. */
    static const char BOUNDS[] = "\x28\x04\0\0\0\0\x18\x04\0\0\0\x80";
    const Column *column = column_of("float32");
    Value zeros[100] = {0};

    ck_assert(has_bytes(write_cells(column, CELLS("0.0")).footer, BOUNDS, sizeof BOUNDS - 1));
    ck_assert(has_bytes(write_cells(column, CELLS("-0.0")).footer, BOUNDS, sizeof BOUNDS - 1));
    zeros[50].real = -0.0;
    Written written = write_values(column, zeros, COUNT_OF(zeros), (ParquetWriteOptions){0});
    Bytes pages = {written.bytes.data, (size_t)(written.footer.data - written.bytes.data)};

    ck_assert(pages.size < 100 && has_bytes(pages, "\0\0\0\0\0\0\0\x80", 8));
}
END_TEST

static const char *repeated(const char *start, const char *part, int times)
{
    Buffer text = {0};

    buffer_add_text(&text, start);
    while (times-- > 0)
        buffer_add_text(&text, part);
    return buffer_finish(&text, arena);
}

START_TEST(long_bounds_are_cut_outwards)
{
    const char *text = repeated("a", "é", 5000);
    ColumnStats stats = stats_of_cells("varchar", CELLS(text));

    ck_assert(!stats.exact && strlen(stats.min) <= 256 && strlen(stats.max) <= 256);
    ck_assert(strcmp(stats.min, text) < 0 && strcmp(stats.max, text) > 0);
    stats = stats_of_cells("blob", CELLS("00", repeated("", "FF", 300)));
    ck_assert(stats.max == NULL && stats.value_count == 2);
}
END_TEST

static void assert_same_shape(const Column *field, const Column *column)
{
    ck_assert(field->id == column->id && type_equal(field->type, column->type));
    ck_assert_uint_eq(field->child_count, column->child_count);
    for (size_t i = 0; i < column->child_count; i++)
        assert_same_shape(&field->children[i], &column->children[i]);
}

START_TEST(nested_fields_keep_their_ids_and_count_their_entries)
{
    const Column *column = column_of("STRUCT(a INT[][], m MAP(VARCHAR, BIGINT))");
    Written written = write_cells(column, CELLS("{'a': [[1, NULL], [], NULL, [7]], 'm': {k=5, l=NULL}}",
                                                "{'a': [], 'm': {}}", "{'a': NULL, 'm': NULL}", NULL));

    assert_same_shape(written.fields, column);
    ColumnStats items =
        stats_of(&written, written.fields->children[0].children->children, column->children[0].children->children);
    ColumnStats keys = stats_of(&written, written.fields->children[1].children, column->children[1].children);

    ck_assert(items.value_count == 2 && items.null_count == 6 && text_equal(items.max, "7"));
    ck_assert(keys.value_count == 2 && keys.null_count == 3 && text_equal(keys.min, "k"));
}
END_TEST

START_TEST(a_variant_is_split_into_metadata_and_value)
{
    const Column *column = column_of("variant");
    const Value values[] = {{.bytes = {"\x01\x01\x00\x01k\x0C\x2A", 7}}, {.is_null = true}};
    Written written = write_values(column, values, COUNT_OF(values), (ParquetWriteOptions){0});

    assert_same_shape(written.fields, column);
    ck_assert(has_bytes(written.bytes, "\x05\0\0\0\x01\x01\x00\x01k", 9));
    ck_assert(has_bytes(written.bytes, "\x02\0\0\0\x0C\x2A", 6));
}
END_TEST

START_TEST(nanoseconds_of_a_day_are_text)
{
    Written written = write_cells(column_of("time_ns"), CELLS("01:02:03.000000004"));

    ck_assert(written.fields->type.id == TYPE_VARCHAR && has_bytes(written.bytes, "01:02:03.000000004", 18));
}
END_TEST

START_TEST(the_null_type_is_optional_whatever_the_column_says)
{
    const Column column = {.id = 4, .name = "x", .type.id = TYPE_NULL};

    assert_same_shape(write_cells(&column, CELLS(NULL, NULL)).fields, &column);
}
END_TEST

START_TEST(some_columns_cannot_be_written)
{
    ck_assert(!parquet_can_write(column_of("STRUCT(a INT, g GEOMETRY[])")));
    ck_assert(!parquet_can_write(&(Column){.type.id = TYPE_UNKNOWN}));
    ck_assert(!parquet_can_write(&(Column){.type.id = TYPE_STRUCT}));
    ck_assert(!parquet_can_write(&(Column){.type.id = TYPE_LIST}));
}
END_TEST

START_TEST(a_repeated_text_is_stored_once)
{
    Value *paths = ARENA_ARRAY(arena, Value, 50000);

    for (size_t i = 0; i < 50000; i++)
        paths[i].bytes = bytes_of("s3://bucket/main/trips/ducklake-0001.parquet");
    ck_assert_uint_lt(write_values(column_of("varchar"), paths, 50000, (ParquetWriteOptions){0}).bytes.size, 500);
}
END_TEST

START_TEST(a_file_is_the_same_each_time_and_wherever_it_is_appended)
{
    const Column *column = column_of("int64");
    const Value *values = make_numbers(2, 1000);
    const ParquetWriteOptions options = {.codec = PARQUET_GZIP};
    ParquetWriter *writer = parquet_writer_new(column, 1, options);
    ParquetWriter *abandoned = parquet_writer_new(column, 1, options);
    Buffer out = {0};

    for (size_t i = 0; i < 1000; i++) {
        parquet_writer_add_row(writer, &values[i]);
        parquet_writer_add_row(abandoned, &values[i]);
    }
    parquet_writer_free(abandoned);
    buffer_add_char(&out, '!');
    parquet_writer_finish(writer, &out);
    ck_assert(bytes_compare((Bytes){out.data + 1, out.size - 1}, write_values(column, values, 1000, options).bytes) ==
              0);
    buffer_free(&out);
}
END_TEST

UNIT_MAIN("parquet_writer", numbers_come_back_in_every_encoding_and_codec, row_groups_end_at_their_rows_or_bytes,
          bounds_follow_the_order_of_each_type, types_without_an_order_have_only_counts,
          a_nan_is_counted_and_leaves_no_bounds, the_two_zeros_stay_apart_and_bound_each_other,
          long_bounds_are_cut_outwards, nested_fields_keep_their_ids_and_count_their_entries,
          a_variant_is_split_into_metadata_and_value, the_null_type_is_optional_whatever_the_column_says,
          nanoseconds_of_a_day_are_text, some_columns_cannot_be_written, a_repeated_text_is_stored_once,
          a_file_is_the_same_each_time_and_wherever_it_is_appended)
