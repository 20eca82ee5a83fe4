/* What a file's partition values prove about a column. A value that makes no sense proves nothing. */
#include "bounds.h"
#include "scalar.h"
#include "tarn/base/text.h"
#include "temporal.h"

#define TRANSFORM_KINDS (TRANSFORM_EPOCH_HOUR + 1)

/* The calendar parts of one file, by kind. */
typedef struct {
    bool has[TRANSFORM_KINDS];
    int64_t part[TRANSFORM_KINDS];
    bool any;     /* so every value is finite */
    bool is_null; /* so every value is NULL or infinite */
} Calendar;

/* From `first` up to but without `end`, counted from 1970. */
typedef struct {
    int64_t first, end;
} HourRange;

static bool read_part_number(const PartitionPart *part, int64_t *number)
{
    Value value;
    int64_t low = 0;
    int64_t high = 0;

    if (scalar_read(NULL, (Type){.id = TYPE_INT64}, TEXT_DUCKDB, bytes_of(part->value), &value) != NULL)
        return false;
    transform_range(part->transform, &low, &high);
    *number = (int64_t)value.integer;
    return *number >= low && *number <= high;
}

static Calendar read_calendar(Type type, const PartitionPart *parts, size_t count)
{
    Calendar calendar = {0};

    for (size_t i = 0; i < count; i++) {
        TransformKind kind = parts[i].transform.kind;
        int64_t number = 0;

        if (kind < TRANSFORM_YEAR || !transform_accepts(parts[i].transform, type))
            continue;
        if (parts[i].value == NULL) {
            calendar.is_null = true;
        } else if (read_part_number(&parts[i], &number)) {
            calendar.any = calendar.has[kind] = true;
            calendar.part[kind] = number;
        }
    }
    return calendar.any && calendar.is_null ? (Calendar){0} : calendar;
}

/* ---- Bounds ---- */

static void intersect(Type type, Bounds *bounds, const Bounds *other)
{
    bounds->may_have_null &= other->may_have_null;
    bounds->may_have_nan &= other->may_have_nan;
    bounds->may_have_value &= other->may_have_value;
    if (other->has_min && (!bounds->has_min || value_compare(type, &other->min, &bounds->min) > 0)) {
        bounds->has_min = true;
        bounds->min = other->min;
    }
    if (other->has_max && (!bounds->has_max || value_compare(type, &other->max, &bounds->max) < 0)) {
        bounds->has_max = true;
        bounds->max = other->max;
    }
    if (bounds->has_min && bounds->has_max && value_compare(type, &bounds->min, &bounds->max) > 0)
        bounds->may_have_value = false;
    if (!bounds->may_have_value)
        bounds->has_min = bounds->has_max = false;
}

/* Where statistics and partition values exclude each other, either may be the wrong one, so both are covered. */
static void narrow(Type type, Bounds *bounds, const Bounds *proven)
{
    Bounds both = *bounds;

    intersect(type, &both, proven);
    if (both.may_have_null || both.may_have_nan || both.may_have_value)
        *bounds = both;
    else
        bounds_widen(type, bounds, proven);
}

static Bounds identity_bounds(Arena *arena, Type type, const char *text)
{
    Bounds bounds = {.may_have_value = true, .has_min = true, .has_max = true};

    if (text == NULL)
        return (Bounds){.may_have_null = true};
    /* A Hive folder spells NULL in these ways, and an import keeps the spelling. */
    bounds.may_have_null = text_same_name(text, "NULL") || text_equal(text, "__HIVE_DEFAULT_PARTITION__");
    if (!type_is_ordered(type) || !bounds_read_text(arena, type, TEXT_DUCKDB, text, true, &bounds.min, &bounds.max))
        return bounds_unknown(type);
    return value_is_nan(type, &bounds.min) ? (Bounds){.may_have_nan = true} : bounds;
}

static HourRange hours_of_months(int64_t epoch_month, int count)
{
    CivilDate first = {1970 + floor_divide(epoch_month, 12), (int)floor_remainder(epoch_month, 12) + 1, 1};
    CivilDate end = {1970 + floor_divide(epoch_month + count, 12), (int)floor_remainder(epoch_month + count, 12) + 1,
                     1};

    return (HourRange){calendar_to_days(first) * 24, calendar_to_days(end) * 24};
}

