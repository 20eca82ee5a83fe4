package io.tarn.spark.read;

import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Type;
import io.tarn.client.parquet.Deletes;
import io.tarn.client.parquet.FileLayout;
import io.tarn.client.parquet.Source;
import io.tarn.client.parquet.Stored;
import io.tarn.client.parquet.StoredTypes;
import io.tarn.spark.io.RawValues;
import io.tarn.spark.io.StoredReader;
import io.tarn.spark.read.Bundle.Slice;
import io.tarn.spark.value.SparkTypes;
import io.tarn.spark.value.SparkValues;
import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Reads the live rows of one slice as the scan's columns. Where nothing needs doing, Spark's
 * vectors pass through.
 */
final class SliceReader implements Closeable {
    private final Reading reading;
    private final DataFile file;
    private final StoredReader stored;
    private final FileLayout layout;
    private final Roaring64NavigableMap deleted;
    private final List<Stored> fields = new ArrayList<>();
    private final List<DataType> types = new ArrayList<>();
    private final List<Supplier<ColumnVector>> outputs = new ArrayList<>();
    private final Function<InternalRow, Long> snapshots;

    /** The stored batch's live rows are the first {@code liveCount} of these. */
    private final int[] live;

    private int liveCount;
    private boolean needsPositions;
    private ColumnarBatch batch;

    static SliceReader open(Reading reading, StoredReader.Opener opener, Slice slice)
            throws IOException {
        FileLayout.checkPlain(slice.file());
        StoredReader stored = opener.open(slice.file().path(), slice.file().fileSizeBytes());
        try {
            return new SliceReader(reading, slice, stored);
        } catch (IOException | RuntimeException error) {
            stored.close();
            throw error;
        }
    }

    private SliceReader(Reading reading, Slice slice, StoredReader stored) throws IOException {
        this.reading = reading;
        this.file = slice.file();
        this.stored = stored;
        this.live = new int[reading.batchRows()];
        this.layout =
                new FileLayout(
                        file,
                        stored.schema(),
                        stored.rows(),
                        reading.mappings(),
                        reading.columnOrder(),
                        SliceReader::isNative);
        this.deleted = Deletes.read(file, reading.snapshot(), reading.storage());
        this.needsPositions = !deleted.isEmpty();
        this.snapshots =
                file.partial() || file.partialMax() != null
                        ? integers(layout.snapshots())
                        : row -> null;
        List<Source> sources = new ArrayList<>();
        for (Column column : reading.columns()) {
            if (Locator.isLocator(column)) {
                outputs.add(locate(column));
            } else {
                Source source = layout.source(column);
                sources.add(source);
                outputs.add(read(source));
            }
        }
        stored.start(
                fields,
                types,
                slice.start(),
                slice.end(),
                new RowGroupFilters(sources).convert(reading.filter()),
                needsPositions);
    }

    private static boolean isNative(Stored stored, Type type) {
        if (stored.shape() == Stored.Shape.VARIANT) {
            return true;
        }
        PrimitiveType field = stored.primitive();
        return switch (type.kind()) {
            case TIMESTAMP, TIMESTAMPTZ -> StoredTypes.of(field).kind() == Type.Kind.TIMESTAMP;
            case UINT8, UINT16, UINT32 -> StoredTypes.of(field).equals(type);
            default -> StoredTypes.isPlain(field, type);
        };
    }

    /** Returns the field's index in the stored batch. */
    private int request(Stored field, Column nativeColumn) {
        fields.add(field);
        types.add(RawValues.type(field, nativeColumn));
        return fields.size() - 1;
    }

    private Function<InternalRow, Long> integers(Stored field) {
        int index = request(field, null);
        return row ->
                RawValues.get(field, row, index) instanceof Number number
                        ? number.longValue()
                        : null;
    }

    private Supplier<ColumnVector> read(Source source) {
        if (source.isConstant()) {
            return constant(source.column(), source.constant());
        }
        int index = request(source.stored(), source.isNative() ? source.column() : null);
        if (source.isNative()) {
            return () ->
                    liveCount == stored.batch().numRows()
                            ? stored.batch().column(index)
                            : new SelectedVector(stored.batch().column(index), live, liveCount);
        }
        return computed(
                source.column(),
                row -> source.convert().apply(RawValues.get(source.stored(), row, index)));
    }

    private Supplier<ColumnVector> locate(Column locator) {
        if (locator.equals(Locator.FILE) || locator.equals(Locator.FILE_ID)) {
            return constant(
                    locator,
                    locator.equals(Locator.FILE)
                            ? file.path().getBytes(StandardCharsets.UTF_8)
                            : (Object) file.id());
        }
        if (locator.equals(Locator.BEGIN)) {
            return computed(locator, row -> file.beginOf(snapshots.apply(row)));
        }
        needsPositions = true;
        if (locator.equals(Locator.POSITION)) {
            return computed(locator, this::position);
        }
        Function<InternalRow, Long> ids =
                layout.internal(Column.ROW_ID).map(this::integers).orElse(row -> null);
        return computed(locator, row -> file.rowId(ids.apply(row), position(row)));
    }

    private long position(InternalRow row) {
        return row.getLong(fields.size());
    }

    private Supplier<ColumnVector> constant(Column column, Object value) {
        OnHeapColumnVector single = new OnHeapColumnVector(1, SparkTypes.toSpark(column));
        SparkValues.append(single, column, value);
        int[] first = new int[live.length];
        return () -> new SelectedVector(single, first, liveCount);
    }

    /**
     * Only live rows are computed, so that a value which no longer exists cannot fail to convert.
     */
    private Supplier<ColumnVector> computed(Column column, Function<InternalRow, Object> value) {
        OnHeapColumnVector vector = new OnHeapColumnVector(live.length, SparkTypes.toSpark(column));
        return () -> {
            vector.reset();
            for (int i = 0; i < liveCount; i++) {
                SparkValues.append(vector, column, value.apply(stored.batch().getRow(live[i])));
            }
            return vector;
        };
    }

    boolean next() throws IOException {
        do {
            if (!stored.next()) {
                return false;
            }
            findLive(stored.batch());
        } while (liveCount == 0);
        batch =
                new ColumnarBatch(
                        outputs.stream().map(Supplier::get).toArray(ColumnVector[]::new),
                        liveCount);
        return true;
    }

    private void findLive(ColumnarBatch rows) {
        int count = rows.numRows();
        ColumnVector positions = needsPositions ? rows.column(fields.size()) : null;
        boolean hasDeletes =
                needsPositions
                        && Deletes.touch(
                                deleted, positions.getLong(0), positions.getLong(count - 1));
        liveCount = 0;
        for (int i = 0; i < count; i++) {
            if (!(hasDeletes && deleted.contains(positions.getLong(i)))
                    && !(file.partial() && isLater(rows.getRow(i)))) {
                live[liveCount++] = i;
            }
        }
    }

    private boolean isLater(InternalRow row) {
        Long snapshot = snapshots.apply(row);
        return snapshot != null && snapshot > reading.snapshot();
    }

    ColumnarBatch batch() {
        return batch;
    }

    @Override
    public void close() throws IOException {
        stored.close();
    }
}
