package io.tarn.spark.io;

import io.tarn.client.model.Column;
import io.tarn.client.parquet.Encoders;
import io.tarn.client.parquet.ParquetOutput;
import io.tarn.client.parquet.WriteOptions;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.DelegatingPositionOutputStream;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.schema.MessageType;

/** Writes one Parquet file. If it is closed before {@link #finish}, the file is removed. */
public final class RowWriter implements Closeable {
    /** Parquet's writer would leave out the null count along with long bounds. */
    private static final int LONGEST_BOUND = 256;

    private final HadoopStorage storage;
    private final String path;
    private final ParquetOutput output;
    private final ParquetWriter<Object[]> writer;
    private boolean isFinished;

    public RowWriter(HadoopStorage storage, String path, List<Column> columns, WriteOptions options)
            throws IOException {
        MessageType schema = Encoders.schema(columns);
        this.storage = storage;
        this.path = path;
        this.output = new ParquetOutput(storage.create(path), columns);
        try {
            writer =
                    new Builder(new Target(output), new RowSupport(schema, columns))
                            .withConf(storage.configuration())
                            .withCompressionCodec(
                                    CompressionCodecName.valueOf(options.compression()))
                            .withRowGroupSize(options.rowGroupBytes())
                            .withRowGroupRowCountLimit(options.rowGroupRows())
                            .withStatisticsTruncateLength(LONGEST_BOUND)
                            .build();
        } catch (IOException | RuntimeException error) {
            close();
            throw error;
        }
    }

    /** Takes the client library's values. It may have more than there are columns. */
    public void write(Object[] row) throws IOException {
        writer.write(row);
    }

    /** An estimate, until the file is finished. */
    public long size() {
        return writer.getDataSize();
    }

    public ParquetOutput.Sizes finish() throws IOException {
        ParquetOutput.Sizes sizes = output.finish(writer);
        isFinished = true;
        return sizes;
    }

    @Override
    public void close() throws IOException {
        if (!isFinished) {
            try {
                output.abandon();
            } finally {
                storage.discard(path);
            }
        }
    }

    private record Target(ParquetOutput output) implements OutputFile {
        @Override
        public PositionOutputStream create(long blockSizeHint) {
            return new DelegatingPositionOutputStream(output) {
                @Override
                public long getPos() {
                    return output.position();
                }
            };
        }

        @Override
        public PositionOutputStream createOrOverwrite(long blockSizeHint) {
            return create(blockSizeHint);
        }

        @Override
        public boolean supportsBlockSize() {
            return false;
        }

        @Override
        public long defaultBlockSize() {
            return 0;
        }
    }

    private static final class Builder extends ParquetWriter.Builder<Object[], Builder> {
        private final RowSupport support;

        Builder(OutputFile file, RowSupport support) {
            super(file);
            this.support = support;
        }

        @Override
        protected Builder self() {
            return this;
        }

        @Override
        @Deprecated
        protected WriteSupport<Object[]> getWriteSupport(Configuration configuration) {
            return support;
        }
    }
}
