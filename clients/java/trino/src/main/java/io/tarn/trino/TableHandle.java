package io.tarn.trino;

import io.tarn.client.model.Column;
import io.tarn.client.model.Table;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.predicate.TupleDomain;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A scan of a table, at the snapshot at which it was loaded.
 *
 * @param predicate leaves out files and row groups; Trino still tests each row
 * @param fields all that the scan may be asked for
 */
public record TableHandle(
        Table table,
        boolean isTimeTravel,
        TupleDomain<FieldHandle> predicate,
        Set<FieldHandle> fields)
        implements ConnectorTableHandle {
    static TableHandle of(Table table, boolean isTimeTravel) {
        return new TableHandle(
                table,
                isTimeTravel,
                TupleDomain.all(),
                Stream.concat(table.columns().stream(), Stream.of(FieldHandle.ROW_LOCATION))
                        .map(FieldHandle::of)
                        .collect(Collectors.toSet()));
    }

    /** The table's columns that hold the fields. */
    public List<Column> columns() {
        Set<Integer> ids =
                fields.stream().map(field -> field.top().id()).collect(Collectors.toSet());
        return table.columns().stream().filter(column -> ids.contains(column.id())).toList();
    }

    /** The predicate, narrowed by that of a join. */
    public TupleDomain<FieldHandle> narrowed(TupleDomain<ColumnHandle> more) {
        return predicate.intersect(
                more.transformKeys(FieldHandle.class::cast)
                        .filter((field, _) -> !field.isHidden()));
    }

    /** What EXPLAIN shows. */
    @Override
    public String toString() {
        return table.table()
                + "@"
                + table.snapshot().id()
                + (predicate.isAll()
                        ? ""
                        : " pruned by " + predicate.getDomains().map(Map::keySet).orElse(Set.of()));
    }
}
