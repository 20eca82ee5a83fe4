/* The SQL that reads a group's files. It leaves nothing to DuckDB's sniffer. */
#include <string.h>

#include "script.h"
#include "tarn/base/text.h"
#include "tarn/duckdb/columns.h"

#define LINE_SIZE_FLOOR ((size_t)64 * 1024)
/* DuckDB takes a whole buffer for each file, however small that is. */
#define BUFFER_SIZE ((size_t)8 * MEBIBYTE)

static size_t count_own_columns(const InputGroup *group)
{
    size_t count = 0;

    VECTOR_EACH (source, &group->columns.children)
        count += source->kind != SOURCE_FOLDER;
    return count;
}

static void add_files(Buffer *sql, const char *function, const InputGroup *group)
{
    VECTOR_EACH (input, &group->inputs)
        buffer_printf(sql, "%s%s'%s'", input == group->inputs.items ? function : "",
                      input == group->inputs.items ? "([" : ", ", (*input)->name);
    buffer_add_text(sql, "], hive_partitioning = false");
}

const char *source_plain_type(const LoadRun *run, const SourceColumn *source, const Column *column)
{
    TypeId type = column->type.id;
    int64_t scales = (((int64_t)2 << (type == TYPE_DECIMAL ? column->type.scale : SCALE_LIMIT)) - 1) * CLASS_SCALE;
    int64_t exact = type == TYPE_BOOLEAN                                 ? CLASS_BOOLEAN
                    : type >= TYPE_INT8 && type <= TYPE_INT64            ? CLASS_INTEGER
                    : type == TYPE_FLOAT64 || type == TYPE_DECIMAL       ? CLASS_INTEGER | CLASS_FLOAT | scales
                    : type == TYPE_DATE                                  ? CLASS_DATE
                    : type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ ? CLASS_DATE | CLASS_TIMESTAMP | CLASS_ZONED
                                                                         : 0;

    /* Other types cannot hold every plain value, and DuckDB's reader would fail on a bad one. */
    if (run->finds_bad_rows && type != TYPE_BOOLEAN && type != TYPE_INT64 && type != TYPE_FLOAT64)
        return NULL;
    if (source->kind != SOURCE_CSV || exact == 0 || (source->classes & ~exact) != 0)
        return NULL;
    return type == TYPE_TIMESTAMPTZ ? "TIMESTAMP" : script_type(run->arena, column);
}

static void add_read_csv(Buffer *sql, const LoadRun *run, const InputGroup *group, size_t column_count, bool is_typed)
{
    const LoadInput *first = group->inputs.items[0];
    const char *null_text = run->options->null_text;
    size_t line_size = LINE_SIZE_FLOOR;
    size_t buffer_size = 0;

    VECTOR_EACH (input, &group->inputs) {
        line_size = MAX_OF(line_size, (*input)->longest_row + LINE_SIZE_FLOOR);
        buffer_size = MAX_OF(buffer_size, MIN_OF((size_t)(*input)->size + 1, BUFFER_SIZE));
    }
    add_files(sql, "read_csv", group);
    buffer_printf(sql,
                  ", auto_detect = false, strict_mode = true, compression = 'none', quote = '\"', escape = '\"',"
                  " max_line_size = %zu, buffer_size = %zu, ",
                  line_size, MAX_OF(2 * line_size, buffer_size));
    if (first->is_rewritten)
        buffer_add_text(sql, "header = false, delim = ',', new_line = '\\n', allow_quoted_nulls = false,"
                             " columns = {line: 'BIGINT', fault: 'VARCHAR', raw: 'VARCHAR', ");
    else
        buffer_printf(
            sql, "header = %s, delim = chr(%d), new_line = '%s', nullstr = %s, allow_quoted_nulls = %s, columns = {",
            first->csv.has_header ? "true" : "false", first->csv.delimiter, first->csv.has_crlf ? "\\r\\n" : "\\n",
            script_text(run->arena, null_text == NULL ? "" : null_text), first->csv.quotes_all ? "true" : "false");
    for (size_t i = 0; i < column_count; i++) {
        const SourceColumn *source = &group->columns.children.items[i];
        const Column *column = is_typed ? column_find(run->columns, run->column_count, source->name) : NULL;
        const char *type = column == NULL ? NULL : source_plain_type(run, source, column);

        buffer_printf(sql, "c%zu: '%s', ", i, type == NULL ? "VARCHAR" : type);
    }
    buffer_add_text(sql, "})");
}

void script_add_json_rows(Buffer *sql, const LoadRun *run, const InputGroup *group)
{
    buffer_add_text(
        sql,
        "(SELECT file_index, line, raw, CASE WHEN prefix(raw, '{') AND json_valid(raw) THEN raw END AS object FROM ");
    add_read_csv(sql, run, group, 0, false);
    buffer_add_char(sql, ')');
}

static const char *json_pointer(Arena *arena, const char *key)
{
    Buffer pointer = {0};

    buffer_add_char(&pointer, '/');
    for (const char *at = key; *at != '\0'; at++) {
        if (*at == '~' || *at == '/')
            buffer_add_text(&pointer, *at == '~' ? "~0" : "~1");
        else
            buffer_add_char(&pointer, *at);
    }
    return script_text(arena, buffer_finish(&pointer, arena));
}

