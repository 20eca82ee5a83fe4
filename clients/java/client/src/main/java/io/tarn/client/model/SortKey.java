package io.tarn.client.model;

import java.io.Serializable;
import java.util.Locale;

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

    /** As {@code set_sorting} takes it. */
    @Override
    public String toString() {
        return expression
                + (isDescending() ? " DESC" : " ASC")
                + (hasNullsFirst() ? " NULLS FIRST" : " NULLS LAST");
    }
}
