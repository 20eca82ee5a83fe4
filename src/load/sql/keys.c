/* Partition keys in SQL. They must agree with transform_apply. */
#include "script.h"

#define SQL(...) arena_printf(arena, __VA_ARGS__)
#define MACRO(head, body) "CREATE MACRO tarn_" head " AS " body ";\n"

/* Murmur3 in 64-bit arithmetic. Times 2^32 + 1, a word lies beside itself, so that a shift rotates it. */
// clang-format off
static const char HASH[] =
    MACRO("times(w, factor)", "(w * factor::UBIGINT) & 4294967295::UBIGINT")
    MACRO("rotate(w, count)", "((w * 4294967297::UBIGINT) >> (32 - count)::UBIGINT) & 4294967295::UBIGINT")
    MACRO("mix(w)", "tarn_times(tarn_rotate(tarn_times(w, 3432918353), 15), 461845907)")
    MACRO("round(h, w)", "(tarn_rotate(xor(h, tarn_mix(w)), 13) * 5::UBIGINT + 3864292196::UBIGINT) & 4294967295::UBIGINT")
    MACRO("fold(h, count)", "xor(h, h >> count::UBIGINT)")
    MACRO("finish(h)", "tarn_fold(tarn_times(tarn_fold(tarn_times(tarn_fold(h, 16), 2246822507), 13), 3266489909), 16)")
    MACRO("hash_word(w)",
          "tarn_finish(xor(tarn_round(tarn_round(0::UBIGINT, w & 4294967295::UBIGINT), w >> 32::UBIGINT), 8::UBIGINT))")
    MACRO("word_at(x, i)",
          "('0x0' || substr(x, 8 * i + 7, 2) || substr(x, 8 * i + 5, 2) || substr(x, 8 * i + 3, 2) || substr(x, 8 * i + 1, 2))::UBIGINT")
    MACRO("hash_hex(x)",
          "list_transform([xor(xor(list_reduce(list_prepend(0::UBIGINT, list_transform(range(strlen(x) // 8),"
          " lambda i: tarn_word_at(x, i))), lambda h, w: tarn_round(h, w)), tarn_mix(tarn_word_at(x, strlen(x) // 8))),"
          " (strlen(x) // 2)::UBIGINT)], lambda h: tarn_finish(h))[1]");
// clang-format on

void script_add_hash_macros(Buffer *sql)
{
    buffer_add_text(sql, HASH);
}

/* NULL unless the column is among these, or is reached from them through structs. */
static const char *find_value(Arena *arena, const Column *columns, size_t count, const char *whole, int64_t id)
{
    for (size_t i = 0; i < count; i++) {
        const Column *column = &columns[i];

        if (column_find_id(column, 1, id) == NULL)
            continue;
        const char *value =
            whole == NULL ? script_name(arena, column->name) : SQL("struct_extract_at(%s, %zu)", whole, i + 1);

        if (column->id == id)
            return value;
        return column->type.id == TYPE_STRUCT ? find_value(arena, column->children, column->child_count, value, id)
                                              : NULL;
    }
    return NULL;
}

/* The 64 bits that stand for a value, or NULL if it is hashed as its text. */
static const char *find_word(Arena *arena, Type type, const char *value)
{
    static const char *const NUMBERS[] = {
        [TYPE_DATE] = "(v - DATE '1970-01-01')",
        [TYPE_TIME] = "epoch_us(v)",
        [TYPE_TIME_NS] = "epoch_ns(v)",
        [TYPE_TIMESTAMP] = "epoch_us(v)",
        [TYPE_TIMESTAMP_MS] = "epoch_ms(v)",
        [TYPE_TIMESTAMP_NS] = "epoch_ns(v)",
        [TYPE_TIMESTAMP_S] = "(epoch_ms(v) // 1000)",
        [TYPE_TIMESTAMPTZ] = "epoch_us(v)",
    };

    if (type_is_float(type))
        return SQL("(%s::DOUBLE + 0)::BIT::UBIGINT", value);
    if (!type_has_exact_key(type) || (type.id >= TYPE_UINT8 && type.id <= TYPE_UINT64))
        return NULL;
    if (type.id == TYPE_DECIMAL)
        value = SQL("replace(%s::VARCHAR, '.', '')", value);
    else if (type.id >= TYPE_DATE)
        value = SQL("list_transform([%s], lambda v: %s)[1]", value, NUMBERS[type.id]);
    return SQL("%s::BIGINT::BIT::UBIGINT", value);
}

static const char *find_bucket(Arena *arena, Transform transform, Type type, const char *value)
{
    const char *word = find_word(arena, type, value);
    const char *hash = word != NULL ? SQL("tarn_hash_word(%s)", word)
                                    : SQL("tarn_hash_hex(hex(%s%s))", value, type.id == TYPE_BLOB ? "" : "::VARCHAR");

    return SQL("(%s & 2147483647::UBIGINT)::BIGINT %% %d", hash, transform.bucket_count);
}

static const char *find_calendar_part(Arena *arena, TransformKind kind, Type type, const char *value)
{
    const char *time = type.id == TYPE_TIMESTAMPTZ ? SQL("make_timestamp(epoch_us(%s))", value) : value;

    if (type.id == TYPE_TIMESTAMP_NS && kind >= TRANSFORM_EPOCH_YEAR)
        time = SQL("make_timestamp((epoch_ns(%s) - (epoch_ns(%s) %% 1000 + 1000) %% 1000) // 1000)", value, value);
    switch (kind) {
    case TRANSFORM_YEAR:
        return type.id == TYPE_TIMESTAMPTZ ? SQL("greatest(year(%s), 1 - year(%s))", time, time)
                                           : SQL("year(%s)", time);
    case TRANSFORM_EPOCH_YEAR:
        return SQL("year(%s) - 1970", time);
    case TRANSFORM_EPOCH_MONTH:
        return SQL("(year(%s) - 1970) * 12 + month(%s) - 1", time, time);
    case TRANSFORM_EPOCH_DAY:
        return SQL("CASE WHEN isfinite(%s) THEN %s::DATE - DATE '1970-01-01' END", time, time);
    case TRANSFORM_EPOCH_HOUR:
        return SQL("CASE WHEN isfinite(%s) THEN (%s::DATE - DATE '1970-01-01') * 24 + hour(%s) END", time, time, time);
    default:
        return SQL("%s(%s)", transform_name(arena, (Transform){.kind = kind}), time);
    }
}

bool script_partition_key(const LoadRun *run, const PartitionKey *key, const char **sql, Error *error)
{
    Arena *arena = run->arena;
    const Column *column = column_find_id(run->columns, run->column_count, key->column_id);
    const char *value = find_value(arena, run->columns, run->column_count, NULL, key->column_id);
    TransformKind kind = key->transform.kind;

    if (value == NULL || !transform_accepts(key->transform, column->type))
        return error_set(error, ERROR_UNSUPPORTED, "a partition key has a dropped column or an unknown transform");
    if (kind == TRANSFORM_IDENTITY)
        *sql = type_holds_bytes(column->type) ? SQL("'x' || %s::VARCHAR", value) : value;
    else
        *sql = SQL("CASE WHEN %s IS NOT NULL THEN coalesce(%s, error('an infinite date or time has no partition')) END",
                   value,
                   kind == TRANSFORM_BUCKET ? find_bucket(arena, key->transform, column->type, value)
                                            : find_calendar_part(arena, kind, column->type, value));
    return true;
}
