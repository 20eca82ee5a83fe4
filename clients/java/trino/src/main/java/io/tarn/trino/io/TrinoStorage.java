package io.tarn.trino.io;

import io.airlift.log.Logger;
import io.tarn.client.model.Column;
import io.tarn.client.parquet.ParquetField;
import io.tarn.client.parquet.ParquetOutput;
import io.tarn.client.parquet.RowWriter;
import io.tarn.client.parquet.Storage;
import io.tarn.client.parquet.WriteOptions;
import io.tarn.client.write.DurableFiles;
import io.tarn.trino.value.Codec;
import io.trino.filesystem.Location;
import io.trino.filesystem.TrinoFileSystem;
import io.trino.filesystem.TrinoFileSystemFactory;
import io.trino.filesystem.TrinoInputFile;
import io.trino.filesystem.local.LocalInputFile;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.TupleDomain;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.parquet.schema.MessageType;

/**
 * The lake's files. A URL goes through Trino's file systems, and a plain path is on this machine.
 */
public final class TrinoStorage implements Storage {
    private static final Logger LOG = Logger.get(TrinoStorage.class);
    private static final Pattern URL = Pattern.compile("\\p{Alpha}[\\p{Alnum}+.-]*://");

    private final TrinoFileSystem system;

    public TrinoStorage(TrinoFileSystemFactory files, ConnectorSession session) {
        system = files.create(session);
    }

    private static Optional<Path> local(String name) {
        String path = name.replaceFirst("^file://", "");
        return URL.matcher(path).lookingAt() ? Optional.empty() : Optional.of(Path.of(path));
    }

    /** The size may be null. Knowing it saves an object store a request. */
    TrinoInputFile input(String name, Long size) {
        return local(name)
                .<TrinoInputFile>map(path -> new LocalInputFile(path.toFile()))
                .orElseGet(
                        () ->
                                size == null
                                        ? system.newInputFile(Location.of(name))
                                        : system.newInputFile(Location.of(name), size));
    }

    @Override
    public InputStream open(String name) throws IOException {
        return input(name, null).newStream();
    }

    @Override
    public OutputStream create(String name) throws IOException {
        Optional<Path> path = local(name);
        return path.isPresent()
                ? DurableFiles.create(path.get())
                : system.newOutputFile(Location.of(name)).create();
    }

    @Override
    public void discard(String name) {
        try {
            Optional<Path> path = local(name);
            if (path.isPresent()) {
                Files.deleteIfExists(path.get());
            } else {
                system.deleteFile(Location.of(name));
            }
        } catch (IOException | RuntimeException error) {
            LOG.warn(error, "Cannot remove the unused file %s", name);
        }
    }

    @Override
    public void readRows(
            String name,
            Long size,
            Function<MessageType, List<ParquetField>> choose,
            Consumer<Object[]> rows)
            throws IOException {
        try (ParquetFieldReader reader = ParquetFieldReader.open(this, name, size)) {
            List<ParquetField> fields = choose.apply(reader.schema());
            List<Codec> codecs = fields.stream().map(RawValues::reader).toList();
            fields.forEach(field -> reader.request(field, null));
            reader.start(0, Long.MAX_VALUE, TupleDomain.all());
            Object[] values = new Object[fields.size()];
            for (SourcePage page = reader.next(); page != null; page = reader.next()) {
                for (int row = 0; row < page.getPositionCount(); row++) {
                    for (int i = 0; i < values.length; i++) {
                        values[i] = codecs.get(i).read(page.getBlock(i), row);
                    }
                    rows.accept(values);
                }
            }
        }
    }

    @Override
    public RowWriter.Encoder encoder(
            ParquetOutput output, MessageType schema, List<Column> columns, WriteOptions options) {
        return new PageEncoder(output, schema, columns, options);
    }
}
