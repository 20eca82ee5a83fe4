/* Type names in casts. They are SQL's, not DuckLake's: here INT8 has eight bytes. */
#include "parser.h"

#define MODIFIER_LIMIT 2

static const struct {
    const char *names;
    TypeId id;
} TYPES[] = {
    {"date", TYPE_DATE},
    {"timestamp datetime timestamp_us", TYPE_TIMESTAMP},
    {"timestamptz", TYPE_TIMESTAMPTZ},
    {"timestamp_s", TYPE_TIMESTAMP_S},
    {"timestamp_ms", TYPE_TIMESTAMP_MS},
    {"timestamp_ns", TYPE_TIMESTAMP_NS},
    {"time", TYPE_TIME},
    {"time_ns", TYPE_TIME_NS},
    {"boolean bool logical", TYPE_BOOLEAN},
    {"tinyint int1", TYPE_INT8},
    {"smallint int2 int16 short", TYPE_INT16},
    {"integer int int4 int32 signed", TYPE_INT32},
    {"bigint int8 int64 long", TYPE_INT64},
    {"hugeint int128", TYPE_INT128},
    {"utinyint uint8", TYPE_UINT8},
    {"usmallint uint16", TYPE_UINT16},
    {"uinteger uint32", TYPE_UINT32},
    {"ubigint uint64", TYPE_UINT64},
    {"uhugeint uint128", TYPE_UINT128},
    {"float real float4 float32", TYPE_FLOAT32},
    {"double float8 float64", TYPE_FLOAT64},
    {"decimal numeric dec", TYPE_DECIMAL},
    {"varchar text string char character bpchar nvarchar", TYPE_VARCHAR},
    {"blob bytea binary varbinary", TYPE_BLOB},
    {"uuid guid", TYPE_UUID},
    {"timetz", TYPE_TIMETZ},
    {"interval", TYPE_INTERVAL},
    {"json", TYPE_JSON},
    {"bit bitstring bignum varint variant geometry inet", TYPE_VARIANT},
};

typedef struct {
    int values[MODIFIER_LIMIT];
    size_t count;
} TypeModifiers;

static TypeId find_type(FilterToken token)
{
    for (size_t i = 0; token.kind == TOKEN_WORD && i < COUNT_OF(TYPES); i++) {
        if (token_is_among(token, TYPES[i].names))
            return TYPES[i].id;
    }
    return TYPE_UNKNOWN;
}

/* Consumes (9) or (9, 2), and nothing if anything else is there. */
static TypeModifiers accept_modifiers(SqlParser *parser)
{
    SqlParser ahead = *parser;
    TypeModifiers modifiers = {0};
    ExactNumber number;

    while (modifiers.count < MODIFIER_LIMIT && parser_accept(&ahead, modifiers.count == 0 ? "(" : ",")) {
        if (ahead.token.kind != TOKEN_NUMBER || exact_parse(ahead.token.text, &number) != OUTCOME_DONE ||
            number.scale != 0 || number.digits > INT32_MAX)
            return (TypeModifiers){0};
        modifiers.values[modifiers.count++] = (int)number.digits;
        parser_advance(&ahead);
    }
    if (modifiers.count == 0 || !parser_accept(&ahead, ")"))
        return (TypeModifiers){0};
    *parser = ahead;
    return modifiers;
}

static Type apply_modifiers(TypeId id, TypeModifiers modifiers)
{
    int precision = modifiers.values[0];

    if (id == TYPE_DECIMAL && modifiers.count == 0)
        return (Type){id, 18, 3};
    if (id == TYPE_DECIMAL && precision >= 1 && precision <= 38 && modifiers.values[1] <= precision)
        return (Type){id, (uint8_t)precision, (uint8_t)modifiers.values[1]};
    return (Type){.id = modifiers.count == 0 || id == TYPE_VARCHAR ? id : TYPE_UNKNOWN};
}

static Type read_scalar_type(SqlParser *parser)
{
    TypeId id = find_type(parser->token);

    parser_advance(parser);
    if (id == TYPE_FLOAT64 || id == TYPE_VARCHAR)
        (void)parser_accept(parser, id == TYPE_FLOAT64 ? "precision" : "varying");
    TypeModifiers modifiers = accept_modifiers(parser);
    SqlParser ahead = *parser;

    if (parser_accept_among(&ahead, "with without") && parser_accept(&ahead, "time") && parser_accept(&ahead, "zone")) {
        if (token_is(parser->token, "with") && id == TYPE_TIME)
            id = TYPE_TIMETZ;
        else if (token_is(parser->token, "with"))
            id = id == TYPE_TIMESTAMP ? TYPE_TIMESTAMPTZ : TYPE_UNKNOWN;
        *parser = ahead;
    }
    return apply_modifiers(id, modifiers);
}

bool sql_read_type(SqlParser *parser, Type *type)
{
    if (parser->token.kind != TOKEN_WORD && parser->token.kind != TOKEN_QUOTED_NAME)
        return parser_fail(parser, "a type");
    *type = read_scalar_type(parser);
    /* STRUCT(a INT), INT[3], INT ARRAY */
    for (;; *type = (Type){.id = TYPE_UNKNOWN}) {
        const char *closing = token_is(parser->token, "(") ? ")" : "]";

        if (parser_accept_among(parser, "( [")) {
            if (!parser_skip_group(parser, closing))
                return false;
        } else if (!parser_accept(parser, "array")) {
            return true;
        }
    }
}

bool sql_accept_type_prefix(SqlParser *parser, Type *type)
{
    SqlParser ahead = *parser;

    if (find_type(parser->token) == TYPE_UNKNOWN)
        return false;
    *type = read_scalar_type(&ahead);
    if (ahead.token.kind != TOKEN_STRING)
        return false;
    *parser = ahead;
    return true;
}
