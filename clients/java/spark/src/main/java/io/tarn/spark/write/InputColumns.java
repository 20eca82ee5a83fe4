package io.tarn.spark.write;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Names;
import io.tarn.client.model.Table;
import io.tarn.client.value.Values;
import io.tarn.client.value.Wire;
import io.tarn.spark.value.SparkTypes;
import io.tarn.spark.value.SparkValues;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampType;
import scala.Option;

/**
 * Finds a table's columns in the rows that are written. Spark puts a batch's columns in the table's
 * order beforehand, but not a stream's.
 */
final class InputColumns implements Serializable {
    private final List<Input> inputs = new ArrayList<>();

    /**
     * The value is at {@code index}, through {@code cast} if there is one. If the index is
     * negative, the value is {@code constant}.
     */
    private record Input(Column column, int index, Cast cast, Object constant)
            implements Serializable {}

    InputColumns(Table table, StructType given) {
        for (String name : given.fieldNames()) {
            if (Column.find(table.columns(), name).isEmpty()) {
                throw mismatch(table.table() + " has no column " + name);
            }
        }
        for (Column column : table.columns()) {
            int[] found =
                    IntStream.range(0, given.size())
                            .filter(i -> Names.same(given.apply(i).name(), column.name()))
                            .toArray();
            if (found.length > 1) {
                throw mismatch("the rows have several columns named " + column.name());
            }
            inputs.add(
                    found.length == 0
                            ? absent(column)
                            : present(column, found[0], given.apply(found[0]).dataType()));
        }
    }

    private static Input absent(Column column) {
        if (column.defaultIsExpression()) {
            throw mismatch(
                    "the rows lack column " + column.name() + ", whose default Spark cannot run");
        }
        return new Input(column, -1, null, Wire.parse(column, column.defaultValue()));
    }

    private static Input present(Column column, int index, DataType type) {
        DataType wanted = SparkTypes.toSpark(column);
        if (DataType.equalsIgnoreCaseAndNullability(type, wanted)) {
            return new Input(column, index, null, null);
        }
        if (column.type().isNested() || !isSafeCast(type, wanted)) {
            throw mismatch(
                    "column "
                            + column.name()
                            + " is "
                            + wanted.sql()
                            + " in the table, and "
                            + type.sql()
                            + " in the rows");
        }
        return new Input(
                column,
                index,
                new Cast(
                        new BoundReference(index, type, true),
                        wanted,
                        Option.apply(SQLConf.get().sessionLocalTimeZone())),
                null);
    }

    /** Spark counts the cast between a timestamp and its whole seconds as lossless. */
    private static boolean isSafeCast(DataType from, DataType to) {
        if (to instanceof FloatType || to instanceof DoubleType) {
            return from instanceof NumericType || from instanceof NullType;
        }
        boolean isSeconds =
                (from instanceof TimestampType && to instanceof NumericType)
                        || (from instanceof NumericType && to instanceof TimestampType);
        return !isSeconds && Cast.canUpCast(from, to);
    }

    /** A fraction takes the nearest float, but an integer must be kept exactly. */
    private static void checkFloat(Column column, Object given, double stored) {
        boolean isInteger =
                !(given instanceof Double || given instanceof Float || given instanceof Decimal);
        if (isInteger
                && new BigDecimal(stored)
                                .compareTo(BigDecimal.valueOf(((Number) given).longValue()))
                        != 0) {
            throw Values.badValue(column, given.toString(), "it would be rounded");
        }
        if (given instanceof Double number
                && Double.isFinite(number)
                && Double.isInfinite(stored)) {
            throw Values.badValue(column, given.toString(), "it is out of range");
        }
    }

    /** Whether the rows have the column just as the table does. */
    boolean hasExactly(Column column) {
        return inputs.stream()
                .anyMatch(
                        input ->
                                input.column.id() == column.id()
                                        && input.index >= 0
                                        && input.cast == null);
    }

    Object[] read(InternalRow row) {
        Object[] values = new Object[inputs.size()];
        for (int i = 0; i < inputs.size(); i++) {
            Input input = inputs.get(i);
            if (input.cast != null) {
                values[i] = SparkValues.fromSpark(input.column, input.cast.eval(row));
                if (values[i] instanceof Number stored && input.column.type().isFloat()) {
                    checkFloat(input.column, input.cast.child().eval(row), stored.doubleValue());
                }
            } else {
                values[i] =
                        input.index < 0
                                ? input.constant
                                : SparkValues.get(input.column, row, input.index);
            }
        }
        return values;
    }

    private static TarnException mismatch(String problem) {
        return new TarnException(TarnException.BAD_VALUE, problem);
    }
}
