package io.tarn.spark.write;

import io.tarn.client.Commit;
import io.tarn.client.CommitKey;
import io.tarn.client.SnapshotChoice;
import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Table;
import io.tarn.spark.Lake;
import io.tarn.spark.io.HadoopStorage;
import java.util.Objects;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.connector.write.streaming.StreamingDataWriterFactory;
import org.apache.spark.sql.connector.write.streaming.StreamingWrite;

/**
 * Commits each batch under a key made of the query's id and the batch's number, both of which its
 * checkpoint keeps.
 */
final class StreamSink implements StreamingWrite {
    private final Lake lake;
    private final LogicalWriteInfo info;
    private final TaskWriter.Factory factory;
    private final boolean truncates;
    private JobResult result;

    StreamSink(Lake lake, LogicalWriteInfo info, TaskWriter.Factory factory, boolean truncates) {
        this.lake = lake;
        this.info = info;
        this.factory = factory;
        this.truncates = truncates;
    }

    @Override
    public StreamingDataWriterFactory createStreamingWriterFactory(PhysicalWriteInfo physical) {
        // A continuous query may fill a batch with other rows when it repeats it.
        if (Boolean.parseBoolean(
                HadoopStorage.context().getLocalProperty("__is_continuous_processing"))) {
            throw TarnException.unsupported(
                    "a continuous trigger cannot write exactly once, so use micro-batches");
        }
        result = new JobResult(factory.storage());
        return factory;
    }

    @Override
    public void commit(long batch, WriterCommitMessage[] results) {
        Table table = current();
        Commit commit = lake.newCommit(info.options());
        if (truncates) {
            commit.change(table, "truncate_table");
        }
        result.gather(table, results)
                .commitOnce(
                        lake.client(),
                        commit,
                        CommitKey.of("spark-stream-" + info.queryId() + "-" + batch));
        lake.refreshCaches(table);
    }

    @Override
    public void abort(long batch, WriterCommitMessage[] results) {
        result.gather(factory.table(), results).abort();
    }

    /**
     * The snapshot at which the query began may have expired long since, so each commit is based on
     * the newest.
     */
    private Table current() {
        Table first = factory.table();
        Table now = lake.client().table(first.table(), SnapshotChoice.NEWEST);
        boolean fits =
                now.id().equals(first.id())
                        && Objects.equals(now.partitionId(), first.partitionId())
                        && first.columns().stream()
                                .allMatch(
                                        column ->
                                                now.column(column.id())
                                                        .filter(kept -> isUnchanged(column, kept))
                                                        .isPresent())
                        && now.columns().stream()
                                .allMatch(
                                        column ->
                                                first.column(column.id()).isPresent()
                                                        || isLeftOutSafely(column));
        if (!fits) {
            throw new TarnException(
                    TarnException.CONFLICT,
                    first.table()
                            + " was altered or replaced after the query began; restart it from its checkpoint");
        }
        return now;
    }

    private static boolean isUnchanged(Column before, Column now) {
        return before.name().equals(now.name())
                && before.type().equals(now.type())
                && before.nullable() == now.nullable()
                && before.children().equals(now.children());
    }

    /**
     * Whether the stream may omit a column that was added while it ran. A file without the column
     * is read as holding its initial default.
     */
    private static boolean isLeftOutSafely(Column added) {
        return Objects.equals(added.defaultValue(), added.initialDefault());
    }

    @Override
    public String toString() {
        return factory.table().table();
    }
}
