/* What statistics prove about a column, and bounds as the catalog stores them. */
#include "bounds.h"
#include "scalar.h"
#include "temporal.h"
#include "type.h"

#include <math.h>

#include "tarn/base/text.h"

#define BOUND_SIZE_LIMIT 256
#define EXACT_IN_DOUBLE ((Int128)1 << 53)
/* 1973. Before then some zones had offsets with seconds, which DuckDB leaves out of its text. */
#define WHOLE_MINUTE_OFFSETS_SINCE (1096 * MICROS_PER_DAY)

Bounds bounds_unknown(Type type)
{
    return (Bounds){.may_have_null = true, .may_have_nan = type_is_float(type), .may_have_value = true};
}

Bounds bounds_of_value(Type type, const Value *value)
{
    if (value->is_null)
        return (Bounds){.may_have_null = true};
    if (value_is_nan(type, value))
        return (Bounds){.may_have_nan = true};
    if (!type_is_ordered(type))
        return (Bounds){.may_have_value = true};
    return (Bounds){.may_have_value = true, .has_min = true, .has_max = true, .min = *value, .max = *value};
}

bool bounds_survives_storage(Type type, const Value *value)
{
    if (type.id == TYPE_UINT128)
        return value->natural < (UInt128)EXACT_IN_DOUBLE;
    return type.id != TYPE_INT128 || (value->integer > -EXACT_IN_DOUBLE && value->integer < EXACT_IN_DOUBLE);
}

/* Text without an offset dates from before a promotion, and a reader takes those values to be in its own zone. */
static bool names_exact_instant(Bytes text, const Value *value)
{
    const char *clock = memchr(text.data, ':', text.size);
    const char *zone = clock == NULL ? NULL : strpbrk(clock, "+-Z");

    if (zone == NULL)
        return false;
    return value->integer >= WHOLE_MINUTE_OFFSETS_SINCE || zone[1 + strspn(zone + 1, "0:")] == '\0';
}

bool bounds_read_text(Arena *arena, Type type, TextForm form, const char *text, bool maybe_float32, Value *low,
                      Value *high)
{
    Bytes bytes = bytes_of(text);
    Value narrow;

    /* Any scalar column can become json, and its old bounds then follow another order. */
    if (type.id == TYPE_JSON && !char_is_one_of(text[0], "{[\""))
        return false;
    if (scalar_read(arena, type, form, bytes, low) != NULL || !bounds_survives_storage(type, low))
        return false;
    *high = *low;
    if (type.id == TYPE_FLOAT64 && maybe_float32 &&
        scalar_read(arena, (Type){.id = TYPE_FLOAT32}, form, bytes, &narrow) == NULL) {
        low->real = fmin(low->real, narrow.real);
        high->real = fmax(high->real, narrow.real);
    }
    /* DuckDB 1.5 prints 2^81 and 2^91 as twice their value. */
    if (type.id == TYPE_FLOAT64 && (fabs(low->real) == 0x1p82 || fabs(low->real) == 0x1p92))
        *(low->real > 0 ? &low->real : &high->real) /= 2;
    if (type.id == TYPE_TIMESTAMPTZ && !temporal_is_infinite(type, low) && !names_exact_instant(bytes, low)) {
        low->integer = MAX_OF(low->integer - MICROS_PER_DAY, -INT64_MAX);
        high->integer = MIN_OF(high->integer + MICROS_PER_DAY, INT64_MAX);
    }
    return true;
}

/* Some writers count NULLs into value_count. DuckDB writes two zeros for types that it does not count. */
static bool null_count_is_credible(const ColumnStats *stats, int64_t record_count)
{
    if (stats->null_count < 0)
        return false;
    if (record_count < 0)
        return stats->value_count != 0 || stats->null_count != 0;
    return stats->null_count <= record_count &&
           (stats->value_count < 0 || stats->value_count == record_count - stats->null_count ||
            stats->value_count == record_count);
}

