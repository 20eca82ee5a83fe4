/* The server must accept each type in the Parquet form that DuckDB and the clients give it. */
#include "unit/vectors.h"

#include "tarn/parquet.h"

static const ParquetFile *decode_footer(const json_t *vector)
{
    const ParquetFile *file;
    Value footer;
    Error error;

    ck_assert(value_parse(arena, (Type){.id = TYPE_BLOB}, TEXT_API, bytes_of(vector_text(vector, "footer")), &footer,
                          &error));
    ck_assert_msg(parquet_decode_lake_footer(arena, footer.bytes,
                                             json_integer_value(json_object_get(vector, "file_size")), &file, &error),
                  "%s", error.message);
    return file;
}

START_TEST(each_leaf_holds_the_values_of_its_column)
{
    JSON_EACH (vector, vectors_load("parquet_types")) {
        const ParquetFile *file = decode_footer(vector);
        Column top = vector_column(json_object_get(vector, "column"));
        size_t count;
        const Column *fields = parquet_columns(arena, file, &count);

        JSON_EACH (leaf, json_object_get(vector, "leaves")) {
            int64_t id = json_integer_value(json_object_get(leaf, "id"));
            const Column *field = column_find_id(fields, count, id);
            const Column *column = column_find_id(&top, 1, id);
            Column other = {.type.id = column->type.id == TYPE_DATE ? TYPE_BOOLEAN : TYPE_DATE};
            ColumnStats stats;

            ck_assert_ptr_nonnull(field);
            ck_assert_msg(parquet_field_stats(arena, file, fields, field, column, &stats), "%s", column->type_name);
            ck_assert_msg(!parquet_field_stats(arena, file, fields, field, &other, &stats), "%s", column->type_name);
        }
    }
}
END_TEST

UNIT_MAIN("parquet vectors", each_leaf_holds_the_values_of_its_column)