const char *source_json_field(Arena *arena, const SourceColumn *field, const char *object)
{
    Buffer sql = {0};

    VECTOR_EACH (spelling, &field->spellings)
        buffer_printf(&sql, "%sjson_extract(%s, %s)", sql.size == 0 ? "coalesce(" : ", ", object,
                      json_pointer(arena, *spelling));
    buffer_add_text(&sql, ")::VARCHAR");
    return buffer_finish(&sql, arena);
}

/* One call takes all keys, so that a row is parsed once for them. */
static void add_json(Buffer *sql, const LoadRun *run, const InputGroup *group)
{
    Buffer pointers = {0};
    size_t count = 0;

    buffer_add_text(
        sql, "line, tarn_unmark(raw) AS raw, CASE WHEN object IS NULL THEN if(json_valid(raw), 'the row is not a JSON "
             "object', 'the row is not valid JSON') WHEN tarn_repeats_key(object) THEN 'the row has a key twice' END "
             "AS fault");
    for (size_t i = 0; i < count_own_columns(group); i++) {
        const TextList *spellings = &group->columns.children.items[i].spellings;

        VECTOR_EACH (spelling, spellings) {
            buffer_printf(sql, "%sfound[%zu]", spelling == spellings->items ? ", coalesce(" : ", ", ++count);
            buffer_printf(&pointers, "%s, ", json_pointer(run->arena, *spelling));
        }
        buffer_printf(sql, ")::VARCHAR AS c%zu", i);
    }
    buffer_printf(sql, " FROM (SELECT *, json_extract(object, [%s'/']) AS found FROM ", buffer_text(&pointers));
    script_add_json_rows(sql, run, group);
    buffer_add_char(sql, ')');
    buffer_free(&pointers);
}

static void add_parquet(Buffer *sql, const LoadRun *run, const InputGroup *group)
{
    size_t count = count_own_columns(group);

    buffer_add_text(sql, "file_row_number + 1 AS line, NULL::VARCHAR AS fault, *, json_object(");
    for (size_t i = 0; i < count && run->finds_bad_rows; i++) {
        const SourceColumn *source = &group->columns.children.items[i];

        buffer_printf(sql, "%s%s, ", i == 0 ? "" : ", ", script_text(run->arena, source->name));
        buffer_printf(sql, source->type.id == TYPE_UNKNOWN ? "NULL" : "c%zu", i);
    }
    buffer_add_text(sql, ")::VARCHAR AS raw FROM ");
    add_files(sql, "read_parquet", group);
    for (size_t i = 0; i < count; i++)
        buffer_printf(sql, "%sc%zu", i == 0 ? ") source(" : ", ", i);
    buffer_add_char(sql, ')');
}

/* The values of all files are in one text, which DuckDB parses much faster than a long list. */
static void add_folder(Buffer *sql, const InputGroup *group, const SourceColumn *source)
{
    const PathValues *first = &group->inputs.items[0]->folders;
    size_t position = 0;

    while (!text_equal(first->items[position].name, source->name))
        position++;
    buffer_add_text(sql, "list_transform(string_split('");
    VECTOR_EACH (input, &group->inputs) {
        const PathValue *folder = &(*input)->folders.items[position];

        if (folder->value != NULL && !folder->is_binary)
            sql_write_cell(sql, &(Column){.type.id = TYPE_VARCHAR}, &(Value){.bytes = bytes_of(folder->value)});
        buffer_add_char(sql, ',');
    }
    buffer_printf(sql,
                  "', ','), lambda cell: decode(unhex(substr(nullif(cell, ''), 2))))[file_index::BIGINT + 1] AS c%td, ",
                  source - group->columns.children.items);
}

void script_add_source(Buffer *sql, const LoadRun *run, const InputGroup *group, bool is_typed)
{
    const LoadInput *first = group->inputs.items[0];

    buffer_add_text(sql, "(SELECT file_index AS file, ");
    VECTOR_EACH (source, &group->columns.children) {
        if (source->kind == SOURCE_FOLDER)
            add_folder(sql, group, source);
    }
    if (first->format == ROW_FORMAT_PARQUET) {
        add_parquet(sql, run, group);
    } else if (first->format == ROW_FORMAT_JSON) {
        add_json(sql, run, group);
    } else {
        buffer_add_text(sql, "* FROM ");
        add_read_csv(sql, run, group, count_own_columns(group), is_typed);
    }
    buffer_add_char(sql, ')');
}

const char *source_text(Arena *arena, const SourceColumn *source, const char *value)
{
    return source->kind == SOURCE_JSON ? arena_printf(arena, "tarn_text(%s)", value) : value;
}

const char *source_number(Arena *arena, const SourceColumn *source, const char *text)
{
    return arena_printf(arena, "%s(tarn_trim(%s))", source->kind == SOURCE_CSV ? "tarn_number" : "", text);
}

bool source_has_classes(const SourceColumn *source)
{
    return source->kind == SOURCE_CSV && (source->classes & (CLASS_UNKNOWN | CLASS_TEXT)) != CLASS_UNKNOWN;
}

/* A lambda computes its argument once, where a macro would repeat it. */
const char *source_classes(Arena *arena, const SourceColumn *source, const char *value)
{
    if (source->kind == SOURCE_JSON)
        return arena_printf(arena, "tarn_json_classes(%s)", value);
    return arena_printf(arena, "list_transform([tarn_trim(%s)], lambda t: tarn_classes(t, %s(t)))[1]", value,
                        source->kind == SOURCE_CSV ? "tarn_number" : "");
}
