package io.tarn.client;

import io.tarn.client.model.Snapshot;
import io.tarn.client.value.Times;
import java.util.Map;

/** A point in a lake's history. */
public record At(Map<String, Object> members) {
    public static final At NEWEST = new At(Map.of());

    public static At snapshot(long id) {
        return new At(Map.of("snapshot", id));
    }

    /** Refused if a failover or a restore has lost the snapshot, even if another has its id. */
    public static At snapshot(Snapshot snapshot) {
        return new At(Json.object("snapshot", snapshot.id(), "snapshot_time", snapshot.time()));
    }

    /** Takes microseconds from 1970, in UTC. */
    public static At timestamp(long micros) {
        return new At(Map.of("timestamp", Times.formatTimestamp(micros, Times.MICROS, "+00")));
    }

    public static At tag(String name) {
        return new At(Map.of("tag", name));
    }

    /** Digits are a snapshot's id, and anything else is a tag. */
    public static At version(String text) {
        return text.matches("-?\\d{1,18}") ? snapshot(Long.parseLong(text)) : tag(text);
    }
}
