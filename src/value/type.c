/* DuckLake's type names, and how types relate. */
#include "type.h"
#include "number.h"
#include "tarn/base/text.h"

static const char *const NAMES[] = {
    [TYPE_UNKNOWN] = "unknown",
    [TYPE_NULL] = "null",
    [TYPE_BOOLEAN] = "boolean",
    [TYPE_INT8] = "int8",
    [TYPE_INT16] = "int16",
    [TYPE_INT32] = "int32",
    [TYPE_INT64] = "int64",
    [TYPE_INT128] = "int128",
    [TYPE_UINT8] = "uint8",
    [TYPE_UINT16] = "uint16",
    [TYPE_UINT32] = "uint32",
    [TYPE_UINT64] = "uint64",
    [TYPE_UINT128] = "uint128",
    [TYPE_FLOAT32] = "float32",
    [TYPE_FLOAT64] = "float64",
    [TYPE_DECIMAL] = "decimal",
    [TYPE_DATE] = "date",
    [TYPE_TIME] = "time",
    [TYPE_TIME_NS] = "time_ns",
    [TYPE_TIMETZ] = "timetz",
    [TYPE_TIMESTAMP] = "timestamp",
    [TYPE_TIMESTAMP_S] = "timestamp_s",
    [TYPE_TIMESTAMP_MS] = "timestamp_ms",
    [TYPE_TIMESTAMP_NS] = "timestamp_ns",
    [TYPE_TIMESTAMPTZ] = "timestamptz",
    [TYPE_INTERVAL] = "interval",
    [TYPE_VARCHAR] = "varchar",
    [TYPE_JSON] = "json",
    [TYPE_BLOB] = "blob",
    [TYPE_UUID] = "uuid",
    [TYPE_VARIANT] = "variant",
    [TYPE_GEOMETRY] = "geometry",
    [TYPE_LIST] = "list",
    [TYPE_STRUCT] = "struct",
    [TYPE_MAP] = "map",
};

/* `digits` is what DuckDB reserves for the type when it becomes a decimal. */
static const struct {
    int bits, digits;
    bool is_signed;
} INTEGERS[] = {
    [TYPE_BOOLEAN] = {1, 1, false},  [TYPE_INT8] = {8, 3, true},        [TYPE_INT16] = {16, 5, true},
    [TYPE_INT32] = {32, 10, true},   [TYPE_INT64] = {64, 19, true},     [TYPE_INT128] = {128, 38, true},
    [TYPE_UINT8] = {8, 3, false},    [TYPE_UINT16] = {16, 5, false},    [TYPE_UINT32] = {32, 10, false},
    [TYPE_UINT64] = {64, 20, false}, [TYPE_UINT128] = {128, 38, false},
};

const char *type_base_name(TypeId id)
{
    return NAMES[id];
}

static Type decimal_from_catalog(Scanner scanner)
{
    int64_t precision = 0;
    int64_t scale = 0;

    if (!scan_symbol(&scanner, '(') || scan_digits(&scanner, 2, &precision) == 0 || !scan_symbol(&scanner, ','))
        return (Type){.id = TYPE_UNKNOWN};
    scan_blanks(&scanner);
    if (scan_digits(&scanner, 2, &scale) == 0 || !scan_symbol(&scanner, ')') || !scan_done(&scanner) || precision < 1 ||
        precision > DECIMAL_PRECISION_LIMIT || scale > precision)
        return (Type){.id = TYPE_UNKNOWN};
    return (Type){TYPE_DECIMAL, (uint8_t)precision, (uint8_t)scale};
}

Type type_from_catalog(const char *name)
{
    Scanner scanner = scan_start(bytes_of(name == NULL ? "" : name));
    Bytes text = scan_rest(&scanner);

    if (scan_word(&scanner, "decimal"))
        return decimal_from_catalog(scanner);
    for (size_t id = 0; id < COUNT_OF(NAMES); id++)
        if (bytes_are_word(text, NAMES[id]))
            return (Type){.id = (TypeId)id};
    if (bytes_are_word(text, "timestamp_us"))
        return (Type){.id = TYPE_TIMESTAMP};
    return (Type){.id = bytes_are_word(text, "\"NULL\"") ? TYPE_NULL : TYPE_UNKNOWN};
}

