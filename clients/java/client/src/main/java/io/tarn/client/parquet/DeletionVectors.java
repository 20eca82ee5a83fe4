package io.tarn.client.parquet;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarn.client.Json;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Iceberg's deletion-vector-v1 blobs, bare or in a Puffin file. */
final class DeletionVectors {
    private static final int PUFFIN_MAGIC = 0x50464131;
    private static final int VECTOR_MAGIC = 0xD1D33964;

    /** The size of the JSON before it, flags, and the magic. */
    private static final int PUFFIN_TAIL_BYTES = 12;

    private DeletionVectors() {}

    /** Adds the positions that were deleted at or before the snapshot. */
    static void add(byte[] file, long snapshot, Roaring64NavigableMap deleted) throws IOException {
        require(file.length >= PUFFIN_TAIL_BYTES, "the deletion vector is cut off");
        ByteBuffer bytes = ByteBuffer.wrap(file);
        if (bytes.getInt(0) != PUFFIN_MAGIC) {
            addVector(file, 0, file.length, deleted);
            return;
        }
        int tail = file.length - PUFFIN_TAIL_BYTES;
        require(
                bytes.getInt(file.length - Integer.BYTES) == PUFFIN_MAGIC,
                "the Puffin file is cut off");
        require(
                bytes.getInt(tail + Integer.BYTES) == 0,
                "the Puffin footer is compressed, or has unknown flags");
        int size = bytes.order(ByteOrder.LITTLE_ENDIAN).getInt(tail);
        require(size >= 0 && size <= tail, "the Puffin footer is damaged");
        boolean hasVector = false;
        for (JsonNode blob : Json.MAPPER.readTree(file, tail - size, size).path("blobs")) {
            if (blob.path("type").asText().equals("deletion-vector-v1")) {
                hasVector = true;
                if (blob.path("properties").path("ducklake-snapshot-id").asLong(snapshot)
                        <= snapshot) {
                    addVector(
                            file,
                            blob.path("offset").asInt(-1),
                            blob.path("length").asInt(-1),
                            deleted);
                }
            }
        }
        require(hasVector, "the Puffin file holds no deletion vector");
    }

    /** A vector is a size, that many bytes of magic and bitmap, and their checksum. */
    private static void addVector(
            byte[] file, int offset, int length, Roaring64NavigableMap deleted) throws IOException {
        require(
                offset >= 0 && length >= 3 * Integer.BYTES && length <= file.length - offset,
                "the deletion vector is cut off");
        ByteBuffer blob = ByteBuffer.wrap(file, offset, length);
        int size = blob.getInt();
        int start = blob.position();
        require(blob.getInt() == VECTOR_MAGIC, "it is not a deletion vector");
        require(
                size >= Integer.BYTES && size <= blob.remaining(),
                "the deletion vector is cut off");
        CRC32 checksum = new CRC32();
        checksum.update(file, start, size);
        require(
                (int) checksum.getValue() == blob.getInt(start + size),
                "the deletion vector fails its checksum");
        Roaring64NavigableMap vector = new Roaring64NavigableMap();
        vector.deserializePortable(
                new DataInputStream(
                        new ByteArrayInputStream(file, blob.position(), size - Integer.BYTES)));
        deleted.or(vector);
    }

    private static void require(boolean holds, String problem) throws IOException {
        if (!holds) {
            throw new IOException(problem);
        }
    }
}
