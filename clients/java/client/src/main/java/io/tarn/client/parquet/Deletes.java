package io.tarn.client.parquet;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.DataFile.DeleteFile;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Finds the rows of a data file that are deleted at a snapshot. */
public final class Deletes {
    private static final Set<PrimitiveTypeName> INTEGERS =
            Set.of(PrimitiveTypeName.INT32, PrimitiveTypeName.INT64);

    private Deletes() {}

    public static Roaring64NavigableMap read(DataFile file, long snapshot, Storage storage) {
        Roaring64NavigableMap deleted = new Roaring64NavigableMap();
        file.deletedPositions().forEach(deleted::addLong);
        for (DeleteFile deleteFile : file.deleteFiles()) {
            try {
                add(deleteFile, snapshot, storage, deleted);
            } catch (IOException | RuntimeException error) {
                throw TarnException.reading(deleteFile.path(), error);
            }
        }
        // The bitmap is unsigned, so a negative position would come last.
        if (!deleted.isEmpty()
                && file.recordCount() != null
                && Long.compareUnsigned(deleted.last(), file.recordCount()) >= 0) {
            throw new TarnException(
                    TarnException.UNREADABLE,
                    "it has "
                            + file.recordCount()
                            + " rows, but a delete of position "
                            + deleted.last());
        }
        return deleted;
    }

    /** Whether any of the positions from {@code first} to {@code last} is deleted. */
    public static boolean touch(Roaring64NavigableMap deleted, long first, long last) {
        return deleted.contains(first) || deleted.rankLong(last) > deleted.rankLong(first);
    }

    private static void add(
            DeleteFile file, long snapshot, Storage storage, Roaring64NavigableMap deleted)
            throws IOException {
        switch (file.format().toLowerCase(Locale.ROOT)) {
            case "parquet" ->
                    storage.readRows(
                            file.path(),
                            file.fileSizeBytes(),
                            Deletes::fields,
                            row -> {
                                if (row.length == 1 || number(row[1]) <= snapshot) {
                                    deleted.addLong(number(row[0]));
                                }
                            });
            case "puffin" -> {
                try (InputStream stream = storage.open(file.path())) {
                    DeletionVectors.add(stream.readAllBytes(), snapshot, deleted);
                }
            }
            default ->
                    throw TarnException.unsupported(
                            "it is a delete file of the unknown format " + file.format());
        }
    }

    /** The positions, and the snapshots of their deletion if the file has them. */
    private static List<ParquetField> fields(MessageType schema) {
        if (schema.getFieldCount() < 2
                || !schema.getType(1).isPrimitive()
                || !INTEGERS.contains(schema.getType(1).asPrimitiveType().getPrimitiveTypeName())) {
            throw new TarnException(
                    TarnException.UNREADABLE,
                    "the second column of a delete file must hold positions");
        }
        List<ParquetField> fields =
                new ArrayList<>(List.of(ParquetField.of(schema.getType(1)).bare()));
        if (schema.containsField(Column.SNAPSHOT.name())) {
            fields.add(ParquetField.of(schema.getType(Column.SNAPSHOT.name())).bare());
        }
        return fields;
    }

    private static long number(Object raw) {
        if (raw == null) {
            throw new TarnException(TarnException.UNREADABLE, "a delete file must not hold NULL");
        }
        return ((Number) raw).longValue();
    }
}