const char *type_name(Arena *arena, Type type)
{
    return type.id == TYPE_DECIMAL ? arena_printf(arena, "decimal(%d,%d)", type.precision, type.scale) : NAMES[type.id];
}

bool type_equal(Type a, Type b)
{
    return a.id == b.id && a.precision == b.precision && a.scale == b.scale;
}

bool type_is_nested(Type type)
{
    return type.id == TYPE_LIST || type.id == TYPE_STRUCT || type.id == TYPE_MAP;
}

bool type_is_float(Type type)
{
    return type.id == TYPE_FLOAT32 || type.id == TYPE_FLOAT64;
}

bool type_is_integer(Type type)
{
    return type.id >= TYPE_INT8 && type.id <= TYPE_UINT128;
}

bool type_is_numeric(Type type)
{
    return type_is_integer(type) || type_is_float(type) || type.id == TYPE_DECIMAL;
}

bool type_is_timestamp(Type type)
{
    return type.id >= TYPE_TIMESTAMP && type.id <= TYPE_TIMESTAMPTZ;
}

bool type_is_ordered(Type type)
{
    return type.id >= TYPE_BOOLEAN && type.id <= TYPE_UUID && type.id != TYPE_TIMETZ && type.id != TYPE_INTERVAL;
}

bool type_holds_bytes(Type type)
{
    return type.id == TYPE_VARCHAR || type.id == TYPE_JSON || type.id == TYPE_BLOB || type.id == TYPE_GEOMETRY ||
           type.id == TYPE_VARIANT || type.id == TYPE_UNKNOWN;
}

void type_range(Type type, Int128 *low, Int128 *high)
{
    if (type.id == TYPE_DECIMAL) {
        *high = number_power_of_ten(type.precision) - 1;
        *low = -*high;
        return;
    }
    *high = (Int128)(~(UInt128)0 >> (128 - INTEGERS[type.id].bits + INTEGERS[type.id].is_signed));
    *low = INTEGERS[type.id].is_signed ? -*high - 1 : 0;
}

/* DuckDB takes the common type of the two, cut to 38 digits, and asks whether that is the target. */
static bool decimal_can_promote(Type from, Type to)
{
    int whole = MAX_OF(from.precision - from.scale, to.precision - to.scale);
    int scale = MIN_OF(MAX_OF(from.scale, to.scale), DECIMAL_PRECISION_LIMIT - whole);

    return to.scale == scale && to.precision == whole + scale;
}

static bool integer_can_promote(Type from, Type to)
{
    if (type_is_integer(to))
        return INTEGERS[to.id].bits > INTEGERS[from.id].bits &&
               (INTEGERS[to.id].is_signed || !INTEGERS[from.id].is_signed);
    if (to.id == TYPE_DECIMAL)
        return to.precision - to.scale >= INTEGERS[from.id].digits || to.precision == DECIMAL_PRECISION_LIMIT;
    return type_is_float(to);
}

bool type_can_promote(Type from, Type to)
{
    if (type_equal(from, to) || from.id == TYPE_UNKNOWN || to.id == TYPE_UNKNOWN)
        return false;
    if (from.id == TYPE_NULL)
        return true;
    if (type_is_nested(from) || from.id == TYPE_JSON)
        return false;
    if (to.id == TYPE_JSON || to.id == TYPE_VARIANT)
        return true;
    switch (from.id) {
    case TYPE_BOOLEAN:
        return type_is_integer(to);
    case TYPE_FLOAT32:
        return to.id == TYPE_FLOAT64;
    case TYPE_DECIMAL:
        return type_is_float(to) || (to.id == TYPE_DECIMAL && decimal_can_promote(from, to));
    case TYPE_DATE:
        return type_is_timestamp(to);
    case TYPE_TIMESTAMP:
        return to.id == TYPE_TIMESTAMP_NS || to.id == TYPE_TIMESTAMPTZ;
    case TYPE_TIMESTAMP_S:
    case TYPE_TIMESTAMP_MS:
        return to.id == TYPE_TIMESTAMP_MS || to.id == TYPE_TIMESTAMP || to.id == TYPE_TIMESTAMP_NS;
    default:
        return type_is_integer(from) && integer_can_promote(from, to);
    }
}
