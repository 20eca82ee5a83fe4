/* The SQL that converts a value to its column's type, unless that would change it. */
#include <string.h>

#include "script.h"
#include "tarn/base/text.h"
#include "tarn/duckdb/columns.h"
#include "tarn/lake/commit/sql_text.h"

#define SQL(...) arena_printf(arena, __VA_ARGS__)
#define PLAIN_TIMESTAMP "\\d{4}-\\d\\d-\\d\\d[ T]\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?"
/* The microseconds from 1970 that a timestamp_ns can hold. */
#define NANOSECOND_RANGE "9223372036854774"

static bool is_whole(Type type)
{
    return type.id >= TYPE_INT8 && type.id <= TYPE_UINT128;
}

static bool is_number(Type type)
{
    return type.id >= TYPE_BOOLEAN && type.id <= TYPE_DECIMAL;
}

static bool is_instant(Type type)
{
    return type.id == TYPE_DATE || (type.id >= TYPE_TIMESTAMP && type.id <= TYPE_TIMESTAMPTZ);
}

static bool is_text(const SourceColumn *source)
{
    return source->kind != SOURCE_PARQUET || source->type.id == TYPE_VARCHAR || source->type.id == TYPE_JSON;
}

/* A lambda computes `value` once, however often `body` uses it under that name. */
static const char *let(Arena *arena, const char *name, const char *value, const char *body)
{
    return SQL("list_transform([%s], lambda %s: %s)[1]", value, name, body);
}

/* ---- Exact values. Each of these gives NULL for a value that would change. ---- */

/* From a TIMESTAMP. DuckDB 1.5's own casts between units round, or fail even under TRY_CAST. */
static const char *from_instant(Arena *arena, const Column *column, const char *instant, const char *nanos)
{
    static const char *const UNITS[] = {
        [TYPE_DATE] = "86400000000", [TYPE_TIMESTAMP_S] = "1000000", [TYPE_TIMESTAMP_MS] = "1000"};
    const char *type = script_type(arena, column);

    if (column->type.id == TYPE_TIMESTAMP)
        return instant;
    const char *finite =
        column->type.id == TYPE_TIMESTAMPTZ ? "true THEN make_timestamptz(epoch_us(i))"
        : column->type.id == TYPE_TIMESTAMP_NS
            ? SQL("abs(epoch_us(i)) < " NANOSECOND_RANGE " THEN make_timestamp_ns(epoch_us(i) * 1000 + %s)", nanos)
            : SQL("epoch_us(i) %% %s = 0 THEN i::%s", UNITS[column->type.id], type);

    return let(arena, "i", instant, SQL("CASE WHEN NOT isfinite(i) THEN i::VARCHAR::%s WHEN %s END", type, finite));
}

static const char *to_instant(Arena *arena, Type type, const char *value)
{
    if (type.id == TYPE_TIMESTAMP_NS)
        return SQL("CASE WHEN NOT isfinite(%s) OR epoch_ns(%s) %% 1000 = 0 THEN %s::TIMESTAMP END", value, value,
                   value);
    if (type.id == TYPE_TIMESTAMPTZ)
        return SQL("CASE WHEN isfinite(%s) THEN make_timestamp(epoch_us(%s)) ELSE %s::TIMESTAMP END", value, value,
                   value);
    return SQL("TRY_CAST(%s AS TIMESTAMP)", value);
}

/* Parquet has a 128-bit integer as a double, an interval in unsigned milliseconds, and a timetz in UTC. */
static const char *keep_if_storable(Arena *arena, const Column *column, const char *value)
{
    TypeId type = column->type.id;
    const char *test =
        type == TYPE_INT128 || type == TYPE_UINT128 ? SQL("TRY_CAST(v::DOUBLE AS %s) = v", script_type(arena, column))
        : type == TYPE_INTERVAL ? "NOT contains(v::VARCHAR, '-') AND microsecond(v) % 1000 = 0 AND hour(v) < 1193"
        : type == TYPE_TIMETZ   ? "suffix(v::VARCHAR, '+00')"
                                : NULL;

    return test == NULL ? value : let(arena, "v", value, SQL("CASE WHEN %s THEN v END", test));
}

static const char *parse_number(Arena *arena, const Column *column, const char *number)
{
    return let(arena, "n", number,
               SQL("tarn_%s(n, TRY_CAST(n AS %s))", type_is_float(column->type) ? "float" : "exact",
                   script_type(arena, column)));
}

