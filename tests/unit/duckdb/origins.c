/* Which field of a file gives each column, and the SQL that reads it. */
#include "columns.h"
#include "unit/unit.h"

static Error error;

/* NULL if the file cannot give the column. The file's field is `f` in the SQL. */
static const char *reader_sql(const FileFields *file, const Column *column)
{
    FieldOrigin origin = {0};
    Buffer sql = {0};

    if (!file_fields_find_origin(arena, file, column, &origin, &error))
        return NULL;
    sql_write_origin(&sql, arena, column, &origin, "f", 0);
    return buffer_finish(&sql, arena);
}

static FileFields *file_with(const Column *field)
{
    FileFields file = {.path = "/lake/t/year=2024/a.parquet", .fields = field, .field_count = 1};

    return arena_copy(arena, &file, sizeof file);
}

START_TEST(a_field_is_found_by_its_id_whatever_its_name)
{
    Column *same_name = column_of("old", "int64");

    ck_assert_str_eq(reader_sql(file_with(column_of("old", "int32")), column_of("new", "int64")), "CAST(f AS BIGINT)");
    same_name->id = 2;
    same_name->initial_default = "7";
    ck_assert_str_eq(reader_sql(file_with(column_of("old", "int32")), same_name), "CAST('7' AS BIGINT)");
}

START_TEST(a_mapping_finds_a_field_by_name_or_a_value_in_the_path)
{
    MappingField field = {.name = "STORED", .column_id = 1};
    Column *stored = column_of("stored", "int32");
    FileFields *file = file_with(stored);

    stored->id = NONE;
    ck_assert(!file_fields_check_identified(file, &error));
    file->mapping = &(Mapping){.fields = {&field, 1, 1}};
    ck_assert(file_fields_check_identified(file, &error));
    ck_assert_str_eq(reader_sql(file, column_of("x", "int32")), "CAST(f AS INTEGER)");
    field = (MappingField){.name = "year", .column_id = 1, .is_partition = true};
    ck_assert_str_eq(reader_sql(file, column_of("x", "int32")), "CAST('2024' AS INTEGER)");
    field.name = "month";
    ck_assert_ptr_null(reader_sql(file, column_of("x", "int32")));
    ck_assert_int_eq(error.code, ERROR_INVALID_FILE);
}

/* DuckDB's cast pairs struct fields by name, so it would swap the values. */
START_TEST(fields_that_have_swapped_names_are_rebuilt_and_a_null_struct_stays_null)
{
    FileFields *file = file_with(column_of("s", "STRUCT(a INT, b INT)"));

    ck_assert_str_eq(reader_sql(file, column_of("s", "STRUCT(a INT, b INT)")),
                     "CAST(f AS STRUCT(\"a\" INTEGER, \"b\" INTEGER))");
    ck_assert_str_eq(reader_sql(file, column_of("s", "STRUCT(b INT, a INT)")),
                     "CASE WHEN f IS NOT NULL THEN struct_pack(\"b\" := CAST(struct_extract(f, 'a') AS INTEGER), "
                     "\"a\" := CAST(struct_extract(f, 'b') AS INTEGER)) END");
}

START_TEST(a_field_renamed_inside_a_list_is_rebuilt_for_each_element)
{
    ck_assert_str_eq(reader_sql(file_with(column_of("l", "STRUCT(a INT)[]")), column_of("l", "STRUCT(z INT)[]")),
                     "list_transform(f, lambda item0: CASE WHEN item0 IS NOT NULL THEN "
                     "struct_pack(\"z\" := CAST(struct_extract(item0, 'a') AS INTEGER)) END)");
}

START_TEST(a_field_of_another_shape_is_refused)
{
    ck_assert_ptr_null(reader_sql(file_with(column_of("x", "INT")), column_of("x", "INT[]")));
    ck_assert_int_eq(error.code, ERROR_SCHEMA_MISMATCH);
}

UNIT_MAIN("duckdb_origins", a_field_is_found_by_its_id_whatever_its_name,
          a_mapping_finds_a_field_by_name_or_a_value_in_the_path,
          fields_that_have_swapped_names_are_rebuilt_and_a_null_struct_stays_null,
          a_field_renamed_inside_a_list_is_rebuilt_for_each_element, a_field_of_another_shape_is_refused)
