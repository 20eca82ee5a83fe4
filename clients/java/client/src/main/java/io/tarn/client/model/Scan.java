package io.tarn.client.model;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** One table's part of a plan. */
public record Scan(
        List<Column> columns,
        List<DataFile> files,
        List<Mapping> mappings,
        Inlined inlined,
        Summary summary) {

    public Scan {
        mappings = Objects.requireNonNullElse(mappings, List.of());
    }

    /** Rows that the catalog holds, in wire form and in the order of the scan's columns. */
    public record Inlined(List<Long> rowIds, List<List<Object>> rows) implements Serializable {
        private static final int SLICE_ROWS = 10_000;

        /** Copies of the rows, in pieces that one task can take. */
        public List<Inlined> slices() {
            List<Inlined> slices = new ArrayList<>();
            for (int from = 0; from < rowIds.size(); from += SLICE_ROWS) {
                int to = Math.min(from + SLICE_ROWS, rowIds.size());
                slices.add(
                        new Inlined(
                                List.copyOf(rowIds.subList(from, to)),
                                List.copyOf(rows.subList(from, to))));
            }
            return slices;
        }
    }

    /** The records are counted before deletes. */
    public record Summary(
            long filesTotal,
            long filesPlanned,
            long recordsPlanned,
            long bytesPlanned,
            long inlinedRows) {}

    /**
     * An estimate, since deletes may overlap, and a delete file may have entries of later
     * snapshots.
     */
    public long rowCount() {
        return files.stream().mapToLong(DataFile::liveRows).sum() + inlined.rowIds().size();
    }
}
