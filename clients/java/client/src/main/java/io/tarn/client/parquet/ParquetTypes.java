package io.tarn.client.parquet;

import io.tarn.client.model.Type;
import io.tarn.client.model.Type.Kind;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DateLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimeUnit;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UnknownLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** The lake's types for Parquet's primitive fields. */
public final class ParquetTypes {
    private ParquetTypes() {}

    /**
     * Bytes are a blob whatever their annotation, and times and timestamps have no zone: the column
     * decides those.
     */
    public static Type of(PrimitiveType field) {
        LogicalTypeAnnotation annotation = field.getLogicalTypeAnnotation();
        if (annotation instanceof DecimalLogicalTypeAnnotation decimal) {
            return Type.decimal(decimal.getPrecision(), decimal.getScale());
        }
        if (annotation instanceof IntLogicalTypeAnnotation integer) {
            return Type.parse((integer.isSigned() ? "int" : "uint") + integer.getBitWidth());
        }
        if (annotation instanceof TimestampLogicalTypeAnnotation timestamp) {
            return Type.of(
                    switch (timestamp.getUnit()) {
                        case MILLIS -> Kind.TIMESTAMP_MS;
                        case MICROS -> Kind.TIMESTAMP;
                        case NANOS -> Kind.TIMESTAMP_NS;
                    });
        }
        if (annotation instanceof TimeLogicalTypeAnnotation time) {
            return Type.of(time.getUnit() == TimeUnit.NANOS ? Kind.TIME_NS : Kind.TIME);
        }
        if (annotation instanceof DateLogicalTypeAnnotation) {
            return Type.of(Kind.DATE);
        }
        // Java's Parquet writer also calls an interval unknown.
        if (annotation instanceof UnknownLogicalTypeAnnotation
                && field.getPrimitiveTypeName() != PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY) {
            return Type.of(Kind.NULL);
        }
        return Type.of(
                switch (field.getPrimitiveTypeName()) {
                    case BOOLEAN -> Kind.BOOLEAN;
                    case INT32 -> Kind.INT32;
                    case INT64 -> Kind.INT64;
                    case INT96 -> Kind.TIMESTAMP;
                    case FLOAT -> Kind.FLOAT32;
                    case DOUBLE -> Kind.FLOAT64;
                    case BINARY, FIXED_LEN_BYTE_ARRAY -> Kind.BLOB;
                });
    }

    /**
     * Whether the field holds a boolean, a number, a date, text or a blob just as the type has it,
     * or a narrower integer.
     */
    public static boolean isPlain(PrimitiveType field, Type type) {
        Type stored = of(field);
        return switch (type.kind()) {
            case BOOLEAN, INT8, FLOAT32, FLOAT64, DATE -> stored.equals(type);
            // Spark's reader fails on short decimals in bytes of varying length.
            case DECIMAL ->
                    stored.equals(type) && field.getPrimitiveTypeName() != PrimitiveTypeName.BINARY;
            case INT16, INT32, INT64 ->
                    stored.kind().compareTo(Kind.INT8) >= 0
                            && stored.kind().compareTo(type.kind()) <= 0;
            case VARCHAR, BLOB ->
                    stored.kind() == Kind.BLOB
                            && field.getPrimitiveTypeName() == PrimitiveTypeName.BINARY;
            default -> false;
        };
    }
}
