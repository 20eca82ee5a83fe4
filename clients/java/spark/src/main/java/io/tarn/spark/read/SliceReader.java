package io.tarn.spark.read;

import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Type;
import io.tarn.client.parquet.ColumnSource;
import io.tarn.client.parquet.Deletes;
import io.tarn.client.parquet.FieldMatcher;
import io.tarn.client.parquet.ParquetField;
import io.tarn.client.parquet.ParquetTypes;
import io.tarn.spark.io.ParquetFieldReader;
import io.tarn.spark.io.RawValues;
import io.tarn.spark.read.ScanPartition.Slice;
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
 * Reads the live rows of one slice as the scan's columns. A column that needs no conversion is
 * passed on in Spark's own vector.
 */
final class SliceReader implements Closeable {
    private final ScanReaderFactory readerFactory;
    private final DataFile file;
    private final ParquetFieldReader stored;
    private final FieldMatcher layout;
    private final Roaring64NavigableMap deleted;
    private final List<ParquetField> fields = new ArrayList<>();
    private final List<DataType> types = new ArrayList<>();
    private final List<Supplier<ColumnVector>> outputs = new ArrayList<>();
    private final Function<InternalRow, Long> snapshots;

    /** The stored batch's live rows are the first {@code liveCount} of these. */
    private final int[] live;

    private int liveCount;
    private boolean needsPositions;
    private ColumnarBatch batch;

    static SliceReader open(
            ScanReaderFactory readerFactory, ParquetFieldReader.Opener opener, Slice slice)
            throws IOException {
        FieldMatcher.checkUnencrypted(slice.file());
        ParquetFieldReader stored = opener.open(slice.file().path(), slice.file().fileSizeBytes());
        try {
            return new SliceReader(readerFactory, slice, stored);
        } catch (IOException | RuntimeException error) {
            stored.close();
            throw error;
        }
    }

    private SliceReader(ScanReaderFactory readerFactory, Slice slice, ParquetFieldReader stored)
            throws IOException {
        this.readerFactory = readerFactory;
        this.file = slice.file();
        this.stored = stored;
        this.live = new int[readerFactory.batchRows()];
        this.layout =
                new FieldMatcher(
                        file,
                        stored.schema(),
                        stored.rows(),
                        readerFactory.mappings(),
                        readerFactory.columnOrder(),
                        SliceReader::isNative);
        this.deleted = Deletes.read(file, readerFactory.snapshot(), readerFactory.storage());
        this.needsPositions = !deleted.isEmpty();
        this.snapshots =
                file.partial() || file.partialMax() != null
                        ? integers(layout.snapshots())
                        : row -> null;
        List<ColumnSource> sources = new ArrayList<>();
        for (Column column : readerFactory.columns()) {
            if (HiddenColumn.isHidden(column)) {
                outputs.add(locate(column));
            } else {
                ColumnSource source = layout.source(column);
                sources.add(source);
                outputs.add(read(source));
            }
        }
        stored.start(
                fields,
                types,
                slice.start(),
                slice.end(),
                new RowGroupFilters(sources).convert(readerFactory.filter()),
                needsPositions);
    }

    private static boolean isNative(ParquetField stored, Type type) {
        if (stored.shape() == ParquetField.Shape.VARIANT) {
            return true;
        }
        PrimitiveType field = stored.primitive();
        return switch (type.kind()) {
            case TIMESTAMP, TIMESTAMPTZ -> ParquetTypes.of(field).kind() == Type.Kind.TIMESTAMP;
            case UINT8, UINT16, UINT32 -> ParquetTypes.of(field).equals(type);
            default -> ParquetTypes.isPlain(field, type);
        };
    }

    /** Returns the field's index in the stored batch. */
    private int request(ParquetField field, Column nativeColumn) {
        fields.add(field);
        types.add(RawValues.type(field, nativeColumn));
        return fields.size() - 1;
    }

    private Function<InternalRow, Long> integers(ParquetField field) {
        int index = request(field, null);
        return row ->
                RawValues.get(field, row, index) instanceof Number number
                        ? number.longValue()
                        : null;
    }

    private Supplier<ColumnVector> read(ColumnSource source) {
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
        if (locator.equals(HiddenColumn.FILE) || locator.equals(HiddenColumn.FILE_ID)) {
            return constant(
                    locator,
                    locator.equals(HiddenColumn.FILE)
                            ? file.path().getBytes(StandardCharsets.UTF_8)
                            : (Object) file.id());
        }
        if (locator.equals(HiddenColumn.BEGIN)) {
            return computed(locator, row -> file.beginOf(snapshots.apply(row)));
        }
        needsPositions = true;
        if (locator.equals(HiddenColumn.POSITION)) {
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

    /** Converts only live rows, so that a bad value in a deleted row cannot fail the query. */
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
        return snapshot != null && snapshot > readerFactory.snapshot();
    }

    ColumnarBatch batch() {
        return batch;
    }

    @Override
    public void close() throws IOException {
        stored.close();
    }
}
