package io.tarn.client.value;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.PartitionKey;
import io.tarn.client.model.Table;
import io.tarn.client.model.Type.Kind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Draws conclusions about all rows of a file from its partition values in the catalog, without
 * reading it.
 */
public final class StoredPartitions {
    private StoredPartitions() {}

    /**
     * Whether every row matches, or none does. Empty if the filter needs more than the partition's
     * columns.
     */
    public static Optional<Boolean> decide(Table table, DataFile file, Filter filter) {
        Map<Integer, Object> known = new HashMap<>();
        for (int i = 0; isCurrent(table, file) && i < table.partitionBy().size(); i++) {
            PartitionKey key = table.partitionBy().get(i);
            if (key.isIdentity()) {
                read(table, key, file.partitionValues().get(i))
                        .ifPresent(found -> known.put(key.columnId(), found.value));
            }
        }
        if (!filter.terms().allMatch(term -> known.containsKey(term.leaf().id()))) {
            return Optional.empty();
        }
        return Optional.of(Boolean.TRUE.equals(filter.test(term -> known.get(term.leaf().id()))));
    }

    /**
     * The file's partition, spelled as this library spells it. Empty if the stored values cannot be
     * trusted, and the rows must be read.
     */
    public static Optional<List<String>> of(Table table, DataFile file) {
        if (!isCurrent(table, file)) {
            return Optional.empty();
        }
        List<String> partition = new ArrayList<>();
        for (int i = 0; i < table.partitionBy().size(); i++) {
            Optional<TypedValue> found =
                    read(table, table.partitionBy().get(i), file.partitionValues().get(i));
            if (found.isEmpty()) {
                return Optional.empty();
            }
            partition.add(Wire.format(found.get().column.type(), found.get().value));
        }
        return Optional.of(partition);
    }

    private record TypedValue(Column column, Object value) {}

    private static boolean isCurrent(Table table, DataFile file) {
        return file.partitionId() != null
                && file.partitionId().equals(table.partitionId())
                && file.partitionValues().size() == table.partitionBy().size();
    }

    /**
     * Empty where the stored text may not equal what this library would compute. DuckDB takes the
     * calendar parts of a zoned timestamp in its writer's zone, and spells blobs in its own way. A
     * float column may have been widened since. An import may keep a folder's spelling of NULL.
     */
    private static Optional<TypedValue> read(Table table, PartitionKey key, String text) {
        Column source = table.column(key.columnId()).orElse(null);
        if (source == null
                || "NULL".equalsIgnoreCase(text)
                || "__HIVE_DEFAULT_PARTITION__".equals(text)
                || !Values.isOrdered(source.type())
                || source.type().isFloat()
                || source.kind() == (key.isIdentity() ? Kind.BLOB : Kind.TIMESTAMPTZ)) {
            return Optional.empty();
        }
        Column column = key.isIdentity() ? source : Column.of(0, source.name(), Kind.INT64);
        try {
            return Optional.of(new TypedValue(column, Wire.parse(column, text)));
        } catch (TarnException foreignSpelling) {
            return Optional.empty();
        }
    }
}
