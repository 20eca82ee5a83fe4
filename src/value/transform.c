/* Partition transforms: their names, and the values they give. */
#include "bounds.h"
#include "tarn/base/text.h"
#include "temporal.h"
#include "type.h"

static const char *const NAMES[] = {
    [TRANSFORM_UNKNOWN] = "unknown",     [TRANSFORM_IDENTITY] = "identity",     [TRANSFORM_BUCKET] = "bucket",
    [TRANSFORM_YEAR] = "year",           [TRANSFORM_MONTH] = "month",           [TRANSFORM_DAY] = "day",
    [TRANSFORM_HOUR] = "hour",           [TRANSFORM_EPOCH_YEAR] = "epoch_year", [TRANSFORM_EPOCH_MONTH] = "epoch_month",
    [TRANSFORM_EPOCH_DAY] = "epoch_day", [TRANSFORM_EPOCH_HOUR] = "epoch_hour",
};

/* A little beyond the years of a date. */
#define YEAR_LIMIT INT64_C(6000000)

Transform transform_from_catalog(const char *text)
{
    Scanner scanner = scan_start(bytes_of(text == NULL ? "" : text));
    int64_t count = 0;

    if (scan_word(&scanner, "bucket")) {
        bool opened = scan_symbol(&scanner, '(');

        scan_blanks(&scanner);
        scan_digits(&scanner, 10, &count);
        if (opened && count > 0 && count <= INT32_MAX && scan_symbol(&scanner, ')') && scan_done(&scanner))
            return (Transform){TRANSFORM_BUCKET, (int32_t)count};
        return (Transform){.kind = TRANSFORM_UNKNOWN};
    }
    for (size_t kind = 0; kind < COUNT_OF(NAMES); kind++)
        if (bytes_are_word(scan_rest(&scanner), NAMES[kind]))
            return (Transform){.kind = (TransformKind)kind};
    return (Transform){.kind = TRANSFORM_UNKNOWN};
}

const char *transform_name(Arena *arena, Transform transform)
{
    if (transform.kind == TRANSFORM_BUCKET)
        return arena_printf(arena, "bucket(%" PRId32 ")", transform.bucket_count);
    return NAMES[transform.kind];
}

bool transform_accepts(Transform transform, Type type)
{
    switch (transform.kind) {
    case TRANSFORM_UNKNOWN:
        return false;
    case TRANSFORM_IDENTITY:
        return type_is_ordered(type) || type.id == TYPE_INTERVAL || type.id == TYPE_TIMETZ;
    case TRANSFORM_BUCKET:
        return type_is_ordered(type) && transform.bucket_count > 0;
    default:
        return type.id == TYPE_DATE || type_is_timestamp(type);
    }
}

Type transform_result_type(Transform transform, Type type)
{
    return transform.kind == TRANSFORM_IDENTITY ? type : (Type){.id = TYPE_INT64};
}

static uint32_t rotate_left(uint32_t bits, int count)
{
    return bits << count | bits >> (32 - count);
}

/* Murmur3's mix of up to four little-endian bytes. */
static uint32_t mix_block(const char *data, size_t size)
{
    uint32_t block = 0;

    for (size_t i = 0; i < size; i++)
        block |= (uint32_t)(unsigned char)data[i] << (8 * i);
    return rotate_left(block * 0xCC9E2D51U, 15) * 0x1B873593U;
}

/* Murmur3 x86 32 with seed 0. */
static uint32_t hash_bytes(Bytes bytes)
{
    uint32_t hash = 0;
    size_t at = 0;

    for (; at + 4 <= bytes.size; at += 4)
        hash = rotate_left(hash ^ mix_block(bytes.data + at, 4), 13) * 5 + 0xE6546B64U;
    if (at < bytes.size)
        hash ^= mix_block(bytes.data + at, bytes.size - at);
    hash ^= (uint32_t)bytes.size;
    hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
    return hash ^ hash >> 16;
}

static uint32_t hash_word(uint64_t word)
{
    char bytes[sizeof word];

    for (size_t i = 0; i < sizeof word; i++)
        bytes[i] = (char)(word >> (8 * i));
    return hash_bytes((Bytes){bytes, sizeof bytes});
}

