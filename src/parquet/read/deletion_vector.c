/* Iceberg's deletion-vector-v1 blobs, bare or in a Puffin file: 64-bit Roaring bitmaps in their portable form. */
#include <string.h>
#include <zlib.h>

#include "tarn/base/text.h"
#include "tarn/json.h"
#include "tarn/parquet/position_deletes.h"

#define PUFFIN_MAGIC "PFA1"
#define VECTOR_MAGIC "\xd1\xd3\x39\x64"
#define MAGIC_SIZE 4
#define VECTOR_FRAME_SIZE 8 /* the length before it, and the checksum */
#define PUFFIN_TAIL_SIZE 12 /* the size of the JSON before it, flags and the magic */
#define FOOTER_MEMORY_LIMIT (64 * MEBIBYTE)
#define COOKIE_WITHOUT_RUNS 12346
#define COOKIE_WITH_RUNS 12347
#define FEWEST_CONTAINERS_WITH_OFFSETS 4
#define LARGEST_ARRAY_CONTAINER 4096
#define CONTAINER_SPAN 65536

/* Reading past the end gives zeros and sets `failed`. */
typedef struct {
    Bytes rest;
    bool failed;
} ByteCursor;

typedef struct {
    Int64Sink *sink;
    void *context;
    Error *error;
} PositionOutput;

static ByteCursor take_bytes(ByteCursor *cursor, size_t size)
{
    cursor->failed |= size > cursor->rest.size;
    if (cursor->failed)
        return (ByteCursor){.failed = true};
    ByteCursor taken = {.rest = {cursor->rest.data, size}};

    cursor->rest = (Bytes){cursor->rest.data + size, cursor->rest.size - size};
    return taken;
}

static uint64_t take_number(ByteCursor *cursor, size_t size)
{
    ByteCursor taken = take_bytes(cursor, size);
    uint64_t number = 0;

    for (size_t i = 0; i < taken.rest.size; i++)
        number |= (uint64_t)(uint8_t)taken.rest.data[i] << 8 * i;
    return number;
}

static uint32_t take_big_endian(ByteCursor *cursor)
{
    return __builtin_bswap32((uint32_t)take_number(cursor, sizeof(uint32_t)));
}

static bool starts_with(Bytes bytes, const char *magic)
{
    return bytes.size >= MAGIC_SIZE && memcmp(bytes.data, magic, MAGIC_SIZE) == 0;
}

static bool has_bit(Bytes bits, size_t index)
{
    return index / 8 < bits.size && ((uint8_t)bits.data[index / 8] >> index % 8 & 1) != 0;
}

static bool refuse_damaged(Error *error)
{
    return error_set(error, ERROR_INVALID_FILE, "the deletion vector is damaged");
}

static bool refuse_because(const char *cause, Error *error)
{
    return error_set(error, ERROR_INVALID_FILE, "the deletion vector is damaged: %s", cause);
}

static bool read_container(ByteCursor *cursor, int64_t base, size_t cardinality, bool has_runs,
                           const PositionOutput *output)
{
    bool ok = true;

    if (!has_runs && cardinality > LARGEST_ARRAY_CONTAINER) {
        Bytes bits = take_bytes(cursor, CONTAINER_SPAN / 8).rest;

        for (size_t i = 0; ok && i < CONTAINER_SPAN; i++)
            ok = !has_bit(bits, i) || output->sink(output->context, base + (int64_t)i, output->error);
        return ok;
    }
    /* An array is a list of runs without lengths. */
    int64_t next = 0;

    for (size_t count = has_runs ? take_number(cursor, 2) : cardinality; ok && count > 0; count--) {
        int64_t first = (int64_t)take_number(cursor, 2);
        int64_t last = first + (has_runs ? (int64_t)take_number(cursor, 2) : 0);

        if (cursor->failed || first < next || last >= CONTAINER_SPAN)
            return refuse_damaged(output->error);
        for (next = first; ok && next <= last; next++)
            ok = output->sink(output->context, base + next, output->error);
    }
    return ok;
}