static HourRange hours_of_year(const Calendar *calendar, int64_t year)
{
    if (!calendar->has[TRANSFORM_MONTH])
        return hours_of_months((year - 1970) * 12, 12);
    HourRange month = hours_of_months((year - 1970) * 12 + calendar->part[TRANSFORM_MONTH] - 1, 1);
    int64_t day = month.first + (calendar->part[TRANSFORM_DAY] - 1) * 24;

    if (!calendar->has[TRANSFORM_DAY] || day >= month.end)
        return month;
    if (!calendar->has[TRANSFORM_HOUR])
        return (HourRange){day, day + 24};
    return (HourRange){day + calendar->part[TRANSFORM_HOUR], day + calendar->part[TRANSFORM_HOUR] + 1};
}

static HourRange hours_of_epoch_part(TransformKind kind, int64_t part)
{
    switch (kind) {
    case TRANSFORM_EPOCH_YEAR:
        return hours_of_months(part * 12, 12);
    case TRANSFORM_EPOCH_MONTH:
        return hours_of_months(part, 1);
    case TRANSFORM_EPOCH_DAY:
        return (HourRange){part * 24, part * 24 + 24};
    default:
        return (HourRange){part, part + 1};
    }
}

static Bounds bounds_of_hours(Type type, HourRange hours)
{
    int64_t slack = type.id == TYPE_TIMESTAMPTZ ? 24 : 0;
    int64_t per_hour = temporal_units_per_day(type) / 24;
    Int128 limit = temporal_infinity(type);
    Int128 low = (Int128)(hours.first - slack) * per_hour;
    Int128 high = (Int128)(hours.end + slack) * per_hour - 1;

    if (type.id == TYPE_DATE) {
        low = floor_divide(hours.first, 24);
        high = floor_divide(hours.end - 1, 24);
    }
    /* DuckDB cuts nanoseconds towards 1970 before it takes a calendar part. */
    if (type.id == TYPE_TIMESTAMP_NS && low <= 0)
        low -= 999;
    if (low > limit || high < -limit)
        return bounds_unknown(type);
    return (Bounds){.may_have_value = true,
                    .has_min = true,
                    .has_max = true,
                    .min = {.integer = MAX_OF(low, -limit)},
                    .max = {.integer = MIN_OF(high, limit)}};
}

/* The year of a timestamptz comes without its era, so 44 is also 44 BC unless the bounds rule that out. */
static void narrow_by_year(Type type, const Calendar *calendar, Bounds *bounds)
{
    int64_t year = calendar->part[TRANSFORM_YEAR];
    Bounds proven = bounds_of_hours(type, hours_of_year(calendar, year));

    if (type.id == TYPE_TIMESTAMPTZ && year > 0) {
        Bounds before_christ = bounds_of_hours(type, hours_of_year(calendar, 1 - year));

        intersect(type, &before_christ, bounds);
        bounds_widen(type, &proven, &before_christ);
    }
    narrow(type, bounds, &proven);
}

static void narrow_by_calendar(Type type, const Calendar *calendar, Bounds *bounds)
{
    if (calendar->is_null) {
        Bounds proven = bounds_unknown(type);

        proven.may_have_value = !bounds->has_min || !bounds->has_max || temporal_is_infinite(type, &bounds->min) ||
                                temporal_is_infinite(type, &bounds->max);
        narrow(type, bounds, &proven);
    }
    if (!calendar->any)
        return;
    if (calendar->has[TRANSFORM_YEAR])
        narrow_by_year(type, calendar, bounds);
    else
        narrow(type, bounds, &(Bounds){.may_have_value = true});
    for (TransformKind kind = TRANSFORM_EPOCH_YEAR; kind <= TRANSFORM_EPOCH_HOUR; kind++) {
        if (calendar->has[kind]) {
            Bounds proven = bounds_of_hours(type, hours_of_epoch_part(kind, calendar->part[kind]));

            narrow(type, bounds, &proven);
        }
    }
}

void partition_narrow_bounds(Arena *arena, Type type, const PartitionPart *parts, size_t count, Bounds *bounds)
{
    Calendar calendar = read_calendar(type, parts, count);

    for (size_t i = 0; i < count; i++) {
        TransformKind kind = parts[i].transform.kind;
        Bounds proven = bounds_unknown(type);
        int64_t bucket = 0;

        if (kind != TRANSFORM_IDENTITY && kind != TRANSFORM_BUCKET)
            continue;
        if (kind == TRANSFORM_IDENTITY || parts[i].value == NULL)
            proven = identity_bounds(arena, type, parts[i].value);
        else
            proven.may_have_null = !read_part_number(&parts[i], &bucket);
        narrow(type, bounds, &proven);
    }
    narrow_by_calendar(type, &calendar, bounds);
}

