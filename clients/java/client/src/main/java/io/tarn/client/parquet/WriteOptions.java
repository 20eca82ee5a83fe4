package io.tarn.client.parquet;

import io.tarn.client.model.Table;
import java.io.Serializable;
import java.util.Locale;

/**
 * What a table's options say of its new files. The compression is a name of Parquet's {@code
 * CompressionCodec}.
 */
public record WriteOptions(
        String compression, long targetFileBytes, int rowGroupRows, long rowGroupBytes)
        implements Serializable {
    /** A row group is held in memory until it is complete, so its size needs some limit. */
    private static final long ROW_GROUP_MEMORY_BYTES = 64L << 20;

    public static WriteOptions of(Table table) {
        String groupBytes = table.effectiveOptions().get("parquet_row_group_size_bytes");
        return new WriteOptions(
                codec(table.option("parquet_compression")),
                Long.parseLong(table.option("target_file_size")),
                Integer.parseInt(table.option("parquet_row_group_size")),
                groupBytes == null ? ROW_GROUP_MEMORY_BYTES : Long.parseLong(groupBytes));
    }

    public WriteOptions withCompression(String name) {
        return new WriteOptions(codec(name), targetFileBytes, rowGroupRows, rowGroupBytes);
    }

    /** The engines have no Brotli, and DuckDB reads only the raw form of LZ4. */
    private static String codec(String name) {
        String upper = name.toUpperCase(Locale.ROOT);
        return switch (upper) {
            case "BROTLI" -> "ZSTD";
            case "LZ4" -> "LZ4_RAW";
            default -> upper;
        };
    }
}
