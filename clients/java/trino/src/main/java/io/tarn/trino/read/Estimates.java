package io.tarn.trino.read;

import io.tarn.client.TarnClient;
import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Scan;
import io.tarn.client.value.ColumnSummary;
import io.tarn.client.value.Values;
import io.tarn.trino.FieldHandle;
import io.tarn.trino.TableHandle;
import io.tarn.trino.value.Domains;
import io.tarn.trino.value.Scalars;
import io.tarn.trino.value.TrinoTypes;
import io.trino.spi.statistics.ColumnStatistics;
import io.trino.spi.statistics.DoubleRange;
import io.trino.spi.statistics.Estimate;
import io.trino.spi.statistics.StatsUtil;
import io.trino.spi.statistics.TableStatistics;
import io.trino.spi.type.Type;
import java.util.List;

/** What the optimiser learns from a plan. */
public final class Estimates {
    private Estimates() {}

    public static TableStatistics of(TarnClient client, TableHandle handle) {
        List<Column> bounded =
                handle.columns().stream()
                        .filter(column -> Values.isOrdered(column.type()))
                        .toList();
        Scan scan =
                client.plan(handle.table(), Domains.toFilter(handle.predicate()), bounded, bounded);
        long live = scan.rowCount();
        TableStatistics.Builder statistics =
                TableStatistics.builder().setRowCount(Estimate.of(live));
        long stored = scan.summary().recordsPlanned() + scan.inlined().rowIds().size();
        for (Column column : stored == 0 ? List.<Column>of() : bounded) {
            statistics.setColumnStatistics(
                    FieldHandle.of(column),
                    ofColumn(column, ColumnSummary.of(scan, column), stored, live));
        }
        return statistics.build();
    }

    private static ColumnStatistics ofColumn(
            Column column, ColumnSummary summary, long storedRows, long liveRows) {
        ColumnStatistics.Builder statistics = ColumnStatistics.builder();
        double nulls =
                summary.nulls() == null ? 0 : Math.min(1, (double) summary.nulls() / storedRows);
        if (summary.nulls() != null) {
            statistics.setNullsFraction(Estimate.of(nulls));
        }
        if (summary.min() != null) {
            Type type = TrinoTypes.toTrino(column);
            double min = number(column, type, summary.min());
            double max = number(column, type, summary.max());
            if (Double.isFinite(min) && Double.isFinite(max)) {
                statistics.setRange(new DoubleRange(min, max));
                // The lake has no counts of distinct values. Without any, Trino would not reorder
                // joins.
                double steps =
                        column.type().isFloat() && min < max
                                ? liveRows
                                : (max - min) * Math.pow(10, column.type().scale()) + 1;
                statistics.setDistinctValuesCount(
                        Estimate.of(Math.min(steps, Math.ceil(liveRows * (1 - nulls)))));
            }
        }
        return statistics.build();
    }

    /** NaN for a type that the optimiser does not take as a number. */
    private static double number(Column column, Type type, Object value) {
        try {
            return StatsUtil.toStatsRepresentation(type, Scalars.toTrino(column, type, value))
                    .orElse(Double.NaN);
        } catch (TarnException beyondTrino) {
            return Double.NaN;
        }
    }
}
