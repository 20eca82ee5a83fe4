package io.tarn.spark.write;

import io.tarn.client.model.Table;
import io.tarn.client.write.DeletedRows;
import io.tarn.client.write.FileSink;
import io.tarn.client.write.NewFile;
import io.tarn.spark.io.HadoopStorage;
import io.tarn.spark.io.Serialized;
import java.io.Serializable;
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
    /** Spark sorts the rows by partition, and a partition may get both new and updated rows. */
    private static final int MOST_OPEN_FILES = 2;

    private final InputColumns inputColumns;
    private final FileSink files;
    private final DeletedRows deletedRows = new DeletedRows();

    record Factory(Table table, InputColumns inputColumns, HadoopStorage storage)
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

    record Result(List<NewFile> files, DeletedRows deletedRows) implements Serializable {}

    private TaskWriter(Factory job) {
        inputColumns = job.inputColumns;
        files = new FileSink(job.table, job.storage, MOST_OPEN_FILES, 0);
    }

    @Override
    public void insert(InternalRow row) {
        files.write(inputColumns.read(row), null);
    }

    /**
     * {@code location} holds the columns of {@link RowChanges#rowId}: the row's file and position.
     */
    @Override
    public void delete(InternalRow rowId, InternalRow location) {
        deletedRows.add(location.getLong(0), location.getLong(1));
    }

    @Override
    public void update(InternalRow rowId, InternalRow location, InternalRow row) {
        delete(rowId, location);
        files.write(inputColumns.read(row), rowId.isNullAt(0) ? null : rowId.getLong(0));
    }

    @Override
    public WriterCommitMessage commit() {
        return new Serialized<>(new Result(files.finish(), deletedRows));
    }

    @Override
    public void abort() {
        files.abort();
    }

    /** Spark has called {@link #commit} or {@link #abort} by now. */
    @Override
    public void close() {}
}
