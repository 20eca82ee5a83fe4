/* The syntax of partition keys and sort keys, held to how DuckDB reads the same text. */
#include "unit/vectors.h"

#include "api/codec/columns.h"
#include "tarn/lake/keys.h"

START_TEST(partition_keys_are_read_as_duckdb_reads_them)
{
    JSON_EACH (vector, vectors_load("partition_keys")) {
        PartitionBy key = {0};
        Error error;

        ck_assert_msg(decode_partition_key(arena, json_object_get(vector, "text"), &key, &error), "%s", error.message);
        ck_assert_msg(text_same_name(key.column, vector_text(vector, "column")), "%s", vector_text(vector, "text"));
        ck_assert_str_eq(transform_name(arena, key.transform), vector_text(vector, "transform"));
    }
}
END_TEST

START_TEST(sort_keys_are_read_as_duckdb_reads_them)
{
    JSON_EACH (vector, vectors_load("sort_keys")) {
        const Column column = {.name = vector_text(vector, "column")};
        SortKey key = {0};
        Error error;

        ck_assert_msg(decode_sort_key(arena, json_object_get(vector, "text"), &key, &error), "%s", error.message);
        ck_assert_msg(sort_key_column(arena, &key, &column, 1) != NULL, "%s", vector_text(vector, "text"));
        ck_assert_str_eq(key.direction, vector_text(vector, "direction"));
        ck_assert_str_eq(key.null_order, vector_text(vector, "null_order"));
    }
}
END_TEST

UNIT_MAIN("table keys", partition_keys_are_read_as_duckdb_reads_them, sort_keys_are_read_as_duckdb_reads_them)
