package io.tarn.client.value;

import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Scan;
import java.util.ArrayList;
import java.util.List;

/**
 * What a scan says of one column, for an optimiser. Deleted rows count. What is unknown is null.
 */
public record ColumnSummary(Object min, Object max, Long nulls) {
    /** The scan must have the column, and its bounds. */
    public static ColumnSummary of(Scan scan, Column column) {
        List<Object> candidates = new ArrayList<>();
        boolean isBounded = true;
        Long nulls = 0L;
        for (DataFile file : scan.files()) {
            DataFile.Bounds bounds = file.stats().get(column.name());
            nulls =
                    nulls == null || bounds == null || bounds.nullCount() == null
                            ? null
                            : nulls + bounds.nullCount();
            if (bounds != null && bounds.min() != null && bounds.max() != null) {
                candidates.addAll(
                        List.of(
                                Wire.parse(column, bounds.min()),
                                Wire.parse(column, bounds.max())));
            } else {
                isBounded &= bounds != null && Long.valueOf(0).equals(bounds.valueCount());
            }
        }
        int index = scan.columns().stream().map(Column::id).toList().indexOf(column.id());
        for (List<Object> row : scan.inlined().rows()) {
            if (row.get(index) != null) {
                candidates.add(Wire.parse(column, row.get(index)));
            } else if (nulls != null) {
                nulls++;
            }
        }
        if (!isBounded || candidates.isEmpty()) {
            return new ColumnSummary(null, null, nulls);
        }
        candidates.sort(Values::compare);
        return new ColumnSummary(candidates.get(0), candidates.get(candidates.size() - 1), nulls);
    }
}
