/* The script for DuckDB: nothing that a writer has stored can be taken for SQL. */
#include "maintain/duckdb/script.h"

#include <string.h>

#include "tarn/base/text.h"
#include "unit/unit.h"

/* It would end an identifier, a string, a statement, and a cell or a line of CSV. */
#define AWKWARD "\"); MARKER '); MARKER,\n\\' MARKER"
#define MARKER_IN_HEX "4d41524b4552"

static Task task_of(RewriteKind kind, const Column *column)
{
    Task task = {.arena = arena, .rewrite.kind = kind, .columns = column, .column_count = 1};

    (void)VECTOR_ADD(arena, &task.leaves);
    (void)VECTOR_ADD(arena, &task.rewrite.outputs);
    return task;
}

/* It has a sort key that only DuckDB can evaluate. */
static Task flush_of(const Column *column, const Value *value)
{
    Task task = task_of(REWRITE_FLUSH_ROWS, column);
    OutputContents *contents = VECTOR_ADD(arena, &task.contents);

    VECTOR_ADD(arena, &task.sort_keys)->expression = "random()";
    *VECTOR_ADD(arena, &contents->rows) = (InlinedRow){.row_id = 7, .life = {3, FOREVER}, .values = value};
    return task;
}

typedef struct {
    const char *sql, *csv;
} ScriptText;

static ScriptText text_of(const Task *task)
{
    Script script = script_write(task, 1024 * MEBIBYTE);
    ScriptText text = {arena_copy_text(arena, buffer_text(&script.sql)),
                       arena_copy_text(arena, buffer_text(&script.inputs.items[0].contents))};

    script_free(&script);
    return text;
}

/* Drops what SQL reads as strings and quoted identifiers. A doubled quote just ends one and begins the next. */
static const char *outside_quotes(const char *sql)
{
    char *bare = arena_alloc(arena, strlen(sql) + 1);
    char quote = '\0';

    for (char *out = bare; *sql != '\0'; sql++) {
        if (quote == '\0' && (*sql == '"' || *sql == '\''))
            quote = *sql;
        else if (quote == '\0')
            *out++ = *sql;
        else if (*sql == quote)
            quote = '\0';
    }
    ck_assert_int_eq(quote, '\0');
    return bare;
}

START_TEST(names_of_columns_and_fields_stay_inside_quotes)
{
    Column field = {.id = 2, .name = AWKWARD, .type.id = TYPE_VARCHAR};
    Column parent = {.id = 1, .name = AWKWARD, .type.id = TYPE_STRUCT, .children = &field, .child_count = 1};
    const Column *columns[] = {&field, &parent};

    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        Task task = flush_of(columns[i], &(Value){.is_null = true});
        const char *sql = text_of(&task).sql;

        ck_assert_ptr_nonnull(strstr(sql, "MARKER"));
        ck_assert_ptr_null(strstr(outside_quotes(sql), "MARKER"));
    }
}

START_TEST(an_inlined_value_is_one_hexadecimal_cell)
{
    Column column = {.id = 1, .name = "c", .type.id = TYPE_VARCHAR};
    Value value = {.bytes = bytes_of(AWKWARD)};
    Task task = flush_of(&column, &value);
    ScriptText text = text_of(&task);

    ck_assert_ptr_null(strstr(text.sql, "MARKER"));
    ck_assert(text_starts_with(text.csv, "7,3,"));
    ck_assert_ptr_nonnull(strcasestr(text.csv, MARKER_IN_HEX));
    ck_assert_str_eq(strpbrk(text.csv + strlen("7,3,"), ",\n'\""), "\n");
}

START_TEST(a_source_is_read_by_its_number_and_its_fields_by_their_positions)
{
    Column column = {.id = 1, .name = "c", .type.id = TYPE_VARCHAR};
    Column field = {.id = 1, .name = AWKWARD, .type.id = TYPE_VARCHAR};
    Task task = task_of(REWRITE_REPLACE, &column);

    *VECTOR_ADD(arena, &task.sources) = (SourceFile){.file.record_count = 8,
                                                     .path = "/lake/" AWKWARD,
                                                     .fields = &field,
                                                     .field_count = 1,
                                                     .origins = &(FieldOrigin){.field = &field},
                                                     .deleted = &(uint8_t){0x82},
                                                     .deleted_count = 2};
    ScriptText text = text_of(&task);

    ck_assert_ptr_null(strstr(text.sql, "MARKER"));
    ck_assert_ptr_nonnull(strstr(text.sql, "'0.parquet'"));
    ck_assert_str_eq(text.csv, "0,1\n0,7\n");
}

START_TEST(the_values_of_options_are_never_copied_into_the_script)
{
    static const char *const KEYS[] = {"parquet_compression", "parquet_compression_level", "parquet_row_group_size",
                                       "parquet_row_group_size_bytes", "parquet_version"};
    Column column = {.id = 1, .name = "c", .type.id = TYPE_VARCHAR};
    Value value = {.is_null = true};
    Task task = flush_of(&column, &value);
    const char *without = text_of(&task).sql;

    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        *VECTOR_ADD(arena, &task.options) = (ListedOption){KEYS[i], "1" AWKWARD};
    ck_assert_str_eq(text_of(&task).sql, without);
}

UNIT_MAIN("script", names_of_columns_and_fields_stay_inside_quotes, an_inlined_value_is_one_hexadecimal_cell,
          a_source_is_read_by_its_number_and_its_fields_by_their_positions,
          the_values_of_options_are_never_copied_into_the_script)
