#include "statistics.h"

#include <math.h>
#include <string.h>

#include "parquet/read/pages.h"
#include "tarn/base/text.h"

#define SIGN_OF_BYTE 0x80

enum {
    STATS_NULL_COUNT = 3,
    STATS_MAX = 5,
    STATS_MIN,
    STATS_MAX_IS_EXACT,
    STATS_MIN_IS_EXACT,
    STATS_NAN_COUNT,
};

static double real_of(Bytes value)
{
    uint64_t bits = encoding_number(value);
    uint32_t narrow_bits = (uint32_t)bits;
    float narrow;
    double wide;

    memcpy(&narrow, &narrow_bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return value.size == sizeof narrow ? narrow : wide;
}

static bool is_less(BoundForm form, Bytes a, Bytes b)
{
    if (form == BOUND_FLOAT)
        return real_of(a) < real_of(b);
    if (form == BOUND_BIG_ENDIAN && ((a.data[0] ^ b.data[0]) & SIGN_OF_BYTE) != 0)
        return (a.data[0] & SIGN_OF_BYTE) != 0;
    if (form == BOUND_BIG_ENDIAN || form == BOUND_UUID || form == BOUND_BYTES)
        return bytes_compare(a, b) < 0;
    uint64_t sign = form != BOUND_SIGNED ? 0 : UINT64_C(1) << (a.size == sizeof(uint32_t) ? 31 : 63);

    return (encoding_number(a) ^ sign) < (encoding_number(b) ^ sign);
}

/* The order of floats does not tell the zeros apart, so a minimum must be -0.0 and a maximum 0.0. */
static void widen_zero(Arena *arena, Bytes *bound, bool is_max)
{
    if (real_of(*bound) != 0)
        return;
    char *zero = arena_alloc(arena, bound->size);

    zero[bound->size - 1] = (char)(is_max ? 0 : SIGN_OF_BYTE);
    bound->data = zero;
}

static void emit_bounds(Arena *arena, const SchemaNode *leaf, const Bytes *values, OpenStruct *statistics)
{
    BoundForm form = leaf->stored.form;
    bool is_text = leaf->type.id != TYPE_BLOB;
    Bytes least = values[0];
    Bytes greatest = values[0];

    for (size_t i = 1; i < leaf->value_count; i++) {
        if (is_less(form, greatest, values[i]))
            greatest = values[i];
        else if (is_less(form, values[i], least))
            least = values[i];
    }
    Bytes min = least;
    Bytes max = greatest;

    if (form == BOUND_FLOAT) {
        widen_zero(arena, &min, false);
        widen_zero(arena, &max, true);
    }
    /* Many readers take the two bounds only as a pair. */
    if (form == BOUND_BYTES &&
        !(bounds_shorten(arena, &min, is_text, false) && bounds_shorten(arena, &max, is_text, true)))
        return;
    emit_bytes(statistics, STATS_MAX, max);
    emit_bytes(statistics, STATS_MIN, min);
    emit_bool(statistics, STATS_MAX_IS_EXACT, bytes_compare(max, greatest) == 0);
    emit_bool(statistics, STATS_MIN_IS_EXACT, bytes_compare(min, least) == 0);
}

void statistics_emit(Arena *arena, const SchemaNode *leaf, const Bytes *values, OpenStruct *metadata, int id)
{
    OpenStruct statistics = emit_struct(metadata, id);
    BoundForm form = leaf->stored.form;
    int64_t nan_count = 0;

    for (size_t i = 0; form == BOUND_FLOAT && i < leaf->value_count; i++)
        nan_count += isnan(real_of(values[i])) != 0;
    emit_i64(&statistics, STATS_NULL_COUNT, (int64_t)(leaf->entry_count - leaf->value_count));
    /* DuckDB 1.5 ignores the count of NaNs, which it sorts above every number, and would skip them by the maximum. */
    if (form != BOUND_UNUSABLE && leaf->value_count > 0 && nan_count == 0)
        emit_bounds(arena, leaf, values, &statistics);
    if (form == BOUND_FLOAT)
        emit_i64(&statistics, STATS_NAN_COUNT, nan_count);
    emit_end(&statistics);
}
