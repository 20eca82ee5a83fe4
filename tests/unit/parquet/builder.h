/* Writes Parquet footers for tests. Field numbers and enumerations are spelt out from parquet.thrift. */
#ifndef TARN_TESTS_PARQUET_BUILDER_H
#define TARN_TESTS_PARQUET_BUILDER_H

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/parquet.h"
#include "unit/unit.h"

/* Each enumeration is one above its number in the format, so that zero means absent. */
enum {
    BOOLEAN = 1,
    INT32,
    INT64,
    INT96,
    FLOAT,
    DOUBLE,
    BYTE_ARRAY,
    FIXED
};
enum {
    UTF8 = 1,
    MAP,
    MAP_KEY_VALUE,
    LIST,
    DECIMAL = 6,
    DATE,
    TIMESTAMP_MILLIS = 10,
    TIMESTAMP_MICROS,
    UINT_32 = 14,
    INT_8 = 16,
    JSON = 20,
    BSON
};
enum {
    OPTIONAL,
    REQUIRED,
    REPEATED
};

#define RAW(literal) ((Bytes){literal, sizeof(literal) - 1})
#define NUMBER(type, number) ((Bytes){(const char *)&(type){number}, sizeof(type)})
#define I32(number) NUMBER(int32_t, number)
#define I64(number) NUMBER(int64_t, number)
#define F64(number) NUMBER(double, number)
#define COUNT(number) (&(int64_t){number})

/* Members of the LogicalType union, already encoded. */
#define LOGICAL_STRING RAW("\x1C\x00")
#define LOGICAL_NULL RAW("\xBC\x00")
#define LOGICAL_UUID RAW("\xEC\x00")
#define LOGICAL_FLOAT16 RAW("\xFC\x00")
#define LOGICAL_FROM_THE_FUTURE RAW("\x0C\x7E\x00")
#define LOGICAL_UTC_MILLIS RAW("\x8C\x11\x1C\x1C\x00\x00\x00")
#define LOGICAL_UTC_NANOS RAW("\x8C\x11\x1C\x3C\x00\x00\x00")
#define LOGICAL_LOCAL_NANOS RAW("\x8C\x12\x1C\x3C\x00\x00\x00")

#define ROWS_PER_GROUP 10
#define DATA_SIZE 1000

typedef struct {
    Bytes min, max, legacy_min, legacy_max;
    const int64_t *nulls, *nans;
} TestStats;

typedef struct {
    const char *name;
    int type, converted, repetition, children, length, precision, scale;
    Bytes logical;
    TestStats stats[2]; /* one for each row group */
} TestNode;

typedef struct {
    TestNode nodes[80]; /* depth first, up to one without a name */
    bool two_groups, no_orders, unknown_orders, is_encrypted, column_is_encrypted;
    int codec;
    int64_t extra_rows, extra_values, extra_offset;
    const char *chunk_path, *created_by, *geo;
} TestFile;

static Error error;

static inline void put_varint(Buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buffer_add_char(out, (char)(number | 0x80));
    buffer_add_char(out, (char)number);
}

static inline void put_field(Buffer *out, int id, int type)
{
    buffer_add_char(out, (char)type);
    put_varint(out, (uint64_t)id * 2);
}

static inline void put_int(Buffer *out, int id, int64_t number)
{
    put_field(out, id, 6);
    put_varint(out, number < 0 ? ~((uint64_t)number << 1) : (uint64_t)number << 1);
}

static inline void put_bytes(Buffer *out, int id, Bytes bytes)
{
    if (bytes.data == NULL)
        return;
    put_field(out, id, 8);
    put_varint(out, bytes.size);
    buffer_add(out, bytes.data, bytes.size);
}

static inline void put_list(Buffer *out, int id, size_t count)
{
    put_field(out, id, 9);
    buffer_add_char(out, (char)0xFC);
    put_varint(out, count);
}

static inline void put_element(Buffer *out, const TestNode *node)
{
    put_int(out, 1, node->type - 1);
    put_int(out, 2, node->length);
    put_int(out, 3, node->repetition == REPEATED ? 2 : node->repetition == OPTIONAL);
    put_bytes(out, 4, bytes_of(node->name));
    put_int(out, 5, node->children);
    if (node->converted != 0)
        put_int(out, 6, node->converted - 1);
    put_int(out, 7, node->scale);
    put_int(out, 8, node->precision);
    if (node->logical.data != NULL) {
        put_field(out, 10, 12);
        buffer_add(out, node->logical.data, node->logical.size);
        buffer_add_char(out, 0);
    }
    buffer_add_char(out, 0);
}

