/* Resolving a file to a snapshot: its paths, its deletes, and the columns that its folders give. */
#include "unit/unit.h"

#include "catalog/scan/resolve.h"

static const Column COLUMNS[] = {{.id = 1, .name = "year", .type.id = TYPE_INT32}};
static const TableVersion VERSION = {.path = "/lake/main/t/"};
static const Table TABLE = {.version = &VERSION, .columns = COLUMNS, .column_count = COUNT_OF(COLUMNS)};

/* Delete file 1 was replaced by 2 in snapshot 5, and that by 3 in snapshot 8. One commit added and dropped 4. */
static const DeleteFile DELETE_FILES[] = {
    {.id = 1, .life = {3, 5}, .path = "d1.parquet", .path_is_relative = true},
    {.id = 2, .life = {5, 8}, .path = "/elsewhere/d2.parquet"},
    {.id = 3, .life = {8, FOREVER}, .path = "d3.parquet", .path_is_relative = true},
    {.id = 4, .life = {6, 6}, .path = "d4.parquet", .path_is_relative = true},
};
static const InlinedDelete DELETES[] = {
    {.position = 0, .snapshot = 7},
    {.position = 4, .snapshot = 2},
    {.position = 4, .snapshot = 6},
    {.position = 9, .snapshot = 4},
};
static const PlannedFile PLANNED = {.file = {.path = "a.parquet", .path_is_relative = true, .partial_max = 4},
                                    .delete_files = DELETE_FILES,
                                    .delete_file_count = COUNT_OF(DELETE_FILES),
                                    .deletes = DELETES,
                                    .delete_count = COUNT_OF(DELETES)};

static Error error;

static ResolvedFile resolve(int64_t since, int64_t snapshot)
{
    ResolveOptions options = {.table = &TABLE, .snapshot = snapshot, .with_history = since != NONE, .since = since};
    ResolvedFile resolved;

    ck_assert(resolve_file(&options, arena, &PLANNED, &resolved, &error));
    return resolved;
}

/* "ids of delete files | positions of inlined deletes" */
static const char *deletes_of(ResolvedFile resolved)
{
    Buffer text = {0};

    VECTOR_EACH (delete_file, &resolved.delete_files)
        buffer_printf(&text, "%" PRId64 " ", delete_file->file->id);
    buffer_add_char(&text, '|');
    for (size_t i = 0; i < resolved.delete_count; i++)
        buffer_printf(&text, " %" PRId64, resolved.deletes[i].position);
    return buffer_finish(&text, arena);
}

START_TEST(only_a_relative_path_gets_the_folder_of_the_table)
{
    ResolvedFile resolved = resolve(3, 5);

    ck_assert_str_eq(resolved.location.path.data, "/lake/main/t/a.parquet");
    ck_assert_uint_eq(resolved.location.path.size, sizeof "/lake/main/t/a.parquet" - 1);
    ck_assert_ptr_null(resolved.location.url);
    ck_assert_str_eq(resolved.delete_files.items[0].location.path.data, "/lake/main/t/d1.parquet");
    ck_assert_str_eq(resolved.delete_files.items[1].location.path.data, "/elsewhere/d2.parquet");
}

START_TEST(a_snapshot_gets_its_live_delete_file_and_each_position_once)
{
    ck_assert_str_eq(deletes_of(resolve(NONE, 1)), "|");
    ck_assert_str_eq(deletes_of(resolve(NONE, 3)), "1 | 4");
    ck_assert_str_eq(deletes_of(resolve(NONE, 5)), "2 | 4 9");
    ck_assert_str_eq(deletes_of(resolve(NONE, 6)), "2 | 4 9");
    ck_assert_str_eq(deletes_of(resolve(NONE, 8)), "3 | 0 4 9");
}

START_TEST(a_range_gets_the_delete_files_that_were_live_in_it_and_every_earlier_position)
{
    ck_assert_str_eq(deletes_of(resolve(2, 4)), "1 | 4 9");
    ck_assert_str_eq(deletes_of(resolve(4, 8)), "1 2 3 | 0 4 4 9");
    ck_assert_str_eq(deletes_of(resolve(5, 6)), "2 | 4 4 9");
}

START_TEST(inlined_deletes_are_not_copied_when_all_are_needed)
{
    ck_assert_ptr_eq(resolve(4, 8).deletes, DELETES);
}

START_TEST(a_file_is_partial_until_the_last_snapshot_that_it_holds_rows_of)
{
    ck_assert(resolve(NONE, 3).is_partial);
    ck_assert(!resolve(NONE, 4).is_partial);
}

static MappingField mapping_fields[] = {
    {.id = 0, .parent = NONE, .name = "YEAR", .column_id = 1, .is_partition = true},
    {.id = 1, .parent = NONE, .name = "dropped", .column_id = 2, .is_partition = true},
};
static const Mapping MAPPING = {.id = 7, .fields = {.items = mapping_fields, .count = COUNT_OF(mapping_fields)}};

static bool resolve_mapped(const char *path, ResolvedFile *resolved)
{
    PlannedFile *planned = ARENA_NEW(arena, PlannedFile);

    *planned = (PlannedFile){.file.path = path, .mapping = &MAPPING};
    return resolve_file(&(ResolveOptions){.table = &TABLE}, arena, planned, resolved, &error);
}

START_TEST(a_mapped_partition_column_takes_its_value_from_the_path)
{
    ResolvedFile resolved;

    ck_assert(resolve_mapped("/in/year=2024/a.parquet", &resolved));
    ck_assert_uint_eq(resolved.path_columns.count, 1);
    ck_assert_ptr_eq(resolved.path_columns.items[0].column, &COLUMNS[0]);
    ck_assert(!resolved.path_columns.items[0].value.is_null && resolved.path_columns.items[0].value.integer == 2024);
}

START_TEST(a_path_that_lacks_the_value_is_an_error_and_never_a_null)
{
    ResolvedFile resolved;

    ck_assert(!resolve_mapped("/in/month=4/a.parquet", &resolved));
    ck_assert_int_eq(error.code, ERROR_UNSUPPORTED);
    ck_assert(!resolve_mapped("/in/year=soon/a.parquet", &resolved));
    ck_assert_int_eq(error.code, ERROR_UNSUPPORTED);
}

START_TEST(a_mapping_is_copied_once_and_owns_its_names)
{
    Mappings mappings = {0};

    mappings_add_copy(arena, &mappings, NULL);
    mappings_add_copy(arena, &mappings, &MAPPING);
    mappings_add_copy(arena, &mappings, &MAPPING);
    ck_assert_uint_eq(mappings.count, 1);
    ck_assert_str_eq(mappings.items[0].fields.items[1].name, "dropped");
    ck_assert_ptr_ne(mappings.items[0].fields.items[1].name, mapping_fields[1].name);
}

UNIT_MAIN("resolving files", only_a_relative_path_gets_the_folder_of_the_table,
          a_snapshot_gets_its_live_delete_file_and_each_position_once,
          a_range_gets_the_delete_files_that_were_live_in_it_and_every_earlier_position,
          inlined_deletes_are_not_copied_when_all_are_needed,
          a_file_is_partial_until_the_last_snapshot_that_it_holds_rows_of,
          a_mapped_partition_column_takes_its_value_from_the_path,
          a_path_that_lacks_the_value_is_an_error_and_never_a_null, a_mapping_is_copied_once_and_owns_its_names)
