package io.tarn.client.parquet;

import io.tarn.client.model.Column;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.parquet.schema.MessageType;

/** Writes one Parquet file. If it is closed before {@link #finish}, the file is removed. */
public final class RowWriter implements Closeable {
    private final Storage storage;
    private final String path;
    private final ParquetOutput output;
    private final Encoder encoder;
    private boolean isFinished;

    /** An engine's Parquet writer. Closing it writes the footer. */
    public interface Encoder extends Closeable {
        /** Takes this library's values, and may be given more than there are columns. */
        void write(Object[] row) throws IOException;

        /** An estimate of the file's bytes so far. */
        long size();

        /** An estimate of the bytes that it holds in memory, for an engine that asks. */
        default long memory() {
            return 0;
        }
    }

    public RowWriter(Storage storage, String path, List<Column> columns, WriteOptions options)
            throws IOException {
        MessageType schema = Encoders.schema(columns);
        this.storage = storage;
        this.path = path;
        this.output = new ParquetOutput(storage.create(path), columns);
        try {
            encoder = storage.encoder(output, schema, columns, options);
        } catch (IOException | RuntimeException error) {
            close();
            throw error;
        }
    }

    public void write(Object[] row) throws IOException {
        encoder.write(row);
    }

    public long size() {
        return encoder.size();
    }

    public long memory() {
        return encoder.memory();
    }

    /** The file is durable once this returns. */
    public ParquetOutput.Sizes finish() throws IOException {
        ParquetOutput.Sizes sizes = output.finish(encoder);
        isFinished = true;
        return sizes;
    }

    @Override
    public void close() {
        if (!isFinished) {
            output.abandon();
            storage.discard(path);
        }
    }
}
