/* Writing the SQL that produces a task's outputs, and the CSV files from which it reads inlined rows and deletes. */
#include "script.h"

#include "maintain/rewrite/wide_integers.h"
#include "tarn/base/text.h"
#include "tarn/commit/file_layout.h"
#include "tarn/duckdb/copy.h"

/* DuckDB 1.5's default size of a dictionary. */
#define DICTIONARY_VALUES 24576
#define CSV_BUFFER_FLOOR MEBIBYTE

static Buffer *add_input(const Task *task, Script *script, const char *name)
{
    ScriptInput *input = VECTOR_ADD(task->arena, &script->inputs);

    input->name = name;
    return &input->contents;
}

/* DuckDB 1.5's dictionaries take -0.0 and 0.0 for one value, so a file that has -0.0 is written without them. */
static void choose_dictionary(Buffer *sql, const Task *task)
{
    if (!columns_have_floats(task->columns, task->column_count))
        return;
    buffer_add_text(sql, "SET VARIABLE dictionary = (SELECT if(bool_or(false");
    for (size_t i = 0; i < task->column_count; i++) {
        if (type_is_float(task->columns[i].type))
            buffer_printf(sql, " OR (#%zu = 0 AND signbit(#%zu))", i + 1, i + 1);
        else if (columns_have_floats(&task->columns[i], 1))
            buffer_printf(sql, " OR regexp_matches(#%zu::VARCHAR, '-0[.]0[^0-9]')", i + 1);
    }
    buffer_printf(sql, "), 0, %d) FROM output);\n", DICTIONARY_VALUES);
}

static void write_target(Buffer *sql, const Task *task, size_t number, size_t memory)
{
    ParquetWriteOptions options = task_write_options(task);

    buffer_printf(sql, "\n) TO 'out-%zu.parquet' (", number);
    sql_write_parquet_options(sql, &options, task_compression(task), memory, task->columns, task->column_count);
    if (columns_have_floats(task->columns, task->column_count))
        buffer_add_text(sql, ", DICTIONARY_SIZE_LIMIT getvariable('dictionary')");
    buffer_add_text(sql, ", FIELD_IDS {");
    for (size_t i = 0; i < task->column_count; i++) {
        sql_write_field_ids(sql, &task->columns[i], task->columns[i].name);
        buffer_add_text(sql, ", ");
    }
    buffer_printf(sql, ROW_ID_COLUMN ": %d", ROW_ID_FIELD);
    if (task->rewrite.kind != REWRITE_REPLACE)
        buffer_printf(sql, ", " SNAPSHOT_COLUMN ": %d", SNAPSHOT_FIELD);
    buffer_add_text(sql, "});\n");
}

static void write_alias(Buffer *sql, const Column *column)
{
    buffer_add_text(sql, " AS ");
    buffer_add_quoted(sql, column->name, '"');
    buffer_add_text(sql, ", ");
}

/* Returns the size of the longest line. */
static size_t write_csv(const Task *task, const OutputContents *contents, Buffer *csv)
{
    size_t longest = 0;

    VECTOR_EACH (row, &contents->rows) {
        size_t start = csv->size;

        buffer_printf(csv, "%" PRId64 ",%" PRId64, row->row_id, row->life.begin);
        for (size_t i = 0; i < task->column_count; i++) {
            buffer_add_char(csv, ',');
            if (!row->values[i].is_null)
                sql_write_cell(csv, &task->columns[i], &row->values[i]);
        }
        buffer_add_char(csv, '\n');
        longest = MAX_OF(longest, csv->size - start);
    }
    return longest;
}

static void write_rows(const Task *task, Script *script, const OutputContents *contents, const char *name)
{
    size_t line_size = MAX_OF(write_csv(task, contents, add_input(task, script, name)) + 1, CSV_BUFFER_FLOOR);
    Buffer *sql = &script->sql;

    buffer_add_text(sql, "SELECT ");
    for (size_t i = 0; i < task->column_count; i++) {
        sql_write_cell_reader(sql, &task->columns[i], arena_printf(task->arena, "source.c%zu", i));
        write_alias(sql, &task->columns[i]);
    }
    buffer_printf(sql,
                  "source.r AS " ROW_ID_COLUMN ", source.s AS " SNAPSHOT_COLUMN
                  " FROM read_csv('%s', " DUCKDB_CSV_OPTIONS
                  ", max_line_size = %zu, buffer_size = %zu, columns = {r: 'BIGINT', s: 'BIGINT'",
                  name, line_size, 2 * line_size);
    for (size_t i = 0; i < task->column_count; i++)
        buffer_printf(sql, ", c%zu: 'VARCHAR'", i);
    buffer_add_text(sql, "}) source");
}

/* Sources that one call of read_parquet can take, because they have the same fields and need the same expressions. */
typedef struct {
    const SourceFile *first;
    const char *columns;
    IdList members; /* positions among the sources */
} SourceGroup;

static const char *name_field(Arena *arena, const SourceFile *source, const Column *field)
{
    return field == NULL ? NULL : arena_printf(arena, "source.c%td", field - source->fields);
}

static const char *select_columns(const Task *task, const SourceFile *source)
{
    Buffer sql = {0};

    for (size_t i = 0; i < task->column_count; i++) {
        const FieldOrigin *origin = &source->origins[i];

        sql_write_origin(&sql, task->arena, &task->columns[i], origin, name_field(task->arena, source, origin->field),
                         0);
        write_alias(&sql, &task->columns[i]);
    }
    return buffer_finish(&sql, task->arena);
}

typedef int64_t FileNumber(const Task *task, size_t source);

