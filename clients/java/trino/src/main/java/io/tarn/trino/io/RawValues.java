package io.tarn.trino.io;

import static io.trino.spi.type.BigintType.BIGINT;
import static io.trino.spi.type.IntegerType.INTEGER;
import static io.trino.spi.type.RealType.REAL;
import static io.trino.spi.type.VarbinaryType.VARBINARY;

import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.tarn.client.model.Column;
import io.tarn.client.parquet.Encoders;
import io.tarn.client.parquet.ParquetField;
import io.tarn.trino.value.Codec;
import io.tarn.trino.value.Variants;
import io.trino.spi.type.BooleanType;
import io.trino.spi.type.DoubleType;
import io.trino.spi.type.LongTimestamp;
import io.trino.spi.type.TimestampType;
import io.trino.spi.type.Type;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.parquet.schema.PrimitiveType;

/** The blocks in which Trino's Parquet reader and writer hold raw values. */
public final class RawValues {
    private RawValues() {}

    public static Codec reader(ParquetField field) {
        List<Codec> parts = field.children().stream().map(RawValues::reader).toList();
        return switch (field.shape()) {
            case LIST -> Codec.list(parts.getFirst());
            case MAP -> Codec.map(parts.get(0), parts.get(1));
            case STRUCT -> Codec.struct(parts);
            case VARIANT ->
                    Codec.struct(parts).then(raw -> Variants.assemble(field, (List<?>) raw));
            case PRIMITIVE ->
                    Codec.scalar(type(field.primitive()), RawValues::fromNative, null)
                            .then(narrow(field.primitive()));
        };
    }

    /** Takes the column's values, and gives the writer those of its field. */
    static Codec writer(Column column, ParquetField field) {
        IntFunction<Codec> part = i -> writer(column.child(i), field.child(i));
        return switch (column.kind()) {
            case LIST -> Codec.list(part.apply(0));
            case MAP -> Codec.map(part.apply(0), part.apply(1));
            case STRUCT ->
                    Codec.struct(
                            IntStream.range(0, column.children().size()).mapToObj(part).toList());
            case VARIANT -> Codec.of(column);
            default ->
                    Codec.scalar(
                            type(field.primitive()),
                            null,
                            value -> toNative(Encoders.encode(column, value)));
        };
    }

    static Type type(PrimitiveType field) {
        return switch (field.getPrimitiveTypeName()) {
            case BOOLEAN -> BooleanType.BOOLEAN;
            case INT32 -> INTEGER;
            case INT64 -> BIGINT;
            case INT96 -> TimestampType.TIMESTAMP_NANOS;
            case FLOAT -> REAL;
            case DOUBLE -> DoubleType.DOUBLE;
            case BINARY, FIXED_LEN_BYTE_ARRAY -> VARBINARY;
        };
    }

    private static Object fromNative(Object value) {
        return switch (value) {
            case Slice bytes -> bytes.getBytes();
            case LongTimestamp timestamp -> timestamp.getEpochMicros();
            default -> value;
        };
    }

    /** Trino holds these in a long too. */
    private static UnaryOperator<Object> narrow(PrimitiveType field) {
        return switch (field.getPrimitiveTypeName()) {
            case INT32 -> value -> ((Long) value).intValue();
            case FLOAT -> value -> Float.intBitsToFloat(((Long) value).intValue());
            default -> value -> value;
        };
    }

    private static Object toNative(Object raw) {
        return switch (raw) {
            case byte[] bytes -> Slices.wrappedBuffer(bytes);
            case Integer number -> (long) number;
            case Float number -> (long) Float.floatToRawIntBits(number);
            default -> raw;
        };
    }
}
