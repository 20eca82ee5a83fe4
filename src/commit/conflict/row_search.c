/* Gathering files and inlined rows into parts, and having DuckDB search each. */
#include <sys/stat.h>

#include "row_search_files.h"
#include "tarn/base/clock.h"
#include "tarn/base/text.h"
#include "tarn/duckdb/answers.h"
#include "tarn/duckdb/columns.h"
#include "tarn/duckdb/conditions.h"
#include "tarn/parquet.h"

#define PART_FILES 64
#define PART_BYTES ((int64_t)(256 * MEBIBYTE))
#define PART_ROW_BYTES (32 * MEBIBYTE)
/* A search for the first rows begins with this share of those, and its parts then grow. */
#define FIRST_PART_SHARE 16
#define PART_GROWTH 4
/* DuckDB copies a filter for each file that it pushes it into. */
#define PUSHED_TERM_LIMIT 256
#define ANSWER_NAME "answer.txt"
/* Of an answer without values. */
#define COUNT_ANSWER_LIMIT 16

static const Column ROW_NUMBER = {.name = ROW_ID_COLUMN, .type.id = TYPE_INT64};

bool row_search_check_time(const RowSearch *search, Error *error)
{
    return clock_monotonic_micros() < search->deadline || error_set(error, ERROR_TOO_LARGE, "the time ran out");
}

static bool check_output_types(const RowSearchOutput *output, Error *error)
{
    VECTOR_EACH (column, &output->columns) {
        if (!sql_can_write_type(*column)) {
            error_fill(error, ERROR_UNSUPPORTED, "Tarn cannot read the type of column %s from files", (*column)->name);
            return error_hint(error, "name the other columns in `columns`");
        }
    }
    return true;
}

static bool open_part(RowSearch *search, Error *error)
{
    RowSearchPart *part = &search->part;

    if (part->arena != NULL)
        return true;
    Arena *arena = arena_new();

    if (duckdb_find(search->duckdb, arena, search->purpose, &part->program, error) &&
        duckdb_open_folder(search->duckdb, search->storage, arena, &part->folder, error))
        part->arena = arena;
    else
        arena_free(arena);
    return part->arena != NULL;
}

void row_search_free(RowSearch *search)
{
    RowSearchPart *part = &search->part;

    if (part->arena != NULL)
        duckdb_close_folder(&part->folder);
    arena_free(part->arena);
    buffer_free(&part->variables);
    buffer_free(&part->selects);
    buffer_free(&part->rows);
    *part = (RowSearchPart){0};
}

static bool part_is_full(const RowSearch *search)
{
    const RowSearchPart *part = &search->part;
    size_t share = search->output == NULL ? 1 : FIRST_PART_SHARE;

    for (size_t i = 0; i < search->parts_searched && share > 1; i++)
        share /= PART_GROWTH;
    return part->sure_matches >= search->wanted || part->file_count >= PART_FILES / share ||
           part->size_bytes >= PART_BYTES / (int64_t)share ||
           part->rows.size + arena_size(part->arena) >= PART_ROW_BYTES / share;
}

/* A filter that needs a column of another type fails in DuckDB, by that column's name. */
static bool filter_needs(const RowSearch *search, const Column *column)
{
    return filter_reads_column(search->filter, column) && sql_can_write_type(column);
}

bool row_search_selects(const RowSearch *search, const Column *column)
{
    for (size_t i = 0; search->output != NULL && i < search->output->columns.count; i++) {
        if (search->output->columns.items[i] == column)
            return true;
    }
    return filter_needs(search, column);
}

Buffer *row_search_begin_select(RowSearch *search)
{
    Buffer *sql = &search->part.selects;

    buffer_add_text(sql, sql->size == 0 ? "(SELECT " : "\nUNION ALL (SELECT ");
    return sql;
}

void row_search_write_alias(Buffer *sql, const Column *column)
{
    buffer_add_text(sql, " AS ");
    buffer_add_quoted(sql, column->name, '"');
    buffer_add_text(sql, ", ");
}

/* DuckDB allows a comma after the last column, but needs one column. */
void row_search_end_columns(Buffer *sql)
{
    if (sql->data[sql->size - 2] != ',')
        buffer_add_text(sql, "NULL ");
}

bool row_search_add_file(RowSearch *search, const PlannedFile *planned, bool must_match, Error *error)
{
    return (search->output == NULL || check_output_types(search->output, error)) &&
           row_search_check_time(search, error) && open_part(search, error) &&
           row_search_stage_file(search, planned, must_match, error) &&
           (!part_is_full(search) || row_search_flush(search, error));
}

static Value copy_value(Arena *arena, const Column *column, Value value)
{
    if (value.is_null)
        return value;
    if (type_holds_bytes(column->type)) {
        value.bytes.data = arena_copy_bytes(arena, value.bytes);
    } else if (type_is_nested(column->type)) {
        Value *items = ARENA_ARRAY(arena, Value, value.nested.count);

        for (size_t i = 0; i < value.nested.count; i++)
            items[i] = copy_value(arena, &column->children[i % column->child_count], value.nested.items[i]);
        value.nested.items = items;
    }
    return value;
}

