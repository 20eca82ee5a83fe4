package io.tarn.client.value;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Type;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Values to and from the API's form, in which each scalar is text. */
public final class Wire {
    private static final HexFormat HEX = HexFormat.of();

    private Wire() {}

    /** A struct's fields are found by name, so the column may have fewer than the value. */
    public static Object parse(Column column, Object wire) {
        if (wire == null) {
            return null;
        }
        List<Object> parts = new ArrayList<>();
        switch (column.kind()) {
            case STRUCT ->
                    column.children()
                            .forEach(
                                    field ->
                                            parts.add(
                                                    parse(
                                                            field,
                                                            ((Map<?, ?>) wire).get(field.name()))));
            case LIST -> ((List<?>) wire).forEach(item -> parts.add(parse(column.child(0), item)));
            case MAP -> {
                for (Object entry : (List<?>) wire) {
                    List<?> pair = (List<?>) entry;
                    parts.add(
                            Arrays.asList(
                                    parse(column.child(0), pair.get(0)),
                                    parse(column.child(1), pair.get(1))));
                }
            }
            default -> {
                try {
                    return parseScalar(column.type(), (String) wire);
                } catch (IllegalArgumentException | ArithmeticException | DateTimeException error) {
                    throw Values.badValue(column, "'" + wire + "'", error.getMessage());
                }
            }
        }
        return parts;
    }

    private static Object parseScalar(Type type, String text) {
        return switch (type.kind()) {
            case BOOLEAN -> parseBoolean(text);
            case INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32 -> Long.valueOf(text.strip());
            case UINT64, INT128, UINT128, DECIMAL ->
                    new BigDecimal(text.strip()).setScale(type.scale());
            case FLOAT32 -> Float.valueOf(javaFloat(text));
            case FLOAT64 -> Double.valueOf(javaFloat(text));
            case DATE -> Times.parseDate(text);
            case TIME -> Times.parseTime(text, Times.MICROS);
            case TIME_NS -> Times.parseTime(text, Times.NANOS);
            case TIMETZ -> Times.parseZonedTime(text);
            case TIMESTAMP, TIMESTAMP_S, TIMESTAMP_MS, TIMESTAMPTZ ->
                    Times.parseTimestamp(text, Times.MICROS);
            case TIMESTAMP_NS -> Times.parseTimestamp(text, Times.NANOS);
            case INTERVAL -> Interval.parse(text);
            case VARCHAR, JSON -> text.getBytes(StandardCharsets.UTF_8);
            case BLOB, GEOMETRY -> HEX.parseHex(text);
            case UUID -> parseUuid(text);
            case VARIANT -> Variant.split(HEX.parseHex(text));
            case NULL, LIST, MAP, STRUCT, UNKNOWN ->
                    throw new IllegalArgumentException("that type has no text");
        };
    }

    /** Takes a scalar. */
    public static String format(Type type, Object value) {
        if (value == null) {
            return null;
        }
        return switch (type.kind()) {
            case BOOLEAN, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, TIMETZ, INTERVAL ->
                    value.toString();
            case UINT64, INT128, UINT128, DECIMAL -> ((BigDecimal) value).toPlainString();
            case FLOAT32, FLOAT64 ->
                    value.toString().toLowerCase(Locale.ROOT).replace("infinity", "inf");
            case DATE -> Times.formatDate((Long) value);
            case TIME -> Times.formatTime((Long) value, Times.MICROS);
            case TIME_NS -> Times.formatTime((Long) value, Times.NANOS);
            case TIMESTAMP, TIMESTAMP_S, TIMESTAMP_MS ->
                    Times.formatTimestamp((Long) value, Times.MICROS, "");
            case TIMESTAMPTZ -> Times.formatTimestamp((Long) value, Times.MICROS, "+00");
            case TIMESTAMP_NS -> Times.formatTimestamp((Long) value, Times.NANOS, "");
            case VARCHAR, JSON -> new String((byte[]) value, StandardCharsets.UTF_8);
            case BLOB, GEOMETRY -> HEX.withUpperCase().formatHex((byte[]) value);
            case UUID ->
                    new StringBuilder(HEX.formatHex((byte[]) value))
                            .insert(20, '-')
                            .insert(16, '-')
                            .insert(12, '-')
                            .insert(8, '-')
                            .toString();
            case VARIANT, NULL, LIST, MAP, STRUCT, UNKNOWN ->
                    throw TarnException.unsupported(
                            "a value of type "
                                    + type
                                    + " cannot be a default or a partition value");
        };
    }

    private static boolean parseBoolean(String text) {
        return switch (text.strip().toLowerCase(Locale.ROOT)) {
            case "true", "t", "1" -> true;
            case "false", "f", "0" -> false;
            default -> throw new IllegalArgumentException("write true or false");
        };
    }

    private static String javaFloat(String text) {
        return switch (text.strip().toLowerCase(Locale.ROOT)) {
            case "nan", "-nan" -> "NaN";
            case "inf", "+inf", "infinity" -> "Infinity";
            case "-inf", "-infinity" -> "-Infinity";
            default -> text;
        };
    }

    private static byte[] parseUuid(String text) {
        String digits = text.strip().replace("-", "");
        if (!digits.matches("\\p{XDigit}{32}")) {
            throw new IllegalArgumentException("a UUID has 32 hexadecimal digits");
        }
        return HEX.parseHex(digits);
    }
}
