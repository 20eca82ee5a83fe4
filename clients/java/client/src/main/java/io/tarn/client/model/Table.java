package io.tarn.client.model;

import io.tarn.client.TarnException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * A table as of {@code snapshot}. {@code table} is its name as in SQL, and {@code path} its folder.
 * One that is yet to be made has no id and no snapshot. An entry of a list has only its id and
 * names.
 *
 * @param options those that are set on the table, its schema or the lake
 * @param effectiveOptions what a writer goes by: the same, with Tarn's defaults for those not set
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
        Map<String, String> options,
        Map<String, String> effectiveOptions)
        implements Serializable {

    public Table {
        columns = Objects.requireNonNullElse(columns, List.of());
        partitionBy = Objects.requireNonNullElse(partitionBy, List.of());
        sortBy = Objects.requireNonNullElse(sortBy, List.of());
        options = Objects.requireNonNullElse(options, Map.of());
        effectiveOptions = Objects.requireNonNullElse(effectiveOptions, Map.of());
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
                options,
                effectiveOptions);
    }

    public Optional<Column> column(int columnId) {
        return columns.stream().filter(column -> column.id() == columnId).findFirst();
    }

    /** The value of an option that has a default. */
    public String option(String option) {
        String value = effectiveOptions.get(option);
        if (value == null) {
            throw TarnException.unsupported(
                    "Tarn did not say what "
                            + option
                            + " is, so it is older than this client; upgrade it");
        }
        return value;
    }

    /**
     * The order that new files should have: the sort keys up to the first that is not a plain
     * column.
     */
    public List<SortKey> insertOrder() {
        return option("sort_on_insert").equals("true")
                ? sortBy.stream().takeWhile(key -> key.columnId() != null).toList()
                : List.of();
    }
}
