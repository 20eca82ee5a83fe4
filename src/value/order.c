/* The order of values, and fixed-width keys that keep it. */
#include <string.h>

#include "tarn/value.h"

#include <math.h>

#include "tarn/base/text.h"

#define SIGN_BIT ((uint64_t)1 << 63)
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

int value_compare(Type type, const Value *a, const Value *b)
{
    if (type_holds_bytes(type))
        return bytes_compare(a->bytes, b->bytes);
    if (type.id == TYPE_UINT128 || type.id == TYPE_UUID)
        return ORDER_OF(a->natural, b->natural);
    if (!type_is_float(type))
        return ORDER_OF(a->integer, b->integer);
    if (isnan(a->real) || isnan(b->real))
        return (isnan(a->real) != 0) - (isnan(b->real) != 0);
    return ORDER_OF(a->real, b->real);
}

bool value_is_nan(Type type, const Value *value)
{
    return type_is_float(type) && !value->is_null && isnan(value->real);
}

static int64_t key_of_unsigned(uint64_t number)
{
    return (int64_t)(number ^ SIGN_BIT);
}

static int64_t key_of_real(double real)
{
    uint64_t bits = 0;

    if (isnan(real))
        return INT64_MAX;
    memcpy(&bits, &real, sizeof bits);
    int64_t magnitude = (int64_t)(bits & ~SIGN_BIT);

    return (bits & SIGN_BIT) != 0 ? -magnitude : magnitude;
}

static int64_t key_of_bytes(Bytes bytes)
{
    uint64_t prefix = 0;

    for (size_t i = 0; i < sizeof prefix; i++)
        prefix = prefix << 8 | (i < bytes.size ? (unsigned char)bytes.data[i] : 0U);
    return key_of_unsigned(prefix);
}

int64_t value_to_key(Type type, const Value *value)
{
    switch (type.id) {
    case TYPE_FLOAT32:
    case TYPE_FLOAT64:
        return key_of_real(value->real);
    case TYPE_UINT64:
    case TYPE_UINT128:
        return key_of_unsigned((uint64_t)MIN_OF(value->natural, UINT64_MAX));
    case TYPE_UUID:
        return key_of_unsigned((uint64_t)(value->natural >> 64));
    default:
        if (type_holds_bytes(type))
            return key_of_bytes(value->bytes);
        return value->integer < INT64_MIN ? INT64_MIN : (int64_t)MIN_OF(value->integer, INT64_MAX);
    }
}

bool type_has_exact_key(Type type)
{
    return type_is_ordered(type) && !type_holds_bytes(type) && type.id != TYPE_INT128 && type.id != TYPE_UINT128 &&
           type.id != TYPE_UUID && type.precision <= 18;
}

Value value_from_key(Type type, int64_t key)
{
    Value value = {.integer = key};

    if (type.id == TYPE_UINT64) {
        value.integer = (uint64_t)key ^ SIGN_BIT;
    } else if (type_is_float(type)) {
        uint64_t bits = key < 0 ? -(uint64_t)key | SIGN_BIT : (uint64_t)key;

        memcpy(&value.real, &bits, sizeof bits);
    }
    return value;
}