static void keep_row(RowSearch *search, const Value *values)
{
    const ColumnList *columns = &search->output->columns;
    RowSearchPart *part = &search->part;
    Value *kept = ARENA_ARRAY(part->arena, Value, columns->count);

    for (size_t i = 0; i < columns->count; i++)
        kept[i] = copy_value(part->arena, columns->items[i], values[columns->items[i] - search->table->columns]);
    *VECTOR_ADD(part->arena, &part->kept_rows) = kept;
}

bool row_search_add_row(RowSearch *search, const Value *values, Error *error)
{
    RowSearchPart *part = &search->part;
    size_t start = part->rows.size;

    if (!open_part(search, error))
        return false;
    buffer_add_int(&part->rows, (int64_t)part->kept_rows.count);
    if (search->output != NULL)
        keep_row(search, values);
    for (size_t i = 0; i < search->table->column_count; i++) {
        const Column *column = &search->table->columns[i];

        if (!filter_needs(search, column))
            continue;
        buffer_add_char(&part->rows, ',');
        if (!values[i].is_null)
            sql_write_cell(&part->rows, column, &values[i]);
    }
    buffer_add_char(&part->rows, '\n');
    part->longest_row = MAX_OF(part->longest_row, part->rows.size - start);
    return !part_is_full(search) || row_search_flush(search, error);
}

static bool select_from_rows(RowSearch *search, Error *error)
{
    RowSearchPart *part = &search->part;
    size_t line_size = MAX_OF(part->longest_row + 1, MEBIBYTE);
    Buffer *sql = row_search_begin_select(search);
    Buffer types = {0};

    if (search->output != NULL) {
        buffer_add_text(sql, "source.number");
        row_search_write_alias(sql, &ROW_NUMBER);
    }
    for (size_t i = 0; i < search->table->column_count; i++) {
        const Column *column = &search->table->columns[i];

        if (!filter_needs(search, column))
            continue;
        sql_write_cell_reader(sql, column, arena_printf(part->arena, "source.c%zu", i));
        row_search_write_alias(sql, column);
        buffer_printf(&types, ", c%zu: 'VARCHAR'", i);
    }
    row_search_end_columns(sql);
    buffer_printf(sql,
                  "FROM read_csv('rows.csv', " DUCKDB_CSV_OPTIONS
                  ", max_line_size = %zu, buffer_size = %zu, columns = {number: 'BIGINT'%s}) source)",
                  line_size, 2 * line_size, buffer_finish(&types, part->arena));
    return duckdb_write_file(&part->folder, "rows.csv", (Bytes){part->rows.data, part->rows.size}, error);
}

static ColumnList answer_columns(const RowSearch *search)
{
    ColumnList columns = {0};

    if (search->part.kept_rows.count > 0)
        *VECTOR_ADD(search->part.arena, &columns) = &ROW_NUMBER;
    else if (search->output != NULL)
        columns = search->output->columns;
    return columns;
}

/*
 * In the scans a filter skips row groups, but it also meets deleted rows, on which the user's own text may fail. A
 * requirement does not trust the files' footers, and DuckDB 1.5's Bloom filters tell -0.0 from 0.0.
 */
static bool may_push_filter(const RowSearch *search)
{
    const Filter *filter = search->filter;

    VECTOR_EACH (column, &filter->columns) {
        if (type_is_float((*column)->type))
            return false;
    }
    return search->output != NULL && filter->is_exact && filter->term_count <= PUSHED_TERM_LIMIT;
}

/*
 * The query may hold the user's text, so it is given as a value, which DuckDB takes only if it is one SELECT. A LIMIT
 * keeps the filter out of the scans below it, and makes DuckDB run the branches of the union in their order.
 */
static bool write_query(RowSearch *search, Buffer *script, Error *error)
{
    RowSearchPart *part = &search->part;
    ColumnList columns = answer_columns(search);
    Buffer query = {0};

    buffer_add_text(&query, "SELECT ");
    sql_write_answer(&query, part->arena, &columns);
    buffer_printf(&query, " FROM (FROM (FROM (%s)", buffer_text(&part->selects));
    if (!may_push_filter(search))
        buffer_printf(&query, " LIMIT %" PRId64, INT64_C(1) << 61);
    buffer_add_text(&query, ") AS ");
    buffer_add_quoted(&query, search->table->version->name, '"');
    buffer_add_text(&query, " WHERE ");
    size_t start = query.size;
    bool written =
        filter_write_sql(part->arena, search->filter, sql_write_constant, &query, error) &&
        (search->filter->is_exact ||
         duckdb_guard_condition(&part->folder, (Bytes){query.data + start, query.size - start}, script, error));

    buffer_add_text(script,
                    "SET VARIABLE query = (SELECT content FROM read_text('query.sql'));\n"
                    "COPY (FROM query(getvariable('query'))) TO '" ANSWER_NAME "' (FORMAT csv, HEADER false);\n");
    buffer_printf(&query, " LIMIT %" PRId64 ")", search->wanted);
    written = written && duckdb_write_file(&part->folder, "query.sql", (Bytes){query.data, query.size}, error);
    buffer_free(&query);
    return written;
}

