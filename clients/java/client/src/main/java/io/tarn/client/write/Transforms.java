package io.tarn.client.write;

import io.tarn.client.TarnException;
import io.tarn.client.model.PartitionKey;
import io.tarn.client.model.Type;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.value.Times;
import io.tarn.client.value.Wire;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;

/**
 * The partition transforms other than the identity, with the results that DuckDB gives in UTC.
 * spec/partition_transforms.json has the cases.
 */
public final class Transforms {
    private static final int HOURS = 24;
    private static final int WIDEST_SMALL_DECIMAL = 18;

    private Transforms() {}

    /** The function gives null for NULL, and for the infinities, which have no calendar parts. */
    public static Function<Object, Long> of(String transform, Type type) {
        int buckets = new PartitionKey(null, 0, transform).buckets();
        if (buckets > 0) {
            Function<Object, byte[]> input = hashInput(type);
            return value ->
                    value == null
                            ? null
                            : (long) (murmur3(input.apply(value)) & Integer.MAX_VALUE) % buckets;
        }
        LongUnaryOperator part = calendarPart(transform, type);
        if (type.kind() == Kind.DATE) {
            return value ->
                    value == null || Math.abs((Long) value) == Times.INFINITE_DATE
                            ? null
                            : part.applyAsLong((Long) value * HOURS);
        }
        long hour =
                3600
                        * switch (type.kind()) {
                            case TIMESTAMP, TIMESTAMP_S, TIMESTAMP_MS, TIMESTAMPTZ -> Times.MICROS;
                            case TIMESTAMP_NS -> Times.NANOS;
                            default -> throw unsupported(transform, type);
                        };
        // DuckDB 1.5 rounds nanoseconds towards 1970 before it takes a calendar part.
        long step =
                type.kind() == Kind.TIMESTAMP_NS && !transform.startsWith("epoch_")
                        ? Times.NANOS / Times.MICROS
                        : 1;
        return value ->
                value == null || Math.abs((Long) value) == Times.INFINITE_TIMESTAMP
                        ? null
                        : part.applyAsLong(Math.floorDiv((Long) value / step * step, hour));
    }

    /** The operator takes hours from 1970. */
    private static LongUnaryOperator calendarPart(String transform, Type type) {
        return switch (transform) {
            // DuckDB leaves the era out for this one type, so that 44 BC is 44.
            case "year" ->
                    type.kind() == Kind.TIMESTAMPTZ
                            ? hours -> Math.max(date(hours).getYear(), 1 - date(hours).getYear())
                            : hours -> date(hours).getYear();
            case "month" -> hours -> date(hours).getMonthValue();
            case "day" -> hours -> date(hours).getDayOfMonth();
            case "hour" -> hours -> Math.floorMod(hours, HOURS);
            case "epoch_year" -> hours -> date(hours).getYear() - 1970L;
            case "epoch_month" ->
                    hours -> (date(hours).getYear() - 1970L) * 12 + date(hours).getMonthValue() - 1;
            case "epoch_day" -> hours -> Math.floorDiv(hours, HOURS);
            case "epoch_hour" -> hours -> hours;
            default -> throw unsupported(transform, type);
        };
    }

    private static LocalDate date(long hours) {
        return LocalDate.ofEpochDay(Math.floorDiv(hours, HOURS));
    }

    /**
     * Unlike Iceberg, DuckDB hashes UUIDs, unsigned integers and all 128-bit values as their text.
     */
    private static Function<Object, byte[]> hashInput(Type type) {
        return switch (type.kind()) {
            case VARCHAR, JSON, BLOB -> value -> (byte[]) value;
            case BOOLEAN -> value -> bytes((Boolean) value ? 1 : 0);
            case INT8,
                    INT16,
                    INT32,
                    INT64,
                    DATE,
                    TIME,
                    TIME_NS,
                    TIMESTAMP,
                    TIMESTAMP_NS,
                    TIMESTAMPTZ ->
                    value -> bytes((Long) value);
            case TIMESTAMP_S -> value -> bytes(coarse((Long) value, Times.MICROS));
            case TIMESTAMP_MS -> value -> bytes(coarse((Long) value, Times.MILLIS));
            case FLOAT32, FLOAT64 ->
                    value -> bytes(Double.doubleToLongBits(((Number) value).doubleValue() + 0.0));
            case UINT8, UINT16, UINT32, UINT64, INT128, UINT128, UUID ->
                    value -> Wire.format(type, value).getBytes(StandardCharsets.UTF_8);
            case DECIMAL ->
                    value -> {
                        if (type.precision() <= WIDEST_SMALL_DECIMAL) {
                            return bytes(((BigDecimal) value).unscaledValue().longValue());
                        }
                        String text = Wire.format(type, value);
                        return (type.precision() == type.scale()
                                        ? text.replaceFirst("0\\.", ".")
                                        : text)
                                .getBytes(StandardCharsets.UTF_8);
                    };
            default -> throw unsupported("bucket", type);
        };
    }

    private static long coarse(long micros, long step) {
        return Math.abs(micros) == Times.INFINITE_TIMESTAMP ? micros : micros / step;
    }

    private static byte[] bytes(long number) {
        return ByteBuffer.allocate(Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(number)
                .array();
    }

    /** The x86 32-bit variant, with seed 0. */
    static int murmur3(byte[] data) {
        int whole = data.length / Integer.BYTES;
        ByteBuffer blocks =
                ByteBuffer.wrap(Arrays.copyOf(data, (whole + 1) * Integer.BYTES))
                        .order(ByteOrder.LITTLE_ENDIAN);
        int state = 0;
        for (int i = 0; i <= whole; i++) {
            state ^= Integer.rotateLeft(blocks.getInt() * 0xCC9E2D51, 15) * 0x1B873593;
            if (i < whole) {
                state = Integer.rotateLeft(state, 13) * 5 + 0xE6546B64;
            }
        }
        state ^= data.length;
        state = (state ^ state >>> 16) * 0x85EBCA6B;
        state = (state ^ state >>> 13) * 0xC2B2AE35;
        return state ^ state >>> 16;
    }

    private static TarnException unsupported(String transform, Type type) {
        return TarnException.unsupported(
                "a column of type " + type + " cannot be partitioned by " + transform + " here");
    }
}
