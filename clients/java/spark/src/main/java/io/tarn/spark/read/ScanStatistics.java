package io.tarn.spark.read;

import io.tarn.client.model.Column;
import io.tarn.client.model.Scan;
import io.tarn.client.model.Table;
import io.tarn.client.value.ColumnSummary;
import io.tarn.spark.value.SparkTypes;
import io.tarn.spark.value.SparkValues;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.colstats.ColumnStatistics;
import org.apache.spark.sql.types.StructType;

/**
 * What the optimiser learns from a plan. The size is that of the rows in memory, which is what a
 * broadcast needs.
 */
record ScanStatistics(
        OptionalLong sizeInBytes,
        OptionalLong numRows,
        Map<NamedReference, ColumnStatistics> columnStats)
        implements Statistics {
    private record Bounds(Optional<Object> min, Optional<Object> max, OptionalLong nullCount)
            implements ColumnStatistics {}

    static ScanStatistics of(Table table, Scan plan, StructType schema, List<Column> bounded) {
        Map<NamedReference, ColumnStatistics> columns = new HashMap<>();
        for (Column column : bounded) {
            ColumnSummary summary = ColumnSummary.of(plan, column);
            columns.put(
                    SparkTypes.reference(column),
                    new Bounds(
                            Optional.ofNullable(summary.min())
                                    .map(value -> SparkValues.toSpark(column, value)),
                            Optional.ofNullable(summary.max())
                                    .map(value -> SparkValues.toSpark(column, value)),
                            summary.nulls() == null
                                    ? OptionalLong.empty()
                                    : OptionalLong.of(summary.nulls())));
        }
        long rows = plan.rowCount();
        // Spark takes any text to be 20 bytes long, and the files may show that it is more.
        double share = (double) schema.size() / table.columns().size();
        double bytes =
                Math.max(
                        (double) rows * Math.max(1, schema.defaultSize()),
                        share * plan.summary().bytesPlanned());
        return new ScanStatistics(OptionalLong.of((long) bytes), OptionalLong.of(rows), columns);
    }

    /**
     * Spark estimates by the ranges of numbers and times, and cannot do so with an infinite float.
     */
    static boolean takesBounds(Column column) {
        return switch (column.kind()) {
            case INT8,
                    INT16,
                    INT32,
                    INT64,
                    UINT8,
                    UINT16,
                    UINT32,
                    UINT64,
                    DECIMAL,
                    DATE,
                    TIMESTAMP,
                    TIMESTAMPTZ ->
                    true;
            default -> false;
        };
    }
}
