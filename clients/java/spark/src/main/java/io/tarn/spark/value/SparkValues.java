package io.tarn.spark.value;

import io.tarn.client.model.Column;
import io.tarn.client.value.Values;
import io.tarn.client.value.Variant;
import io.tarn.client.value.Wire;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.unsafe.types.VariantVal;

/**
 * Spark's internal values, of the types that {@link SparkTypes} gives, to and from the client
 * library's.
 */
public final class SparkValues {
    private SparkValues() {}

    public static Object fromSpark(Column column, Object value) {
        return get(column, new GenericInternalRow(new Object[] {value}), 0);
    }

    /** The result shares no memory with the row. */
    public static Object get(Column column, SpecializedGetters row, int index) {
        if (row.isNullAt(index)) {
            return null;
        }
        return switch (column.kind()) {
            case BOOLEAN -> row.getBoolean(index);
            case INT8 -> (long) row.getByte(index);
            case INT16, UINT8 -> (long) row.getShort(index);
            case INT32, UINT16, DATE -> (long) row.getInt(index);
            case INT64, UINT32, TIMESTAMP, TIMESTAMP_S, TIMESTAMP_MS, TIMESTAMPTZ ->
                    row.getLong(index);
            case FLOAT32 -> row.getFloat(index);
            case FLOAT64 -> row.getDouble(index);
            case DECIMAL, UINT64, INT128, UINT128 -> {
                DecimalType type = (DecimalType) SparkTypes.toSpark(column);
                yield row.getDecimal(index, type.precision(), type.scale())
                        .toJavaBigDecimal()
                        .setScale(type.scale());
            }
            case VARCHAR, JSON -> row.getUTF8String(index).copy().getBytes();
            case UUID, TIME, TIME_NS, TIMETZ, TIMESTAMP_NS, INTERVAL, UNKNOWN ->
                    Wire.parse(column, row.getUTF8String(index).toString());
            case BLOB, GEOMETRY -> row.getBinary(index).clone();
            case VARIANT -> variant(row.getVariant(index));
            case NULL -> null;
            case LIST -> items(column.child(0), row.getArray(index));
            case MAP -> {
                MapData map = row.getMap(index);
                yield entries(
                        items(column.child(0), map.keyArray()),
                        items(column.child(1), map.valueArray()));
            }
            case STRUCT ->
                    Arrays.asList(
                            getAll(
                                    column.children(),
                                    row.getStruct(index, column.children().size())));
        };
    }

    public static Object[] getAll(List<Column> columns, InternalRow row) {
        Object[] values = new Object[columns.size()];
        Arrays.setAll(values, i -> get(columns.get(i), row, i));
        return values;
    }

    public static Variant variant(VariantVal value) {
        return new Variant(value.getMetadata(), value.getValue());
    }

    public static List<Object> entries(List<Object> keys, List<Object> values) {
        List<Object> entries = new ArrayList<>(keys.size());
        for (int i = 0; i < keys.size(); i++) {
            entries.add(Arrays.asList(keys.get(i), values.get(i)));
        }
        return entries;
    }

    private static List<Object> items(Column element, ArrayData array) {
        Object[] items = new Object[array.numElements()];
        Arrays.setAll(items, i -> get(element, array, i));
        return Arrays.asList(items);
    }

    /** Takes a scalar that is not NULL. */
    public static Object toSpark(Column column, Object value) {
        return switch (column.kind()) {
            case INT8 -> ((Long) value).byteValue();
            case INT16, UINT8 -> ((Long) value).shortValue();
            case INT32, UINT16, DATE -> ((Long) value).intValue();
            case DECIMAL, UINT64, INT128, UINT128 -> {
                DecimalType type = (DecimalType) SparkTypes.toSpark(column);
                if (((BigDecimal) value).precision() > type.precision()) {
                    throw Values.badValue(
                            column, value.toString(), "Spark reads it as " + type.sql());
                }
                yield Decimal.apply((BigDecimal) value, type.precision(), type.scale());
            }
            case VARCHAR, JSON -> UTF8String.fromBytes((byte[]) value);
            case UUID, TIME, TIME_NS, TIMETZ, TIMESTAMP_NS, INTERVAL ->
                    UTF8String.fromString(Wire.format(column.type(), value));
            default -> value;
        };
    }

    public static void append(WritableColumnVector vector, Column column, Object value) {
        switch (column.kind()) {
            case STRUCT -> {
                vector.appendStruct(value == null);
                if (value != null) {
                    appendFields(vector, column, (List<?>) value);
                }
            }
            case VARIANT -> {
                vector.appendStruct(value == null);
                if (value instanceof Variant variant) {
                    appendBytes(vector.getChild(0), variant.value());
                    appendBytes(vector.getChild(1), variant.metadata());
                }
            }
            default -> {
                if (value == null) {
                    vector.appendNull();
                } else if (value instanceof List<?> items) {
                    appendItems(vector, column, items);
                } else {
                    appendScalar(vector, toSpark(column, value));
                }
            }
        }
    }

    private static void appendItems(WritableColumnVector vector, Column column, List<?> items) {
        vector.appendArray(items.size());
        for (Object item : items) {
            if (column.children().size() == 1) {
                append(vector.arrayData(), column.child(0), item);
            } else {
                appendFields(vector, column, (List<?>) item);
            }
        }
    }

    private static void appendFields(WritableColumnVector vector, Column column, List<?> fields) {
        for (int i = 0; i < fields.size(); i++) {
            append(vector.getChild(i), column.child(i), fields.get(i));
        }
    }

    private static void appendScalar(WritableColumnVector vector, Object value) {
        if (value instanceof Long number) {
            vector.appendLong(number);
        } else if (value instanceof Integer number) {
            vector.appendInt(number);
        } else if (value instanceof UTF8String text) {
            appendBytes(vector, text.getBytes());
        } else if (value instanceof Double number) {
            vector.appendDouble(number);
        } else if (value instanceof Decimal number) {
            vector.putDecimal(
                    vector.appendNotNull(), number, ((DecimalType) vector.dataType()).precision());
        } else if (value instanceof Float number) {
            vector.appendFloat(number);
        } else if (value instanceof Short number) {
            vector.appendShort(number);
        } else if (value instanceof Byte number) {
            vector.appendByte(number);
        } else if (value instanceof Boolean truth) {
            vector.appendBoolean(truth);
        } else {
            appendBytes(vector, (byte[]) value);
        }
    }

    private static void appendBytes(WritableColumnVector vector, byte[] bytes) {
        vector.appendByteArray(bytes, 0, bytes.length);
    }
}
