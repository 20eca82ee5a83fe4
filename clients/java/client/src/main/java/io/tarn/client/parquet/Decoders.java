package io.tarn.client.parquet;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Type;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.value.Interval;
import io.tarn.client.value.Times;
import io.tarn.client.value.Values;
import io.tarn.client.value.Wire;
import io.tarn.client.value.ZonedTime;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.function.UnaryOperator;
import org.apache.parquet.schema.LogicalTypeAnnotation.Float16LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** Turns a primitive's raw values into those of a column, widening as DuckDB does. */
final class Decoders {
    private static final long DAY_NANOS = Times.DAY_SECONDS * Times.NANOS;
    private static final int UUID_BYTES = 16;

    private Decoders() {}

    static UnaryOperator<Object> of(PrimitiveType field, Column column) {
        Type stored = ParquetTypes.of(field);
        UnaryOperator<Object> decoder =
                switch (stored.kind()) {
                    case BLOB -> fromBytes(field, column);
                    case DATE, TIMESTAMP, TIMESTAMP_MS, TIMESTAMP_NS ->
                            fromInstant(stored.kind(), column.kind());
                    case TIME, TIME_NS -> fromTime(field, stored.kind(), column.kind());
                    case BOOLEAN ->
                            column.kind() == Kind.BOOLEAN
                                    ? raw -> raw
                                    : fromNumber(raw -> (Boolean) raw ? 1L : 0L, column);
                    default -> fromNumber(number(stored), column);
                };
        if (decoder == null) {
            throw new TarnException(
                    TarnException.UNREADABLE,
                    "column "
                            + column.name()
                            + " is "
                            + column.type()
                            + ", and the file has "
                            + field);
        }
        return raw -> {
            try {
                return decoder.apply(raw);
            } catch (ArithmeticException | NumberFormatException error) {
                throw Values.badValue(column, "a stored value", "it is out of range");
            }
        };
    }

    private static UnaryOperator<Object> number(Type stored) {
        return switch (stored.kind()) {
            case UINT8, UINT16, UINT32 -> raw -> Integer.toUnsignedLong((Integer) raw);
            case UINT64 -> raw -> new BigDecimal(Long.toUnsignedString((Long) raw));
            case DECIMAL ->
                    raw ->
                            raw instanceof byte[] bytes
                                    ? new BigDecimal(
                                            bytes.length == 0
                                                    ? BigInteger.ZERO
                                                    : new BigInteger(bytes),
                                            stored.scale())
                                    : BigDecimal.valueOf(
                                            ((Number) raw).longValue(), stored.scale());
            case FLOAT32, FLOAT64 -> raw -> raw;
            default -> raw -> ((Number) raw).longValue();
        };
    }

    private static UnaryOperator<Object> fromNumber(UnaryOperator<Object> number, Column column) {
        return switch (column.kind()) {
            case INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32 ->
                    raw -> {
                        Object value = number.apply(raw);
                        return checked(
                                column,
                                value instanceof Long
                                        ? value
                                        : (Object) exact(value).longValueExact());
                    };
            case UINT64, DECIMAL ->
                    raw ->
                            checked(
                                    column,
                                    exact(number.apply(raw)).setScale(column.type().scale()));
            // DuckDB stores these as doubles.
            case INT128, UINT128 ->
                    raw -> exact(number.apply(raw)).setScale(0, RoundingMode.HALF_EVEN);
            case FLOAT32 -> raw -> ((Number) number.apply(raw)).floatValue();
            case FLOAT64 -> raw -> ((Number) number.apply(raw)).doubleValue();
            default -> null;
        };
    }

    private static Object checked(Column column, Object value) {
        Values.check(column, value);
        return value;
    }

    private static BigDecimal exact(Object number) {
        if (number instanceof BigDecimal decimal) {
            return decimal;
        }
        return number instanceof Long integer
                ? BigDecimal.valueOf(integer)
                : new BigDecimal(((Number) number).doubleValue());
    }

