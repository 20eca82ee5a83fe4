package io.tarn.trino;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.value.Values;
import io.tarn.client.value.Wire;
import io.tarn.trino.value.Scalars;
import io.tarn.trino.value.TrinoTypes;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Columns' defaults, which Trino gives and takes as the text of a literal. */
public final class Defaults {
    private static final Pattern QUOTED = Pattern.compile("\\w* ?'(.*)'", Pattern.DOTALL);
    private static final Pattern ZONED = Pattern.compile(".*:[\\d.]+ ?[-+\\p{Alpha}].*");

    private Defaults() {}

    /** Null for NULL. Tarn checks the text against the column's type. */
    static String toLake(Column column, String literal) {
        if (literal.equalsIgnoreCase("null")) {
            return null;
        }
        Matcher quoted = QUOTED.matcher(literal);
        String text = quoted.matches() ? quoted.group(1).replace("''", "'") : literal;
        if (column.kind() == Kind.TIMESTAMPTZ && !ZONED.matcher(text).matches()) {
            throw Values.badValue(
                    column,
                    literal,
                    "a default outlives the session, so it needs a zone of its own");
        }
        return text;
    }

    /** Empty if there is none, or none that is a literal in Trino. */
    static Optional<String> toTrino(Column column) {
        if (column.defaultIsExpression()
                || column.type().isNested()
                || !(column.defaultValue() instanceof String text)
                || !fits(column, text)) {
            return Optional.empty();
        }
        String quoted = "'" + text.replace("'", "''") + "'";
        return Optional.ofNullable(
                switch (column.kind()) {
                    case BOOLEAN, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32 -> text;
                    case UINT64, INT128, UINT128, DECIMAL -> "DECIMAL " + quoted;
                    case FLOAT32 -> "REAL '" + Wire.parse(column, text) + "'";
                    case FLOAT64 -> "DOUBLE '" + Wire.parse(column, text) + "'";
                    case VARCHAR, JSON, INTERVAL -> quoted;
                    case BLOB -> "X" + quoted;
                    case UUID -> "UUID " + quoted;
                    case TIME, TIME_NS, TIMETZ -> "TIME " + quoted;
                    case DATE -> isOrdinaryDay(text) ? "DATE " + quoted : null;
                    case TIMESTAMP, TIMESTAMP_S, TIMESTAMP_MS, TIMESTAMP_NS, TIMESTAMPTZ ->
                            isOrdinaryDay(text) ? "TIMESTAMP " + quoted : null;
                    default -> null;
                });
    }

    /** Whether the column has a default that Trino cannot express, and so does not know of. */
    public static boolean isHidden(Column column) {
        return (column.defaultIsExpression() || column.defaultValue() != null)
                && toTrino(column).isEmpty();
    }

    /**
     * Trino reads every default of a table before an insert, so one that it cannot parse would make
     * every insert fail.
     */
    private static boolean fits(Column column, String text) {
        try {
            Scalars.toTrino(column, TrinoTypes.toTrino(column), Wire.parse(column, text));
            return true;
        } catch (TarnException badValue) {
            return false;
        }
    }

    private static boolean isOrdinaryDay(String text) {
        return text.matches("\\d{4}-[^(]*");
    }
}
