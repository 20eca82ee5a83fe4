package io.tarn.spark.read;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;

/** Shows chosen rows of a vector, without copying them. */
final class SelectedVector extends ColumnVector {
    private final ColumnVector source;
    private final int[] rows;
    private final int count;
    private ColumnVector[] children = {};

    /** The chosen rows are the first {@code count} of {@code rows}. */
    SelectedVector(ColumnVector source, int[] rows, int count) {
        super(source.dataType());
        this.source = source;
        this.rows = rows;
        this.count = count;
    }

    /** The source belongs to its reader. */
    @Override
    public void close() {}

    @Override
    public boolean hasNull() {
        return numNulls() > 0;
    }

    @Override
    public int numNulls() {
        return source.hasNull()
                ? (int) IntStream.range(0, count).filter(this::isNullAt).count()
                : 0;
    }

    @Override
    public boolean isNullAt(int row) {
        return source.isNullAt(rows[row]);
    }

    @Override
    public boolean getBoolean(int row) {
        return source.getBoolean(rows[row]);
    }

    @Override
    public byte getByte(int row) {
        return source.getByte(rows[row]);
    }

    @Override
    public short getShort(int row) {
        return source.getShort(rows[row]);
    }

    @Override
    public int getInt(int row) {
        return source.getInt(rows[row]);
    }

    @Override
    public long getLong(int row) {
        return source.getLong(rows[row]);
    }

    @Override
    public float getFloat(int row) {
        return source.getFloat(rows[row]);
    }

    @Override
    public double getDouble(int row) {
        return source.getDouble(rows[row]);
    }

    @Override
    public ColumnarArray getArray(int row) {
        return source.getArray(rows[row]);
    }

    @Override
    public ColumnarMap getMap(int row) {
        return source.getMap(rows[row]);
    }

    @Override
    public Decimal getDecimal(int row, int precision, int scale) {
        return source.getDecimal(rows[row], precision, scale);
    }

    @Override
    public UTF8String getUTF8String(int row) {
        return source.getUTF8String(rows[row]);
    }

    @Override
    public byte[] getBinary(int row) {
        return source.getBinary(rows[row]);
    }

    @Override
    public ColumnVector getChild(int index) {
        if (index >= children.length) {
            children = Arrays.copyOf(children, index + 1);
        }
        if (children[index] == null) {
            children[index] = new SelectedVector(source.getChild(index), rows, count);
        }
        return children[index];
    }
}
