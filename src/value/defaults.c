/* Constant defaults, and the expressions for the time and for a random uuid. */
#include "temporal.h"
#include "type.h"

#include "tarn/base/digest.h"
#include "tarn/base/text.h"
#include "tarn/value/defaults.h"

static const struct {
    const char *name;
    bool is_call; /* it needs its parentheses */
    DefaultKind kind;
} FUNCTIONS[] = {
    {"now", true, DEFAULT_NOW},
    {"current_timestamp", false, DEFAULT_NOW},
    {"localtimestamp", false, DEFAULT_NOW},
    {"current_localtimestamp", true, DEFAULT_NOW},
    {"get_current_timestamp", true, DEFAULT_NOW},
    {"transaction_timestamp", true, DEFAULT_NOW},
    {"current_date", false, DEFAULT_TODAY},
    {"today", true, DEFAULT_TODAY},
    {"uuid", true, DEFAULT_UUID_V4},
    {"uuidv4", true, DEFAULT_UUID_V4},
    {"gen_random_uuid", true, DEFAULT_UUID_V4},
    {"uuidv7", true, DEFAULT_UUID_V7},
};

static DefaultKind find_function(const char *expression)
{
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++) {
        Scanner text = scan_start(bytes_of(expression));
        bool is_quoted = scan_char(&text, '"');

        if (!scan_word(&text, FUNCTIONS[i].name) || (is_quoted && !scan_char(&text, '"')))
            continue;
        if (scan_done(&text) ? !FUNCTIONS[i].is_call
                             : scan_symbol(&text, '(') && scan_symbol(&text, ')') && scan_done(&text))
            return FUNCTIONS[i].kind;
    }
    return DEFAULT_OTHER_SQL;
}

DefaultKind default_classify(const Column *column)
{
    TypeId type = column->type.id;

    if (!column->default_is_expression)
        return DEFAULT_CONSTANT;
    DefaultKind kind = find_function(column->default_value);

    if (kind == DEFAULT_NOW || kind == DEFAULT_TODAY)
        return type == TYPE_DATE || type_is_timestamp(column->type) ? kind : DEFAULT_OTHER_SQL;
    return type == TYPE_UUID || type == TYPE_VARCHAR ? kind : DEFAULT_OTHER_SQL;
}

static UInt128 make_uuid(DefaultKind kind, int64_t now)
{
    const UInt128 version_and_variant = (UInt128)0xF << 76 | (UInt128)3 << 62;
    UInt128 uuid;

    random_fill(&uuid, sizeof uuid);
    if (kind == DEFAULT_UUID_V7)
        uuid = (UInt128)(now / 1000) << 80 | uuid >> 48;
    return (uuid & ~version_and_variant) | (UInt128)(kind == DEFAULT_UUID_V7 ? 7 : 4) << 76 | (UInt128)2 << 62;
}

bool default_make_value(Arena *arena, const Column *column, DefaultKind kind, int64_t now, Value *value, Error *error)
{
    Column holder = *column;
    Buffer text = {0};

    if (kind == DEFAULT_CONSTANT) {
        holder.initial_default = column->default_value;
        return value_evolve(arena, NULL, NULL, &holder, value, error) ||
               error_context(error, "the default of column %s", column->name);
    }
    if (kind == DEFAULT_NOW || kind == DEFAULT_TODAY) {
        Int128 micros = kind == DEFAULT_NOW ? now : now - now % MICROS_PER_DAY;

        *value = (Value){.integer = micros * temporal_units_per_day(column->type) / MICROS_PER_DAY};
        return true;
    }
    *value = (Value){.natural = make_uuid(kind, now)};
    if (column->type.id == TYPE_VARCHAR) {
        value_format(&text, (Type){.id = TYPE_UUID}, TEXT_DUCKDB, value);
        *value = (Value){.bytes = bytes_of(buffer_finish(&text, arena))};
    }
    return true;
}
