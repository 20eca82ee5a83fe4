/* The options of a COPY that writes a data file. */
#include "tarn/duckdb/copy.h"

#include "tarn/duckdb.h"

#define ROW_GROUPS_IN_MEMORY 8

static bool has_blobs(const Column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (columns[i].type.id == TYPE_BLOB || has_blobs(columns[i].children, columns[i].child_count))
            return true;
    }
    return false;
}

void sql_write_parquet_options(Buffer *sql, const ParquetWriteOptions *options, const char *compression, size_t memory,
                               const Column *columns, size_t count)
{
    int64_t most = (int64_t)((double)memory * DUCKDB_MANAGED_SHARE / ROW_GROUPS_IN_MEMORY);

    buffer_printf(sql, "FORMAT parquet, COMPRESSION %s, PARQUET_VERSION %s, ROW_GROUP_SIZE_BYTES %" PRId64, compression,
                  options->is_version_2 ? "V2" : "V1",
                  options->row_group_bytes > 0 ? MIN_OF(options->row_group_bytes, most) : most);
    if (options->row_group_rows > 0)
        buffer_printf(sql, ", ROW_GROUP_SIZE %" PRId64, options->row_group_rows);
    if (options->codec == PARQUET_ZSTD && options->zstd_level > 0)
        buffer_printf(sql, ", COMPRESSION_LEVEL %d", options->zstd_level);
    /* DuckDB 1.5 looks for a blob's escaped text in a Bloom filter, and so skips the row groups that have the blob. */
    if (has_blobs(columns, count))
        buffer_add_text(sql, ", WRITE_BLOOM_FILTER false");
}
