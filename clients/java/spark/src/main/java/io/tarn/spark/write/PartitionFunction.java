package io.tarn.spark.write;

import io.tarn.client.model.Column;
import io.tarn.client.model.PartitionKey;
import io.tarn.client.model.Type;
import io.tarn.client.write.Transforms;
import io.tarn.spark.value.SparkTypes;
import io.tarn.spark.value.SparkValues;
import java.util.Arrays;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.functions.BoundFunction;
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Lets Spark bring each partition's rows together before a write. Its arguments are a transform, a
 * lake type and a value.
 */
public final class PartitionFunction implements UnboundFunction {
    public static final String NAME = "partition_key";

    static Expression of(PartitionKey key, Column column) {
        return key.isIdentity()
                ? SparkTypes.reference(column)
                : Expressions.apply(
                        NAME,
                        Expressions.literal(key.transform()),
                        Expressions.literal(column.type().name()),
                        SparkTypes.reference(column));
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public String description() {
        return NAME + "(transform, type, value)";
    }

    @Override
    public BoundFunction bind(StructType arguments) {
        return new Bound(
                Arrays.stream(arguments.fields())
                        .map(StructField::dataType)
                        .toArray(DataType[]::new));
    }

    private static final class Bound implements ScalarFunction<Long> {
        private final DataType[] types;

        /** Made from the first row, since the first two arguments are constants. */
        private transient Function<InternalRow, Long> transform;

        Bound(DataType[] types) {
            this.types = types;
        }

        @Override
        public String name() {
            return NAME;
        }

        @Override
        public DataType[] inputTypes() {
            return types;
        }

        @Override
        public DataType resultType() {
            return DataTypes.LongType;
        }

        @Override
        public Long produceResult(InternalRow arguments) {
            if (transform == null) {
                Column column =
                        Column.named(
                                "of the partition key", Type.parse(arguments.getString(1)), null);
                transform =
                        Transforms.of(arguments.getString(0), column.type())
                                .compose(row -> SparkValues.get(column, row, 2));
            }
            return transform.apply(arguments);
        }
    }
}
