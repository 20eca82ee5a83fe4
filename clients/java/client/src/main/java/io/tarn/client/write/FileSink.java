package io.tarn.client.write;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Table;
import io.tarn.client.parquet.RowWriter;
import io.tarn.client.parquet.Storage;
import io.tarn.client.parquet.WriteOptions;
import io.tarn.client.value.Variant;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes one task's rows to files of the target size. Each partition gets its own files, and so do
 * updated rows, which keep their row ids.
 */
public final class FileSink {
    private static final int ROWS_BETWEEN_SIZE_CHECKS = 1024;
    private static final int OBJECT_BYTES = 32;

    private final Table table;
    private final Storage storage;
    private final int mostOpen;
    private final long mostWaitingBytes;
    private final WriteOptions options;
    private final List<NewFile> finished = new ArrayList<>();

    /** In the order of their last use, the most recent last. */
    private final Map<Group, OpenFile> open = new LinkedHashMap<>(16, 0.75f, true);

    /** Rows for which no file could be opened. */
    private final Map<Group, List<Object[]>> waiting = new LinkedHashMap<>();

    private long waitingBytes;

    /** Made for the first row, since a task that only deletes need not be able to partition. */
    private Partitioner partitioner;

    private int[] keyIndices;

    private record Group(List<String> partition, boolean hasRowIds) {}

    private static final class OpenFile {
        private final String path;
        private final RowWriter writer;
        private final Statistics statistics;
        private long rows;

        OpenFile(String path, RowWriter writer, Statistics statistics) {
            this.path = path;
            this.writer = writer;
            this.statistics = statistics;
        }
    }

    /**
     * With {@code mostOpen} files open, the rows of other partitions wait in memory, up to {@code
     * mostWaitingBytes}. Give 0 for rows that come sorted by partition: the least recently used
     * file is then closed instead.
     */
    public FileSink(Table table, Storage storage, int mostOpen, long mostWaitingBytes) {
        this.mostWaitingBytes = mostWaitingBytes;
        this.table = table;
        this.storage = storage;
        this.mostOpen = mostOpen;
        this.options = WriteOptions.of(table);
    }

    /** Takes a value for each of the table's columns, and the id of an updated row or else null. */
    public void write(Object[] values, Long rowId) {
        for (int i = 0; i < values.length; i++) {
            if (values[i] == null && !table.columns().get(i).nullable()) {
                throw new TarnException(
                        TarnException.BAD_VALUE,
                        "column " + table.columns().get(i).name() + " is NOT NULL");
            }
        }
        if (partitioner == null) {
            partitioner = new Partitioner(table);
            keyIndices =
                    partitioner.columns().stream().mapToInt(table.columns()::indexOf).toArray();
        }
        Group group =
                new Group(partitioner.partition(key -> values[keyIndices[key]]), rowId != null);
        Object[] row = rowId == null ? values : append(values, rowId);
        try {
            if (!open.containsKey(group) && open.size() >= mostOpen) {
                if (mostWaitingBytes > 0) {
                    hold(group, row);
                    return;
                }
                finish(open.keySet().iterator().next());
            }
            write(group, row);
        } catch (IOException error) {
            throw failure(error);
        }
    }

    private void write(Group group, Object[] row) throws IOException {
        OpenFile file = open.containsKey(group) ? open.get(group) : start(group);
        file.writer.write(row);
        for (int i = 0; i < table.columns().size(); i++) {
            file.statistics.add(i, row[i]);
        }
        if (++file.rows % ROWS_BETWEEN_SIZE_CHECKS == 0
                && file.writer.size() >= options.targetFileBytes()) {
            finish(group);
        }
    }

    private void hold(Group group, Object[] row) throws IOException {
        waiting.computeIfAbsent(group, absent -> new ArrayList<>()).add(row);
        waitingBytes += bytes(Arrays.asList(row));
        if (waitingBytes >= mostWaitingBytes) {
            writeWaiting();
        }
    }

    private static long bytes(Object value) {
        if (value instanceof List<?> parts) {
            return OBJECT_BYTES + parts.stream().mapToLong(FileSink::bytes).sum();
        }
        if (value instanceof Variant variant) {
            return bytes(variant.metadata()) + bytes(variant.value());
        }
        return OBJECT_BYTES + (value instanceof byte[] data ? data.length : 0);
    }

    private void writeWaiting() throws IOException {
        for (Map.Entry<Group, List<Object[]>> entry : waiting.entrySet()) {
            for (Object[] row : entry.getValue()) {
                write(entry.getKey(), row);
            }
            if (open.containsKey(entry.getKey())) {
                finish(entry.getKey());
            }
        }
        waiting.clear();
        waitingBytes = 0;
    }

    private static Object[] append(Object[] values, Object last) {
        Object[] longer = Arrays.copyOf(values, values.length + 1);
        longer[values.length] = last;
        return longer;
    }

    private OpenFile start(Group group) throws IOException {
        List<Column> columns = new ArrayList<>(table.columns());
        if (group.hasRowIds) {
            columns.add(Column.ROW_ID);
        }
        String path = partitioner.newPath(group.partition);
        OpenFile file =
                new OpenFile(
                        path,
                        new RowWriter(storage, path, columns, options),
                        new Statistics(table.columns()));
        open.put(group, file);
        return file;
    }

    private void finish(Group group) throws IOException {
        OpenFile file = open.get(group);
        finished.add(
                new NewFile(
                        file.path,
                        file.rows,
                        file.writer.finish(),
                        group.partition,
                        group.hasRowIds,
                        file.statistics.toJson()));
        open.remove(group);
    }

    /**
     * Closes the files and returns them. From then on {@link #abort} does not remove them, since a
     * commit may name them.
     */
    public List<NewFile> finish() {
        try {
            writeWaiting();
            for (Group group : List.copyOf(open.keySet())) {
                finish(group);
            }
        } catch (IOException error) {
            throw failure(error);
        }
        List<NewFile> files = List.copyOf(finished);
        finished.clear();
        return files;
    }

    /** Removes the files that have not been handed over. */
    public void abort() {
        open.values().forEach(file -> file.writer.close());
        finished.forEach(file -> storage.discard(file.path()));
        open.clear();
        waiting.clear();
        waitingBytes = 0;
        finished.clear();
    }

    /** An estimate of the bytes written and not handed over. */
    public long size() {
        return finished.stream().mapToLong(file -> file.sizes().file()).sum()
                + open.values().stream().mapToLong(file -> file.writer.size()).sum();
    }

    public long memory() {
        return waitingBytes + open.values().stream().mapToLong(file -> file.writer.memory()).sum();
    }

    private UncheckedIOException failure(IOException error) {
        return new UncheckedIOException("cannot write to " + table.path() + ": " + error, error);
    }
}
