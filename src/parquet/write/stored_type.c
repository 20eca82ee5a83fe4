#include "stored_type.h"

#include <string.h>

#include "emit.h"
#include "tarn/parquet/writer.h"

#define INT32_DIGITS 9
#define INT64_DIGITS 18
#define MICROS_PER_SECOND INT64_C(1000000)
#define MICROS_PER_DAY (86400 * MICROS_PER_SECOND)

static StoredType stored_as(PhysicalType physical, size_t width, BoundForm form, int64_t converted, int logical)
{
    return (StoredType){
        .physical = physical, .width = width, .converted = converted, .logical.kind = logical, .form = form};
}

static StoredType stored_number(size_t width, int64_t converted, LogicalType logical)
{
    StoredType stored = stored_as(width == 4 ? PHYSICAL_INT32 : PHYSICAL_INT64, width, BOUND_SIGNED, converted, 0);

    stored.logical = logical;
    return stored;
}

static StoredType stored_integer(int bits, bool is_signed, int64_t converted)
{
    StoredType stored =
        stored_number(bits <= 32 ? 4 : 8, converted,
                      (LogicalType){.kind = LOGICAL_INTEGER, .bit_width = bits, .is_signed = is_signed});

    stored.form = is_signed ? BOUND_SIGNED : BOUND_UNSIGNED;
    return stored;
}

static StoredType stored_temporal(int kind, int unit, bool is_utc, int64_t converted)
{
    StoredType stored = stored_number(8, converted, (LogicalType){.kind = kind, .unit = unit, .is_utc = is_utc});

    if (kind == LOGICAL_TIME && is_utc)
        stored.form = BOUND_UNUSABLE;
    return stored;
}

static size_t decimal_width(int precision)
{
    UInt128 end = 1;
    size_t width = 1;

    while (precision-- > 0)
        end *= 10;
    while (end > (UInt128)1 << (8 * width - 1))
        width++;
    return width;
}

static StoredType stored_decimal(Type type)
{
    StoredType stored =
        stored_number(type.precision <= INT32_DIGITS ? 4 : 8, CONVERTED_DECIMAL,
                      (LogicalType){.kind = LOGICAL_DECIMAL, .scale = type.scale, .precision = type.precision});

    if (type.precision > INT64_DIGITS) {
        stored.physical = PHYSICAL_FIXED_BYTES;
        stored.width = decimal_width(type.precision);
        stored.form = BOUND_BIG_ENDIAN;
    }
    return stored;
}

StoredType stored_type_of(Type type)
{
    switch (type.id) {
    case TYPE_NULL:
        return stored_as(PHYSICAL_INT32, 4, BOUND_UNUSABLE, NONE, LOGICAL_NULL);
    case TYPE_BOOLEAN:
        return stored_as(PHYSICAL_BOOLEAN, 1, BOUND_BOOLEAN, NONE, LOGICAL_ABSENT);
    case TYPE_INT8:
        return stored_integer(8, true, CONVERTED_INT_8);
    case TYPE_INT16:
        return stored_integer(16, true, CONVERTED_INT_16);
    case TYPE_INT32:
        return stored_integer(32, true, CONVERTED_INT_32);
    case TYPE_INT64:
        return stored_integer(64, true, CONVERTED_INT_64);
    case TYPE_UINT8:
        return stored_integer(8, false, CONVERTED_UINT_8);
    case TYPE_UINT16:
        return stored_integer(16, false, CONVERTED_UINT_16);
    case TYPE_UINT32:
        return stored_integer(32, false, CONVERTED_UINT_32);
    case TYPE_UINT64:
        return stored_integer(64, false, CONVERTED_UINT_64);
    case TYPE_FLOAT32:
        return stored_as(PHYSICAL_FLOAT, 4, BOUND_FLOAT, NONE, LOGICAL_ABSENT);
    case TYPE_FLOAT64:
    case TYPE_INT128:
    case TYPE_UINT128:
        return stored_as(PHYSICAL_DOUBLE, 8, BOUND_FLOAT, NONE, LOGICAL_ABSENT);
    case TYPE_DECIMAL:
        return stored_decimal(type);
    case TYPE_DATE:
        return stored_as(PHYSICAL_INT32, 4, BOUND_SIGNED, CONVERTED_DATE, LOGICAL_DATE);
    case TYPE_TIME:
    case TYPE_TIMETZ:
        return stored_temporal(LOGICAL_TIME, UNIT_MICROS, type.id == TYPE_TIMETZ, CONVERTED_TIME_MICROS);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_S:
    case TYPE_TIMESTAMPTZ:
        return stored_temporal(LOGICAL_TIMESTAMP, UNIT_MICROS, type.id == TYPE_TIMESTAMPTZ, CONVERTED_TIMESTAMP_MICROS);
    case TYPE_TIMESTAMP_MS:
        return stored_temporal(LOGICAL_TIMESTAMP, UNIT_MILLIS, false, CONVERTED_TIMESTAMP_MILLIS);
    case TYPE_TIMESTAMP_NS:
        return stored_temporal(LOGICAL_TIMESTAMP, UNIT_NANOS, false, NONE);
    case TYPE_INTERVAL:
        return stored_as(PHYSICAL_FIXED_BYTES, 12, BOUND_UNUSABLE, CONVERTED_INTERVAL, LOGICAL_ABSENT);
    case TYPE_VARCHAR:
    case TYPE_TIME_NS:
        return stored_as(PHYSICAL_BYTES, 0, BOUND_BYTES, CONVERTED_UTF8, LOGICAL_STRING);
    case TYPE_JSON:
        return stored_as(PHYSICAL_BYTES, 0, BOUND_BYTES, CONVERTED_JSON, LOGICAL_JSON);
    case TYPE_UUID:
        return stored_as(PHYSICAL_FIXED_BYTES, 16, BOUND_UUID, NONE, LOGICAL_UUID);
    case TYPE_VARIANT:
        return (StoredType){.converted = NONE, .logical.kind = LOGICAL_VARIANT};
    case TYPE_LIST:
        return (StoredType){.converted = CONVERTED_LIST, .logical.kind = LOGICAL_LIST};
    case TYPE_MAP:
        return (StoredType){.converted = CONVERTED_MAP, .logical.kind = LOGICAL_MAP};
    case TYPE_STRUCT:
        return (StoredType){.converted = NONE};
    default:
        return stored_as(PHYSICAL_BYTES, 0, BOUND_BYTES, NONE, LOGICAL_ABSENT);
    }
}