/* `last_base` is the first position that the container before could hold, or NONE. */
static bool read_bitmap(ByteCursor *cursor, int64_t *last_base, const PositionOutput *output)
{
    uint64_t high_bits = take_number(cursor, 4);
    uint64_t cookie = take_number(cursor, 2);
    size_t count = take_number(cursor, 2) + 1;
    Bytes run_flags = {0};

    if (cookie == COOKIE_WITH_RUNS)
        run_flags = take_bytes(cursor, (count + 7) / 8).rest;
    else
        count = take_number(cursor, 4);
    ByteCursor headers = take_bytes(cursor, 4 * count);

    if (cookie == COOKIE_WITHOUT_RUNS || count >= FEWEST_CONTAINERS_WITH_OFFSETS)
        (void)take_bytes(cursor, 4 * count);
    cursor->failed |= high_bits > INT32_MAX || (cookie != COOKIE_WITH_RUNS && cookie != COOKIE_WITHOUT_RUNS);
    for (size_t i = 0; i < count && !cursor->failed; i++) {
        int64_t base = (int64_t)(high_bits << 32 | take_number(&headers, 2) << 16);

        if (base <= *last_base)
            return refuse_because("its positions do not ascend", output->error);
        *last_base = base;
        if (!read_container(cursor, base, take_number(&headers, 2) + 1, has_bit(run_flags, i), output))
            return false;
    }
    return !cursor->failed || refuse_damaged(output->error);
}

static bool read_vector(ByteCursor blob, const PositionOutput *output)
{
    size_t size = take_big_endian(&blob);
    ByteCursor body = take_bytes(&blob, size);
    uint32_t checksum = take_big_endian(&blob);
    int64_t last_base = NONE;

    if (blob.failed)
        return refuse_because("it is shorter than the length that it gives", output->error);
    if (!starts_with(body.rest, VECTOR_MAGIC))
        return refuse_because("it lacks the magic bytes of deletion-vector-v1", output->error);
    if (checksum != crc32_z(0, (const Bytef *)body.rest.data, body.rest.size))
        return refuse_because("its checksum is wrong", output->error);
    (void)take_bytes(&body, MAGIC_SIZE);
    for (uint64_t count = take_number(&body, 8); count > 0; count--) {
        if (!read_bitmap(&body, &last_base, output))
            return false;
    }
    return !body.failed || refuse_damaged(output->error);
}

bool parquet_read_deletion_blob(Bytes blob, Int64Sink *sink, void *context, Error *error)
{
    size_t size = take_big_endian(&(ByteCursor){.rest = blob});

    if (blob.size > size + VECTOR_FRAME_SIZE)
        return refuse_because("it is longer than the length that it gives", error);
    return read_vector((ByteCursor){.rest = blob}, &(PositionOutput){sink, context, error});
}

/* Each vector has all the positions of those of earlier snapshots. */
static json_t *find_newest_vector(json_t *footer, int64_t at)
{
    json_t *newest = NULL;
    int64_t newest_snapshot = NONE;
    json_t *blob;
    size_t index;

    json_array_foreach (json_object_get(footer, "blobs"), index, blob) {
        const char *text =
            json_string_value(json_object_get(json_object_get(blob, "properties"), "ducklake-snapshot-id"));
        int64_t snapshot;

        if (text == NULL || !text_to_count(text, &snapshot))
            snapshot = 0;
        if (text_equal(json_string_value(json_object_get(blob, "type")), "deletion-vector-v1") &&
            snapshot >= newest_snapshot && snapshot <= at) {
            newest = blob;
            newest_snapshot = snapshot;
        }
    }
    return newest;
}

bool parquet_read_deletion_vector(Arena *arena, Bytes file, int64_t snapshot, Int64Sink *sink, void *context,
                                  Error *error)
{
    PositionOutput output = {sink, context, error};
    ByteCursor cursor = {.rest = file};
    json_t *footer;

    if (!starts_with(file, PUFFIN_MAGIC))
        return read_vector(cursor, &output);
    ByteCursor before_tail = take_bytes(&cursor, file.size - PUFFIN_TAIL_SIZE);
    size_t footer_size = take_number(&cursor, 4);

    if (take_number(&cursor, 4) != 0)
        return error_set(error, ERROR_UNSUPPORTED, "the Puffin footer is compressed, or has unknown flags");
    ByteCursor blobs = take_bytes(&before_tail, before_tail.rest.size - footer_size);

    if (blobs.failed || !starts_with(cursor.rest, PUFFIN_MAGIC) ||
        !json_parse(arena, before_tail.rest, arena_size(arena) + FOOTER_MEMORY_LIMIT, &footer, error))
        return refuse_damaged(error);
    json_t *blob = find_newest_vector(footer, snapshot);

    if (blob == NULL && find_newest_vector(footer, INT64_MAX) != NULL)
        return true;
    (void)take_bytes(&blobs, (size_t)json_integer_value(json_object_get(blob, "offset")));
    return read_vector(take_bytes(&blobs, (size_t)json_integer_value(json_object_get(blob, "length"))), &output);
}