/* From the trimmed text `t`. */
static const char *parse_other(Arena *arena, const Column *column)
{
    TypeId type = column->type.id;
    const char *cast = SQL("TRY_CAST(t AS %s)", script_type(arena, column));

    if (type == TYPE_TIMESTAMP_NS)
        return from_instant(arena, column, "tarn_instant(tarn_without_nanos(t))", "tarn_nanos(t)");
    if (is_instant(column->type))
        return from_instant(arena, column,
                            "coalesce(tarn_instant(t), CASE WHEN regexp_full_match(t, '\\d{4,6}-\\d\\d-\\d\\d \\(BC\\)"
                            "( \\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?(\\+00)?)?') THEN TRY_CAST(t AS TIMESTAMP) END)",
                            "0");
    if (type == TYPE_BLOB)
        return "CASE WHEN regexp_full_match(t, '(\\\\x)?([0-9a-fA-F]{2})*') THEN unhex(replace(t, '\\x', '')) END";
    if (type == TYPE_INTERVAL)
        return SQL("CASE WHEN NOT regexp_matches(t, '\\.\\d{6}0*[1-9]') THEN %s END", cast);
    return type == TYPE_UUID ? cast : SQL("tarn_%s(t)", type_name(arena, column->type));
}

const char *cast_text(Arena *arena, const Column *column, const SourceColumn *source, const char *text)
{
    if (column->type.id == TYPE_VARCHAR)
        return text;
    if (column->type.id == TYPE_JSON)
        return SQL("CASE WHEN json_valid(%s) THEN %s::JSON END", text, text);
    return keep_if_storable(arena, column,
                            is_number(column->type) && column->type.id != TYPE_BOOLEAN
                                ? parse_number(arena, column, source_number(arena, source, text))
                                : let(arena, "t", SQL("tarn_trim(%s)", text), parse_other(arena, column)));
}

static const char *cast_typed(Arena *arena, const Column *column, Type from, const char *value)
{
    Type to = column->type;
    const char *type = script_type(arena, column);

    if (to.id == TYPE_JSON || (to.id == TYPE_VARCHAR && type_is_nested(from)))
        return SQL("to_json(%s)::%s", value, type);
    if (to.id == TYPE_VARCHAR)
        return from.id == TYPE_BLOB ? SQL("TRY(decode(%s))", value) : SQL("%s::VARCHAR", value);
    if (is_instant(from) && is_instant(to))
        return from_instant(arena, column, to_instant(arena, from, value), "0");
    /* A float is the decimal that it prints as. */
    if ((from.id == TYPE_DECIMAL && type_is_float(to)) || (type_is_float(from) && to.id == TYPE_DECIMAL))
        return parse_number(arena, column, SQL("%s::VARCHAR", value));
    if ((is_number(from) && is_number(to)) || (from.id == TYPE_BLOB && to.id == TYPE_UUID) ||
        (from.id == TYPE_TIME && to.id == TYPE_TIME_NS))
        return keep_if_storable(arena, column,
                                SQL("CASE WHEN TRY_CAST(TRY_CAST(%s AS %s) AS %s) = %s THEN TRY_CAST(%s AS %s) END",
                                    value, type, script_type(arena, &(Column){.type = from}), value, value, type));
    return SQL("NULL::%s", type);
}

/* ---- Plain text, which most is, needs only DuckDB's cast and a quick look ---- */

static int64_t find_guess(const LoadRun *run, const Column *column)
{
    int64_t position = column->id - run->last_column_id - 1;

    return run->is_sampled && position >= 0 ? run->guesses.items[position] : NONE;
}

const char *cast_prepare(const LoadRun *run, const Column *column, const SourceColumn *source, const char *value)
{
    Arena *arena = run->arena;
    TypeId type = column->type.id;
    bool has_formats = run->options->date_format != NULL || run->options->timestamp_format != NULL;

    if (!is_text(source) || source_plain_type(run, source, column) != NULL || type == TYPE_INT128 ||
        type == TYPE_UINT128)
        return NULL;
    if (is_number(column->type) || (type == TYPE_DATE && !has_formats))
        return SQL("TRY_CAST(%s AS %s)", value, script_type(arena, column));
    if ((type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ) && !has_formats)
        return SQL("TRY_CAST(%s AS TIMESTAMP)", value);
    return NULL;
}

