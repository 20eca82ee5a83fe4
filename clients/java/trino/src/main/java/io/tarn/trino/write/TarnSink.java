package io.tarn.trino.write;

import static io.trino.spi.type.TinyintType.TINYINT;

import io.airlift.slice.Slice;
import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Table;
import io.tarn.client.parquet.Storage;
import io.tarn.client.value.Wire;
import io.tarn.client.write.DeletedRows;
import io.tarn.client.write.FileSink;
import io.tarn.client.write.NewFile;
import io.tarn.trino.Defaults;
import io.tarn.trino.FieldHandle;
import io.tarn.trino.value.Codec;
import io.trino.spi.Page;
import io.trino.spi.connector.ConnectorMergeSink;
import io.trino.spi.connector.ConnectorPageSink;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** One writer's new files and deleted rows. Only the coordinator's commit makes them visible. */
final class TarnSink implements ConnectorPageSink, ConnectorMergeSink {
    private static final int MOST_OPEN_FILES = 100;
    private static final long MOST_WAITING_BYTES = 256L << 20;

    private static final Codec ROW_LOCATIONS = Codec.of(FieldHandle.ROW_LOCATION);

    private final List<Column> columns;
    private final int[] hiddenDefaults;
    private final List<Input> inputs = new ArrayList<>();
    private final FileSink files;
    private final DeletedRows deletedRows = new DeletedRows();
    private long finishedBytes;

    private interface Input {
        Object get(Page page, int row);
    }

    /** The pages have the columns with the given ids. The others get their defaults. */
    TarnSink(Table table, List<Integer> given, Storage storage) {
        columns = table.columns();
        hiddenDefaults =
                IntStream.range(0, columns.size())
                        .filter(i -> Defaults.isHidden(columns.get(i)))
                        .toArray();
        files = new FileSink(table, storage, MOST_OPEN_FILES, MOST_WAITING_BYTES);
        for (Column column : columns) {
            int channel = given.indexOf(column.id());
            if (channel >= 0) {
                Codec codec = Codec.of(column);
                inputs.add((page, row) -> codec.read(page.getBlock(channel), row));
            } else if (column.defaultIsExpression()) {
                throw needsValue(column);
            } else {
                Object value = Wire.parse(column, column.defaultValue());
                inputs.add((_, _) -> value);
            }
        }
    }

    private static TarnException needsValue(Column column) {
        return new TarnException(
                TarnException.BAD_VALUE,
                "column " + column.name() + " needs a value, since Trino cannot run its default");
    }

    private Object[] values(Page page, int row) {
        Object[] values = new Object[inputs.size()];
        Arrays.setAll(values, i -> inputs.get(i).get(page, row));
        return values;
    }

    @Override
    public synchronized CompletableFuture<?> appendPage(Page page) {
        for (int row = 0; row < page.getPositionCount(); row++) {
            files.write(values(page, row), null);
        }
        return NOT_BLOCKED;
    }

    @Override
    public synchronized void storeMergedRows(Page page) {
        abortOnError(() -> merge(page));
    }

    /** Trino never aborts a merge's sink. */
    private void abortOnError(Runnable work) {
        try {
            work.run();
        } catch (RuntimeException error) {
            files.abort();
            throw error;
        }
    }

    /**
     * After the columns come the operation, the number of the MERGE's case, and the row's location.
     */
    private void merge(Page page) {
        for (int row = 0; row < page.getPositionCount(); row++) {
            List<?> location = (List<?>) ROW_LOCATIONS.read(page.getBlock(columns.size() + 2), row);
            int operation = TINYINT.getByte(page.getBlock(columns.size()), row);
            switch (operation) {
                case DELETE_OPERATION_NUMBER, UPDATE_DELETE_OPERATION_NUMBER ->
                        deletedRows.add((Long) location.get(0), (Long) location.get(1));
                case UPDATE_INSERT_OPERATION_NUMBER ->
                        files.write(values(page, row), (Long) location.get(2));
                case INSERT_OPERATION_NUMBER -> files.write(checkDefaults(values(page, row)), null);
                default -> throw new IllegalArgumentException("unknown operation " + operation);
            }
        }
    }

    /** In a MERGE, a NULL may stand for a default that Trino was not told. */
    private Object[] checkDefaults(Object[] values) {
        for (int i : hiddenDefaults) {
            if (values[i] == null) {
                throw needsValue(columns.get(i));
            }
        }
        return values;
    }

    @Override
    public synchronized CompletableFuture<Collection<Slice>> finish() {
        List<NewFile> written = new ArrayList<>();
        abortOnError(() -> written.addAll(files.finish()));
        finishedBytes = written.stream().mapToLong(file -> file.sizes().file()).sum();
        return CompletableFuture.completedFuture(new Fragment(written, deletedRows).encode());
    }

    @Override
    public synchronized void abort() {
        files.abort();
    }

    @Override
    public synchronized long getCompletedBytes() {
        return finishedBytes + files.size();
    }

    @Override
    public synchronized long getMemoryUsage() {
        return files.memory();
    }
}
