package io.tarn.spark.write;

import io.tarn.client.model.Table;
import io.tarn.client.write.DeletedRows;
import io.tarn.client.write.TableWrite;
import io.tarn.spark.io.HadoopStorage;
import io.tarn.spark.io.Serialized;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/**
 * Collects the files and deletes of one job's tasks into a write. Spark also calls abort after a
 * failed commit, and that call must get the same write, which knows that the commit was sent.
 */
final class JobResult {
    private final HadoopStorage storage;
    private final DeletedRows deletedRows = new DeletedRows();
    private TableWrite write;

    JobResult(HadoopStorage storage) {
        this.storage = storage;
    }

    /** A task that did not succeed has no result. */
    TableWrite gather(Table table, WriterCommitMessage[] results) {
        if (write == null) {
            write = new TableWrite(table, storage);
            for (WriterCommitMessage message : results) {
                if (message instanceof Serialized<?> serialized
                        && serialized.open() instanceof TaskWriter.Result result) {
                    write.append(result.files());
                    deletedRows.addAll(result.deletedRows());
                }
            }
        }
        return write;
    }

    DeletedRows deletedRows() {
        return deletedRows;
    }
}
