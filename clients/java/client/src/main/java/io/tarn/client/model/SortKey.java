package io.tarn.client.model;

import java.io.Serializable;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * {@code expression} is DuckDB's SQL. {@code columnId} is set where it is known to be just that
 * column.
 */
public record SortKey(String expression, Integer columnId, String direction, String nullOrder)
        implements Serializable {
    public boolean isDescending() {
        return direction.toUpperCase(Locale.ROOT).startsWith("DESC");
    }

    public boolean hasNullsFirst() {
        return nullOrder.toUpperCase(Locale.ROOT).endsWith("FIRST");
    }

    Optional<Column> find(List<Column> columns) {
        return columns.stream()
                .filter(
                        column ->
                                Names.same(column.name(), expression)
                                        || Names.same(Names.quote(column.name()), expression))
                .findFirst();
    }

    /** As {@code set_sorting} takes it. */
    @Override
    public String toString() {
        return expression
                + (isDescending() ? " DESC" : " ASC")
                + (hasNullsFirst() ? " NULLS FIRST" : " NULLS LAST");
    }
}
