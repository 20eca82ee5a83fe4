package io.tarn.client.model;

import java.io.Serializable;
import java.util.List;
import java.util.Objects;

/**
 * A leased piece of a compaction: its kind is {@code merge} or {@code replace}.
 * docs/operators/maintenance.md has the rules.
 */
public record Task(
        String id,
        String kind,
        long snapshot,
        String compression,
        List<Column> columns,
        List<Integer> decimalColumns,
        List<SortKey> sortBy,
        List<DataFile> files,
        List<Mapping> mappings,
        List<Output> outputs)
        implements Serializable {

    public Task {
        decimalColumns = Objects.requireNonNullElse(decimalColumns, List.of());
        mappings = Objects.requireNonNullElse(mappings, List.of());
    }

    /** A file to write. */
    public record Output(String path, long recordCount) implements Serializable {}

    /** The reply to a request for tasks. {@code skipped} says why something was left as it is. */
    public record Leases(List<Task> tasks, List<String> skipped) {}

    public boolean isMerge() {
        return kind.equals("merge");
    }
}
