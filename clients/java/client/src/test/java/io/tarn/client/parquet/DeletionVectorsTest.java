package io.tarn.client.parquet;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

class DeletionVectorsTest {
    /** The magic, one bitmap for the high bits 1, and in it one array container with 3 and 17. */
    private static final byte[] BODY =
            HexFormat.of()
                    .parseHex(
                            "d1d33964"
                                    + "0100000000000000"
                                    + "01000000"
                                    + "3a30000001000000"
                                    + "00000100"
                                    + "10000000"
                                    + "03001100");

    private static byte[] vector() {
        CRC32 checksum = new CRC32();
        checksum.update(BODY);
        return ByteBuffer.allocate(BODY.length + 8)
                .putInt(BODY.length)
                .put(BODY)
                .putInt((int) checksum.getValue())
                .array();
    }

    private static long[] read(byte[] file) throws IOException {
        Roaring64NavigableMap deleted = new Roaring64NavigableMap();
        DeletionVectors.add(file, 1, deleted);
        return deleted.toArray();
    }

    @Test
    void positionsHaveSixtyFourBits() throws IOException {
        assertArrayEquals(new long[] {(1L << 32) + 3, (1L << 32) + 17}, read(vector()));
    }

    @Test
    void aVectorThatIsCutOffOrChangedAnywhereIsAnError() {
        for (int i = 0; i < vector().length; i++) {
            byte[] cut = Arrays.copyOf(vector(), i);
            byte[] changed = vector();
            changed[i] ^= 4;
            assertThrows(IOException.class, () -> read(cut));
            assertThrows(IOException.class, () -> read(changed));
        }
    }
}
