package io.tarn.client.parquet;

import static org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit.MICROS;
import static org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit.MILLIS;
import static org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit.NANOS;
import static org.apache.parquet.schema.LogicalTypeAnnotation.intType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timeType;
import static org.apache.parquet.schema.LogicalTypeAnnotation.timestampType;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BINARY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT32;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT64;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.value.Interval;
import io.tarn.client.value.Times;
import io.tarn.client.value.Values;
import io.tarn.client.value.Wire;
import io.tarn.client.value.ZonedTime;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;
import org.apache.parquet.schema.Types;

/**
 * Chooses the Parquet type of each column, and converts values to it, such that DuckDB reads them
 * back unchanged. spec/parquet_types.json has the cases.
 */
public final class Encoders {
    /** The fields of a variant's group. They have no ids in the file. */
    public static final List<Column> VARIANT_PARTS =
            List.of(Column.of(0, "metadata", Kind.BLOB), Column.of(0, "value", Kind.BLOB));

    static final int INTERVAL_BYTES = 12;

    private static final int WIDE_BYTES = 16;
    private static final int INT32_DIGITS = 9;
    private static final int INT64_DIGITS = 18;
    private static final int MOST_DIGITS = 38;

    private Encoders() {}

    public static MessageType schema(List<Column> columns) {
        return new MessageType(
                "tarn",
                columns.stream().map(column -> field(column, Repetition.OPTIONAL)).toList());
    }

    private static Type field(Column column, Repetition repetition) {
        Types.GroupBuilder<GroupType> group = Types.buildGroup(repetition).id(column.id());
        switch (column.kind()) {
            case STRUCT ->
                    column.children()
                            .forEach(child -> group.addField(field(child, Repetition.OPTIONAL)));
            case LIST ->
                    group.as(LogicalTypeAnnotation.listType())
                            .addField(
                                    Types.repeatedGroup()
                                            .addField(field(column.child(0), Repetition.OPTIONAL))
                                            .named("list"));
            case MAP ->
                    group.as(LogicalTypeAnnotation.mapType())
                            .addField(
                                    Types.repeatedGroup()
                                            .addField(field(column.child(0), Repetition.REQUIRED))
                                            .addField(field(column.child(1), Repetition.OPTIONAL))
                                            .named("key_value"));
            case VARIANT ->
                    group.as(LogicalTypeAnnotation.variantType((byte) 1))
                            .addField(Types.required(BINARY).named("metadata"))
                            .addField(Types.required(BINARY).named("value"));
            default -> {
                Physical physical = physical(column);
                return Types.primitive(physical.type, repetition)
                        .length(physical.length)
                        .as(physical.annotation)
                        .id(column.id())
                        .named(column.name());
            }
        }
        return group.named(column.name());
    }

    private record Physical(PrimitiveTypeName type, LogicalTypeAnnotation annotation, int length) {
        Physical(PrimitiveTypeName type, LogicalTypeAnnotation annotation) {
            this(type, annotation, 0);
        }
    }

