package io.tarn.client.model;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * A table as of {@code snapshot}. {@code table} is its name as in SQL, and {@code path} its folder.
 * One that is yet to be made has no id and no snapshot. An entry of a list has only its id and
 * names.
 */
public record Table(
        Snapshot snapshot,
        Long id,
        String uuid,
        String schema,
        String name,
        String table,
        String path,
        String comment,
        List<Column> columns,
        Long partitionId,
        List<PartitionKey> partitionBy,
        List<SortKey> sortBy,
        Map<String, String> options)
        implements Serializable {

    public Table {
        columns = Objects.requireNonNullElse(columns, List.of());
        partitionBy = Objects.requireNonNullElse(partitionBy, List.of());
        sortBy = Objects.requireNonNullElse(sortBy, List.of());
        options = Objects.requireNonNullElse(options, Map.of());
    }

    public Table at(Snapshot other) {
        return new Table(
                other,
                id,
                uuid,
                schema,
                name,
                table,
                path,
                comment,
                columns,
                partitionId,
                partitionBy,
                sortBy,
                options);
    }

    public Optional<Column> column(int columnId) {
        return columns.stream().filter(column -> column.id() == columnId).findFirst();
    }

    public String option(String option, String otherwise) {
        return options.getOrDefault(option, otherwise);
    }

    /**
     * The order that new files should have: the sort keys up to the first that is not a plain
     * column.
     */
    public List<SortKey> insertOrder() {
        List<SortKey> keys = new ArrayList<>();
        for (SortKey key :
                option("sort_on_insert", "true").equals("true") ? sortBy : List.<SortKey>of()) {
            Optional<Column> column = key.find(columns);
            if (column.isEmpty()) {
                break;
            }
            keys.add(
                    new SortKey(
                            key.expression(), column.get().id(), key.direction(), key.nullOrder()));
        }
        return keys;
    }
}
