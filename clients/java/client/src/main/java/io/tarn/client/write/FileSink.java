package io.tarn.client.write;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Table;
import io.tarn.client.parquet.RowWriter;
import io.tarn.client.parquet.Storage;
import io.tarn.client.parquet.WriteOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Turns one task's rows into files of the target size, apart by partition and by whether they keep
 * row ids.
 */
public final class FileSink {
    private static final int ROWS_BETWEEN_SIZE_CHECKS = 1024;

    private final Table table;
    private final Storage storage;
    private final int mostOpen;
    private final WriteOptions options;
    private final List<NewFile> finished = new ArrayList<>();

    /** The one that was last written to comes last. */
    private final Map<Group, Open> open = new LinkedHashMap<>(16, 0.75f, true);

    /** Made for the first row, since a task that only deletes need not be able to partition. */
    private Partitioner partitioner;

    private int[] keyIndices;

    private record Group(List<String> partition, boolean hasRowIds) {}

    private static final class Open {
        private final String path;
        private final RowWriter writer;
        private final Statistics statistics;
        private long rows;

        Open(String path, RowWriter writer, Statistics statistics) {
            this.path = path;
            this.writer = writer;
            this.statistics = statistics;
        }
    }

    public FileSink(Table table, Storage storage, int mostOpen) {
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
        try {
            Open file = open.containsKey(group) ? open.get(group) : start(group);
            file.writer.write(rowId == null ? values : append(values, rowId));
            for (int i = 0; i < values.length; i++) {
                file.statistics.add(i, values[i]);
            }
            if (++file.rows % ROWS_BETWEEN_SIZE_CHECKS == 0
                    && file.writer.size() >= options.targetFileBytes()) {
                finish(group);
            }
        } catch (IOException error) {
            throw failure(error);
        }
    }

    private static Object[] append(Object[] values, Object last) {
        Object[] longer = Arrays.copyOf(values, values.length + 1);
        longer[values.length] = last;
        return longer;
    }

    private Open start(Group group) throws IOException {
        if (open.size() == mostOpen) {
            finish(open.keySet().iterator().next());
        }
        List<Column> columns = new ArrayList<>(table.columns());
        if (group.hasRowIds) {
            columns.add(Column.ROW_ID);
        }
        String path = partitioner.newPath(group.partition);
        Open file =
                new Open(
                        path,
                        new RowWriter(storage, path, columns, options),
                        new Statistics(table.columns()));
        open.put(group, file);
        return file;
    }

    private void finish(Group group) throws IOException {
        Open file = open.get(group);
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
     * Hands the files over. From then on {@link #abort} leaves them, since a commit may name them.
     */
    public List<NewFile> finish() {
        try {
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
        finished.clear();
    }

    /** An estimate of the bytes written and not handed over. */
    public long size() {
        return finished.stream().mapToLong(file -> file.sizes().file()).sum()
                + open.values().stream().mapToLong(file -> file.writer.size()).sum();
    }

    public long memory() {
        return open.values().stream().mapToLong(file -> file.writer.memory()).sum();
    }

    private UncheckedIOException failure(IOException error) {
        return new UncheckedIOException("cannot write to " + table.path() + ": " + error, error);
    }
}