/* A short number without an exponent or a leading zero. With a guess, it must also be of the classes of its type. */
static const char *test_plain_float(Arena *arena, const Column *column, const char *s, const char *q)
{
    return SQL("%s IS NOT NULL AND ((strlen(%s) <= %d AND (%s BETWEEN '1' AND ':' OR prefix(%s, '0.') OR %s = '0' OR"
               " %s BETWEEN '-1' AND '-:' OR (prefix(%s, '-0.') AND %s <> 0)) AND NOT contains(%s, 'e') AND NOT "
               "contains(%s, 'E')"
               " AND NOT contains(%s, '_')) OR (%s <> 0 AND %s::VARCHAR = %s))",
               q, s, column->type.id == TYPE_FLOAT32 ? 7 : 15, s, s, s, s, s, q, s, s, s, q, q, s);
}

/* The branch of a CASE for plain text. */
static const char *take_plain(const LoadRun *run, const Column *column, const SourceColumn *source, const char *s,
                              const char *q)
{
    Arena *arena = run->arena;
    TypeId type = column->type.id;
    bool is_guess = find_guess(run, column) != NONE;

    if (q == NULL)
        return "";
    if (type == TYPE_BOOLEAN)
        return SQL("WHEN %s IN ('true', 'false', 'True', 'False', 'TRUE', 'FALSE') THEN %s ", s, q);
    if (type == TYPE_DATE)
        return SQL("WHEN %s IS NOT NULL AND %s LIKE '____-__-__' AND %s >= DATE '1000-01-01' THEN %s ", q, s, q, q);
    if (type == TYPE_TIMESTAMP)
        return SQL("WHEN %s >= TIMESTAMP '1000-01-01' AND (%s LIKE '____-__-_____:__:__' OR regexp_full_match(%s, "
                   "'" PLAIN_TIMESTAMP "')) THEN %s ",
                   q, s, s, q);
    if (type == TYPE_TIMESTAMPTZ)
        return SQL("WHEN %s IS NOT NULL AND regexp_full_match(%s, '" PLAIN_TIMESTAMP
                   "(Z|\\+00(:00)?)%s') THEN make_timestamptz(epoch_us(%s)) ",
                   q, s, is_guess ? "" : "?", q);
    if (!is_whole(column->type) && source->kind == SOURCE_CSV && text_equal(run->options->decimal_separator, ","))
        return "";
    if (type_is_float(column->type))
        return SQL("WHEN %s THEN %s ", test_plain_float(arena, column, s, q), q);
    if (type == TYPE_DECIMAL && !is_guess)
        return SQL(
            "WHEN %s IS NOT NULL AND (NOT contains(%s, '.') OR strlen(%s) - strpos(%s, '.') <= %d) AND NOT "
            "contains(%s, 'e')"
            " AND NOT contains(%s, 'E') AND NOT contains(%s, '_') AND %s <> 0 THEN %s WHEN %s::VARCHAR = %s THEN %s ",
            q, s, s, s, column->type.scale, s, s, s, q, q, q, s, q);
    return SQL("WHEN %s::VARCHAR = %s THEN %s ", q, s, q);
}

/* ---- Casts that fail, and the tests that tell when they would ---- */

typedef struct {
    const LoadRun *run;
    Arena *arena;
    int depth; /* which names the arguments of lambdas */
} CastScope;

static SqlCast cast_value(CastScope scope, const Column *column, const SourceColumn *source, const char *value);

static SqlCast cast_safe(const char *value)
{
    return (SqlCast){value, "false"};
}

/* DuckDB 1.5's dictionaries take -0.0 and 0.0 for one value, so a load that has -0.0 starts again without them. */
static const char *watch_zero(CastScope scope, const Column *column, const char *value, bool is_cheap)
{
    Arena *arena = scope.arena;
    const char *name = is_cheap ? value : "z";
    const char *watched =
        SQL("CASE WHEN %s = 0 AND signbit(%s) THEN error('" NEGATIVE_ZERO "') ELSE %s END", name, name, name);

    if (!type_is_float(column->type) || scope.run->has_negative_zero)
        return value;
    return is_cheap ? watched : let(arena, name, value, watched);
}

