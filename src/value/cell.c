/*
 * Cells of inlined tables. A nested value is text, in two dialects. DuckDB reads only that of its casts, with backslash
 * escapes inside either kind of quote. Yet DuckDB 1.5 writes a struct that no list or map encloses as SQL: quotes
 * doubled, backslashes plain, CAST(...) and CONCAT(...). Tarn reads both, and a cell that fits both as DuckDB does. It
 * writes what both read alike: where SQL is possible, a string that needs an escape goes in double quotes.
 */
#include "scalar.h"
#include "tarn/base/text.h"
#include "type.h"

/* Each level of quotes doubles the backslashes inside it. */
#define QUOTED_DEPTH_LIMIT 4
#define OPEN_BRACKET_LIMIT 256

/* ---- Column types ---- */

static bool can_inline(const Column *column)
{
    TypeId id = column->type.id;

    for (size_t i = 0; i < column->child_count; i++)
        if (!can_inline(&column->children[i]))
            return false;
    return (id != TYPE_UNKNOWN || column_is_timestamptz_ns(column)) && id != TYPE_GEOMETRY;
}

const char *column_inlined_type(Arena *arena, const Column *column)
{
    static const char *const NATIVE[TYPE_MAP + 1] = {
        [TYPE_BOOLEAN] = "boolean",   [TYPE_INT8] = "smallint",
        [TYPE_INT16] = "smallint",    [TYPE_INT32] = "integer",
        [TYPE_INT64] = "bigint",      [TYPE_UINT8] = "integer",
        [TYPE_UINT16] = "integer",    [TYPE_UINT32] = "bigint",
        [TYPE_FLOAT32] = "real",      [TYPE_FLOAT64] = "double precision",
        [TYPE_TIME] = "time",         [TYPE_TIMETZ] = "timetz",
        [TYPE_INTERVAL] = "interval", [TYPE_VARCHAR] = "bytea",
        [TYPE_JSON] = "bytea",        [TYPE_BLOB] = "bytea",
        [TYPE_UUID] = "uuid",         [TYPE_VARIANT] = "bytea",
        [TYPE_NULL] = "integer",
    };
    Type type = column->type;

    if (!can_inline(column))
        return NULL;
    if (type.id == TYPE_DECIMAL)
        return type_name(arena, type);
    return NATIVE[type.id] != NULL ? NATIVE[type.id] : "varchar";
}

/* Inside a nested value, a variant is spelt as a blob. */
static Type inner_type(const Column *column)
{
    return column->type.id == TYPE_VARIANT ? (Type){.id = TYPE_BLOB} : column->type;
}

/* ---- Reading ---- */

typedef enum {
    DIALECT_CAST_OUTPUT, /* what a cast to text writes: it escapes only quotes and backslashes */
    DIALECT_SQL,
    DIALECT_CAST_INPUT, /* what a cast from text reads: a backslash may precede anything */
} CellDialect;

typedef struct {
    Arena *arena;
    Scanner scanner;
    const char *start; /* only an inner list, struct or map may be in quotes */
    Buffer token;
    Error *error;
} CellReader;

static bool read_value(CellReader *reader, const Column *column, CellDialect dialect, Value *value);
static bool read_whole(Arena *arena, const Column *column, Bytes text, CellDialect dialect, Value *value, Error *error);

static bool refuse(const CellReader *reader, const char *wanted)
{
    Bytes rest = scan_rest(&reader->scanner);

    return error_set(reader->error, ERROR_SCHEMA_MISMATCH, "malformed nested value: expected %s at \"%.*s\"", wanted,
                     (int)MIN_OF(rest.size, 40), rest.data);
}

static Bytes token_of(const CellReader *reader)
{
    return (Bytes){reader->token.data, reader->token.size};
}

static bool scan_escaped(Scanner *scanner, char quote, CellDialect dialect, Buffer *out)
{
    while (!scan_char(scanner, quote)) {
        bool is_escaped = scan_char(scanner, '\\');

        if (scan_done(scanner) ||
            (is_escaped && dialect == DIALECT_CAST_OUTPUT && !char_is_one_of(scan_peek(scanner), "'\"\\")))
            return false;
        buffer_add_char(out, *scanner->at++);
    }
    return true;
}

