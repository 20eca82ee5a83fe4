#include "dictionary.h"

#include <string.h>

#include "encode.h"

/* Each entry must stand for this many values, on average. */
#define LEAST_USES 2
#define ENTRY_LIMIT 65536
/* Values that were chosen to collide cost the dictionary, and no time. */
#define PROBE_LIMIT 128
#define HASH_MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)

static uint64_t hash_of(Bytes value)
{
    uint64_t hash = value.size;

    for (size_t i = 0; i < value.size; i++)
        hash = ((hash << 5 | hash >> 59) ^ (uint8_t)value.data[i]) * HASH_MULTIPLIER;
    return hash;
}

static bool is_same(Bytes a, Bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

/* A slot holds an index plus one, or zero. NULL if the search is too long. */
static uint32_t *find_slot(uint32_t *slots, unsigned slot_bits, const Bytes *entries, Bytes value)
{
    size_t first = hash_of(value) >> (64 - slot_bits);

    for (size_t probe = 0; probe < PROBE_LIMIT; probe++) {
        uint32_t *slot = &slots[(first + probe) & (((size_t)1 << slot_bits) - 1)];

        if (*slot == 0 || is_same(entries[*slot - 1], value))
            return slot;
    }
    return NULL;
}

bool dictionary_build(Arena *arena, const StoredType *type, const Bytes *values, size_t count, size_t size_limit,
                      ChunkDictionary *dictionary)
{
    size_t most = MIN_OF(count / LEAST_USES, ENTRY_LIMIT);
    size_t length_size = type->physical == PHYSICAL_BYTES ? sizeof(uint32_t) : 0;
    size_t entries_size = 0;
    size_t plain_size = 0;

    if (most == 0 || type->physical == PHYSICAL_BOOLEAN)
        return false;
    unsigned slot_bits = encode_bit_width(most) + 1;
    uint32_t *slots = ARENA_ARRAY(arena, uint32_t, (size_t)1 << slot_bits);
    Bytes *entries = ARENA_ARRAY(arena, Bytes, most);
    uint32_t *indexes = ARENA_ARRAY(arena, uint32_t, count);
    uint32_t entry_count = 0;

    for (size_t i = 0; i < count; i++) {
        plain_size += length_size + values[i].size;
        if (i > 0 && is_same(values[i - 1], values[i])) {
            indexes[i] = indexes[i - 1];
            continue;
        }
        uint32_t *slot = find_slot(slots, slot_bits, entries, values[i]);

        if (slot == NULL)
            return false;
        if (*slot == 0) {
            entries_size += length_size + values[i].size;
            if (entry_count == most || entries_size > size_limit)
                return false;
            entries[entry_count++] = values[i];
            *slot = entry_count;
        }
        indexes[i] = *slot - 1;
    }
    if (entries_size + count * encode_bit_width(entry_count) / 8 > plain_size * 3 / 4)
        return false;
    *dictionary = (ChunkDictionary){entries, entry_count, indexes};
    return true;
}