static void read_range(Arena *arena, Type type, const ColumnStats *stats, bool maybe_float32, Bounds *bounds)
{
    Value unused;

    bounds->has_min = stats->min != NULL &&
                      bounds_read_text(arena, type, TEXT_STATS, stats->min, maybe_float32, &bounds->min, &unused);
    bounds->has_max = stats->max != NULL &&
                      bounds_read_text(arena, type, TEXT_STATS, stats->max, maybe_float32, &unused, &bounds->max);
    /* A writer that let NaN into one bound cannot be trusted with the other. */
    bool poisoned =
        (bounds->has_min && value_is_nan(type, &bounds->min)) || (bounds->has_max && value_is_nan(type, &bounds->max));

    bounds->may_have_nan |= poisoned;
    if (poisoned || (bounds->has_min && bounds->has_max && value_compare(type, &bounds->min, &bounds->max) > 0))
        bounds->has_min = bounds->has_max = false;
}

Bounds bounds_from_stats(Arena *arena, Type type, const ColumnStats *stats, int64_t record_count, bool maybe_float32)
{
    Bounds bounds = bounds_unknown(type);

    if (null_count_is_credible(stats, record_count)) {
        bounds.may_have_null = stats->null_count > 0;
        if (stats->null_count == record_count && stats->min == NULL && stats->max == NULL &&
            stats->contains_nan != TRUTH_TRUE)
            return (Bounds){.may_have_null = bounds.may_have_null};
    }
    bounds.may_have_nan &= stats->contains_nan != TRUTH_FALSE;
    if (type_is_ordered(type))
        read_range(arena, type, stats, maybe_float32, &bounds);
    return bounds;
}

void bounds_widen(Type type, Bounds *bounds, const Bounds *other)
{
    bounds->may_have_null |= other->may_have_null;
    bounds->may_have_nan |= other->may_have_nan;
    if (!other->may_have_value)
        return;
    bool first = !bounds->may_have_value;

    bounds->may_have_value = true;
    bounds->has_min = other->has_min && (first || bounds->has_min);
    bounds->has_max = other->has_max && (first || bounds->has_max);
    if (bounds->has_min && (first || value_compare(type, &other->min, &bounds->min) < 0))
        bounds->min = other->min;
    if (bounds->has_max && (first || value_compare(type, &other->max, &bounds->max) > 0))
        bounds->max = other->max;
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Shortens `*size` until the last byte can be raised, and raises it. Text stays UTF-8. */
static bool raise_last(char *data, size_t *size, bool is_text)
{
    while (*size > 0) {
        unsigned char last = (unsigned char)data[*size - 1];

        if (is_text ? last != 0x7F && last != 0xBF : last != 0xFF) {
            data[*size - 1] = (char)(last + 1);
            return true;
        }
        do
            (*size)--;
        while (is_text && *size > 0 && continues_character(data[*size]));
    }
    return false;
}

bool bounds_shorten(Arena *arena, Bytes *bytes, bool is_text, bool is_max)
{
    size_t size = BOUND_SIZE_LIMIT;

    if (bytes->size <= size)
        return true;
    while (is_text && size > 0 && continues_character(bytes->data[size]))
        size--;
    char *data = arena_copy(arena, bytes->data, size);
    bool possible = !is_max || raise_last(data, &size, is_text);

    *bytes = (Bytes){data, size};
    return possible;
}

const char *bounds_format(Arena *arena, Type type, const Value *bound, bool is_max, bool *exact)
{
    Value value = *bound;
    bool is_text = type.id == TYPE_VARCHAR || type.id == TYPE_JSON;
    Buffer text = {0};

    if (value.is_null || !type_is_ordered(type) || value_is_nan(type, &value))
        return NULL;
    if (type_holds_bytes(type) && value.bytes.size > BOUND_SIZE_LIMIT) {
        *exact = false;
        if (!bounds_shorten(arena, &value.bytes, is_text, is_max))
            return NULL;
    }
    if (is_text && value.bytes.size > 0 &&
        (memchr(value.bytes.data, '\0', value.bytes.size) != NULL || !text_is_utf8(value.bytes)))
        return NULL;
    /* DuckDB casts bounds when it filters, and would fail on one that it cannot parse. */
    if ((type.id == TYPE_DATE || type_is_timestamp(type)) && !temporal_is_infinite(type, &value) &&
        !temporal_in_range(type, value.integer))
        return NULL;
    if ((type.id == TYPE_TIME || type.id == TYPE_TIME_NS) &&
        (value.integer < 0 || value.integer > temporal_units_per_day(type)))
        return NULL;
    value_format(&text, type, TEXT_STATS, &value);
    return buffer_finish(&text, arena);
}
