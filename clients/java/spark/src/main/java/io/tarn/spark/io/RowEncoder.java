package io.tarn.spark.io;

import io.tarn.client.parquet.ParquetOutput;
import io.tarn.client.parquet.RowWriter;
import io.tarn.client.parquet.WriteOptions;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.DelegatingPositionOutputStream;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;

/** The Parquet writer that Spark brings. */
final class RowEncoder implements RowWriter.Encoder {
    /** Parquet's writer would leave out the null count along with long bounds. */
    private static final int LONGEST_BOUND = 256;

    private final ParquetWriter<Object[]> writer;

    RowEncoder(
            ParquetOutput output,
            RowSupport rows,
            WriteOptions options,
            Configuration configuration)
            throws IOException {
        writer =
                new Builder(new Target(output), rows)
                        .withConf(configuration)
                        .withCompressionCodec(CompressionCodecName.valueOf(options.compression()))
                        .withRowGroupSize(options.rowGroupBytes())
                        .withRowGroupRowCountLimit(options.rowGroupRows())
                        .withStatisticsTruncateLength(LONGEST_BOUND)
                        .build();
    }

    @Override
    public void write(Object[] row) throws IOException {
        writer.write(row);
    }

    @Override
    public long size() {
        return writer.getDataSize();
    }

    @Override
    public void close() throws IOException {
        writer.close();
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
