package io.tarn.client.value;

import java.io.Serializable;
import java.util.Arrays;

/** A variant in Parquet's encoding. */
public record Variant(byte[] metadata, byte[] value) implements Serializable {
    /**
     * Takes the metadata followed by the value. The metadata ends with its names, whose length is
     * its last offset.
     */
    static Variant split(byte[] both) {
        int width = ((both[0] & 0xFF) >> 6) + 1;
        int lastOffset = 1 + width * (1 + number(both, 1, width));
        int end = lastOffset + width + number(both, lastOffset, width);
        return new Variant(Arrays.copyOf(both, end), Arrays.copyOfRange(both, end, both.length));
    }

    private static int number(byte[] bytes, int start, int width) {
        int number = 0;
        for (int i = 0; i < width; i++) {
            number |= (bytes[start + i] & 0xFF) << (Byte.SIZE * i);
        }
        return number;
    }
}
