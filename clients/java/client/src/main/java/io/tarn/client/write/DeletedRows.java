package io.tarn.client.write;

import java.io.Serializable;
import java.util.Map;
import java.util.TreeMap;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Rows to delete: their positions, by the id of their file. */
public final class DeletedRows implements Serializable {
    private final Map<Long, Roaring64NavigableMap> positions = new TreeMap<>();

    /** See {@link io.tarn.client.model.DataFile#INLINED} for a row that is in no file. */
    public void add(long fileId, long position) {
        of(fileId).addLong(position);
    }

    public void add(long fileId, Roaring64NavigableMap more) {
        of(fileId).or(more);
    }

    public void addAll(DeletedRows other) {
        other.positions.forEach(this::add);
    }

    public Map<Long, Roaring64NavigableMap> byFile() {
        return positions;
    }

    private Roaring64NavigableMap of(long fileId) {
        return positions.computeIfAbsent(fileId, id -> new Roaring64NavigableMap());
    }
}