/* Takes the rest of CAST('text' AS type). */
static bool scan_cast(Scanner *scanner, Buffer *out)
{
    if (!scan_quoted(scanner, '\'', out) || !scan_word(scanner, " AS "))
        return false;
    while (!scan_done(scanner) && scan_peek(scanner) != ')')
        scanner->at++;
    return scan_char(scanner, ')');
}

/* Takes the rest of CONCAT('text', chr(0), 'text'...). */
static bool scan_concat(Scanner *scanner, Buffer *out)
{
    while (scan_quoted(scanner, '\'', out)) {
        if (!scan_word(scanner, ", chr(0), '"))
            return scan_char(scanner, ')');
        buffer_add_char(out, '\0');
    }
    return false;
}

static bool scan_bare(Scanner *scanner, const char *stops, Buffer *out)
{
    const char *start = scanner->at;

    while (!scan_done(scanner) && !char_is_one_of(*scanner->at, stops))
        scanner->at++;
    Scanner trimmed = scan_start((Bytes){start, (size_t)(scanner->at - start)});

    buffer_add(out, trimmed.at, scan_rest(&trimmed).size);
    return !scan_done(&trimmed);
}

/* Leaves a scalar's text in `reader->token`. Without quotes it ends at one of `stops`. */
static bool read_token(CellReader *reader, CellDialect dialect, const char *stops)
{
    Scanner *scanner = &reader->scanner;
    Buffer *token = &reader->token;
    bool complete = false;

    token->size = 0;
    if (scan_symbol(scanner, '"'))
        complete = scan_escaped(scanner, '"', dialect, token);
    else if (scan_char(scanner, '\''))
        complete =
            dialect == DIALECT_SQL ? scan_quoted(scanner, '\'', token) : scan_escaped(scanner, '\'', dialect, token);
    else if (scan_word(scanner, "CAST('"))
        complete = dialect != DIALECT_CAST_OUTPUT && scan_cast(scanner, token);
    else if (scan_word(scanner, "CONCAT('"))
        complete = dialect != DIALECT_CAST_OUTPUT && scan_concat(scanner, token);
    else
        complete = scan_bare(scanner, stops, token);
    return complete || refuse(reader, "a value");
}

static bool scan_null(Scanner *scanner)
{
    Scanner ahead = *scanner;

    scan_blanks(&ahead);
    if (!scan_word(&ahead, "NULL"))
        return false;
    scan_blanks(&ahead);
    if (!scan_done(&ahead) && !char_is_one_of(scan_peek(&ahead), ",]}="))
        return false;
    *scanner = ahead;
    return true;
}

/* DuckDB reads a list of json as one JSON array, though it writes the elements in quotes. */
static bool read_json_element(CellReader *reader, Value *value)
{
    scan_blanks(&reader->scanner);
    Scanner ahead = reader->scanner;

    if (!syntax_scan_json(&ahead))
        return false;
    Bytes text = {reader->scanner.at, (size_t)(ahead.at - reader->scanner.at)};

    *value = (Value){.bytes = {arena_copy_bytes(reader->arena, text), text.size}};
    reader->scanner = ahead;
    return true;
}

static bool read_list(CellReader *reader, const Column *column, Value *value)
{
    Scanner *scanner = &reader->scanner;
    bool is_map = column->type.id == TYPE_MAP;
    const Column *children = column->children;
    VECTOR(Value) items = {0};

    if (!scan_symbol(scanner, is_map ? '{' : '['))
        return refuse(reader, is_map ? "a map" : "a list");
    while (!scan_symbol(scanner, is_map ? '}' : ']')) {
        if (items.count > 0 && !scan_symbol(scanner, ','))
            return refuse(reader, "a comma");
        Value *item = VECTOR_ADD(reader->arena, &items);

        if (!is_map && children[0].type.id == TYPE_JSON && read_json_element(reader, item))
            continue;
        if (!read_value(reader, &children[0], DIALECT_CAST_INPUT, item))
            return false;
        if (is_map && !scan_symbol(scanner, '='))
            return refuse(reader, "an equals sign");
        if (is_map && !read_value(reader, &children[1], DIALECT_CAST_INPUT, VECTOR_ADD(reader->arena, &items)))
            return false;
    }
    *value = (Value){.nested = {items.items, items.count}};
    return true;
}

