#include "array.h"

#include <math.h>
#include <string.h>

#define NANOS_PER_DAY INT64_C(86400000000000)
#define INLINE_VIEW_SIZE 12

/* NULL if the buffer is too short. */
static const char *item_at(Bytes buffer, int64_t index, size_t width)
{
    return (UInt128)width * ((uint64_t)index + 1) <= buffer.size ? buffer.data + (size_t)index * width : NULL;
}

static bool read_bit(Bytes bits, int64_t index, bool *is_set)
{
    const char *byte = item_at(bits, index / 8, 1);

    *is_set = byte != NULL && ((unsigned char)*byte >> index % 8 & 1) != 0;
    return byte != NULL;
}

static uint64_t read_unsigned(const char *data, size_t width)
{
    return (uint64_t)little_endian_read(data, width) & UINT64_MAX >> (64 - 8 * width);
}

static bool enter_dictionary(ArrowSlot *slot)
{
    const ArrowDictionary *dictionary = slot->array->field->dictionary;
    Value position;

    if (arrow_scalar(*slot, &position) != SLOT_VALUE || position.integer < 0 || position.integer >= dictionary->length)
        return false;
    const DictionaryChunk *chunk =
        &dictionary->chunks.items[LOWER_BOUND_OF(&dictionary->chunks, first, (int64_t)position.integer + 1) - 1];

    *slot = (ArrowSlot){chunk->values, (int64_t)position.integer - chunk->first};
    return true;
}

SlotState arrow_resolve(ArrowSlot *slot)
{
    const ArrowArray *array = slot->array;
    bool is_valid = array->field->layout != LAYOUT_NULL;

    if (slot->index >= array->length ||
        (array->validity.size > 0 && !read_bit(array->validity, slot->index, &is_valid)))
        return SLOT_DAMAGED;
    if (!is_valid)
        return SLOT_NULL;
    if (array->field->dictionary == NULL)
        return SLOT_VALUE;
    return enter_dictionary(slot) ? arrow_resolve(slot) : SLOT_DAMAGED;
}

static bool read_range(ArrowSlot slot, int64_t limit, int64_t *first, int64_t *count)
{
    const ArrowArray *array = slot.array;
    size_t width = array->field->width;
    bool has_sizes = array->field->layout == LAYOUT_LIST_VIEW;
    const char *start = item_at(array->values, slot.index, width);
    const char *end =
        has_sizes ? item_at(array->extra[0], slot.index, width) : item_at(array->values, slot.index + 1, width);

    if (start == NULL || end == NULL)
        return false;
    *first = little_endian_read(start, width);
    *count = little_endian_read(end, width);
    if (*first < 0 || *count < 0)
        return false;
    *count -= has_sizes ? 0 : *first;
    return *count >= 0 && *count <= limit - *first;
}

bool arrow_items(ArrowSlot slot, int64_t *first, int64_t *count)
{
    const ArrowArray *array = slot.array;

    if (array->field->layout != LAYOUT_FIXED_LIST)
        return read_range(slot, array->children->length, first, count);
    *count = (int64_t)array->field->width;
    return !__builtin_mul_overflow(slot.index, *count, first) && *count <= array->children->length - *first;
}

static SlotState read_bytes(ArrowSlot slot, Value *value)
{
    Bytes data = slot.array->extra[0];
    int64_t first;
    int64_t count;

    if (!read_range(slot, (int64_t)data.size, &first, &count))
        return SLOT_DAMAGED;
    value->bytes = (Bytes){data.data + first, (size_t)count};
    return SLOT_VALUE;
}

static SlotState read_view(const ArrowArray *array, const char *view, Value *value)
{
    size_t size = read_unsigned(view, 4);
    size_t buffer = read_unsigned(view + 8, 4);
    size_t offset = read_unsigned(view + 12, 4);

    if (size > INLINE_VIEW_SIZE && (buffer >= array->extra_count || offset + size > array->extra[buffer].size))
        return SLOT_DAMAGED;
    value->bytes = (Bytes){size > INLINE_VIEW_SIZE ? array->extra[buffer].data + offset : view + 4, size};
    return SLOT_VALUE;
}