/* Whether a text that is not blank leaves a new column with the type that its first rows gave it. */
static const char *test_guess(Arena *arena, const Column *column, const SourceColumn *source, const char *s,
                              int64_t guess)
{
    if (column->type.id == TYPE_VARCHAR)
        return "false";
    if (column->type.id == TYPE_BOOLEAN)
        return SQL("lower(tarn_trim(%s)) IN ('true', 'false')", s);
    const char *classes = is_number(column->type)
                              ? let(arena, "n", source_number(arena, source, s), "tarn_number_classes(n)")
                              : let(arena, "t", SQL("tarn_trim(%s)", s), "tarn_time_classes(t)");

    return SQL("(%s & ~%" PRId64 ") = 0", classes, guess);
}

static SqlCast cast_from_text(CastScope scope, const Column *column, const SourceColumn *source, const char *s,
                              const char *q)
{
    Arena *arena = scope.arena;
    int64_t guess = source_has_classes(source) || source->kind == SOURCE_PARQUET ? NONE : find_guess(scope.run, column);

    if (column->type.id == TYPE_VARCHAR && guess == NONE)
        return cast_safe(s);
    if (column->type.id == TYPE_BLOB && source->kind == SOURCE_PARQUET)
        return cast_safe(SQL("encode(%s)", s));
    const char *exact = cast_text(arena, column, source, s);
    const char *plain = take_plain(scope.run, column, source, s, q);

    if (guess != NONE)
        exact = SQL("CASE WHEN %s THEN %s END", test_guess(arena, column, source, s, guess), exact);
    const char *blank = column->type.id == TYPE_VARCHAR ? s : "NULL";

    return (SqlCast){SQL("CASE %sWHEN %s IS NULL OR tarn_is_blank(%s) THEN %s ELSE coalesce(%s, " SQL_FAIL ") END",
                         plain, s, s, blank, watch_zero(scope, column, exact, false)),
                     SQL("(CASE %sWHEN tarn_is_blank(%s) THEN NULL ELSE %s END IS NULL AND NOT tarn_is_blank(%s))",
                         plain, s, exact, s)};
}

static SqlCast cast_from_typed(CastScope scope, const Column *column, const SourceColumn *source, const char *value)
{
    Arena *arena = scope.arena;
    Type from = source->type;
    Type to = column->type;

    if (from.id == TYPE_NULL)
        return cast_safe(SQL("NULL::%s", script_type(arena, column)));
    const char *watched = type_is_float(from) ? watch_zero(scope, column, value, true) : value;

    if (type_equal(from, to) || (from.id == TYPE_FLOAT32 && to.id == TYPE_FLOAT64) ||
        (is_whole(from) && is_whole(to) && to.id != TYPE_INT128 && to.id != TYPE_UINT128 && type_can_promote(from, to)))
        return cast_safe(SQL("CAST(%s AS %s)", watched, script_type(arena, column)));
    const char *exact = cast_typed(arena, column, from, value);

    return (SqlCast){SQL("CASE WHEN %s IS NOT NULL THEN coalesce(%s, " SQL_FAIL ") END", watched, exact),
                     SQL("(%s IS NOT NULL AND (%s) IS NULL)", value, exact)};
}

static SqlCast cast_from_json_scalar(CastScope scope, const Column *column, const SourceColumn *source,
                                     const char *value)
{
    Arena *arena = scope.arena;
    const char *text = source_text(arena, source, value);

    if (column->type.id == TYPE_JSON)
        return cast_safe(SQL("tarn_unmark(nullif(%s, 'null'))::JSON", value));
    if (column->type.id == TYPE_VARCHAR)
        return cast_safe(text);
    const char *name = SQL("text%d", scope.depth);
    SqlCast cast = cast_from_text(scope, column, source, name, cast_prepare(scope.run, column, source, name));

    return (SqlCast){let(arena, name, text, cast.value), let(arena, name, text, cast.is_bad)};
}

/* A field that the source lacks gets its default. Only a column's can be an expression. */
static const char *constant_default(Arena *arena, const Column *column)
{
    Column holder = *column;
    Buffer sql = {0};
    Value value;

    holder.initial_default = column->default_is_expression ? NULL : column->default_value;
    if (!value_evolve(arena, NULL, NULL, &holder, &value, &(Error){0}))
        return NULL;
    sql_write_constant(&sql, column, &value);
    return buffer_finish(&sql, arena);
}

