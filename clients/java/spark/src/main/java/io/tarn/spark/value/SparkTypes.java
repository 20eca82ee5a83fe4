package io.tarn.spark.value;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Type;
import io.tarn.client.model.Type.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The lake's types as Spark's, and back. docs/users/spark-and-trino.md has the table. */
public final class SparkTypes {
    private static final Map<DataType, Kind> KINDS =
            Map.ofEntries(
                    Map.entry(DataTypes.BooleanType, Kind.BOOLEAN),
                            Map.entry(DataTypes.ByteType, Kind.INT8),
                    Map.entry(DataTypes.ShortType, Kind.INT16),
                            Map.entry(DataTypes.IntegerType, Kind.INT32),
                    Map.entry(DataTypes.LongType, Kind.INT64),
                            Map.entry(DataTypes.FloatType, Kind.FLOAT32),
                    Map.entry(DataTypes.DoubleType, Kind.FLOAT64),
                            Map.entry(DataTypes.DateType, Kind.DATE),
                    Map.entry(DataTypes.TimestampNTZType, Kind.TIMESTAMP),
                            Map.entry(DataTypes.TimestampType, Kind.TIMESTAMPTZ),
                    Map.entry(DataTypes.BinaryType, Kind.BLOB),
                            Map.entry(DataTypes.VariantType, Kind.VARIANT));
    private static final DecimalType UINT64 = DataTypes.createDecimalType(20, 0);
    private static final DecimalType INT128 = DataTypes.createDecimalType(38, 0);

    private SparkTypes() {}

    public static DataType toSpark(Column column) {
        return switch (column.kind()) {
            case BOOLEAN -> DataTypes.BooleanType;
            case INT8 -> DataTypes.ByteType;
            case INT16, UINT8 -> DataTypes.ShortType;
            case INT32, UINT16 -> DataTypes.IntegerType;
            case INT64, UINT32 -> DataTypes.LongType;
            case UINT64 -> UINT64;
            case INT128, UINT128 -> INT128;
            case FLOAT32 -> DataTypes.FloatType;
            case FLOAT64 -> DataTypes.DoubleType;
            case DECIMAL -> new DecimalType(column.type().precision(), column.type().scale());
            case DATE -> DataTypes.DateType;
            case TIMESTAMP, TIMESTAMP_S, TIMESTAMP_MS -> DataTypes.TimestampNTZType;
            case TIMESTAMPTZ -> DataTypes.TimestampType;
            case VARCHAR, JSON, UUID, TIME, TIME_NS, TIMETZ, TIMESTAMP_NS, INTERVAL ->
                    DataTypes.StringType;
            case BLOB, GEOMETRY -> DataTypes.BinaryType;
            case VARIANT -> DataTypes.VariantType;
            case NULL -> DataTypes.NullType;
            // The table still loads. A query that reads the column is refused.
            case UNKNOWN -> DataTypes.StringType;
            case LIST -> DataTypes.createArrayType(toSpark(column.child(0)));
            case MAP -> DataTypes.createMapType(toSpark(column.child(0)), toSpark(column.child(1)));
            case STRUCT -> schema(column.children());
        };
    }

    /** All may be NULL: DuckDB marks struct fields NOT NULL that hold NULLs. */
    public static StructType schema(List<Column> columns) {
        return DataTypes.createStructType(
                columns.stream()
                        .map(
                                column ->
                                        DataTypes.createStructField(
                                                column.name(), toSpark(column), true))
                        .toList());
    }

    public static Column toLake(String name, DataType type) {
        if (type instanceof ArrayType array) {
            return Column.named(
                    name, Type.of(Kind.LIST), List.of(toLake("element", array.elementType())));
        }
        if (type instanceof MapType map) {
            return Column.named(
                    name,
                    Type.of(Kind.MAP),
                    List.of(toLake("key", map.keyType()), toLake("value", map.valueType())));
        }
        if (type instanceof StructType struct) {
            return Column.named(
                    name,
                    Type.of(Kind.STRUCT),
                    Arrays.stream(struct.fields())
                            .map(field -> toLake(field.name(), field.dataType()))
                            .toList());
        }
        if (type instanceof DecimalType decimal) {
            return Column.named(name, Type.decimal(decimal.precision(), decimal.scale()), null);
        }
        Kind kind =
                type instanceof StringType text && text.isUTF8BinaryCollation()
                        ? Kind.VARCHAR
                        : KINDS.get(type);
        if (kind == null) {
            throw TarnException.unsupported(
                    "the lake has no type for column "
                            + name
                            + ", which is "
                            + type.sql()
                            + "; cast it to another");
        }
        return Column.named(name, Type.of(kind), null);
    }

    /**
     * The column with only those struct fields that Spark has left in {@code wanted}, in that
     * order.
     */
    public static Column narrow(Column column, DataType wanted) {
        List<Column> parts = column.children();
        if (wanted instanceof StructType struct && column.kind() == Kind.STRUCT) {
            parts =
                    Arrays.stream(struct.fields())
                            .map(field -> narrow(column.children(), field))
                            .toList();
        } else if (wanted instanceof ArrayType array) {
            parts = List.of(narrow(column.child(0), array.elementType()));
        } else if (wanted instanceof MapType map) {
            parts =
                    List.of(
                            narrow(column.child(0), map.keyType()),
                            narrow(column.child(1), map.valueType()));
        }
        return column.withParts(column.id(), parts);
    }

    public static Column narrow(List<Column> columns, StructField wanted) {
        return narrow(Column.find(columns, wanted.name()).orElseThrow(), wanted.dataType());
    }

    public static boolean isSortable(Column column) {
        return !column.holds(Kind.MAP) && !column.holds(Kind.VARIANT);
    }

    public static String quote(String name) {
        return "`" + name.replace("`", "``") + "`";
    }

    public static NamedReference reference(Column column) {
        return Expressions.column(quote(column.name()));
    }
}