/* ---- Single values ---- */

static bool identity_may_hold(Type type, const char *text, const Value *value)
{
    if (type.id == TYPE_VARCHAR)
        return bytes_compare(bytes_of(text), value->bytes) == 0;
    Arena *scratch = type_holds_bytes(type) ? arena_new() : NULL;
    Bounds bounds = identity_bounds(scratch, type, text);
    Bounds wanted = bounds_of_value(type, value);

    intersect(type, &bounds, &wanted);
    arena_free(scratch);
    return bounds.may_have_value || bounds.may_have_nan;
}

static bool bucket_may_hold(Type type, const PartitionPart *part, const Value *value)
{
    int64_t bucket = 0;
    Value result;

    /* NaN has many bit patterns. Only DuckDB is known to hash both zeros alike. */
    if (type_is_float(type) && (value_is_nan(type, value) || value->real == 0))
        return true;
    /* A json column may have had any type when the file was written. */
    if (type.id == TYPE_JSON || !bounds_survives_storage(type, value))
        return true;
    return !read_part_number(part, &bucket) || !transform_apply(part->transform, type, value, &result) ||
           result.integer == bucket;
}

static bool calendar_matches(Type type, const Calendar *calendar, int64_t epoch_hour)
{
    for (TransformKind kind = TRANSFORM_YEAR; kind <= TRANSFORM_EPOCH_HOUR; kind++) {
        if (!calendar->has[kind])
            continue;
        int64_t part = transform_calendar_part(kind, epoch_hour);
        bool without_era = type.id == TYPE_TIMESTAMPTZ && kind == TRANSFORM_YEAR && part <= 0;

        if (part != calendar->part[kind] && !(without_era && 1 - part == calendar->part[kind]))
            return false;
    }
    return true;
}

/* Epoch parts may follow UTC while the others follow the writer's zone, so each group is matched alone. */
static bool matches_in_some_zone(Type type, const Calendar *calendar, int64_t epoch_hour, bool epoch_parts)
{
    Calendar group = *calendar;

    for (TransformKind kind = TRANSFORM_YEAR; kind <= TRANSFORM_EPOCH_HOUR; kind++)
        group.has[kind] &= (kind >= TRANSFORM_EPOCH_YEAR) == epoch_parts;
    int step = group.has[TRANSFORM_HOUR] || group.has[TRANSFORM_EPOCH_HOUR] ? 1 : 24;

    for (int shift = -24; shift <= 24; shift += step)
        if (calendar_matches(type, &group, epoch_hour + shift))
            return true;
    return false;
}

static bool calendar_may_hold(Type type, const Calendar *calendar, const Value *value)
{
    if (!calendar->any && !calendar->is_null)
        return true;
    if (calendar->is_null || temporal_is_infinite(type, value))
        return calendar->is_null && temporal_is_infinite(type, value);
    int64_t hour = transform_epoch_hour(type, value->integer);

    if (type.id == TYPE_TIMESTAMPTZ)
        return matches_in_some_zone(type, calendar, hour, false) && matches_in_some_zone(type, calendar, hour, true);
    /* In the last microsecond of an hour before 1970, each part may come from either hour. */
    if (type.id == TYPE_TIMESTAMP_NS && transform_epoch_hour(type, value->integer / 1000 * 1000) != hour)
        return true;
    return calendar_matches(type, calendar, hour);
}

bool partition_may_hold(Type type, const PartitionPart *parts, size_t count, const Value *value)
{
    if (value->is_null || !type_is_ordered(type))
        return true;
    for (size_t i = 0; i < count; i++) {
        TransformKind kind = parts[i].transform.kind;

        if (kind == TRANSFORM_IDENTITY && (parts[i].value == NULL || !identity_may_hold(type, parts[i].value, value)))
            return false;
        if (kind == TRANSFORM_BUCKET && (parts[i].value == NULL || !bucket_may_hold(type, &parts[i], value)))
            return false;
    }
    Calendar calendar = read_calendar(type, parts, count);

    return calendar_may_hold(type, &calendar, value);
}
