package io.tarn.spark.read;

import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Scan.Inlined;
import io.tarn.client.value.Wire;
import io.tarn.spark.value.SparkTypes;
import io.tarn.spark.value.SparkValues;
import java.util.List;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Gives inlined rows as one batch. */
final class InlinedReader implements PartitionReader<ColumnarBatch> {
    private final ColumnarBatch batch;
    private boolean isRead;

    InlinedReader(List<Column> columns, Inlined inlined) {
        int rows = inlined.rowIds().size();
        OnHeapColumnVector[] vectors =
                OnHeapColumnVector.allocateColumns(rows, SparkTypes.schema(columns));
        for (int row = 0; row < rows; row++) {
            int stored = 0;
            for (int i = 0; i < vectors.length; i++) {
                Column column = columns.get(i);
                Object value =
                        HiddenColumn.isHidden(column)
                                ? locate(column, inlined.rowIds().get(row))
                                : Wire.parse(column, inlined.rows().get(row).get(stored++));
                SparkValues.append(vectors[i], column, value);
            }
        }
        batch = new ColumnarBatch(vectors, rows);
    }

    private static Object locate(Column locator, long rowId) {
        if (locator.equals(HiddenColumn.FILE)) {
            return null;
        }
        return locator.equals(HiddenColumn.FILE_ID) ? DataFile.INLINED : rowId;
    }

    @Override
    public boolean next() {
        isRead = !isRead;
        return isRead;
    }

    @Override
    public ColumnarBatch get() {
        return batch;
    }

    @Override
    public void close() {
        batch.close();
    }
}
