package io.tarn.client.value;

import java.io.Serializable;

/** A time of day, and how far its zone is ahead of UTC. */
public record ZonedTime(long micros, int offsetSeconds) implements Serializable {
    public long utcMicros() {
        return offsetSeconds == 0
                ? micros
                : Math.floorMod(micros - offsetSeconds * Times.MICROS, Times.DAY_MICROS);
    }

    @Override
    public String toString() {
        String zone = Times.formatClock(Math.abs(offsetSeconds), 0).replaceAll("(:00)+$", "");
        return Times.formatTime(micros, Times.MICROS) + (offsetSeconds < 0 ? "-" : "+") + zone;
    }
}
