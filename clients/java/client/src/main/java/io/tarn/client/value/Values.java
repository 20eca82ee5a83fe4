package io.tarn.client.value;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import io.tarn.client.Json;
import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Type;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Compares scalar values, and checks that they fit their types. */
public final class Values {
    /** The start of the first day that DuckDB's timestamps have in full. */
    private static final long EARLIEST_MICROS = -9_223_372_022_400_000_000L;

    private static final long EARLIEST_NANOS = -9_223_286_400_000_000_000L;
    private static final int LONGEST_QUOTE = 100;
    private static final ObjectReader JSON =
            Json.MAPPER.reader().with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    private Values() {}

    /** Whether {@link #compare} takes the type's values, and Tarn prunes by them. */
    public static boolean isOrdered(Type type) {
        return switch (type.kind()) {
            case TIMETZ, INTERVAL, JSON, GEOMETRY, VARIANT, NULL, LIST, MAP, STRUCT, UNKNOWN ->
                    false;
            default -> true;
        };
    }

    /** DuckDB's order: bytes without sign, both zeros equal, and NaN above every number. */
    public static int compare(Object left, Object right) {
        if (left instanceof Long number) {
            return number.compareTo((Long) right);
        }
        if (left instanceof byte[] bytes) {
            return Arrays.compareUnsigned(bytes, (byte[]) right);
        }
        if (left instanceof BigDecimal number) {
            return number.compareTo((BigDecimal) right);
        }
        if (left instanceof Boolean truth) {
            return truth.compareTo((Boolean) right);
        }
        return Double.compare(
                ((Number) left).doubleValue() + 0.0, ((Number) right).doubleValue() + 0.0);
    }

    /**
     * Why the type cannot hold the scalar, or null if it can. An engine's type may be the wider
     * one.
     */
    public static String problem(Type type, Object value) {
        return switch (type.kind()) {
            case UINT8 -> unless((Long) value >>> Byte.SIZE == 0, "it is out of range");
            case UINT16 -> unless((Long) value >>> Short.SIZE == 0, "it is out of range");
            case UINT32 -> unless((Long) value >>> Integer.SIZE == 0, "it is out of range");
            case UINT64 ->
                    unless(
                            ((BigDecimal) value).toBigInteger().shiftRight(Long.SIZE).signum() == 0,
                            "it is out of range");
            case UINT128 -> unless(((BigDecimal) value).signum() >= 0, "it is out of range");
            case DECIMAL ->
                    unless(
                            ((BigDecimal) value).precision() <= type.precision(),
                            "it is out of range");
            case DATE ->
                    unless(Math.abs((Long) value) <= Times.INFINITE_DATE, "it is out of range");
            case TIMESTAMP, TIMESTAMPTZ -> timestampProblem((Long) value, EARLIEST_MICROS, 1);
            case TIMESTAMP_MS -> timestampProblem((Long) value, EARLIEST_MICROS, Times.MILLIS);
            case TIMESTAMP_S -> timestampProblem((Long) value, EARLIEST_MICROS, Times.MICROS);
            case TIMESTAMP_NS -> timestampProblem((Long) value, EARLIEST_NANOS, 1);
            case VARCHAR -> unless(isUtf8((byte[]) value), "it is not UTF-8");
            case JSON -> unless(isUtf8((byte[]) value) && isJson((byte[]) value), "it is not JSON");
            default -> null;
        };
    }

    /** Refuses a scalar that the column cannot hold. */
    public static void check(Column column, Object value) {
        String problem = problem(column.type(), value);
        if (problem != null) {
            throw badValue(column, Wire.format(column.type(), value), problem);
        }
    }

    public static TarnException badValue(Column column, String value, String problem) {
        String shown =
                value.length() > LONGEST_QUOTE ? value.substring(0, LONGEST_QUOTE) + "..." : value;
        return new TarnException(
                TarnException.BAD_VALUE,
                shown
                        + " does not fit column "
                        + column.name()
                        + ", of type "
                        + column.type()
                        + ": "
                        + problem);
    }

    private static String unless(boolean fits, String problem) {
        return fits ? null : problem;
    }

    private static String timestampProblem(long ticks, long earliest, long step) {
        if (Math.abs(ticks) == Times.INFINITE_TIMESTAMP) {
            return null;
        }
        return ticks < earliest
                ? "it is out of range"
                : unless(ticks % step == 0, "it is more precise than the type");
    }

    private static boolean isUtf8(byte[] text) {
        int bits = 0;
        for (byte part : text) {
            bits |= part;
        }
        try {
            return bits >= 0
                    || StandardCharsets.UTF_8
                            .newDecoder()
                            .decode(ByteBuffer.wrap(text))
                            .hasRemaining();
        } catch (CharacterCodingException malformed) {
            return false;
        }
    }

    private static boolean isJson(byte[] text) {
        try {
            return !JSON.readTree(new String(text, StandardCharsets.UTF_8)).isMissingNode();
        } catch (IOException malformed) {
            return false;
        }
    }
}
