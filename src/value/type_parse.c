/* Types as users spell them. */
#include "scanner.h"
#include "tarn/base/suggestion.h"
#include "tarn/base/text.h"
#include "type.h"

/* DuckLake's own names win, so int8 is one byte. */
static const struct {
    const char *name;
    TypeId id;
} ALIASES[] = {
    {"bool", TYPE_BOOLEAN},
    {"logical", TYPE_BOOLEAN},
    {"tinyint", TYPE_INT8},
    {"int1", TYPE_INT8},
    {"smallint", TYPE_INT16},
    {"short", TYPE_INT16},
    {"int2", TYPE_INT16},
    {"int", TYPE_INT32},
    {"integer", TYPE_INT32},
    {"int4", TYPE_INT32},
    {"bigint", TYPE_INT64},
    {"long", TYPE_INT64},
    {"hugeint", TYPE_INT128},
    {"utinyint", TYPE_UINT8},
    {"usmallint", TYPE_UINT16},
    {"uinteger", TYPE_UINT32},
    {"ubigint", TYPE_UINT64},
    {"uhugeint", TYPE_UINT128},
    {"float", TYPE_FLOAT32},
    {"real", TYPE_FLOAT32},
    {"float4", TYPE_FLOAT32},
    {"double", TYPE_FLOAT64},
    {"float8", TYPE_FLOAT64},
    {"numeric", TYPE_DECIMAL},
    {"dec", TYPE_DECIMAL},
    {"datetime", TYPE_TIMESTAMP},
    {"timestamp_us", TYPE_TIMESTAMP},
    {"timestamp_ntz", TYPE_TIMESTAMP},
    {"text", TYPE_VARCHAR},
    {"string", TYPE_VARCHAR},
    {"char", TYPE_VARCHAR},
    {"character", TYPE_VARCHAR},
    {"bpchar", TYPE_VARCHAR},
    {"nvarchar", TYPE_VARCHAR},
    {"bytea", TYPE_BLOB},
    {"binary", TYPE_BLOB},
    {"varbinary", TYPE_BLOB},
    {"guid", TYPE_UUID},
    {"array", TYPE_LIST},
    {"row", TYPE_STRUCT},
};

#define STRUCT_FIELD_LIMIT 10000

typedef struct {
    Arena *arena;
    Scanner scanner;
    const char *text;
    Error *error;
} TypeParser;

static bool parse_type(TypeParser *parser, int depth, Column *column);

static bool refuse(const TypeParser *parser, const char *reason)
{
    return error_set(parser->error, ERROR_INVALID_REQUEST, "cannot read the type \"%.200s\": %s", parser->text, reason);
}

static bool refuse_depth(const TypeParser *parser)
{
    return error_set(parser->error, ERROR_INVALID_REQUEST, "a type may nest at most %d levels deep",
                     COLUMN_DEPTH_LIMIT);
}

static Bytes take_word(Scanner *scanner)
{
    scan_blanks(scanner);
    const char *start = scanner->at;

    for (char next = scan_peek(scanner);
         char_is_letter(next) || char_is_digit(next) || next == '_' || (unsigned char)next >= 0x80;
         next = scan_peek(scanner))
        scanner->at++;
    return (Bytes){start, (size_t)(scanner->at - start)};
}

static bool take_keyword(Scanner *scanner, const char *keyword)
{
    Scanner ahead = *scanner;

    if (!bytes_are_word(take_word(&ahead), keyword))
        return false;
    *scanner = ahead;
    return true;
}

static bool take_number(Scanner *scanner, int64_t *number)
{
    scan_blanks(scanner);
    return scan_digits(scanner, 18, number) > 0;
}