static bool read_struct(CellReader *reader, const Column *column, CellDialect dialect, Value *value)
{
    Scanner *scanner = &reader->scanner;

    *value = nested_null_fields(reader->arena, column);
    if (!scan_symbol(scanner, '{'))
        return refuse(reader, "a struct");
    for (size_t count = 0; !scan_symbol(scanner, '}'); count++) {
        const Column *field = NULL;

        if (count > 0 && !scan_symbol(scanner, ','))
            return refuse(reader, "a comma");
        if (!read_token(reader, dialect, ":,}"))
            return false;
        if (!scan_symbol(scanner, ':'))
            return refuse(reader, "a colon");
        if (!column_require_field(column, buffer_text(&reader->token), &field, reader->error) ||
            !read_value(reader, field, dialect, &value->nested.items[field - column->children]))
            return false;
    }
    return true;
}

static bool read_value(CellReader *reader, const Column *column, CellDialect dialect, Value *value)
{
    if (scan_null(&reader->scanner)) {
        *value = (Value){.is_null = true};
        return true;
    }
    if (!column_check_children(column, reader->error))
        return false;
    scan_blanks(&reader->scanner);
    if (type_is_nested(column->type) && reader->scanner.at != reader->start &&
        char_is_one_of(scan_peek(&reader->scanner), "'\""))
        return read_token(reader, dialect, "") &&
               read_whole(reader->arena, column, token_of(reader), dialect, value, reader->error);
    if (column->type.id == TYPE_STRUCT)
        return read_struct(reader, column, dialect, value);
    if (type_is_nested(column->type))
        return read_list(reader, column, value);
    return read_token(reader, dialect, ",]}=") &&
           value_parse(reader->arena, inner_type(column), TEXT_DUCKDB, token_of(reader), value, reader->error);
}

static bool read_whole(Arena *arena, const Column *column, Bytes text, CellDialect dialect, Value *value, Error *error)
{
    Scanner scanner = scan_start(text);
    CellReader reader = {.arena = arena, .scanner = scanner, .start = scanner.at, .error = error};
    bool read =
        read_value(&reader, column, dialect, value) && (scan_done(&reader.scanner) || refuse(&reader, "the end"));

    buffer_free(&reader.token);
    return read;
}

bool nested_read(Arena *arena, const Column *column, Bytes text, Value *value, Error *error)
{
    if (column->type.id == TYPE_STRUCT) {
        /* Without a backslash, a cell that fits both dialects has one meaning. */
        bool has_backslash = text.size > 0 && memchr(text.data, '\\', text.size) != NULL;

        if ((has_backslash && read_whole(arena, column, text, DIALECT_CAST_OUTPUT, value, error)) ||
            read_whole(arena, column, text, DIALECT_SQL, value, error))
            return true;
    }
    return read_whole(arena, column, text, DIALECT_CAST_INPUT, value, error);
}

Value nested_null_fields(Arena *arena, const Column *column)
{
    Value *fields = ARENA_ARRAY(arena, Value, column->child_count);

    for (size_t i = 0; i < column->child_count; i++)
        fields[i].is_null = true;
    return (Value){.nested = {fields, column->child_count}};
}

bool value_parse_cell(Arena *arena, const Column *column, Bytes text, Value *value, Error *error)
{
    if (type_is_nested(column->type))
        return nested_read(arena, column, text, value, error);
    return value_parse(arena, column->type, TEXT_POSTGRES, text, value, error);
}

/* ---- Writing ---- */

static bool write_value(Buffer *out, const Column *column, bool sql, int depth, const Value *value);

static bool holds_any(Bytes text, const char *set)
{
    for (size_t i = 0; i < text.size; i++)
        if (char_is_one_of(text.data[i], set))
            return true;
    return false;
}

static void write_quoted(Buffer *out, Bytes text, bool sql)
{
    char quote = sql && holds_any(text, "'\\") ? '"' : '\'';

    buffer_add_char(out, quote);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == quote || text.data[i] == '\\')
            buffer_add_char(out, '\\');
        buffer_add_char(out, text.data[i]);
    }
    buffer_add_char(out, quote);
}

