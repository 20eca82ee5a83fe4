/* A hash table, behind a guess that is right whenever a row has the members of the row before it. */
#include "names.h"

#include <string.h>
#include <strings.h>

#include "tarn/base/buffer.h"
#include "tarn/base/text.h"

#define HASH_MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)
#define CASE_BIT 0x20
#define FIRST_SLOT_COUNT 32

static bool is_same(Bytes a, Bytes b)
{
    return a.size == b.size && (memcmp(a.data, b.data, a.size) == 0 || strncasecmp(a.data, b.data, a.size) == 0);
}

static size_t *find_slot(const NameIndex *index, Bytes name)
{
    uint64_t hash = name.size;

    for (size_t i = 0; i < name.size; i++)
        hash = (hash ^ ((unsigned char)name.data[i] | CASE_BIT)) * HASH_MULTIPLIER;
    for (size_t at = hash >> 32;; at++) {
        size_t *slot = &index->slots[at & (index->slot_count - 1)];

        if (*slot == 0 || is_same(index->names.items[*slot - 1], name))
            return slot;
    }
}

void name_index_add(Arena *arena, NameIndex *index, const char *name)
{
    size_t first = index->names.count;

    *VECTOR_ADD(arena, &index->names) = bytes_of(name);
    *VECTOR_ADD(arena, &index->guesses) = first;
    if (index->names.count * 2 > index->slot_count) {
        index->slot_count = MAX_OF(index->slot_count * 2, FIRST_SLOT_COUNT);
        index->slots = ARENA_ARRAY(arena, size_t, index->slot_count);
        first = 0;
    }
    for (size_t i = first; i < index->names.count; i++)
        *find_slot(index, index->names.items[i]) = i + 1;
}

size_t name_index_find(NameIndex *index, Bytes name, size_t place)
{
    size_t *guess = place < index->guesses.count ? &index->guesses.items[place] : NULL;

    if (guess != NULL && is_same(index->names.items[*guess], name))
        return *guess;
    size_t found = index->slot_count == 0 ? 0 : *find_slot(index, name);

    if (guess != NULL && found > 0)
        *guess = found - 1;
    return found > 0 ? found - 1 : NO_NAME;
}

const char *column_path(Arena *arena, const char *parent, const char *name)
{
    Buffer path = {0};

    buffer_printf(&path, "%s%s", parent, parent[0] == '\0' ? "" : ".");
    buffer_add_quoted(&path, name, '"');
    return buffer_finish(&path, arena);
}
