package io.tarn.spark.io;

import io.tarn.client.model.Column;
import io.tarn.client.parquet.ParquetField;
import io.tarn.spark.value.SparkTypes;
import io.tarn.spark.value.SparkValues;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * The types in which Spark's reader is asked for a file's fields, and the raw values that it then
 * gives.
 */
public final class RawValues {
    private RawValues() {}

    /**
     * The column's type under the file's names or, without a column, the type of the raw values.
     */
    public static DataType type(ParquetField field, Column column) {
        return switch (field.shape()) {
            case VARIANT -> DataTypes.VariantType;
            case LIST -> DataTypes.createArrayType(partType(field, column, 0));
            case MAP ->
                    DataTypes.createMapType(partType(field, column, 0), partType(field, column, 1));
            case STRUCT -> {
                StructType struct = new StructType();
                for (int i = 0; i < field.children().size(); i++) {
                    struct = struct.add(field.child(i).name(), partType(field, column, i));
                }
                yield struct;
            }
            case PRIMITIVE ->
                    column != null
                            ? SparkTypes.toSpark(column)
                            : switch (field.primitive().getPrimitiveTypeName()) {
                                case BOOLEAN -> DataTypes.BooleanType;
                                case INT32 -> DataTypes.IntegerType;
                                case INT64 -> DataTypes.LongType;
                                case INT96 -> DataTypes.TimestampNTZType;
                                case FLOAT -> DataTypes.FloatType;
                                case DOUBLE -> DataTypes.DoubleType;
                                case BINARY, FIXED_LEN_BYTE_ARRAY -> DataTypes.BinaryType;
                            };
        };
    }

    private static DataType partType(ParquetField field, Column column, int index) {
        return type(field.child(index), column == null ? null : column.child(index));
    }

    public static Object get(ParquetField field, SpecializedGetters row, int index) {
        if (row.isNullAt(index)) {
            return null;
        }
        return switch (field.shape()) {
            case VARIANT -> SparkValues.variant(row.getVariant(index));
            case LIST -> items(field.child(0), row.getArray(index));
            case MAP -> {
                MapData map = row.getMap(index);
                yield SparkValues.entries(
                        items(field.child(0), map.keyArray()),
                        items(field.child(1), map.valueArray()));
            }
            case STRUCT -> {
                Object[] fields = new Object[field.children().size()];
                InternalRow struct = row.getStruct(index, fields.length);
                Arrays.setAll(fields, i -> get(field.child(i), struct, i));
                yield Arrays.asList(fields);
            }
            case PRIMITIVE ->
                    switch (field.primitive().getPrimitiveTypeName()) {
                        case BOOLEAN -> row.getBoolean(index);
                        case INT32 -> row.getInt(index);
                        case INT64, INT96 -> row.getLong(index);
                        case FLOAT -> row.getFloat(index);
                        case DOUBLE -> row.getDouble(index);
                        case BINARY, FIXED_LEN_BYTE_ARRAY -> row.getBinary(index);
                    };
        };
    }

    private static List<Object> items(ParquetField element, ArrayData array) {
        Object[] items = new Object[array.numElements()];
        Arrays.setAll(items, i -> get(element, array, i));
        return Arrays.asList(items);
    }
}