/* JSON whose keys the survey has not seen: in a map, in a field of CSV, or where other rows have a scalar. */
static SourceColumn unsurveyed_json(Arena *arena, const char *key)
{
    SourceColumn source = {.name = key, .kind = SOURCE_JSON, .type.id = TYPE_VARCHAR};

    *VECTOR_ADD(arena, &source.spellings) = key;
    return source;
}

static SqlCast cast_struct(CastScope scope, const Column *column, const SourceColumn *source, const char *whole)
{
    Arena *arena = scope.arena;
    bool is_json = source->kind == SOURCE_JSON;
    bool is_surveyed = source->type.id == TYPE_STRUCT;
    Buffer value = {0};
    Buffer is_bad = {0};
    Buffer names = {0};

    for (size_t i = 0; i < column->child_count; i++) {
        const Column *child = &column->children[i];
        SourceColumn unsurveyed = unsurveyed_json(arena, child->name);
        const SourceColumn *field = is_surveyed ? source_find_child(source, child->name, i) : &unsurveyed;
        const char *fallback = constant_default(arena, child);
        SqlCast cast = cast_safe(fallback != NULL ? fallback : SQL_FAIL);

        if (field != NULL) {
            const char *member = is_json ? source_json_field(arena, field, whole)
                                         : SQL("struct_extract_at(%s, %td)", whole, field - source->children.items + 1);
            const char *otherwise = cast.value;

            cast = cast_value(scope, child, field, member);
            if (is_json && child->default_value != NULL)
                cast.value = SQL("CASE WHEN %s IS NULL THEN %s ELSE %s END", member, otherwise, cast.value);
        }
        buffer_printf(&value, "%s%s := %s", i == 0 ? "struct_pack(" : ", ", script_name(arena, child->name),
                      cast.value);
        buffer_printf(&is_bad, "%s%s", i == 0 ? "(" : " OR ", cast.is_bad);
        buffer_printf(&names, "%s, ", script_text(arena, child->name));
    }
    buffer_add_char(&value, ')');
    buffer_add_char(&is_bad, ')');
    SqlCast cast = {buffer_finish(&value, arena), buffer_finish(&is_bad, arena)};
    const char *known = buffer_finish(&names, arena);

    if (!is_json)
        return cast;
    const char *has_bad_key =
        is_surveyed || scope.run->options->ignore_extra_columns
            ? SQL("tarn_repeats_key(%s)", whole)
            : SQL("(tarn_repeats_key(%s) OR NOT list_has_all([%s], json_keys(%s)))", whole, known, whole);

    return (SqlCast){SQL("CASE WHEN %s THEN " SQL_FAIL " ELSE %s END", has_bad_key, cast.value),
                     SQL("(%s OR %s)", has_bad_key, cast.is_bad)};
}

static SqlCast cast_list(CastScope scope, const Column *column, const SourceColumn *source, const char *whole)
{
    Arena *arena = scope.arena;
    const char *item = SQL("item%d", scope.depth);
    const char *items = source->kind == SOURCE_JSON ? SQL("json_extract(%s, '$[*]')::VARCHAR[]", whole) : whole;
    SourceColumn unsurveyed = unsurveyed_json(arena, "");
    bool is_surveyed = source->type.id == TYPE_LIST && source->children.count > 0;
    SqlCast cast = cast_value(scope, column->children, is_surveyed ? source->children.items : &unsurveyed, item);

    return (SqlCast){SQL("list_transform(%s, lambda %s: %s)", items, item, cast.value),
                     SQL("list_contains(list_transform(%s, lambda %s: %s), true)", items, item, cast.is_bad)};
}