static bool needs_quotes(Bytes text)
{
    return text.size == 0 || char_is_blank(text.data[0]) || char_is_blank(text.data[text.size - 1]) ||
           bytes_are_word(text, "NULL") || holds_any(text, "\"'(),:=[]{}\\");
}

static void write_scalar(Buffer *out, Type type, bool sql, const Value *value)
{
    Buffer spelt = {0};

    value_format(&spelt, type, TEXT_DUCKDB, value);
    Bytes text = {spelt.data, spelt.size};

    if (needs_quotes(text) || (sql && type_holds_bytes(type)))
        write_quoted(out, text, sql);
    else
        buffer_add(out, text.data, text.size);
    buffer_free(&spelt);
}

/* DuckDB matches the brackets of an inner value without regard to quotes, and garbles what follows the last one. */
static bool brackets_close_early(Bytes text)
{
    char closers[OPEN_BRACKET_LIMIT];
    size_t open = 0;

    for (size_t i = 0; i + 1 < text.size; i++) {
        char character = text.data[i];

        if (char_is_one_of(character, "[{(")) {
            if (open == sizeof closers)
                return true;
            closers[open++] = (char)(character == '[' ? ']' : character == '{' ? '}' : ')');
        } else if (open > 0 && character == closers[open - 1] && --open == 0) {
            return true;
        }
    }
    return false;
}

/* Puts the inner value that was written from `start` in quotes if DuckDB needs that. False if it lies too deep. */
static bool protect_brackets(Buffer *out, size_t start, bool sql, int depth)
{
    Buffer inner = {0};

    if (!brackets_close_early((Bytes){out->data + start, out->size - start}))
        return true;
    if (depth > QUOTED_DEPTH_LIMIT)
        return false;
    buffer_add(&inner, out->data + start, out->size - start);
    out->size = start;
    write_quoted(out, (Bytes){inner.data, inner.size}, sql);
    buffer_free(&inner);
    return true;
}

static bool write_item(Buffer *out, const Column *column, bool sql, int depth, size_t index, const Value *item)
{
    const Column *child = column_of_item(column, index);

    if (index > 0)
        buffer_add_text(out, column->type.id == TYPE_MAP && index % 2 == 1 ? "=" : ", ");
    if (column->type.id == TYPE_STRUCT) {
        write_quoted(out, bytes_of(child->name), sql);
        buffer_add_text(out, ": ");
    }
    if (column->type.id != TYPE_LIST || child->type.id != TYPE_JSON || item->is_null)
        return write_value(out, child, sql && column->type.id == TYPE_STRUCT, depth + 1, item);
    buffer_add(out, item->bytes.data, item->bytes.size);
    return true;
}

/* Always writes what Tarn can read. Says whether DuckDB can too. */
static bool write_value(Buffer *out, const Column *column, bool sql, int depth, const Value *value)
{
    size_t start = out->size;
    bool readable = true;

    if (value->is_null) {
        buffer_add_text(out, "NULL");
        return true;
    }
    if (!type_is_nested(column->type)) {
        write_scalar(out, inner_type(column), sql, value);
        return true;
    }
    buffer_add_char(out, column->type.id == TYPE_LIST ? '[' : '{');
    for (size_t i = 0; i < value->nested.count; i++)
        readable &= write_item(out, column, sql, depth, i, &value->nested.items[i]);
    buffer_add_char(out, column->type.id == TYPE_LIST ? ']' : '}');
    return (depth == 0 || protect_brackets(out, start, sql, depth)) && readable;
}

void value_format_cell(Buffer *out, const Column *column, const Value *value)
{
    if (type_is_nested(column->type))
        write_value(out, column, true, 0, value);
    else
        value_format(out, column->type, TEXT_POSTGRES, value);
}

bool nested_check_readable(const Column *column, const Value *value, Error *error)
{
    Buffer cell = {0};
    bool readable = column_height(column) <= QUOTED_DEPTH_LIMIT + 2 || write_value(&cell, column, true, 0, value);

    buffer_free(&cell);
    return readable || error_set(error, ERROR_SCHEMA_MISMATCH,
                                 "text with an unmatched closing bracket cannot be inlined more than %d levels deep",
                                 QUOTED_DEPTH_LIMIT + 1);
}
