/* What differs between DuckLake 1.0 and 1.1. */
#include "db/ducklake/format.h"
#include "unit/unit.h"

static bool inlines(const char *version, const char *type)
{
    Column column = {0};
    Error error;

    ck_assert_msg(type_parse(arena, type, &column, &error), "%s", error.message);
    return format_inlines_type(format_find(version), &column);
}

START_TEST(only_released_versions_are_known)
{
    ck_assert(!format_find("1.0")->nests_schemas && format_find("1.1")->nests_schemas);
    ck_assert_ptr_null(format_find("1.1-dev1"));
    ck_assert_ptr_null(format_find("0.3"));
    ck_assert_ptr_null(format_find(""));
}

START_TEST(each_version_reserves_the_names_of_its_own_system_columns)
{
    ck_assert(format_reserves_column_name(format_find("1.0"), "Row_Id"));
    ck_assert(!format_reserves_column_name(format_find("1.0"), "_ducklake_mine"));
    ck_assert(!format_reserves_column_name(format_find("1.1"), "row_id"));
    ck_assert(format_reserves_column_name(format_find("1.1"), "_DuckLake_mine"));
    ck_assert(format_reserves_column_name(format_find("1.0"), "_ducklake_internal_row_id"));
}

START_TEST(variants_and_bare_nanosecond_times_are_inlined_from_1_1_on)
{
    ck_assert(!inlines("1.0", "STRUCT(a VARIANT[])") && inlines("1.1", "STRUCT(a VARIANT[])"));
    ck_assert(!inlines("1.0", "time_ns") && inlines("1.1", "time_ns"));
    ck_assert(inlines("1.0", "time_ns[]"));
}

UNIT_MAIN("db_format", only_released_versions_are_known, each_version_reserves_the_names_of_its_own_system_columns,
          variants_and_bare_nanosecond_times_are_inlined_from_1_1_on)
