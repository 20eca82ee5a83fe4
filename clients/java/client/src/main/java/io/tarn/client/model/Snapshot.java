package io.tarn.client.model;

import java.io.Serializable;
import java.util.List;
import java.util.Objects;

/** Outside the list of snapshots, only the id and the time are set. */
public record Snapshot(
        long id,
        String time,
        Long schemaVersion,
        String author,
        String message,
        String extraInfo,
        List<Change> changes)
        implements Serializable {

    public Snapshot {
        changes = Objects.requireNonNullElse(changes, List.of());
    }

    /**
     * An entry of DuckLake's log. It names an object that was created, and gives the id of any
     * other.
     */
    public record Change(String kind, Long id, String name) implements Serializable {}

    /** The kinds of change that this snapshot made to a table. */
    public List<String> changesTo(Table table) {
        return changes.stream()
                .filter(
                        change ->
                                change.id != null
                                        ? change.id.equals(table.id())
                                        : table.name().equals(change.name))
                .map(Change::kind)
                .distinct()
                .toList();
    }
}
