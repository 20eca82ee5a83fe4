package io.tarn.client;

import io.tarn.client.model.Snapshot;
import io.tarn.client.value.Times;
import java.util.Map;

/** Which snapshot a read wants: the newest, or one chosen by id, time or tag. */
public record SnapshotChoice(Map<String, Object> members) {
    public static final SnapshotChoice NEWEST = new SnapshotChoice(Map.of());

    public static SnapshotChoice snapshot(long id) {
        return new SnapshotChoice(Map.of("snapshot", id));
    }

    /** Refused if a failover or a restore has lost the snapshot, even if another has its id. */
    public static SnapshotChoice snapshot(Snapshot snapshot) {
        return new SnapshotChoice(
                Json.object("snapshot", snapshot.id(), "snapshot_time", snapshot.time()));
    }

    /** Takes microseconds from 1970, in UTC. */
    public static SnapshotChoice timestamp(long micros) {
        return new SnapshotChoice(
                Map.of("timestamp", Times.formatTimestamp(micros, Times.MICROS, "+00")));
    }

    public static SnapshotChoice tag(String name) {
        return new SnapshotChoice(Map.of("tag", name));
    }

    /** Digits are a snapshot's id, and anything else is a tag. */
    public static SnapshotChoice version(String text) {
        return text.matches("-?\\d{1,18}") ? snapshot(Long.parseLong(text)) : tag(text);
    }
}