static SqlCast cast_map(CastScope scope, const Column *column, const SourceColumn *source, const char *whole)
{
    Arena *arena = scope.arena;
    bool is_json = source->kind == SOURCE_JSON;
    const char *item = SQL("item%d", scope.depth);
    const char *entries = is_json ? SQL("list_zip(json_keys(%s), json_extract(%s, '$.*')::VARCHAR[])", whole, whole)
                                  : SQL("map_entries(%s)", whole);
    SourceColumn json_key = {.kind = SOURCE_FOLDER, .type.id = TYPE_VARCHAR};
    SourceColumn json_value = unsurveyed_json(arena, "");
    SqlCast key = cast_value(scope, &column->children[0], is_json ? &json_key : &source->children.items[0],
                             SQL("struct_extract_at(%s, 1)", item));
    SqlCast value = cast_value(scope, &column->children[1], is_json ? &json_value : &source->children.items[1],
                               SQL("struct_extract_at(%s, 2)", item));
    const char *has_bad_entry =
        SQL("list_contains(list_transform(%s, lambda %s: %s OR %s), true)", entries, item, key.is_bad, value.is_bad);

    return (SqlCast){SQL("map_from_entries(list_transform(%s, lambda %s: struct_pack(key := %s, value := %s)))",
                         entries, item, key.value, value.value),
                     SQL("CASE WHEN %s THEN true ELSE list_unique(list_transform(%s, lambda %s: %s)) < len(%s) END",
                         has_bad_entry, entries, item, key.value, entries)};
}

static SqlCast cast_nested(CastScope scope, const Column *column, const SourceColumn *source, const char *whole)
{
    Arena *arena = scope.arena;
    TypeId shape = column->type.id;
    bool is_json = source->kind == SOURCE_JSON;

    if (!is_json && source->type.id != shape)
        return cast_from_typed(scope, column, source, whole);
    const char *is_null = SQL(is_json ? "tarn_is_null(%s)" : "%s IS NULL", whole);
    const char *is_other = is_json ? SQL("NOT prefix(%s, '%c')", whole, shape == TYPE_LIST ? '[' : '{') : "false";
    SqlCast cast = (shape == TYPE_STRUCT ? cast_struct
                    : shape == TYPE_LIST ? cast_list
                                         : cast_map)(scope, column, source, whole);

    return (SqlCast){SQL("CASE WHEN %s THEN NULL WHEN %s THEN " SQL_FAIL " ELSE %s END", is_null, is_other, cast.value),
                     SQL("CASE WHEN %s THEN false WHEN %s THEN true ELSE %s END", is_null, is_other, cast.is_bad)};
}

static SqlCast cast_value(CastScope scope, const Column *column, const SourceColumn *source, const char *value)
{
    Arena *arena = scope.arena;

    scope.depth++;
    if (type_is_nested(column->type) && source->kind != SOURCE_JSON && is_text(source)) {
        const char *name = SQL("json%d", scope.depth);
        const char *json = SQL("tarn_mark(tarn_trim(%s))", value);
        SourceColumn unsurveyed = unsurveyed_json(arena, "");
        SqlCast cast = cast_nested(scope, column, &unsurveyed, name);

        return (SqlCast){let(arena, name, json, cast.value), let(arena, name, json, cast.is_bad)};
    }
    if (type_is_nested(column->type))
        return cast_nested(scope, column, source, value);
    if (source->kind == SOURCE_JSON)
        return cast_from_json_scalar(scope, column, source, value);
    if (is_text(source))
        return cast_from_text(scope, column, source, value, cast_prepare(scope.run, column, source, value));
    return cast_from_typed(scope, column, source, value);
}

SqlCast cast_column(const LoadRun *run, const Column *column, const SourceColumn *source, const char *value,
                    const char *prepared)
{
    CastScope scope = {run, run->arena, 0};

    if (source_plain_type(run, source, column) != NULL)
        return cast_safe(column->type.id == TYPE_TIMESTAMPTZ
                             ? arena_printf(run->arena, "make_timestamptz(epoch_us(%s))", value)
                             : value);
    return prepared != NULL ? cast_from_text(scope, column, source, value, prepared)
                            : cast_value(scope, column, source, value);
}

/* DuckDB must find the expression's quotes and brackets where sql_check does. */
bool cast_default(const LoadRun *run, const Column *column, const char **sql, Error *error)
{
    Arena *arena = run->arena;
    const char *text = column->default_value;

    if (!column->default_is_expression) {
        *sql = constant_default(arena, column);
    } else if (strpbrk(text, ";$\\\r\n") != NULL || strstr(text, "--") != NULL || strstr(text, "/*") != NULL ||
               !sql_check(arena, text, SQL_EXPRESSION, &text, error)) {
        *sql = NULL;
    } else {
        *sql = SQL("CAST((%s) AS %s)", text, script_type(arena, column));
    }
    if (*sql != NULL)
        return true;
    error_fill(error, ERROR_UNSUPPORTED, "a load cannot compute the default of column %s", column->name);
    return error_hint(error, "give the column a value in each row");
}