/* DuckDB hashes unsigned and 128-bit values as their text. */
static uint32_t hash_value(Type type, const Value *value)
{
    if (type_holds_bytes(type))
        return hash_bytes(value->bytes);
    if (type_is_float(type)) {
        uint64_t bits = 0;

        if (value->real != 0)
            memcpy(&bits, &value->real, sizeof bits);
        return hash_word(bits);
    }
    if (type_has_exact_key(type) && (type.id < TYPE_UINT8 || type.id > TYPE_UINT64))
        return hash_word((uint64_t)value->integer);
    Buffer text = {0};

    value_format(&text, type, TEXT_DUCKDB, value);
    uint32_t hash = hash_bytes((Bytes){text.data, text.size});

    buffer_free(&text);
    return hash;
}

int64_t transform_calendar_part(TransformKind kind, int64_t epoch_hour)
{
    int64_t days = floor_divide(epoch_hour, 24);
    CivilDate date = calendar_from_days(days);

    switch (kind) {
    case TRANSFORM_YEAR:
        return date.year;
    case TRANSFORM_MONTH:
        return date.month;
    case TRANSFORM_DAY:
        return date.day;
    case TRANSFORM_HOUR:
        return floor_remainder(epoch_hour, 24);
    case TRANSFORM_EPOCH_YEAR:
        return date.year - 1970;
    case TRANSFORM_EPOCH_MONTH:
        return (date.year - 1970) * 12 + date.month - 1;
    case TRANSFORM_EPOCH_DAY:
        return days;
    default:
        return epoch_hour;
    }
}

int64_t transform_epoch_hour(Type type, Int128 units)
{
    return type.id == TYPE_DATE ? (int64_t)units * 24 : floor_divide((int64_t)units, temporal_units_per_day(type) / 24);
}

/*
 * Like DuckDB 1.5, this rounds nanoseconds towards 1970 before it takes a year, month, day or hour, and leaves the era
 * out of the year of a timestamptz, so that 44 BC is 44.
 */
static int64_t calendar_part_of_value(TransformKind kind, Type type, Int128 units)
{
    if (type.id == TYPE_TIMESTAMP_NS && kind <= TRANSFORM_HOUR)
        units -= units % 1000;
    int64_t part = transform_calendar_part(kind, transform_epoch_hour(type, units));

    return type.id == TYPE_TIMESTAMPTZ && kind == TRANSFORM_YEAR && part <= 0 ? 1 - part : part;
}

bool transform_apply(Transform transform, Type type, const Value *value, Value *result)
{
    if (!transform_accepts(transform, type))
        return false;
    if (transform.kind == TRANSFORM_IDENTITY) {
        *result = *value;
    } else if (transform.kind == TRANSFORM_BUCKET) {
        *result = (Value){.integer = (hash_value(type, value) & INT32_MAX) % (uint32_t)transform.bucket_count};
    } else {
        if (temporal_is_infinite(type, value))
            return false;
        *result = (Value){.integer = calendar_part_of_value(transform.kind, type, value->integer)};
    }
    return true;
}

void transform_range(Transform transform, int64_t *low, int64_t *high)
{
    static const int64_t RANGES[][2] = {
        [TRANSFORM_UNKNOWN] = {INT64_MIN, INT64_MAX},
        [TRANSFORM_YEAR] = {-YEAR_LIMIT, YEAR_LIMIT},
        [TRANSFORM_MONTH] = {1, 12},
        [TRANSFORM_DAY] = {1, 31},
        [TRANSFORM_HOUR] = {0, 23},
        [TRANSFORM_EPOCH_YEAR] = {-YEAR_LIMIT, YEAR_LIMIT},
        [TRANSFORM_EPOCH_MONTH] = {-YEAR_LIMIT * 12, YEAR_LIMIT * 12},
        [TRANSFORM_EPOCH_DAY] = {-INT32_MAX, INT32_MAX},
        [TRANSFORM_EPOCH_HOUR] = {INT32_MAX * INT64_C(-24), INT32_MAX * INT64_C(24)},
    };

    *low = RANGES[transform.kind][0];
    *high = transform.kind == TRANSFORM_BUCKET ? transform.bucket_count - 1 : RANGES[transform.kind][1];
}

bool transform_check_value(Transform transform, const Value *result, Error *error)
{
    int64_t low = 0;
    int64_t high = 0;

    if (result->is_null || transform.kind == TRANSFORM_IDENTITY)
        return true;
    transform_range(transform, &low, &high);
    return (result->integer >= low && result->integer <= high) ||
           error_set(error, ERROR_INVALID_REQUEST,
                     "there is no %s %" PRId64 ": the partition value must be from %" PRId64 " to %" PRId64,
                     NAMES[transform.kind], (int64_t)result->integer, low, high);
}
