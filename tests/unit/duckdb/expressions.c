/* Types and constants in DuckDB's SQL. */
#include "columns.h"
#include "tarn/base/text.h"
#include "unit/unit.h"

static const char *type_sql(const char *type)
{
    Buffer sql = {0};

    sql_write_type(&sql, column_of("x", type));
    return buffer_finish(&sql, arena);
}

static const char *constant_sql(const char *type, Value value)
{
    Buffer sql = {0};

    sql_write_constant(&sql, column_of("x", type), &value);
    return buffer_finish(&sql, arena);
}

START_TEST(types_have_duckdbs_names_and_fields_are_quoted)
{
    ck_assert_str_eq(type_sql("uint16"), "USMALLINT");
    ck_assert_str_eq(type_sql("decimal(10,2)"), "DECIMAL(10, 2)");
    ck_assert_str_eq(type_sql("map<varchar, list<int64>>"), "MAP(VARCHAR, BIGINT[])");
    ck_assert_str_eq(type_sql("STRUCT(\"a\"\"b\" float32, c date)"), "STRUCT(\"a\"\"b\" FLOAT, \"c\" DATE)");
}

START_TEST(a_type_without_sql_is_found_at_any_depth)
{
    ck_assert(sql_can_write_type(column_of("x", "STRUCT(a uuid[])")));
    ck_assert(!sql_can_write_type(column_of("x", "STRUCT(a variant[])")));
}

START_TEST(text_and_bytes_reach_the_sql_only_as_hexadecimal)
{
    ck_assert_str_eq(constant_sql("varchar", (Value){.bytes = bytes_of("');")}),
                     "CAST(decode(unhex(substr('x27293B', 2))) AS VARCHAR)");
    ck_assert_str_eq(constant_sql("blob", (Value){.bytes = {"\0\1", 2}}), "CAST((unhex(substr('x0001', 2))) AS BLOB)");
}

START_TEST(an_empty_text_is_not_null)
{
    ck_assert_str_eq(constant_sql("varchar", (Value){.bytes = {"", 0}}),
                     "CAST(decode(unhex(substr('x', 2))) AS VARCHAR)");
    ck_assert_str_eq(constant_sql("varchar", (Value){.is_null = true}),
                     "CAST(decode(unhex(substr(NULL::VARCHAR, 2))) AS VARCHAR)");
}

START_TEST(numbers_and_dates_are_cast_from_their_text)
{
    ck_assert_str_eq(constant_sql("decimal(5,2)", (Value){.integer = -150}), "CAST('-1.50' AS DECIMAL(5, 2))");
    ck_assert_str_eq(constant_sql("date", (Value){.integer = 31}), "CAST('1970-02-01' AS DATE)");
}

START_TEST(field_ids_name_the_parts_of_lists_and_maps_as_parquet_does)
{
    Buffer sql = {0};

    sql_write_field_ids(&sql, column_of("it's", "MAP(INT, INT[])"), "it's");
    ck_assert_str_eq(buffer_finish(&sql, arena), "'it''s': {__duckdb_field_id: 1, 'key': {__duckdb_field_id: 2}, "
                                                 "'value': {__duckdb_field_id: 3, 'element': {__duckdb_field_id: 4}}}");
}

UNIT_MAIN("duckdb_expressions", types_have_duckdbs_names_and_fields_are_quoted,
          a_type_without_sql_is_found_at_any_depth, text_and_bytes_reach_the_sql_only_as_hexadecimal,
          an_empty_text_is_not_null, numbers_and_dates_are_cast_from_their_text,
          field_ids_name_the_parts_of_lists_and_maps_as_parquet_does)