    private static UnaryOperator<Object> fromBytes(PrimitiveType field, Column column) {
        return switch (column.kind()) {
            case VARCHAR, JSON, BLOB, GEOMETRY -> raw -> raw;
            case UUID -> field.getTypeLength() == UUID_BYTES ? raw -> raw : fromText(column);
            case TIME_NS -> fromText(column);
            case FLOAT32, FLOAT64 ->
                    field.getLogicalTypeAnnotation() instanceof Float16LogicalTypeAnnotation
                            ? fromNumber(raw -> halfFloat((byte[]) raw), column)
                            : null;
            case INTERVAL ->
                    field.getTypeLength() != Encoders.INTERVAL_BYTES
                            ? null
                            : raw -> {
                                ByteBuffer parts =
                                        ByteBuffer.wrap((byte[]) raw)
                                                .order(ByteOrder.LITTLE_ENDIAN);
                                return new Interval(
                                        parts.getInt(),
                                        parts.getInt(),
                                        Integer.toUnsignedLong(parts.getInt()) * Times.MILLIS);
                            };
            default -> null;
        };
    }

    private static float halfFloat(byte[] bytes) {
        short bits = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getShort();
        int exponent = bits >> 10 & 0x1F;
        int fraction = bits & 0x3FF;
        float magnitude =
                switch (exponent) {
                    case 0 -> Math.scalb((float) fraction, -24);
                    case 0x1F -> fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
                    default -> Math.scalb((float) (fraction + 0x400), exponent - 25);
                };
        return bits < 0 ? -magnitude : magnitude;
    }

    private static UnaryOperator<Object> fromText(Column column) {
        return raw -> Wire.parse(column, new String((byte[]) raw, StandardCharsets.UTF_8));
    }

    private static UnaryOperator<Object> fromTime(PrimitiveType field, Kind stored, Kind wanted) {
        long nanos =
                field.getPrimitiveTypeName() == PrimitiveTypeName.INT32
                        ? Times.MICROS
                        : stored == Kind.TIME ? Times.MILLIS : 1;
        return switch (wanted) {
            case TIME -> raw -> ((Number) raw).longValue() * nanos / Times.MILLIS;
            case TIME_NS -> raw -> ((Number) raw).longValue() * nanos;
            case TIMETZ ->
                    raw -> new ZonedTime(((Number) raw).longValue() * nanos / Times.MILLIS, 0);
            default -> null;
        };
    }

    private static UnaryOperator<Object> fromInstant(Kind stored, Kind wanted) {
        long from = nanosInTick(stored);
        long to = nanosInTick(wanted);
        if (to == 0) {
            return null;
        }
        long storedInfinity = stored == Kind.DATE ? Times.INFINITE_DATE : Times.INFINITE_TIMESTAMP;
        long infinity = wanted == Kind.DATE ? Times.INFINITE_DATE : Times.INFINITE_TIMESTAMP;
        boolean isCoarse = wanted == Kind.TIMESTAMP_S || wanted == Kind.TIMESTAMP_MS;
        return raw -> {
            long ticks = ((Number) raw).longValue();
            if (Math.abs(ticks) == storedInfinity) {
                return Long.signum(ticks) * infinity;
            }
            if (from >= to) {
                ticks = Math.multiplyExact(ticks, from / to);
            } else if (wanted == Kind.DATE) {
                ticks = Math.floorDiv(ticks, to / from);
            } else {
                ticks =
                        Math.addExact(ticks, isCoarse ? Long.signum(ticks) * (to / from / 2) : 0)
                                / (to / from);
            }
            return isCoarse ? Math.multiplyExact(ticks, to / Times.MILLIS) : ticks;
        };
    }

    private static long nanosInTick(Kind kind) {
        return switch (kind) {
            case DATE -> DAY_NANOS;
            case TIMESTAMP_S -> Times.NANOS;
            case TIMESTAMP_MS -> Times.MICROS;
            case TIMESTAMP, TIMESTAMPTZ -> Times.MILLIS;
            case TIMESTAMP_NS -> 1;
            default -> 0;
        };
    }
}
