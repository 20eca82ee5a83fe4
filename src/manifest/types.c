/* Which Iceberg type serves each of DuckLake's, and single values in Iceberg's binary and JSON forms. */
#include "types.h"

#include <math.h>
#include <string.h>

#include "tarn/base/text.h"
#include "tarn/manifest/avro.h"

#define UINT64_DIGITS 20
#define DECIMAL_DIGITS 38
#define DAY_MICROS (INT64_C(86400) * 1000000)
/* Days from 1970 to the years 1 and 10000. */
#define FIRST_PLAIN_DAY (-719162)
#define END_OF_PLAIN_DAYS 2932897

Type iceberg_served_type(Type type)
{
    switch (type.id) {
    case TYPE_INT8:
    case TYPE_INT16:
    case TYPE_UINT8:
    case TYPE_UINT16:
        return (Type){.id = TYPE_INT32};
    case TYPE_UINT32:
        return (Type){.id = TYPE_INT64};
    case TYPE_UINT64:
        return (Type){.id = TYPE_DECIMAL, .precision = UINT64_DIGITS};
    case TYPE_INT128:
    case TYPE_UINT128:
        return (Type){.id = TYPE_DECIMAL, .precision = DECIMAL_DIGITS};
    case TYPE_TIMESTAMP_S:
    case TYPE_TIMESTAMP_MS:
        return (Type){.id = TYPE_TIMESTAMP};
    case TYPE_JSON:
        return (Type){.id = TYPE_VARCHAR};
    case TYPE_NULL:
    case TYPE_TIME_NS:
    case TYPE_TIMETZ:
    case TYPE_INTERVAL:
    case TYPE_GEOMETRY:
        return (Type){.id = TYPE_UNKNOWN};
    default:
        return type;
    }
}

const char *iceberg_type_name(Arena *arena, Type type)
{
    static const char *const NAMES[] = {
        [TYPE_BOOLEAN] = "boolean",
        [TYPE_INT32] = "int",
        [TYPE_INT64] = "long",
        [TYPE_FLOAT32] = "float",
        [TYPE_FLOAT64] = "double",
        [TYPE_DATE] = "date",
        [TYPE_TIME] = "time",
        [TYPE_TIMESTAMP] = "timestamp",
        [TYPE_TIMESTAMP_NS] = "timestamp_ns",
        [TYPE_TIMESTAMPTZ] = "timestamptz",
        [TYPE_VARCHAR] = "string",
        [TYPE_BLOB] = "binary",
        [TYPE_UUID] = "uuid",
        [TYPE_VARIANT] = "variant",
    };

    return type.id == TYPE_DECIMAL ? arena_printf(arena, "decimal(%d, %d)", type.precision, type.scale)
                                   : NAMES[type.id];
}

const char *iceberg_uri(Arena *arena, const char *path)
{
    return path[0] == '/' ? arena_printf(arena, "file://%s", path) : path;
}

static bool fits_decimal(Type type, const Value *value)
{
    UInt128 magnitude = type.id == TYPE_INT128 && value->integer < 0 ? 0 - value->natural : value->natural;
    UInt128 half_of_the_digits = UINT64_C(10000000000000000000);

    return magnitude < half_of_the_digits * half_of_the_digits;
}

static bool scale_to_micros(Type type, Value *value)
{
    if (value->integer == INT64_MAX || value->integer == -INT64_MAX)
        return true;
    value->integer *= type.id == TYPE_TIMESTAMP_S ? 1000000 : 1000;
    return value->integer < INT64_MAX && value->integer > -INT64_MAX;
}

