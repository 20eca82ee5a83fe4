package io.tarn.spark.io;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/**
 * Carries a value between the driver and a task as bytes. A cluster may use Kryo, which cannot copy
 * records.
 */
public final class Serialized<T> implements WriterCommitMessage {
    private final byte[] bytes;

    public Serialized(T value) {
        ByteArrayOutputStream buffer = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(buffer)) {
            out.writeObject(value);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        bytes = buffer.toByteArray();
    }

    /** Applies the function to each item, in a job of at most that many tasks. */
    public static <T, R> List<R> runJob(List<T> items, int tasks, Function<T, R> function) {
        return HadoopStorage.context()
                .parallelize(
                        items.stream().map(Serialized::new).toList(), Math.min(tasks, items.size()))
                .map(item -> new Serialized<>(function.call(item.open())))
                .collect()
                .stream()
                .map(Serialized::open)
                .toList();
    }

    @SuppressWarnings("unchecked")
    public T open() {
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
            return (T) in.readObject();
        } catch (IOException | ClassNotFoundException error) {
            throw new IllegalStateException(
                    "the driver and the executors have different versions of the plugin", error);
        }
    }
}
