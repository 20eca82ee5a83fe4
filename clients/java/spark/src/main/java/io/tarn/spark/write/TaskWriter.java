package io.tarn.spark.write;

import io.tarn.client.model.Column;
import io.tarn.client.model.Table;
import io.tarn.client.parquet.WriteOptions;
import io.tarn.client.write.NewFile;
import io.tarn.client.write.Partitioner;
import io.tarn.client.write.Removal;
import io.tarn.client.write.Statistics;
import io.tarn.spark.io.HadoopStorage;
import io.tarn.spark.io.Parcel;
import io.tarn.spark.io.RowWriter;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DeltaWriter;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.connector.write.streaming.StreamingDataWriterFactory;

/**
 * One attempt of one task. Its files have names of their own, and only the driver's commit makes
 * them visible.
 */
final class TaskWriter implements DeltaWriter<InternalRow> {
    private static final int ROWS_BETWEEN_SIZE_CHECKS = 1024;

    private final Factory job;
    private final WriteOptions options;
    private final Partitioner partitioner;
    private final int[] keyIndices;
    private final List<NewFile> files = new ArrayList<>();
    private final Removal removal = new Removal();
    private final Sink inserted = new Sink(false);
    private final Sink updated = new Sink(true);

    record Factory(Table table, Alignment alignment, HadoopStorage storage)
            implements DeltaWriterFactory, StreamingDataWriterFactory {
        @Override
        public DeltaWriter<InternalRow> createWriter(int partition, long task) {
            return new TaskWriter(this);
        }

        @Override
        public DeltaWriter<InternalRow> createWriter(int partition, long task, long epoch) {
            return new TaskWriter(this);
        }
    }

    record Result(List<NewFile> files, Removal removal) implements Serializable {}

    private TaskWriter(Factory job) {
        this.job = job;
        this.options = WriteOptions.of(job.table);
        this.partitioner = job.alignment == null ? null : new Partitioner(job.table);
        this.keyIndices =
                partitioner == null
                        ? null
                        : partitioner.columns().stream()
                                .mapToInt(job.table.columns()::indexOf)
                                .toArray();
    }

    @Override
    public void insert(InternalRow row) throws IOException {
        inserted.write(job.alignment.read(row));
    }

    /** {@code place} is as {@link RowChanges#rowId} says. */
    @Override
    public void delete(InternalRow rowId, InternalRow place) {
        removal.add(place.getLong(0), place.getLong(1));
    }

    @Override
    public void update(InternalRow rowId, InternalRow place, InternalRow row) throws IOException {
        delete(rowId, place);
        Object[] values = job.alignment.read(row);
        values[values.length - 1] = rowId.isNullAt(0) ? null : rowId.getLong(0);
        (rowId.isNullAt(0) ? inserted : updated).write(values);
    }

    @Override
    public WriterCommitMessage commit() throws IOException {
        inserted.finish();
        updated.finish();
        return new Parcel<>(new Result(List.copyOf(files), removal));
    }

    @Override
    public void abort() throws IOException {
        files.forEach(file -> job.storage.discard(file.path()));
        close();
    }

    @Override
    public void close() throws IOException {
        try {
            inserted.abandon();
        } finally {
            updated.abandon();
        }
    }

    /** Has one file open at a time, since Spark sorts the rows by partition. */
    private final class Sink {
        private final boolean hasRowIds;
        private RowWriter writer;
        private String path;
        private List<String> partition;
        private Statistics statistics;
        private long rows;

        Sink(boolean hasRowIds) {
            this.hasRowIds = hasRowIds;
        }

        void write(Object[] values) throws IOException {
            List<String> wanted = partitioner.partition(key -> values[keyIndices[key]]);
            if (writer == null
                    || !wanted.equals(partition)
                    || (rows % ROWS_BETWEEN_SIZE_CHECKS == 0
                            && writer.size() >= options.targetFileBytes())) {
                finish();
                start(wanted);
            }
            writer.write(values);
            for (int i = 0; i < values.length - 1; i++) {
                statistics.add(i, values[i]);
            }
            rows++;
        }

        private void start(List<String> wanted) throws IOException {
            List<Column> columns = new ArrayList<>(job.table.columns());
            statistics = new Statistics(columns);
            if (hasRowIds) {
                columns.add(Column.ROW_ID);
            }
            partition = wanted;
            path = partitioner.newPath(partition);
            rows = 0;
            writer = new RowWriter(job.storage, path, columns, options);
        }

        void finish() throws IOException {
            if (writer != null) {
                files.add(
                        new NewFile(
                                path,
                                rows,
                                writer.finish(),
                                partition,
                                hasRowIds,
                                statistics.toJson()));
                writer = null;
            }
        }

        void abandon() throws IOException {
            RowWriter open = writer;
            writer = null;
            if (open != null) {
                open.close();
            }
        }
    }
}