static bool parse_name(TypeParser *parser, TypeId *id)
{
    scan_blanks(&parser->scanner);
    *id = TYPE_NULL;
    if (scan_word(&parser->scanner, "\"null\"") || take_keyword(&parser->scanner, "null"))
        return true;
    Suggestion suggestion = {.typed = arena_copy_bytes(parser->arena, take_word(&parser->scanner))};

    if (suggestion.typed[0] == '\0')
        return refuse(parser, "expected the name of a type");
    for (*id = TYPE_BOOLEAN; *id <= TYPE_MAP; (*id)++)
        if (text_same_name(suggestion.typed, type_base_name(*id)))
            return true;
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++) {
        *id = ALIASES[i].id;
        if (text_same_name(suggestion.typed, ALIASES[i].name))
            return true;
    }
    for (TypeId known = TYPE_BOOLEAN; known <= TYPE_MAP; known++)
        suggestion_offer(&suggestion, type_base_name(known));
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++)
        suggestion_offer(&suggestion, ALIASES[i].name);
    error_fill(parser->error, ERROR_INVALID_REQUEST, "unknown type \"%.200s\"", suggestion.typed);
    if (suggestion.best != NULL)
        return error_hint(parser->error, "did you mean \"%s\"?", suggestion.best);
    return error_hint(parser->error,
                      "types are named like int64, float64, decimal(18,3), varchar, date and timestamptz");
}

static bool parse_decimal(TypeParser *parser, Type *type)
{
    Scanner *scanner = &parser->scanner;
    int64_t precision = 18;
    int64_t scale = 3;

    if (scan_symbol(scanner, '(')) {
        scale = 0;
        if (!take_number(scanner, &precision) || (scan_symbol(scanner, ',') && !take_number(scanner, &scale)) ||
            !scan_symbol(scanner, ')'))
            return refuse(parser, "expected decimal(precision, scale)");
    }
    if (precision < 1 || precision > DECIMAL_PRECISION_LIMIT || scale > precision)
        return refuse(parser, "the precision must be from 1 to 38, and the scale at most the precision");
    *type = (Type){TYPE_DECIMAL, (uint8_t)precision, (uint8_t)scale};
    return true;
}

/* Leaves `size` alone if there is none. */
static bool parse_size(TypeParser *parser, int64_t *size)
{
    Scanner *scanner = &parser->scanner;

    return !scan_symbol(scanner, '(') || (take_number(scanner, size) && scan_symbol(scanner, ')')) ||
           refuse(parser, "expected a number in parentheses");
}

static bool parse_time_options(TypeParser *parser, Type *type)
{
    static const TypeId BY_DIGITS[] = {TYPE_TIMESTAMP_S, TYPE_TIMESTAMP_MS, TYPE_TIMESTAMP, TYPE_TIMESTAMP_NS};
    Scanner *scanner = &parser->scanner;
    int64_t digits = 6;

    if (!parse_size(parser, &digits))
        return false;
    bool zoned = take_keyword(scanner, "with");

    if ((zoned || take_keyword(scanner, "without")) &&
        !(take_keyword(scanner, "time") && take_keyword(scanner, "zone")))
        return refuse(parser, "expected TIME ZONE");
    zoned |= type->id == TYPE_TIMESTAMPTZ;
    if (digits > (zoned ? 6 : 9))
        return refuse(parser, "a second has at most 9 digits, or 6 with a time zone");
    if (type->id != TYPE_TIME)
        type->id = zoned ? TYPE_TIMESTAMPTZ : BY_DIGITS[(digits + 2) / 3];
    else if (zoned)
        type->id = TYPE_TIMETZ;
    else if (digits > 6)
        type->id = TYPE_TIME_NS;
    return true;
}

static bool parse_field_name(TypeParser *parser, const char **name)
{
    Scanner *scanner = &parser->scanner;

    if (scan_symbol(scanner, '"')) {
        Buffer quoted = {0};
        bool closed = scan_quoted(scanner, '"', &quoted);

        *name = buffer_finish(&quoted, parser->arena);
        if (!closed)
            return refuse(parser, "a quote is not closed");
    } else {
        *name = arena_copy_bytes(parser->arena, take_word(scanner));
    }
    scan_symbol(scanner, ':');
    return (*name)[0] != '\0' || refuse(parser, "expected the name of a field");
}

