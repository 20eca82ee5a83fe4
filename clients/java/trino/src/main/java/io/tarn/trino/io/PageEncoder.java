package io.tarn.trino.io;

import io.airlift.units.DataSize;
import io.tarn.client.model.Column;
import io.tarn.client.parquet.ParquetField;
import io.tarn.client.parquet.ParquetOutput;
import io.tarn.client.parquet.RowWriter;
import io.tarn.client.parquet.WriteOptions;
import io.tarn.trino.value.Codec;
import io.trino.parquet.writer.ParquetWriter;
import io.trino.parquet.writer.ParquetWriterOptions;
import io.trino.spi.PageBuilder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.schema.MessageType;

/** Trino's Parquet writer. */
final class PageEncoder implements RowWriter.Encoder {
    /** The writer names its version in the footer. */
    private static final String TRINO =
            Objects.requireNonNullElse(
                    ParquetWriter.class.getPackage().getImplementationVersion(), "unknown");

    private final List<Codec> codecs = new ArrayList<>();
    private final PageBuilder page;
    private final ParquetWriter writer;

    PageEncoder(
            ParquetOutput output, MessageType schema, List<Column> columns, WriteOptions options) {
        for (int i = 0; i < columns.size(); i++) {
            codecs.add(RawValues.writer(columns.get(i), ParquetField.of(schema.getType(i))));
        }
        page = new PageBuilder(codecs.stream().map(Codec::type).toList());
        CompressionCodec codec = CompressionCodec.valueOf(options.compression());
        writer =
                new ParquetWriter(
                        output,
                        schema,
                        schema.getColumns().stream()
                                .collect(
                                        Collectors.toMap(
                                                leaf -> List.of(leaf.getPath()),
                                                leaf -> RawValues.type(leaf.getPrimitiveType()))),
                        ParquetWriterOptions.builder()
                                .setMaxBlockSize(
                                        DataSize.ofBytes(
                                                Math.min(
                                                        options.rowGroupBytes(),
                                                        Integer.MAX_VALUE)))
                                .setMaxRowGroupRowCount(options.rowGroupRows())
                                .build(),
                        // Trino lacks the form of LZ4 that DuckDB reads.
                        codec == CompressionCodec.LZ4_RAW ? CompressionCodec.SNAPPY : codec,
                        TRINO,
                        Optional.empty(),
                        Optional.empty());
    }

    @Override
    public void write(Object[] row) throws IOException {
        page.declarePosition();
        for (int i = 0; i < codecs.size(); i++) {
            codecs.get(i).write(page.getBlockBuilder(i), row[i]);
        }
        if (page.isFull()) {
            flush();
        }
    }

    private void flush() throws IOException {
        writer.write(page.build());
        page.reset();
    }

    @Override
    public long size() {
        return writer.getEstimatedWrittenBytes() + page.getSizeInBytes();
    }

    @Override
    public long memory() {
        return writer.getRetainedBytes() + page.getRetainedSizeInBytes();
    }

    @Override
    public void close() throws IOException {
        flush();
        writer.close();
    }
}
