/* Scalars to and from text. Expected text is what DuckDB 1.5.5 prints. */
#include "fixtures.h"

#include <math.h>

START_TEST(duckdb_text_reads_and_prints_unchanged)
{
    static const char *const CASES[][2] = {
        {"boolean", "true"},
        {"int8", "-128"},
        {"int64", "-9223372036854775808"},
        {"uint64", "18446744073709551615"},
        {"int128", "-170141183460469231731687303715884105728"},
        {"uint128", "340282366920938463463374607431768211455"},
        {"float64", "0.0"},
        {"float64", "-0.0"},
        {"float64", "1e+21"},
        {"float64", "5e-324"},
        {"float64", "1000000000000000.0"},
        {"float64", "1e+16"},
        {"float64", "0.0001"},
        {"float64", "1e-05"},
        {"float64", "5.684341886080802e-14"},
        {"float64", "-inf"},
        {"float64", "nan"},
        {"float32", "3.4028235e+38"},
        {"float32", "123456790.0"},
        {"float32", "0.1"},
        {"decimal(18,3)", "0.000"},
        {"decimal(3,3)", "-.500"},
        {"decimal(38,18)", "-0.000000000000000001"},
        {"date", "0044-03-15 (BC)"},
        {"date", "10000-01-01"},
        {"date", "5877641-06-25 (BC)"},
        {"date", "infinity"},
        {"time", "24:00:00"},
        {"time", "01:00:00.5"},
        {"time_ns", "01:02:03.000000001"},
        {"timetz", "01:02:03+05:30"},
        {"timetz", "01:02:03-15:59:59"},
        {"timestamp", "294247-01-10 04:00:54.775806"},
        {"timestamp", "290309-12-22 (BC) 00:00:00"},
        {"timestamp_s", "-infinity"},
        {"timestamp_ms", "1969-12-31 23:59:59.12"},
        {"timestamp_ns", "1677-09-22 00:00:00"},
        {"timestamptz", "0044-03-15 (BC) 12:00:00+00"},
        {"interval", "1 year 2 months 3 days 04:05:06.7"},
        {"interval", "-1 year -1 month -1 day -01:00:00"},
        {"interval", "00:00:00"},
        {"interval", "100:00:00"},
        {"blob", "\\x00\\x27a,\\x5C\\x22 "},
        {"varchar", " a "},
        {"uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
    };

    for (EACH(row, CASES)) {
        Type type = type_of((*row)[0]);
        Value value;
        Error error;

        ck_assert_msg(value_parse(arena, type, TEXT_DUCKDB, bytes_of((*row)[1]), &value, &error), "%s", error.message);
        ck_assert_str_eq(text_of(type, TEXT_DUCKDB, &value), (*row)[1]);
    }
}
END_TEST

START_TEST(dates_count_from_1970)
{
    ck_assert(value_of(type_of("date"), "2017-11-16")->integer == 17486);
    ck_assert(value_of(type_of("date"), "0001-01-01")->integer == -719162);
    ck_assert(value_of(type_of("timestamp"), "2017-11-16T14:31:08-08:00")->integer == 1510871468000000);
}
END_TEST

START_TEST(spellings_are_forgiven)
{
    static const char *const CASES[][3] = {
        {"int32", " +5\r\n", "5"},
        {"int32", "1e3", "1000"},
        {"int32", "5.0", "5"},
        {"uint8", "-0", "0"},
        {"int8", "0e999999999999999999999", "0"},
        {"decimal(5,2)", "1.5000000000000000000000000000000000000000000000", "1.50"},
        {"boolean", "TRUE", "true"},
        {"float64", "-Infinity", "-inf"},
        {"date", "2024/1/2", "2024-01-02"},
        {"date", "20240102", "2024-01-02"},
        {"date", "2024-01-02T00:00:00Z", "2024-01-02"},
        {"timestamp", "2024-01-02", "2024-01-02 00:00:00"},
        {"timestamp", "2024-01-02t03:04z", "2024-01-02 03:04:00"},
        {"timestamp", "2024-01-02 00:30:00+0200", "2024-01-01 22:30:00"},
        {"timestamptz", "2024-01-02 12:04 am UTC", "2024-01-02 00:04:00+00"},
        {"timestamp", "2000-01-01 24:00:00", "2000-01-02 00:00:00"},
        {"timestamp_s", "2024-01-02 03:04:05.000", "2024-01-02 03:04:05"},
        {"uuid", "F79C3E09677C4BBDA4793F349CB785E7", "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
        {"interval", "P1Y2M3DT4H5M6.7S", "1 year 2 months 3 days 04:05:06.7"},
        {"interval", "1.5 Days", "1 day 12:00:00"},
        {"interval", "2h 5ms ago", "-02:00:00.005"},
        {"interval", "-1 years +3 days -04:05:06.7", "-1 year 3 days -04:05:06.7"},
        {"blob", "00ff", "00FF"},
        {"blob", "\\x00a", "0061"},
        {"blob", "", ""},
    };

    for (EACH(row, CASES)) {
        Type type = type_of((*row)[0]);

        ck_assert_str_eq(text_of(type, TEXT_API, value_of(type, (*row)[1])), (*row)[2]);
    }
}
END_TEST

START_TEST(bad_text_is_refused_with_its_cause)
{
    static const char *const CASES[][3] = {
        {"int8", "128", "\"128\" is not a valid int8: it is out of range"},
        {"uint128", "340282366920938463463374607431768211456", "range"},
        {"uint8", "-1", "range"},
        {"int32", "1.5", "rounded"},
        {"int32", "", "number"},
        {"int32", "1e", "number"},
        {"int32", "1,000", "number"},
        {"decimal(4,2)", "100", "decimal(4,2)"},
        {"decimal(4,2)", "0.001", "rounded"},
        {"float32", "1e39", "range"},
        {"float64", "0x10", "number"},
        {"date", "01/02/2024", "ambiguous"},
        {"timestamp", "1.2.24 10:00", "ambiguous"},
        {"date", "2023-02-29", "no such day"},
        {"date", "1900-02-29", "no such day"},
        {"date", "2024-01-02 10:00", "time of day"},
        {"time", "24:00:01", "24:00:00"},
        {"time", "10:00+02", "offset"},
        {"timestamp", "2024-01-02 03:04:05.0000001", "rounded"},
        {"timestamp_ns", "2263-01-01", "range"},
        {"timestamp_s", "300000-01-01", "range"},
        {"timestamptz", "2024-01-02 03:04 Europe/Paris", "time zone"},
        {"interval", "1.5 months", "rounded"},
        {"interval", "1e25 hours", "range"},
        {"interval", "5", "interval such as"},
        {"uuid", "f79c", "32"},
        {"blob", "abc", "pairs"},
        {"varchar", "\xC3", "UTF-8"},
        {"boolean", "2", "true or false"},
    };

    for (EACH(row, CASES)) {
        Value value;
        Error error;

        ck_assert_msg(!value_parse(arena, type_of((*row)[0]), TEXT_API, bytes_of((*row)[1]), &value, &error), "%s",
                      (*row)[1]);
        ck_assert_int_eq(error.code, ERROR_SCHEMA_MISMATCH);
        ASSERT_HOLDS(error.message, (*row)[2]);
    }
}
END_TEST

static Value random_value(Type type)
{
    uint64_t bits = random_next();
    Value value = {.integer = 0};
    float narrow = 0;

    switch (type.id) {
    case TYPE_FLOAT32:
        memcpy(&narrow, &bits, sizeof narrow);
        return (Value){.real = narrow};
    case TYPE_FLOAT64:
        memcpy(&value.real, &bits, sizeof bits);
        return value;
    case TYPE_UINT64:
        return (Value){.integer = bits >> random_next() % 64};
    case TYPE_UINT128:
    case TYPE_UUID:
        return (Value){.natural = (UInt128)bits << random_next() % 65};
    case TYPE_INT128:
        return (Value){.integer = (Int128)random_signed(63) * random_signed(63)};
    case TYPE_BLOB:
        return (Value){
            .bytes = {arena_printf(arena, "%c\xFF%09o", (int)(bits % 2), (unsigned)(bits >> 54)), bits / 2 % 12}};
    case TYPE_TIME:
        return (Value){.integer = bits % 86400000001};
    case TYPE_DATE:
        return (Value){.integer = random_signed(30)};
    default:
        return (Value){.integer = random_signed(type.id == TYPE_TIMESTAMP_S ? 43 : 59)};
    }
}

static const char *const ORDERED_TYPES[] = {"int64",       "uint64",        "int128",         "uint128", "float32",
                                            "float64",     "decimal(18,5)", "decimal(38,38)", "date",    "time",
                                            "timestamp_s", "timestamp_ns",  "timestamptz",    "blob",    "uuid"};

START_TEST(every_form_reads_back_what_it_wrote)
{
    for (EACH(name, ORDERED_TYPES)) {
        Type type = type_of(*name);

        for (unsigned i = 0; i < 1000; i++) {
            TextForm form = (TextForm)(i % 4);
            Value value = random_value(type);
            const char *text = text_of(type, form, &value);
            Value back;
            Error error;

            ck_assert_msg(value_parse(arena, type, form, bytes_of(text), &back, &error) &&
                              value_compare(type, &value, &back) == 0,
                          "%s %s", *name, text);
        }
    }
}
END_TEST

START_TEST(keys_keep_order_and_exact_keys_give_the_value_back)
{
    for (EACH(name, ORDERED_TYPES)) {
        Type type = type_of(*name);

        for (int i = 0; i < 1000; i++) {
            Value a = random_value(type);
            Value b = random_value(type);
            int64_t key = value_to_key(type, &a);
            Value back = type_has_exact_key(type) ? value_from_key(type, key) : a;

            ck_assert(value_compare(type, &a, &b) <= 0 ? key <= value_to_key(type, &b) : key >= value_to_key(type, &b));
            ck_assert_int_eq(value_compare(type, &a, &back), 0);
        }
    }
}
END_TEST

START_TEST(order_is_duckdbs)
{
    static const char *const ASCENDING[][3] = {
        {"float64", "inf", "nan"},
        {"float64", "-inf", "-1e308"},
        {"varchar", "Zebra", "apple"},
        {"varchar", "z", "é"},
        {"varchar", "", "a"},
        {"uuid", "7fffffffffffffffffffffffffffffff", "80000000000000000000000000000000"},
        {"date", "5881580-07-10", "infinity"},
    };
    Type real = type_of("float64");

    for (EACH(row, ASCENDING)) {
        Type type = type_of((*row)[0]);
        Value *low = value_of(type, (*row)[1]);
        Value *high = value_of(type, (*row)[2]);

        ck_assert(value_compare(type, low, high) < 0 && value_compare(type, high, low) > 0);
        ck_assert(value_to_key(type, low) < value_to_key(type, high));
    }
    ck_assert_int_eq(value_compare(real, &(Value){.real = NAN}, &(Value){.real = -NAN}), 0);
    ck_assert_int_eq(value_to_key(real, &(Value){.real = -0.0}), value_to_key(real, &(Value){.real = 0.0}));
}
END_TEST

UNIT_MAIN("value_text", duckdb_text_reads_and_prints_unchanged, dates_count_from_1970, spellings_are_forgiven,
          bad_text_is_refused_with_its_cause, every_form_reads_back_what_it_wrote,
          keys_keep_order_and_exact_keys_give_the_value_back, order_is_duckdbs)
