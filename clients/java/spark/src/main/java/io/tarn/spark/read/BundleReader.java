package io.tarn.spark.read;

import io.tarn.client.TarnException;
import io.tarn.spark.io.StoredReader;
import io.tarn.spark.read.Bundle.Slice;
import java.io.IOException;
import java.util.Iterator;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Reads a task's slices one after another. */
final class BundleReader implements PartitionReader<ColumnarBatch> {
    private final Reading reading;
    private final StoredReader.Opener opener;
    private final Iterator<Slice> slices;
    private Slice slice;
    private SliceReader current;

    BundleReader(Reading reading, Bundle bundle) {
        this.reading = reading;
        this.opener = new StoredReader.Opener(reading.storage(), reading.batchRows());
        this.slices = bundle.slices().iterator();
    }

    @Override
    public boolean next() {
        try {
            while (current == null || !current.next()) {
                close();
                if (!slices.hasNext()) {
                    return false;
                }
                slice = slices.next();
                InputFileBlockHolder.set(slice.file().path(), slice.start(), slice.size());
                current = SliceReader.open(reading, opener, slice);
            }
            return true;
        } catch (IOException | RuntimeException error) {
            throw TarnException.reading(slice.file().path(), error);
        }
    }

    @Override
    public ColumnarBatch get() {
        return current.batch();
    }

    @Override
    public void close() throws IOException {
        SliceReader closing = current;
        current = null;
        if (closing != null) {
            InputFileBlockHolder.unset();
            closing.close();
        }
    }
}
