package io.tarn.client.parquet;

import io.tarn.client.model.Column;
import java.util.function.UnaryOperator;

/**
 * How to get a column's values from one file.
 *
 * @param stored what to read, cut down to the parts that are needed; null if every row has the same
 *     value
 * @param convert turns a raw value into the column's; null if the engine can read the field as the
 *     column's type
 */
public record ColumnSource(Column column, ParquetField stored, UnaryOperator<Object> convert) {
    public boolean isConstant() {
        return stored == null;
    }

    public boolean isNative() {
        return convert == null;
    }

    public Object constant() {
        return convert.apply(null);
    }
}
