package io.tarn.trino.value;

import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.value.Times;
import io.tarn.client.value.Values;
import io.tarn.client.value.Variant;
import io.tarn.client.value.Wire;
import io.tarn.client.value.ZonedTime;
import io.trino.spi.type.DateTimeEncoding;
import io.trino.spi.type.DecimalType;
import io.trino.spi.type.Int128;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.LongTimestampWithTimeZone;
import io.trino.spi.type.TimeZoneKey;
import io.trino.spi.type.Type;
import java.math.BigDecimal;
import java.math.BigInteger;

/**
 * Trino's native scalars, of the types that {@link TrinoTypes} gives, to and from the client
 * library's. None is NULL.
 */
public final class Scalars {
    /** Trino packs a zone into the same 64 bits as the milliseconds. */
    private static final long LAST_ZONED_MILLIS = (1L << 51) - 1;

    private static final long PICOS_IN_MICRO = 1_000_000;
    private static final long PICOS_IN_NANO = 1_000;
    private static final int MINUTE_SECONDS = 60;

    private Scalars() {}

    public static Object toTrino(Column column, Type type, Object value) {
        return switch (column.kind()) {
            case FLOAT32 -> (long) Float.floatToRawIntBits((Float) value);
            case DECIMAL, UINT64, INT128, UINT128 ->
                    decimal(column, (DecimalType) type, (BigDecimal) value);
            case TIME -> withinDay(column, value, (Long) value) * PICOS_IN_MICRO;
            case TIME_NS -> {
                withinDay(column, value, (Long) value / Times.MILLIS);
                yield (Long) value * PICOS_IN_NANO;
            }
            case TIMETZ -> zonedTime(column, (ZonedTime) value);
            case TIMESTAMP_S, TIMESTAMP_MS -> (Long) value / step(column) * step(column);
            case TIMESTAMP_NS ->
                    new LongTimestamp(
                            Math.floorDiv((Long) value, Times.MILLIS),
                            (int) (Math.floorMod((Long) value, Times.MILLIS) * PICOS_IN_NANO));
            case TIMESTAMPTZ -> instant(column, (Long) value);
            case INTERVAL -> Slices.utf8Slice(value.toString());
            case VARCHAR, JSON, BLOB, GEOMETRY, UUID -> Slices.wrappedBuffer((byte[]) value);
            case VARIANT -> Variants.toTrino((Variant) value);
            default -> value;
        };
    }

    /** The result shares no memory with the value. */
    public static Object toLake(Column column, Type type, Object value) {
        return switch (column.kind()) {
            case FLOAT32 -> Float.intBitsToFloat(((Long) value).intValue());
            case DECIMAL, UINT64, INT128, UINT128 ->
                    value instanceof Int128 wide
                            ? new BigDecimal(wide.toBigInteger(), ((DecimalType) type).getScale())
                            : BigDecimal.valueOf((Long) value, ((DecimalType) type).getScale());
            case TIME -> (Long) value / PICOS_IN_MICRO;
            case TIME_NS -> (Long) value / PICOS_IN_NANO;
            case TIMETZ ->
                    new ZonedTime(
                            DateTimeEncoding.unpackTimeNanos((Long) value) / Times.MILLIS,
                            DateTimeEncoding.unpackOffsetMinutes((Long) value) * MINUTE_SECONDS);
            case TIMESTAMP_S, TIMESTAMP_MS ->
                    Math.abs((Long) value) > Times.INFINITE_TIMESTAMP - step(column)
                            ? (Object) infinity((Long) value)
                            : value;
            case TIMESTAMP_NS -> nanos(column, (LongTimestamp) value);
            case TIMESTAMPTZ -> micros((LongTimestampWithTimeZone) value);
            case INTERVAL, NULL, UNKNOWN -> Wire.parse(column, ((Slice) value).toStringUtf8());
            case VARCHAR, JSON, BLOB, GEOMETRY, UUID -> ((Slice) value).getBytes();
            case VARIANT -> Variants.toLake((io.trino.spi.variant.Variant) value);
            default -> value;
        };
    }

    /** In microseconds. */
    private static long step(Column column) {
        return column.kind() == Kind.TIMESTAMP_S ? Times.MICROS : Times.MILLIS;
    }

    private static long infinity(long sign) {
        return Long.signum(sign) * Times.INFINITE_TIMESTAMP;
    }

    private static Object decimal(Column column, DecimalType type, BigDecimal value) {
        if (value.precision() > type.getPrecision()) {
            throw beyond(column, value);
        }
        return type.isShort()
                ? (Object) value.unscaledValue().longValueExact()
                : Int128.valueOf(value.unscaledValue());
    }

    /** DuckDB also has the time 24:00. */
    private static long withinDay(Column column, Object value, long micros) {
        if (micros >= Times.DAY_MICROS) {
            throw beyond(column, value);
        }
        return micros;
    }

    private static long zonedTime(Column column, ZonedTime time) {
        if (time.offsetSeconds() % MINUTE_SECONDS != 0) {
            throw beyond(column, time);
        }
        return DateTimeEncoding.packTimeWithTimeZone(
                withinDay(column, time, time.micros()) * Times.MILLIS,
                time.offsetSeconds() / MINUTE_SECONDS);
    }

    private static LongTimestampWithTimeZone instant(Column column, long micros) {
        if (Math.abs(micros) == Times.INFINITE_TIMESTAMP) {
            return LongTimestampWithTimeZone.fromEpochMillisAndFraction(
                    Long.signum(micros) * LAST_ZONED_MILLIS, 0, TimeZoneKey.UTC_KEY);
        }
        long millis = Math.floorDiv(micros, Times.MILLIS);
        if (Math.abs(millis) >= LAST_ZONED_MILLIS) {
            throw beyond(column, micros);
        }
        return LongTimestampWithTimeZone.fromEpochMillisAndFraction(
                millis,
                (int) (Math.floorMod(micros, Times.MILLIS) * PICOS_IN_MICRO),
                TimeZoneKey.UTC_KEY);
    }

    private static long micros(LongTimestampWithTimeZone instant) {
        long millis = instant.getEpochMillis();
        return Math.abs(millis) >= LAST_ZONED_MILLIS
                ? infinity(millis)
                : millis * Times.MILLIS + instant.getPicosOfMilli() / PICOS_IN_MICRO;
    }

    private static long nanos(Column column, LongTimestamp timestamp) {
        BigInteger nanos =
                BigInteger.valueOf(timestamp.getEpochMicros())
                        .multiply(BigInteger.valueOf(Times.MILLIS))
                        .add(BigInteger.valueOf(timestamp.getPicosOfMicro() / PICOS_IN_NANO));
        if (nanos.abs().bitLength() >= Long.SIZE) {
            throw Values.badValue(column, timestamp.toString(), "it is out of range");
        }
        return nanos.longValue();
    }

    private static TarnException beyond(Column column, Object value) {
        return Values.badValue(
                column,
                Wire.format(column.type(), value),
                "Trino reads it as " + TrinoTypes.toTrino(column).getDisplayName());
    }
}