static SlotState read_signed(const ArrowField *field, const char *data, Value *value)
{
    if (field->width <= sizeof(int64_t)) {
        value->integer = (Int128)little_endian_read(data, field->width) * MAX_OF(field->nanos, 1);
        return SLOT_VALUE;
    }
    value->natural = (UInt128)read_unsigned(data + 8, 8) << 64 | read_unsigned(data, 8);
    for (size_t at = sizeof(Int128); at < field->width; at += 8) {
        if (little_endian_read(data + at, 8) != -(value->integer < 0))
            return SLOT_UNFIT;
    }
    return SLOT_VALUE;
}

static double read_float(const char *data, size_t width)
{
    uint64_t bits = read_unsigned(data, width);
    uint32_t narrow_bits = (uint32_t)bits;
    float narrow;
    double wide;

    memcpy(&wide, &bits, sizeof wide);
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    if (width >= sizeof narrow)
        return width == sizeof wide ? wide : narrow;
    /* A half float has a sign, five bits of exponent and ten of fraction. */
    int exponent = (int)(bits >> 10 & 0x1F);
    int fraction = (int)(bits & 0x3FF);
    double magnitude = exponent == 0x1F ? (fraction == 0 ? INFINITY : NAN)
                       : exponent == 0  ? ldexp(fraction, -24)
                                        : ldexp(fraction + 0x400, exponent - 25);

    return bits >> 15 != 0 ? -magnitude : magnitude;
}

/* Whole days go to the days, since Parquet keeps only 49 days of milliseconds. */
static SlotState read_duration(Int128 nanos, Value *value)
{
    Int128 days = nanos / NANOS_PER_DAY;

    value->interval = (Interval){0, (int32_t)days, (int64_t)(nanos % NANOS_PER_DAY / 1000)};
    return nanos % 1000 == 0 && days >= INT32_MIN && days <= INT32_MAX ? SLOT_VALUE : SLOT_UNFIT;
}

/* By its width it has months, or days and milliseconds, or months, days and nanoseconds. */
static SlotState read_interval(const char *data, size_t width, Value *value)
{
    int32_t first = (int32_t)little_endian_read(data, 4);

    if (width == 4)
        value->interval = (Interval){first, 0, 0};
    else if (width == 8)
        value->interval = (Interval){0, first, little_endian_read(data + 4, 4) * 1000};
    else
        value->interval =
            (Interval){first, (int32_t)little_endian_read(data + 4, 4), little_endian_read(data + 8, 8) / 1000};
    return width <= 8 || little_endian_read(data + 8, 8) % 1000 == 0 ? SLOT_VALUE : SLOT_UNFIT;
}

SlotState arrow_scalar(ArrowSlot slot, Value *value)
{
    const ArrowField *field = slot.array->field;
    const char *data = item_at(slot.array->values, slot.index, field->width);
    bool is_set;

    *value = (Value){.integer = 0};
    if (data == NULL)
        return SLOT_DAMAGED;
    switch (field->layout) {
    case LAYOUT_BITS:
        if (!read_bit(slot.array->values, slot.index, &is_set))
            return SLOT_DAMAGED;
        value->integer = is_set;
        return SLOT_VALUE;
    case LAYOUT_SIGNED:
        return read_signed(field, data, value);
    case LAYOUT_UNSIGNED:
        value->integer = read_unsigned(data, field->width);
        return SLOT_VALUE;
    case LAYOUT_FLOAT:
        value->real = read_float(data, field->width);
        return SLOT_VALUE;
    case LAYOUT_DURATION:
        return read_duration((Int128)little_endian_read(data, field->width) * field->nanos, value);
    case LAYOUT_INTERVAL:
        return read_interval(data, field->width, value);
    case LAYOUT_BYTES:
        return read_bytes(slot, value);
    case LAYOUT_BYTES_VIEW:
        return read_view(slot.array, data, value);
    default:
        value->bytes = (Bytes){data, field->width};
        return SLOT_VALUE;
    }
}
