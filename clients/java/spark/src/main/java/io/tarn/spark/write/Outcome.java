package io.tarn.spark.write;

import io.tarn.client.model.Table;
import io.tarn.client.write.Removal;
import io.tarn.client.write.TableWrite;
import io.tarn.spark.io.HadoopStorage;
import io.tarn.spark.io.Parcel;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/**
 * What the tasks of one job made. Spark also aborts a job whose commit failed, and must then find
 * the same write.
 */
final class Outcome {
    private final HadoopStorage storage;
    private final Removal removal = new Removal();
    private TableWrite write;

    Outcome(HadoopStorage storage) {
        this.storage = storage;
    }

    /** A task that did not succeed has no result. */
    TableWrite gather(Table table, WriterCommitMessage[] results) {
        if (write == null) {
            write = new TableWrite(table, storage);
            for (WriterCommitMessage message : results) {
                if (message instanceof Parcel<?> parcel
                        && parcel.open() instanceof TaskWriter.Result result) {
                    write.append(result.files());
                    removal.addAll(result.removal());
                }
            }
        }
        return write;
    }

    Removal removal() {
        return removal;
    }
}
