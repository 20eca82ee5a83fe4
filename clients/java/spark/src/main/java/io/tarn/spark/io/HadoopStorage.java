package io.tarn.spark.io;

import io.tarn.client.model.Column;
import io.tarn.client.parquet.ParquetField;
import io.tarn.client.parquet.ParquetOutput;
import io.tarn.client.parquet.RowWriter;
import io.tarn.client.parquet.Storage;
import io.tarn.client.parquet.WriteOptions;
import io.tarn.client.write.DurableFiles;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.functional.FutureIO;
import org.apache.parquet.schema.MessageType;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.util.SerializableConfiguration;
import org.slf4j.LoggerFactory;

/**
 * The lake's files, through Hadoop's file systems and the session's settings for them. Tasks may
 * carry it.
 */
public final class HadoopStorage implements Storage, Serializable {
    private static final Pattern URL =
            Pattern.compile("(\\p{Alpha}[\\p{Alnum}+.-]*)://([^/]*)(/.*)", Pattern.DOTALL);
    private static final int BATCH_ROWS = 4096;

    private final Broadcast<SerializableConfiguration> configuration;

    private HadoopStorage(Broadcast<SerializableConfiguration> configuration) {
        this.configuration = configuration;
    }

    /** For the driver. */
    public static HadoopStorage ofSession() {
        return new HadoopStorage(
                context()
                        .broadcast(
                                new SerializableConfiguration(
                                        SparkSession.active().sessionState().newHadoopConf())));
    }

    /** For the driver. */
    public static JavaSparkContext context() {
        return JavaSparkContext.fromSparkContext(SparkSession.active().sparkContext());
    }

    Configuration configuration() {
        return configuration.value().value();
    }

    /**
     * The catalog's paths are not URIs: nothing in them is escaped. Hadoop's own name for S3 is
     * s3a.
     */
    Path path(String path) {
        Matcher url = URL.matcher(path);
        if (!url.matches()) {
            return new Path("file", null, path);
        }
        boolean isS3a = url.group(1).equals("s3") && configuration().get("fs.s3.impl") == null;
        return new Path(isS3a ? "s3a" : url.group(1), url.group(2), url.group(3));
    }

    /** Local files go without the checksum files that Hadoop would keep beside them. */
    private FileSystem system(Path path) throws IOException {
        FileSystem system = path.getFileSystem(configuration());
        return system instanceof LocalFileSystem local ? local.getRawFileSystem() : system;
    }

    private static boolean isLocal(Path path) {
        return path.toUri().getScheme().equals("file");
    }

    private static java.nio.file.Path local(Path path) {
        return java.nio.file.Path.of(path.toUri().getPath());
    }

    long size(Path path) throws IOException {
        return system(path).getFileStatus(path).getLen();
    }

    /** Knowing the size saves an object store a request. */
    FSDataInputStream open(Path path, long size) throws IOException {
        return FutureIO.awaitFuture(
                system(path).openFile(path).optLong("fs.option.openfile.length", size).build());
    }

    @Override
    public FSDataInputStream open(String name) throws IOException {
        return system(path(name)).open(path(name));
    }

    @Override
    public OutputStream create(String name) throws IOException {
        Path path = path(name);
        return isLocal(path) ? DurableFiles.create(local(path)) : system(path).create(path, true);
    }

    public void rename(String from, String to) throws IOException {
        Path source = path(from);
        if (isLocal(source)) {
            DurableFiles.rename(local(source), local(path(to)));
        } else if (!system(source).rename(source, path(to))) {
            throw new IOException("cannot rename " + from + " to " + to);
        }
    }

    @Override
    public void discard(String name) {
        try {
            system(path(name)).delete(path(name), false);
        } catch (IOException | RuntimeException error) {
            LoggerFactory.getLogger(HadoopStorage.class)
                    .warn("Cannot remove the unused file {}", name, error);
        }
    }

    @Override
    public void readRows(
            String name,
            Long size,
            Function<MessageType, List<ParquetField>> choose,
            Consumer<Object[]> rows)
            throws IOException {
        try (ParquetFieldReader reader =
                new ParquetFieldReader.Opener(this, BATCH_ROWS).open(name, size)) {
            List<ParquetField> fields = choose.apply(reader.schema());
            reader.start(
                    fields,
                    fields.stream().map(field -> RawValues.type(field, null)).toList(),
                    Long.MIN_VALUE,
                    Long.MAX_VALUE,
                    null,
                    false);
            Object[] values = new Object[fields.size()];
            while (reader.next()) {
                for (Iterator<InternalRow> batch = reader.batch().rowIterator();
                        batch.hasNext(); ) {
                    InternalRow row = batch.next();
                    Arrays.setAll(values, i -> RawValues.get(fields.get(i), row, i));
                    rows.accept(values);
                }
            }
        }
    }

    @Override
    public RowWriter.Encoder encoder(
            ParquetOutput output, MessageType schema, List<Column> columns, WriteOptions options)
            throws IOException {
        return new RowEncoder(output, new RowSupport(schema, columns), options, configuration());
    }
}