static bool parse_children(TypeParser *parser, int depth, Column *column)
{
    Scanner *scanner = &parser->scanner;
    VECTOR(Column) children = {0};
    bool angled = scan_symbol(scanner, '<');
    TypeId id = column->type.id;

    if (!angled && !scan_symbol(scanner, '('))
        return depth == 1 || refuse(parser, "an inner list, struct or map must say what it holds");
    do {
        Column child = {.id = NONE, .nullable = true, .name = "element"};

        if (id == TYPE_MAP)
            child.name = children.count == 0 ? "key" : "value";
        if (id == TYPE_STRUCT && !parse_field_name(parser, &child.name))
            return false;
        if (children.count == STRUCT_FIELD_LIMIT)
            return refuse(parser, "a struct has at most 10000 fields");
        if (id == TYPE_STRUCT && column_find(children.items, children.count, child.name) != NULL)
            return refuse(parser, arena_printf(parser->arena, "the field \"%.200s\" appears twice", child.name));
        if (!parse_type(parser, depth + 1, &child))
            return false;
        *VECTOR_ADD(parser->arena, &children) = child;
    } while (scan_symbol(scanner, ','));
    if (!scan_symbol(scanner, angled ? '>' : ')'))
        return refuse(parser, "expected a comma or a closing bracket");
    column->children = children.items;
    column->child_count = children.count;
    if (id == TYPE_LIST && children.count != 1)
        return refuse(parser, "a list takes one type");
    return id != TYPE_MAP || children.count == 2 || refuse(parser, "a map takes a key type and a value type");
}

static bool parse_options(TypeParser *parser, int depth, Column *column)
{
    int64_t ignored_length = 0;

    switch (column->type.id) {
    case TYPE_DECIMAL:
        return parse_decimal(parser, &column->type);
    case TYPE_FLOAT64:
        take_keyword(&parser->scanner, "precision");
        return true;
    case TYPE_VARCHAR:
    case TYPE_BLOB:
        take_keyword(&parser->scanner, "varying");
        return parse_size(parser, &ignored_length);
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return parse_time_options(parser, &column->type);
    default:
        return !type_is_nested(column->type) || parse_children(parser, depth, column);
    }
}

static bool wrap_in_list(TypeParser *parser, int depth, Column *column)
{
    if (!scan_symbol(&parser->scanner, ']'))
        return refuse(parser, "expected []; DuckLake has no arrays of a fixed size");
    if (type_is_nested(column->type) && column->child_count == 0)
        return refuse(parser, "an inner list, struct or map must say what it holds");
    if (depth + column_height(column) > COLUMN_DEPTH_LIMIT)
        return refuse_depth(parser);
    Column element = {.id = NONE,
                      .name = "element",
                      .type = column->type,
                      .type_name = column->type_name,
                      .nullable = true,
                      .children = column->children,
                      .child_count = column->child_count};

    column->type = (Type){.id = TYPE_LIST};
    column->type_name = type_base_name(TYPE_LIST);
    column->children = arena_copy(parser->arena, &element, sizeof element);
    column->child_count = 1;
    return true;
}

static bool parse_type(TypeParser *parser, int depth, Column *column)
{
    if (depth > COLUMN_DEPTH_LIMIT)
        return refuse_depth(parser);
    column->type = (Type){0};
    column->children = NULL;
    column->child_count = 0;
    if (!parse_name(parser, &column->type.id) || !parse_options(parser, depth, column))
        return false;
    column->type_name = type_name(parser->arena, column->type);
    while (scan_symbol(&parser->scanner, '['))
        if (!wrap_in_list(parser, depth, column))
            return false;
    return true;
}

bool type_parse(Arena *arena, const char *text, Column *column, Error *error)
{
    TypeParser parser = {.arena = arena, .scanner = scan_start(bytes_of(text)), .text = text, .error = error};

    return parse_type(&parser, 1, column) &&
           (scan_done(&parser.scanner) ||
            refuse(&parser, arena_printf(arena, "unexpected \"%.40s\"", parser.scanner.at)));
}
