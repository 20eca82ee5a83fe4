package io.tarn.client.write;

import io.tarn.client.Json;
import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Table;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.parquet.Deletes;
import io.tarn.client.parquet.ParquetOutput.Sizes;
import io.tarn.client.parquet.RowWriter;
import io.tarn.client.parquet.Storage;
import io.tarn.client.parquet.WriteOptions;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.roaringbitmap.longlong.LongIterator;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * The rows to delete from one data file. {@code isSmall} says that the statement deletes few enough
 * rows to inline them.
 */
public record FileDelete(DataFile file, Roaring64NavigableMap positions, boolean isSmall)
        implements Serializable {
    private static final List<Column> COLUMNS =
            List.of(
                    Column.of(2147483546, "file_path", Kind.VARCHAR),
                    Column.of(2147483545, "pos", Kind.INT64));

    /**
     * One file's item in the operation {@code op}. {@code written} is the path of a new delete
     * file, or null.
     */
    public record Prepared(String op, Object item, String written) implements Serializable {}

    /**
     * Chooses how to record the delete: by dropping the file, in the catalog, or in a delete file,
     * which it then writes.
     */
    public Prepared prepare(Table table, Storage storage) {
        Roaring64NavigableMap deleted = Deletes.read(file, table.snapshot().id(), storage);
        deleted.or(positions);
        if (file.recordCount() != null && deleted.getLongCardinality() == file.recordCount()) {
            return new Prepared("drop_files", file.id(), null);
        }
        // If such a file's delete file were replaced, DuckDB's next flush would give old snapshots
        // two of them.
        boolean isMixed = file.deleteFile() != null && !file.deletedPositions().isEmpty();
        if (isSmall || isMixed) {
            return new Prepared(
                    "delete_rows",
                    Json.object("file_id", file.id(), "positions", positions.toArray()),
                    null);
        }
        Roaring64NavigableMap held = file.deleteFile() == null ? positions : deleted;
        String path = table.path() + "ducklake-" + UUID.randomUUID() + "-delete.parquet";
        byte[] target = file.path().getBytes(StandardCharsets.UTF_8);
        try (RowWriter writer = new RowWriter(storage, path, COLUMNS, WriteOptions.of(table))) {
            for (LongIterator next = held.getLongIterator(); next.hasNext(); ) {
                writer.write(new Object[] {target, next.next()});
            }
            Sizes sizes = writer.finish();
            Map<String, Object> item =
                    Json.object(
                            "file_id",
                            file.id(),
                            "path",
                            path,
                            "delete_count",
                            held.getLongCardinality(),
                            "file_size_bytes",
                            sizes.file(),
                            "footer_size",
                            sizes.footer());
            return new Prepared("add_delete_files", item, path);
        } catch (IOException error) {
            throw new UncheckedIOException("cannot write " + path, error);
        }
    }
}