bool iceberg_serve_value(Arena *arena, const Column *column, const Value *value, Value *served, Error *error)
{
    Type type = column->type;

    *served = *value;
    if (value->is_null)
        return true;
    if (type_holds_bytes(type))
        served->bytes.data = arena_copy_bytes(arena, value->bytes);
    if (type_is_nested(type))
        served->nested.items = ARENA_ARRAY(arena, Value, value->nested.count);
    for (size_t i = 0; type_is_nested(type) && i < value->nested.count; i++) {
        if (!iceberg_serve_value(arena, &column->children[i % column->child_count], &value->nested.items[i],
                                 &served->nested.items[i], error))
            return false;
    }
    bool fits = type.id == TYPE_INT128 || type.id == TYPE_UINT128             ? fits_decimal(type, value)
                : type.id == TYPE_TIMESTAMP_S || type.id == TYPE_TIMESTAMP_MS ? scale_to_micros(type, served)
                                                                              : true;

    if (fits)
        return true;
    error_fill(error, ERROR_UNSUPPORTED, "column %s has a value that Iceberg's %s cannot hold", column->name,
               iceberg_type_name(arena, iceberg_served_type(type)));
    return error_hint(error, "change or delete that row");
}

static void write_little_endian(Buffer *out, uint64_t number, size_t size)
{
    avro_write_long(out, (int64_t)size);
    for (size_t i = 0; i < size; i++)
        buffer_add_char(out, (char)(number >> 8 * i));
}

/* Two's complement, in the fewest bytes. */
static void write_big_endian(Buffer *out, Int128 number)
{
    int size = 1;

    while (size < (int)sizeof number && number >> (8 * size - 1) != 0 && number >> (8 * size - 1) != -1)
        size++;
    avro_write_long(out, size);
    while (size-- > 0)
        buffer_add_char(out, (char)(number >> 8 * size));
}

void iceberg_write_bound(Buffer *out, Type type, const Value *value)
{
    if (type.id == TYPE_FLOAT32) {
        float real = (float)value->real;
        uint32_t bits;

        memcpy(&bits, &real, sizeof bits);
        write_little_endian(out, bits, sizeof bits);
    } else if (type.id == TYPE_FLOAT64) {
        uint64_t bits;

        memcpy(&bits, &value->real, sizeof bits);
        write_little_endian(out, bits, sizeof bits);
    } else if (type.id == TYPE_DECIMAL) {
        write_big_endian(out, value->integer);
    } else if (type_holds_bytes(type)) {
        avro_write_bytes(out, value->bytes);
    } else {
        write_little_endian(out, (uint64_t)value->integer,
                            type.id == TYPE_BOOLEAN                         ? 1
                            : type.id == TYPE_INT32 || type.id == TYPE_DATE ? sizeof(int32_t)
                                                                            : sizeof(int64_t));
    }
}

bool iceberg_json_can_say(Type type, const Value *value)
{
    switch (type.id) {
    case TYPE_FLOAT32:
    case TYPE_FLOAT64:
        return isfinite(value->real);
    case TYPE_DATE:
        return value->integer >= FIRST_PLAIN_DAY && value->integer < END_OF_PLAIN_DAYS;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return value->integer >= FIRST_PLAIN_DAY * DAY_MICROS && value->integer < END_OF_PLAIN_DAYS * DAY_MICROS;
    case TYPE_TIMESTAMP_NS:
        return value->integer > -INT64_MAX && value->integer < INT64_MAX;
    case TYPE_TIME:
        return value->integer < DAY_MICROS;
    default:
        return type.id != TYPE_VARIANT && !type_is_nested(type);
    }
}

void iceberg_write_json_value(JsonWriter *json, Arena *arena, Type type, const Value *value)
{
    bool is_timestamp = type.id == TYPE_TIMESTAMP || type.id == TYPE_TIMESTAMP_NS || type.id == TYPE_TIMESTAMPTZ;
    Buffer formatted = {0};

    value_format(&formatted, type, TEXT_API, value);
    if (type.id == TYPE_TIMESTAMPTZ)
        buffer_add_text(&formatted, ":00");
    size_t size = formatted.size;
    char *text = buffer_finish(&formatted, arena);

    if (is_timestamp)
        text[strlen("YYYY-MM-DD")] = 'T';
    if (type.id == TYPE_BOOLEAN || type.id == TYPE_INT32 || type.id == TYPE_INT64 || type_is_float(type))
        json_write_raw(json, (Bytes){text, size});
    else
        json_write_bytes(json, (Bytes){text, size});
}
