/* Which field of a file gives each column, held to what DuckDB reads. */
#include "unit/vectors.h"

#include "tarn/duckdb/columns.h"

static void add_mapping_fields(Mapping *mapping, json_t *entries, int64_t parent)
{
    JSON_EACH (entry, entries) {
        int64_t id = (int64_t)mapping->fields.count;

        *VECTOR_ADD(arena, &mapping->fields) =
            (MappingField){.id = id,
                           .parent = parent,
                           .name = vector_text(entry, "name"),
                           .column_id = json_integer_value(json_object_get(entry, "column_id")),
                           .is_partition = json_is_true(json_object_get(entry, "is_partition"))};
        add_mapping_fields(mapping, json_object_get(entry, "children"), id);
    }
}

/* In the vector's file each text is the path of its field, and each list or map has one entry. */
static void check_value(const Column *column, const FieldOrigin *origin, const char *prefix, json_t *expected)
{
    if (origin->field == NULL) {
        ck_assert_int_eq(origin->constant.is_null, json_is_null(expected));
        if (!origin->constant.is_null)
            ck_assert_pstr_eq(arena_copy_bytes(arena, origin->constant.bytes), json_string_value(expected));
        return;
    }
    const char *path = arena_printf(arena, "%s%s", prefix, origin->field->name);

    if (column->child_count == 0)
        ck_assert_pstr_eq(path, json_string_value(expected));
    for (size_t i = 0; i < column->child_count; i++) {
        json_t *part = column->type.id == TYPE_STRUCT ? json_object_get(expected, column->children[i].name)
                       : column->type.id == TYPE_LIST ? json_array_get(expected, 0)
                                                      : json_array_get(json_array_get(expected, 0), i);

        check_value(&column->children[i], &origin->children[i], arena_printf(arena, "%s.", path), part);
    }
}

START_TEST(columns_come_from_the_fields_that_duckdb_reads)
{
    JSON_EACH (vector, vectors_load("field_matching")) {
        const char *folder = vector_text(vector, "folder");
        Mapping mapping = {0};
        FileFields file = {.path = arena_printf(arena, "/data/%sfile.parquet", folder == NULL ? "" : folder),
                           .mapping = json_object_get(vector, "mapping") == NULL ? NULL : &mapping};
        Error error;

        file.fields = vector_columns(json_object_get(vector, "fields"), &file.field_count);
        add_mapping_fields(&mapping, json_object_get(vector, "mapping"), NONE);
        /* The server rewrites the files that it reads, so it never goes by position. */
        bool is_identified = !text_equal(vector_text(vector, "matched_by"), "position");

        ck_assert_msg(file_fields_check_identified(&file, &error) == is_identified, "%s", vector_text(vector, "name"));
        JSON_EACH (described, is_identified ? json_object_get(vector, "columns") : NULL) {
            Column column = vector_column(described);
            FieldOrigin origin = {0};

            ck_assert_msg(file_fields_find_origin(arena, &file, &column, &origin, &error), "%s", error.message);
            check_value(&column, &origin, "", json_array_get(json_object_get(vector, "row"), described_index));
        }
    }
}
END_TEST

UNIT_MAIN("field matching", columns_come_from_the_fields_that_duckdb_reads)