static inline void put_chunk(Buffer *out, const TestFile *file, const TestNode *node, const TestStats *stats)
{
    if (file->chunk_path != NULL)
        put_bytes(out, 1, bytes_of(file->chunk_path));
    if (file->column_is_encrypted)
        put_bytes(out, 9, RAW("?"));
    put_field(out, 3, 12);
    put_int(out, 1, node->type - 1);
    put_int(out, 4, file->codec);
    put_int(out, 5, ROWS_PER_GROUP + file->extra_values);
    put_int(out, 7, DATA_SIZE);
    put_int(out, 9, 4 + file->extra_offset);
    put_field(out, 12, 12);
    put_bytes(out, 1, stats->legacy_max);
    put_bytes(out, 2, stats->legacy_min);
    if (stats->nulls != NULL)
        put_int(out, 3, *stats->nulls);
    put_bytes(out, 5, stats->max);
    put_bytes(out, 6, stats->min);
    if (stats->nans != NULL)
        put_int(out, 9, *stats->nans);
    buffer_add(out, "\0\0\0", 3);
}

static inline Bytes build_footer(const TestFile *file)
{
    size_t groups = file->two_groups ? 2 : 1;
    size_t count = 0;
    size_t leaves = 0;
    int top = 0;
    Buffer out = {0};

    for (; file->nodes[count].name != NULL; count++) {
        top += 1 - file->nodes[count].children;
        leaves += file->nodes[count].children == 0;
    }
    put_list(&out, 2, count + 1);
    put_element(&out, &(TestNode){.name = "root", .children = top});
    for (size_t i = 0; i < count; i++)
        put_element(&out, &file->nodes[i]);
    put_int(&out, 3, (int64_t)groups * ROWS_PER_GROUP + file->extra_rows);
    put_list(&out, 4, groups);
    for (size_t group = 0; group < groups; group++) {
        put_list(&out, 1, leaves);
        for (size_t i = 0; i < count; i++) {
            if (file->nodes[i].children == 0)
                put_chunk(&out, file, &file->nodes[i], &file->nodes[i].stats[group]);
        }
        put_int(&out, 3, ROWS_PER_GROUP);
        buffer_add_char(&out, 0);
    }
    if (file->geo != NULL) {
        put_list(&out, 5, 1);
        put_bytes(&out, 1, RAW("geo"));
        put_bytes(&out, 2, bytes_of(file->geo));
        buffer_add_char(&out, 0);
    }
    if (file->created_by != NULL)
        put_bytes(&out, 6, bytes_of(file->created_by));
    if (!file->no_orders) {
        put_list(&out, 7, leaves);
        for (size_t i = 0; i < leaves; i++)
            buffer_add(&out, file->unknown_orders ? "\x9C\0\0" : "\x1C\0\0", 3);
    }
    if (file->is_encrypted)
        buffer_add(&out, "\x0C\x10\x00", 3);
    size_t size = out.size + 1;

    return (Bytes){buffer_finish(&out, arena), size};
}

/* NULL on failure, with `error` filled. */
static inline const ParquetFile *decode_bytes(Bytes footer)
{
    const ParquetFile *file;

    return parquet_decode_footer(arena, footer, 4 + DATA_SIZE + (int64_t)footer.size + 8, &file, &error) ? file : NULL;
}

#define FILE_OF(...) decode_bytes(build_footer(&(TestFile){__VA_ARGS__}))
#define NODES(...) FILE_OF(.nodes = {__VA_ARGS__})

static inline int64_t number_columns(Column *columns, size_t count, int64_t next)
{
    for (size_t i = 0; i < count; i++) {
        columns[i].id = next;
        next = number_columns(columns[i].children, columns[i].child_count, next + 1);
    }
    return next;
}

/* A table, as the children of a struct, from its columns in SQL. Ids count from 1, depth first. */
static inline Column table_of(const char *columns)
{
    Column table = {0};

    ck_assert_msg(type_parse(arena, arena_printf(arena, "STRUCT(%s)", columns), &table, &error), "%s", error.message);
    number_columns(table.children, table.child_count, 1);
    return table;
}

static inline bool fit_to(const ParquetFile *file, const char *path, Column table, ParquetFitOptions options,
                          ParquetFit *fit)
{
    PathValues values = parquet_path_values(arena, path);

    ck_assert_msg(file != NULL, "%s", error.message);
    return parquet_fit_table(arena, file, &values, table.children, table.child_count, options, fit, &error);
}

static inline ParquetFit must_fit(const ParquetFile *file, const char *path, const char *columns)
{
    ParquetFit fit;

    ck_assert_msg(fit_to(file, path, table_of(columns), (ParquetFitOptions){0}, &fit), "%s", error.message);
    return fit;
}

/* `min..max`, with `?` for a missing bound. */
static inline const char *range_of(ColumnStats stats)
{
    return arena_printf(arena, "%s..%s", stats.min == NULL ? "?" : stats.min, stats.max == NULL ? "?" : stats.max);
}

#define ASSERT_REFUSED(result, wanted_code, words)                                                                     \
    do {                                                                                                               \
        ck_assert(!(result));                                                                                          \
        ck_assert_msg(error.code == (wanted_code) && strstr(error.message, words) != NULL, "%s", error.message);       \
    } while (0)

#endif
