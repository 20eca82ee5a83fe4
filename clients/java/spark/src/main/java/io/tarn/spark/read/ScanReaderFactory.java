package io.tarn.spark.read;

import io.tarn.client.model.Column;
import io.tarn.client.model.Mapping;
import io.tarn.client.value.Filter;
import io.tarn.spark.io.HadoopStorage;
import java.io.IOException;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Opens the reader for each task of a scan. The columns may include {@link HiddenColumn}s. The
 * filter only skips row groups.
 */
public record ScanReaderFactory(
        HadoopStorage storage,
        List<Column> columns,
        long snapshot,
        List<Mapping> mappings,
        List<Integer> columnOrder,
        Filter filter,
        int batchRows)
        implements PartitionReaderFactory {

    /** Takes each row, which lasts until it returns. */
    public interface RowAction {
        void accept(InternalRow row) throws IOException;
    }

    /** For the driver. {@code allColumns} are those of the table, in its order. */
    public static ScanReaderFactory of(
            HadoopStorage storage,
            List<Column> columns,
            long snapshot,
            List<Mapping> mappings,
            List<Column> allColumns,
            Filter filter) {
        SQLConf settings = SQLConf.get();
        return new ScanReaderFactory(
                storage,
                columns,
                snapshot,
                mappings,
                Column.ids(allColumns),
                settings.parquetFilterPushDown() ? filter : Filter.TRUE,
                settings.parquetVectorizedReaderBatchSize());
    }

    public void forEachRow(ScanPartition partition, RowAction action) throws IOException {
        try (PartitionReader<ColumnarBatch> reader = createColumnarReader(partition)) {
            while (reader.next()) {
                ColumnarBatch batch = reader.get();
                for (int i = 0; i < batch.numRows(); i++) {
                    action.accept(batch.getRow(i));
                }
            }
        }
    }

    @Override
    public boolean supportColumnarReads(InputPartition partition) {
        return true;
    }

    @Override
    public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
        ScanPartition assigned = (ScanPartition) partition;
        return assigned.inlined() == null
                ? new ScanPartitionReader(this, assigned)
                : new InlinedReader(columns, assigned.inlined());
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition partition) {
        throw new UnsupportedOperationException("the lake is read in batches");
    }
}
