/* Whether the keys of a map differ. */
#include "temporal.h"
#include "type.h"

#include <stdlib.h>

#include "tarn/base/text.h"
#include "tarn/value/convert.h"
#include "tarn/value/json.h"

/* Adds bytes that are the same for two keys just when DuckDB takes them for equal. */
static void add_fingerprint(Buffer *out, const Column *column, const Value *value)
{
    size_t start = out->size;

    if (value->is_null) {
        buffer_add_char(out, 'N');
        return;
    }
    if (type_is_nested(column->type)) {
        for (size_t i = 0; i < value->nested.count; i++)
            add_fingerprint(out, column_of_item(column, i), &value->nested.items[i]);
    } else if (column->type.id == TYPE_INTERVAL) {
        Int128 micros =
            ((Int128)value->interval.months * 30 + value->interval.days) * MICROS_PER_DAY + value->interval.micros;

        buffer_add(out, &micros, sizeof micros);
    } else if (!type_is_float(column->type) || value->real != 0) {
        value_format(out, column->type, TEXT_DUCKDB, value);
    }
    buffer_printf(out, ":%zu;", out->size - start);
}

typedef struct {
    Bytes fingerprint;
    const Value *key;
} MapKey;

static int compare_keys(const void *a, const void *b)
{
    return bytes_compare(((const MapKey *)a)->fingerprint, ((const MapKey *)b)->fingerprint);
}

bool value_check_map_keys(Arena *arena, const Column *key_column, const Value *map, Error *error)
{
    size_t count = map->nested.count / 2;
    MapKey *keys = ARENA_ARRAY(arena, MapKey, count);
    Buffer text = {0};
    bool distinct = true;

    for (size_t i = 0; i < count; i++) {
        text.size = 0;
        add_fingerprint(&text, key_column, &map->nested.items[2 * i]);
        keys[i] = (MapKey){{arena_copy(arena, text.data, text.size), text.size}, &map->nested.items[2 * i]};
    }
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 1; distinct && i < count; i++) {
        if (compare_keys(&keys[i - 1], &keys[i]) != 0)
            continue;
        text.size = 0;
        value_write_json(&(JsonWriter){.out = &text}, key_column, keys[i].key);
        distinct = error_set(error, ERROR_SCHEMA_MISMATCH, "a map holds the same key twice: %s", buffer_text(&text));
    }
    buffer_free(&text);
    return distinct;
}