    private static Physical physical(Column column) {
        return switch (column.kind()) {
            case BOOLEAN -> new Physical(PrimitiveTypeName.BOOLEAN, null);
            case INT8 -> new Physical(INT32, intType(8, true));
            case INT16 -> new Physical(INT32, intType(16, true));
            case INT32, NULL -> new Physical(INT32, null);
            case INT64 -> new Physical(INT64, null);
            case UINT8 -> new Physical(INT32, intType(8, false));
            case UINT16 -> new Physical(INT32, intType(16, false));
            case UINT32 -> new Physical(INT32, intType(32, false));
            case UINT64 -> new Physical(INT64, intType(64, false));
            // DuckDB's own choice, a double, keeps only 53 bits.
            case INT128, UINT128 -> decimal(MOST_DIGITS, 0);
            case DECIMAL -> decimal(column.type().precision(), column.type().scale());
            case FLOAT32 -> new Physical(PrimitiveTypeName.FLOAT, null);
            case FLOAT64 -> new Physical(PrimitiveTypeName.DOUBLE, null);
            case DATE -> new Physical(INT32, LogicalTypeAnnotation.dateType());
            case TIME -> new Physical(INT64, timeType(false, MICROS));
            case TIMETZ -> new Physical(INT64, timeType(true, MICROS));
            case TIMESTAMP, TIMESTAMP_S -> new Physical(INT64, timestampType(false, MICROS));
            case TIMESTAMP_MS -> new Physical(INT64, timestampType(false, MILLIS));
            case TIMESTAMP_NS -> new Physical(INT64, timestampType(false, NANOS));
            case TIMESTAMPTZ -> new Physical(INT64, timestampType(true, MICROS));
            case INTERVAL ->
                    new Physical(
                            FIXED_LEN_BYTE_ARRAY,
                            LogicalTypeAnnotation.intervalType(),
                            INTERVAL_BYTES);
            // DuckDB reads Parquet's times in microseconds, and cannot widen those.
            case VARCHAR, TIME_NS -> new Physical(BINARY, LogicalTypeAnnotation.stringType());
            case JSON -> new Physical(BINARY, LogicalTypeAnnotation.jsonType());
            case BLOB -> new Physical(BINARY, null);
            case UUID ->
                    new Physical(
                            FIXED_LEN_BYTE_ARRAY, LogicalTypeAnnotation.uuidType(), WIDE_BYTES);
            case GEOMETRY, VARIANT, LIST, MAP, STRUCT, UNKNOWN ->
                    throw TarnException.unsupported(
                            "column "
                                    + column.name()
                                    + " has type "
                                    + column.type()
                                    + ", which only DuckDB can write");
        };
    }

    private static Physical decimal(int precision, int scale) {
        LogicalTypeAnnotation annotation = LogicalTypeAnnotation.decimalType(scale, precision);
        return precision > INT64_DIGITS
                ? new Physical(FIXED_LEN_BYTE_ARRAY, annotation, WIDE_BYTES)
                : new Physical(precision > INT32_DIGITS ? INT64 : INT32, annotation);
    }

    /**
     * The raw value of a scalar that is not NULL. Refuses one that the column, or Parquet, cannot
     * hold.
     */
    public static Object encode(Column column, Object value) {
        Values.check(column, value);
        return switch (column.kind()) {
            case INT8, INT16, INT32, UINT8, UINT16, UINT32, DATE -> ((Long) value).intValue();
            case UINT64 -> ((BigDecimal) value).longValue();
            case INT128, UINT128 -> unscaled((BigDecimal) value, MOST_DIGITS);
            case DECIMAL -> unscaled((BigDecimal) value, column.type().precision());
            case TIMESTAMP_MS ->
                    Math.abs((Long) value) == Times.INFINITE_TIMESTAMP
                            ? (long) value
                            : (Long) value / Times.MILLIS;
            case TIMETZ -> ((ZonedTime) value).utcMicros();
            case TIME_NS -> Wire.format(column.type(), value).getBytes(StandardCharsets.UTF_8);
            case INTERVAL -> interval(column, (Interval) value);
            case NULL -> throw Values.badValue(column, "a value", "it holds only NULL");
            default -> value;
        };
    }

    private static Object unscaled(BigDecimal value, int precision) {
        if (precision <= INT32_DIGITS) {
            return value.unscaledValue().intValueExact();
        }
        if (precision <= INT64_DIGITS) {
            return value.unscaledValue().longValueExact();
        }
        byte[] digits = value.unscaledValue().toByteArray();
        byte[] padded = new byte[WIDE_BYTES];
        Arrays.fill(padded, (byte) (value.signum() < 0 ? -1 : 0));
        System.arraycopy(digits, 0, padded, WIDE_BYTES - digits.length, digits.length);
        return padded;
    }

    private static byte[] interval(Column column, Interval value) {
        long millis = value.micros() / Times.MILLIS;
        if (value.months() < 0
                || value.days() < 0
                || value.micros() % Times.MILLIS != 0
                || millis >>> Integer.SIZE != 0) {
            throw Values.badValue(
                    column,
                    value.toString(),
                    "in Parquet an interval has no negative part, and a time of whole milliseconds below 2^32");
        }
        return ByteBuffer.allocate(INTERVAL_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(value.months())
                .putInt(value.days())
                .putInt((int) millis)
                .array();
    }
}