static uint64_t bits_of_double(double real)
{
    uint64_t bits;

    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static uint32_t bits_of_float(float real)
{
    uint32_t bits;

    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* For the types that are stored as one little-endian number. */
static uint64_t bits_of_value(Type type, const Value *value)
{
    switch (type.id) {
    case TYPE_FLOAT32:
        return bits_of_float((float)value->real);
    case TYPE_FLOAT64:
        return bits_of_double(value->real);
    case TYPE_INT128:
        return bits_of_double((double)value->integer);
    case TYPE_UINT128:
        return bits_of_double((double)value->natural);
    case TYPE_TIMESTAMP_S:
        return (uint64_t)MAX_OF(MIN_OF(value->integer * MICROS_PER_SECOND, INT64_MAX), -INT64_MAX);
    case TYPE_TIMETZ:
        return (uint64_t)((value->timetz.micros - value->timetz.offset_seconds * MICROS_PER_SECOND + MICROS_PER_DAY) %
                          MICROS_PER_DAY);
    default:
        return (uint64_t)value->integer;
    }
}

static void add_sized(Buffer *out, Bytes bytes)
{
    emit_little_endian(out, bytes.size, sizeof(uint32_t));
    buffer_add(out, bytes.data, bytes.size);
}

void stored_type_add_value(Buffer *out, Type type, const StoredType *stored, const Value *value)
{
    if (type.id == TYPE_TIME_NS) {
        Buffer text = {0};

        value_format(&text, type, TEXT_DUCKDB, value);
        add_sized(out, (Bytes){text.data, text.size});
        buffer_free(&text);
    } else if (type.id == TYPE_INTERVAL) {
        emit_little_endian(out, (uint64_t)value->interval.months, sizeof(uint32_t));
        emit_little_endian(out, (uint64_t)value->interval.days, sizeof(uint32_t));
        emit_little_endian(out, (uint64_t)(value->interval.micros / 1000), sizeof(uint32_t));
    } else if (stored->physical == PHYSICAL_BYTES) {
        add_sized(out, value->bytes);
    } else if (stored->physical == PHYSICAL_FIXED_BYTES) {
        for (size_t i = stored->width; i > 0; i--)
            buffer_add_char(out, (char)(value->natural >> (8 * (i - 1))));
    } else {
        emit_little_endian(out, bits_of_value(type, value), stored->width);
    }
}

const char *parquet_scalar_loss(TypeId type, const Value *value)
{
    /* As of DuckDB 1.5. */
    if (type == TYPE_INT128 && value->natural == (UInt128)1 << 127)
        return "the lowest 128-bit integer, which DuckDB cannot read back";
    if (type == TYPE_INTERVAL &&
        (value->interval.months < 0 || value->interval.days < 0 || value->interval.micros < 0 ||
         value->interval.micros % 1000 != 0 || value->interval.micros / 1000 > UINT32_MAX))
        return "an interval that Parquet cannot hold";
    if ((type == TYPE_TIMESTAMP_S || type == TYPE_TIMESTAMP_MS) &&
        (value->integer < 0 ? -value->integer : value->integer) >
            INT64_MAX / (type == TYPE_TIMESTAMP_S ? 1000000 : 1000))
        return "a timestamp that does not fit in microseconds";
    return type == TYPE_TIMETZ && (value->timetz.offset_seconds != 0 || value->timetz.micros >= MICROS_PER_DAY)
               ? "a time with an offset, or 24:00, which Parquet would lose"
               : NULL;
}
