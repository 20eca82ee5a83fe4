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
    public static WriteOptions of(Table table) {
        return new WriteOptions(
                codec(table.option("parquet_compression", "snappy")),
                positive(table, "target_file_size", 512L << 20),
                (int)
                        Math.min(
                                Integer.MAX_VALUE,
                                positive(table, "parquet_row_group_size", Integer.MAX_VALUE)),
                positive(table, "parquet_row_group_size_bytes", 64L << 20));
    }

    public WriteOptions withCompression(String name) {
        return new WriteOptions(codec(name), targetFileBytes, rowGroupRows, rowGroupBytes);
    }

    private static long positive(Table table, String option, long otherwise) {
        long value = Long.parseLong(table.option(option, "0"));
        return value > 0 ? value : otherwise;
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
