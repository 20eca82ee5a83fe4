/* The folders of partitions and the columns of sort keys, held to what DuckDB gives. */
#include "unit/vectors.h"

#include "tarn/lake/keys.h"

START_TEST(partitions_get_duckdbs_folders)
{
    JSON_EACH (vector, vectors_load("partition_folders")) {
        json_t *row = json_object_get(vector, "columns");
        size_t count;
        Column *columns = vector_columns(row, &count);
        PartitionSpec spec = {0};
        TextList values = {0};

        for (size_t i = 0; i < count; i++)
            columns[i].id = (int64_t)i;
        JSON_EACH (key, json_object_get(vector, "keys")) {
            const Column *column = column_find(columns, count, vector_text(key, "column"));
            Transform transform = transform_from_catalog(vector_text(key, "transform"));
            Value value = vector_value(json_array_get(row, (size_t)column->id), "value");

            *VECTOR_ADD(arena, &spec.keys) = (PartitionKey){column->id, transform};
            *VECTOR_ADD(arena, &values) = vector_partition_value(transform, column->type, value);
        }
        ck_assert_str_eq(partition_spec_folder(arena, &spec, columns, count, &values), vector_text(vector, "folder"));
    }
}
END_TEST

START_TEST(a_stored_sort_key_names_the_column_that_duckdb_sorts_by)
{
    JSON_EACH (vector, vectors_load("sort_keys")) {
        const Column columns[] = {{.name = "a"}, {.name = vector_text(vector, "column")}};
        SortKey key = {.expression = vector_text(vector, "expression"), .dialect = "duckdb"};

        ck_assert_msg(sort_key_column(arena, &key, columns, COUNT_OF(columns)) == &columns[1], "%s", key.expression);
    }
}
END_TEST

START_TEST(an_expression_a_field_and_another_dialect_name_no_column)
{
    Column field = {.name = "a"};
    const Column columns[] = {{.name = "a"},
                              {.name = "s", .type.id = TYPE_STRUCT, .children = &field, .child_count = 1}};
    const SortKey keys[] = {{.expression = "lower(a)"}, {.expression = "s.a"}, {.expression = "a", .dialect = "spark"}};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        ck_assert_ptr_null(sort_key_column(arena, &keys[i], columns, COUNT_OF(columns)));
}
END_TEST

UNIT_MAIN("lake keys", partitions_get_duckdbs_folders, a_stored_sort_key_names_the_column_that_duckdb_sorts_by,
          an_expression_a_field_and_another_dialect_name_no_column)
