/* The Parquet options, the partition and the order of a new data file. */
#include "tarn/commit/file_layout.h"

#include <string.h>

#include "tarn/base/text.h"
#include "tarn/lake/commit/sql_text.h"
#include "tarn/lake/keys.h"
#include "tarn/parquet.h"

#define HIGHEST_ZSTD_LEVEL 22
/* DuckDB 1.5 makes no smaller row group, whatever the options say. Tiny ones could take a footer beyond its limit. */
#define LEAST_GROUP_ROWS 2048

typedef struct {
    const char *option, *name;
    ParquetCodec codec;
} CodecChoice;

/* Brotli becomes zstd, because Tarn reads the row ids back and has no decoder for Brotli. */
static const CodecChoice *choose_codec(const ListedOptions *options)
{
    static const CodecChoice CODECS[] = {
        {"snappy", "snappy", PARQUET_SNAPPY},    {"uncompressed", "uncompressed", PARQUET_UNCOMPRESSED},
        {"gzip", "gzip", PARQUET_GZIP},          {"zstd", "zstd", PARQUET_ZSTD},
        {"brotli", "zstd", PARQUET_ZSTD},        {"lz4", "lz4_raw", PARQUET_LZ4_RAW},
        {"lz4_raw", "lz4_raw", PARQUET_LZ4_RAW},
    };
    const char *wanted = options_find(options, "parquet_compression");

    for (size_t i = 0; wanted != NULL && i < COUNT_OF(CODECS); i++) {
        if (text_same_name(wanted, CODECS[i].option))
            return &CODECS[i];
    }
    return &CODECS[0];
}

const char *file_compression(const ListedOptions *options)
{
    return choose_codec(options)->name;
}

/* DuckDB 1.5 lets an option be set to any number, also to one that it then cannot write with. */
static int64_t counted_option(const ListedOptions *options, const char *option, int64_t most)
{
    const char *text = options_find(options, option);
    int64_t number;

    return text != NULL && text_to_count(text, &number) ? MIN_OF(number, most) : 0;
}

ParquetWriteOptions file_write_options(const ListedOptions *options)
{
    const char *version = options_find(options, "parquet_version");

    return (ParquetWriteOptions){
        .codec = choose_codec(options)->codec,
        .zstd_level = (int)counted_option(options, "parquet_compression_level", HIGHEST_ZSTD_LEVEL),
        .row_group_rows = counted_option(options, "parquet_row_group_size", INT32_MAX),
        .row_group_bytes = counted_option(options, "parquet_row_group_size_bytes", INT64_MAX),
        .least_group_rows = LEAST_GROUP_ROWS,
        .is_version_2 = version != NULL && text_same_name(version, "V2"),
    };
}

bool file_partition_value(Arena *arena, Transform transform, Type type, const Value *value, const char **text)
{
    Buffer out = {0};
    Value result;

    if (transform.kind == TRANSFORM_UNKNOWN || type_is_nested(type))
        return false;
    if (value->is_null)
        return true;
    if (!transform_apply(transform, type, value, &result))
        return false;
    value_format(&out, transform_result_type(transform, type), TEXT_DUCKDB, &result);
    size_t size = out.size;

    *text = buffer_finish(&out, arena);
    return strlen(*text) == size;
}

const char *file_partition_folder(Arena *arena, const ListedOptions *options, const PartitionSpec *spec,
                                  const Column *columns, size_t count, const TextList *values)
{
    const char *uses_folders = options_find(options, "hive_file_pattern");

    if (uses_folders != NULL && !text_same_name(uses_folders, "true"))
        return "";
    return partition_spec_folder(arena, spec, columns, count, values);
}

/* Whether DuckDB is sure to find the quotes and brackets of this text where sql_check does. */
static bool is_plain_sql(const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        if (*at < ' ' || *at > '~' || strchr(";$\\", *at) != NULL)
            return false;
    }
    return strstr(text, "--") == NULL && strstr(text, "/*") == NULL;
}

static bool bind_sort_key(Arena *arena, const Table *table, const Column *columns, size_t count, const SortKey *key,
                          OutputSortKey *bound)
{
    const Column *named = sort_key_column(arena, key, table->columns, table->column_count);
    Buffer quoted = {0};
    Error ignored;

    bound->descending = key->direction != NULL && text_same_name(key->direction, "DESC");
    bound->nulls_first = key->null_order != NULL && text_same_name(key->null_order, "NULLS_FIRST");
    if (key->expression == NULL || (key->dialect != NULL && !text_same_name(key->dialect, "duckdb")))
        return false;
    if (named == NULL)
        return columns_same_layout(columns, count, table->columns, table->column_count) &&
               is_plain_sql(key->expression) &&
               sql_check(arena, key->expression, SQL_EXPRESSION, &bound->expression, &ignored);
    bound->column = column_find_id(columns, count, named->id);
    if (bound->column == NULL)
        return false;
    buffer_add_quoted(&quoted, bound->column->name, '"');
    bound->expression = buffer_finish(&quoted, arena);
    return true;
}

OutputSortKeys file_sort_keys(Arena *arena, const Table *table, const Column *columns, size_t count)
{
    OutputSortKeys keys = {0};

    for (size_t i = 0; table->sorting != NULL && i < table->sorting->keys.count; i++) {
        OutputSortKey bound = {0};

        if (!bind_sort_key(arena, table, columns, count, &table->sorting->keys.items[i], &bound))
            break;
        *VECTOR_ADD(arena, &keys) = bound;
    }
    return keys;
}

size_t sort_keys_count_own(const OutputSortKeys *keys)
{
    size_t count = 0;

    VECTOR_EACH (key, keys) {
        if (key->column == NULL || !type_is_ordered(key->column->type))
            break;
        count++;
    }
    return count;
}

int sort_key_compare(const OutputSortKey *key, const Value *a, const Value *b)
{
    if (a->is_null || b->is_null)
        return key->nulls_first ? b->is_null - a->is_null : a->is_null - b->is_null;
    return key->descending ? value_compare(key->column->type, b, a) : value_compare(key->column->type, a, b);
}

void sort_keys_write_order(Buffer *sql, const OutputSortKeys *keys)
{
    VECTOR_EACH (key, keys)
        buffer_printf(sql, "%s(%s\n) %s NULLS %s, ", key == keys->items ? " ORDER BY " : "", key->expression,
                      key->descending ? "DESC" : "ASC", key->nulls_first ? "FIRST" : "LAST");
    if (keys->count > 0)
        buffer_add_text(sql, ROW_ID_COLUMN);
}
