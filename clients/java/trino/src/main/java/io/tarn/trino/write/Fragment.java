package io.tarn.trino.write;

import io.airlift.slice.Slice;
import io.airlift.slice.Slices;
import io.tarn.client.write.DeletedRows;
import io.tarn.client.write.NewFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputFilter;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** What one sink tells the coordinator. */
public record Fragment(List<NewFile> files, DeletedRows deletedRows) implements Serializable {
    private static final ObjectInputFilter PARTS =
            ObjectInputFilter.Config.createFilter(
                    "io.tarn.**;org.roaringbitmap.**;java.util.*;java.lang.*;!*");

    /** Encodes one fragment for each file, since Trino limits the size of a fragment. */
    List<Slice> encode() {
        List<Slice> pieces = new ArrayList<>();
        files.forEach(file -> pieces.add(new Fragment(List.of(file), new DeletedRows()).toBytes()));
        deletedRows
                .byFile()
                .forEach(
                        (id, positions) -> {
                            DeletedRows one = new DeletedRows();
                            one.add(id, positions);
                            pieces.add(new Fragment(List.of(), one).toBytes());
                        });
        return pieces;
    }

    private Slice toBytes() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream stream = new ObjectOutputStream(bytes)) {
            stream.writeObject(this);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        return Slices.wrappedBuffer(bytes.toByteArray());
    }

    public static Fragment decode(Slice bytes) {
        try (ObjectInputStream stream = new ObjectInputStream(bytes.getInput())) {
            stream.setObjectInputFilter(PARTS);
            return (Fragment) stream.readObject();
        } catch (IOException | ClassNotFoundException error) {
            throw new IllegalStateException("a worker has another version of the plugin", error);
        }
    }
}
