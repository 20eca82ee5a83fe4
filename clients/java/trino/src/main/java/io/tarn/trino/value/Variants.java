package io.tarn.trino.value;

import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.tarn.client.TarnException;
import io.tarn.client.parquet.ParquetField;
import io.tarn.client.parquet.ParquetTypes;
import io.trino.spi.variant.Metadata;
import io.trino.spi.variant.Variant;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;

/**
 * Variants. DuckDB shreds them into typed fields, which Trino's Parquet reader does not put
 * together again.
 */
public final class Variants {
    private static final String METADATA = "metadata";
    private static final String VALUE = "value";
    private static final String TYPED = "typed_value";

    private Variants() {}

    static Variant toTrino(io.tarn.client.value.Variant variant) {
        return Variant.from(
                Metadata.from(Slices.wrappedBuffer(variant.metadata())),
                Slices.wrappedBuffer(variant.value()));
    }

    static io.tarn.client.value.Variant toLake(Variant variant) {
        return new io.tarn.client.value.Variant(
                variant.metadata().toSlice().getBytes(), variant.data().getBytes());
    }

    /** Takes the raw values of a variant's group. */
    public static Object assemble(ParquetField group, List<?> raw) {
        if (!(part(group, raw, METADATA) instanceof byte[] names)) {
            throw new TarnException(
                    TarnException.UNREADABLE, "variant " + group.name() + " has no metadata");
        }
        Variant variant = value(Metadata.from(Slices.wrappedBuffer(names)), group, raw);
        // DuckDB writes NULL as a variant that holds null.
        return variant == null || variant.isNull() ? null : toLake(variant);
    }

    /** Null for a field that an object lacks. */
    private static Variant value(Metadata names, ParquetField group, Object raw) {
        Variant rest =
                part(group, raw, VALUE) instanceof byte[] bytes
                        ? Variant.from(names, Slices.wrappedBuffer(bytes))
                        : null;
        Object typed = part(group, raw, TYPED);
        if (typed == null) {
            return rest;
        }
        ParquetField field = group.child(group.field().asGroupType().getFieldIndex(TYPED));
        return switch (field.shape()) {
            case PRIMITIVE -> scalar(field.primitive(), typed);
            case LIST ->
                    Variant.ofArray(
                            ((List<?>) typed)
                                    .stream()
                                            .map(
                                                    item ->
                                                            Objects.requireNonNullElse(
                                                                    value(
                                                                            names,
                                                                            field.child(0),
                                                                            item),
                                                                    Variant.NULL_VALUE))
                                            .toList());
            default -> object(names, field, (List<?>) typed, rest);
        };
    }

    private static Variant object(Metadata names, ParquetField struct, List<?> raw, Variant rest) {
        Map<Slice, Variant> fields = new HashMap<>();
        if (rest != null) {
            rest.objectFields()
                    .forEach(field -> fields.put(names.get(field.fieldId()), field.value()));
        }
        for (int i = 0; i < raw.size(); i++) {
            Variant value = value(names, struct.child(i), raw.get(i));
            if (value != null) {
                fields.put(Slices.utf8Slice(struct.child(i).name()), value);
            }
        }
        return Variant.ofObject(fields);
    }

    private static Object part(ParquetField group, Object raw, String name) {
        GroupType fields = group.field().asGroupType();
        return raw != null && fields.containsField(name)
                ? ((List<?>) raw).get(fields.getFieldIndex(name))
                : null;
    }

    private static Variant scalar(PrimitiveType field, Object raw) {
        LogicalTypeAnnotation annotation = field.getLogicalTypeAnnotation();
        boolean isUtc =
                annotation instanceof LogicalTypeAnnotation.TimestampLogicalTypeAnnotation timestamp
                        && timestamp.isAdjustedToUTC();
        var stored = ParquetTypes.of(field);
        return switch (stored.kind()) {
            case BOOLEAN -> Variant.ofBoolean((Boolean) raw);
            case INT8 -> Variant.ofByte(((Integer) raw).byteValue());
            case INT16 -> Variant.ofShort(((Integer) raw).shortValue());
            case INT32 -> Variant.ofInt((Integer) raw);
            case INT64 -> Variant.ofLong((Long) raw);
            case FLOAT32 -> Variant.ofFloat((Float) raw);
            case FLOAT64 -> Variant.ofDouble((Double) raw);
            case DECIMAL ->
                    Variant.ofDecimal(
                            new BigDecimal(
                                    raw instanceof byte[] bytes
                                            ? new BigInteger(bytes)
                                            : BigInteger.valueOf(((Number) raw).longValue()),
                                    stored.scale()));
            case DATE -> Variant.ofDate((Integer) raw);
            case TIME -> Variant.ofTimeMicrosNtz((Long) raw);
            case TIMESTAMP ->
                    isUtc
                            ? Variant.ofTimestampMicrosUtc((Long) raw)
                            : Variant.ofTimestampMicrosNtz((Long) raw);
            case TIMESTAMP_NS ->
                    isUtc
                            ? Variant.ofTimestampNanosUtc((Long) raw)
                            : Variant.ofTimestampNanosNtz((Long) raw);
            case BLOB -> bytes(annotation, Slices.wrappedBuffer((byte[]) raw));
            default ->
                    throw new TarnException(
                            TarnException.UNREADABLE, "a variant cannot hold " + field);
        };
    }

    private static Variant bytes(LogicalTypeAnnotation annotation, Slice bytes) {
        if (annotation instanceof LogicalTypeAnnotation.StringLogicalTypeAnnotation) {
            return Variant.ofString(bytes);
        }
        return annotation instanceof LogicalTypeAnnotation.UUIDLogicalTypeAnnotation
                ? Variant.ofUuid(bytes)
                : Variant.ofBinary(bytes);
    }
}
