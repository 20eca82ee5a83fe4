package io.tarn.client.parquet;

import io.tarn.client.model.Column;
import java.util.function.UnaryOperator;

/**
 * Where one file has a column's values.
 *
 * @param stored what to read, cut down to the parts that are needed; null if every row has the same
 *     value
 * @param convert turns a raw value into the column's; null if the engine can read the field as the
 *     column's type
 */
public record Source(Column column, Stored stored, UnaryOperator<Object> convert) {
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