static int64_t own_number(const Task *task, size_t source)
{
    (void)task;
    return (int64_t)source;
}

static int64_t first_row_id(const Task *task, size_t source)
{
    return task->sources.items[source].file.row_id_start;
}

static int64_t first_snapshot(const Task *task, size_t source)
{
    return task->sources.items[source].file.life.begin;
}

static int64_t last_snapshot(const Task *task, size_t source)
{
    return task->sources.items[source].file.partial_max;
}

/* SQL for a number that differs from one file of the group to the next. */
static const char *per_file(const Task *task, const SourceGroup *group, FileNumber *number)
{
    Buffer sql = {0};

    VECTOR_EACH (member, &group->members)
        buffer_printf(&sql, "%s%" PRId64, sql.size == 0 ? "([" : ",", number(task, (size_t)*member));
    buffer_add_text(&sql, "]::BIGINT[])[source.file_index::BIGINT + 1]");
    return buffer_finish(&sql, task->arena);
}

static void write_source_group(const Task *task, const SourceGroup *group, Buffer *sql)
{
    const SourceFile *source = group->first;
    const char *row_id = name_field(task->arena, source, source->row_id_field);
    const char *snapshot = name_field(task->arena, source, source->snapshot_field);
    bool has_deletes = false;

    buffer_printf(sql, "SELECT %s%s%s AS " ROW_ID_COLUMN, group->columns,
                  row_id != NULL ? row_id : per_file(task, group, first_row_id),
                  row_id != NULL ? "" : " + source.file_row_number");
    if (task->rewrite.kind == REWRITE_MERGE && snapshot == NULL)
        buffer_printf(sql, ", %s AS " SNAPSHOT_COLUMN, per_file(task, group, first_snapshot));
    else if (task->rewrite.kind == REWRITE_MERGE)
        buffer_printf(sql, ", greatest(%s, least(%s, %s)) AS " SNAPSHOT_COLUMN, per_file(task, group, first_snapshot),
                      snapshot, per_file(task, group, last_snapshot));
    VECTOR_EACH (member, &group->members) {
        buffer_printf(sql, "%s'%" PRId64 ".parquet'", member == group->members.items ? " FROM read_parquet([" : ",",
                      *member);
        has_deletes |= task->sources.items[*member].deleted_count > 0;
    }
    for (size_t i = 0; i < source->field_count; i++)
        buffer_printf(sql, "%sc%zu", i == 0 ? "], hive_partitioning = false) source(" : ", ", i);
    buffer_add_char(sql, ')');
    if (has_deletes)
        buffer_printf(sql, " ANTI JOIN deleted ON deleted.file = %s AND deleted.pos = source.file_row_number",
                      per_file(task, group, own_number));
}

static bool write_deleted(const Task *task, Script *script)
{
    Buffer *csv = add_input(task, script, "deleted.csv");

    VECTOR_EACH (source, &task->sources) {
        for (int64_t position = 0; source->deleted_count > 0 && position < source->file.record_count; position++) {
            if (source_file_is_deleted(source, position))
                buffer_printf(csv, "%td,%" PRId64 "\n", source - task->sources.items, position);
        }
    }
    return csv->size > 0;
}

static void write_files(const Task *task, Script *script)
{
    VECTOR(SourceGroup) groups = {0};
    Buffer *sql = &script->sql;

    VECTOR_EACH (source, &task->sources) {
        const char *columns = select_columns(task, source);
        SourceGroup *group = NULL;

        VECTOR_EACH (other, &groups) {
            if (text_equal(other->columns, columns) &&
                (other->first->snapshot_field == NULL) == (source->snapshot_field == NULL) &&
                columns_same_layout(other->first->fields, other->first->field_count, source->fields,
                                    source->field_count))
                group = other;
        }
        if (group == NULL) {
            group = VECTOR_ADD(task->arena, &groups);
            *group = (SourceGroup){.first = source, .columns = columns};
        }
        *VECTOR_ADD(task->arena, &group->members) = source - task->sources.items;
    }
    if (write_deleted(task, script))
        buffer_add_text(sql, "WITH deleted AS (FROM read_csv('deleted.csv', " DUCKDB_CSV_OPTIONS
                             ", columns = {file: 'BIGINT', pos: 'BIGINT'}))\n");
    VECTOR_EACH (group, &groups) {
        buffer_add_text(sql, group == groups.items ? "SELECT * FROM (" : "\nUNION ALL ");
        write_source_group(task, group, sql);
    }
    buffer_add_char(sql, ')');
}

static Script write_outputs(const Task *task, size_t memory)
{
    Script script = {0};

    for (size_t i = 0; i < task->rewrite.outputs.count; i++) {
        if (!task_output_needs_duckdb(task, i))
            continue;
        buffer_add_text(&script.sql, "CREATE OR REPLACE TEMP VIEW output AS ");
        if (i < task->contents.count)
            write_rows(task, &script, &task->contents.items[i], arena_printf(task->arena, "%zu.csv", i));
        else
            write_files(task, &script);
        buffer_add_text(&script.sql, ";\n");
        choose_dictionary(&script.sql, task);
        buffer_add_text(&script.sql, "COPY (FROM output");
        sort_keys_write_order(&script.sql, &task->sort_keys);
        write_target(&script.sql, task, i, memory);
    }
    return script;
}

Script script_write(const Task *task, size_t memory)
{
    Task stored = *task;

    stored.columns = wide_integers_stored_columns(task);
    return write_outputs(&stored, memory);
}

void script_free(Script *script)
{
    buffer_free(&script->sql);
    VECTOR_EACH (input, &script->inputs)
        buffer_free(&input->contents);
}