/* Hexadecimal takes two bytes for one. */
static size_t answer_limit(const RowSearch *search)
{
    return search->output == NULL ? COUNT_ANSWER_LIMIT : 2 * search->output->value_limit;
}

typedef struct {
    const RowSearch *search;
    const char *answer_path;
} Progress;

static bool check_progress(void *context, Error *error)
{
    const Progress *progress = context;
    size_t limit = answer_limit(progress->search);
    struct stat status;

    if (stat(progress->answer_path, &status) == 0 && (size_t)status.st_size > limit)
        return error_set(error, ERROR_TOO_LARGE, "the rows are larger than the limit of %zu MiB", limit / 2 / MEBIBYTE);
    return row_search_check_time(progress->search, error);
}

static bool give_row(const RowSearch *search, const Value *answer, Error *error)
{
    const RowSearchOutput *output = search->output;
    const RowSearchPart *part = &search->part;

    if (part->kept_rows.count == 0)
        return output == NULL || output->take(output->context, answer, error);
    if (answer->is_null || answer->natural >= part->kept_rows.count)
        return error_set(error, ERROR_INTERNAL, "DuckDB found a row that it was not given");
    return output->take(output->context, part->kept_rows.items[(size_t)answer->natural], error);
}

static bool take_rows(RowSearch *search, Bytes answer, Error *error)
{
    ColumnList columns = answer_columns(search);
    Value *values = ARENA_ARRAY(search->part.arena, Value, columns.count);
    Arena *arena = arena_new();
    bool taken = true;

    for (; taken && answer.size > 0 && search->wanted > 0; search->wanted--, arena_reset(arena))
        taken = duckdb_read_answer(arena, &columns, &answer, values, error) && give_row(search, values, error);
    arena_free(arena);
    return taken;
}

/* Joins are left as they are written, because one that is turned round gives the rows in another order. */
static bool execute(RowSearch *search, Progress *progress, const char *statements, Error *error)
{
    RowSearchPart *part = &search->part;
    size_t memory = search->duckdb->memory;
    const char *order = search->output == NULL ? "" : "SET disabled_optimizers = 'join_order,build_side_probe_side';";
    DuckdbScript script = {
        .program = part->program,
        .settings = arena_printf(part->arena, "SET max_temp_directory_size = '%zu bytes'; %s", memory, order),
        .sql = bytes_of(arena_printf(part->arena, "%s%s", buffer_text(&part->variables), statements)),
        .poll = check_progress,
        .context = progress,
        .memory_ceiling = memory};

    return duckdb_execute(&part->folder, &script, error);
}

/* DuckDB's errors do not say whether a file or the user's text is at fault, so the files are read without that. */
static bool find_fault(RowSearch *search, Progress *progress, Error *error)
{
    static const char READ_ALL[] =
        "SET VARIABLE source = (SELECT content FROM read_text('rows.sql'));\n"
        "SET VARIABLE digest = (SELECT max(hash(*COLUMNS(*))) FROM query(getvariable('source')));\n";
    RowSearchPart *part = &search->part;
    Error unread = {0};

    if (error->code != ERROR_INTERNAL || search->output == NULL || search->filter->is_exact)
        return false;
    const char *rows = arena_printf(part->arena, "FROM (%s)", buffer_text(&part->selects));

    search->filter_failed = part->file_count == 0 ||
                            !duckdb_write_file(&part->folder, "rows.sql", bytes_of(rows), &unread) ||
                            execute(search, progress, READ_ALL, &unread) || unread.code != ERROR_INTERNAL;
    if (!search->filter_failed)
        *error = unread;
    return false;
}

static bool search_part(RowSearch *search, Error *error)
{
    RowSearchPart *part = &search->part;
    Progress progress = {search, duckdb_file_path(&part->folder, ANSWER_NAME)};
    Buffer sql = {0};
    Bytes answer;

    search->parts_searched++;
    bool searched = (part->rows.size == 0 || select_from_rows(search, error)) && write_query(search, &sql, error) &&
                    (execute(search, &progress, buffer_text(&sql), error) || find_fault(search, &progress, error));

    buffer_free(&sql);
    return searched && check_progress(&progress, error) &&
           duckdb_read_file(&part->folder, ANSWER_NAME, answer_limit(search), &answer, error) &&
           take_rows(search, answer, error);
}

bool row_search_flush(RowSearch *search, Error *error)
{
    bool searched = search->part.file_count + search->part.rows.size == 0 || search_part(search, error);

    row_search_free(search);
    return searched;
}
