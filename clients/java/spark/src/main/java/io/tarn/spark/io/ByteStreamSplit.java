package io.tarn.spark.io;

import io.tarn.client.TarnException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Optional;
import java.util.PrimitiveIterator;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.spark.sql.execution.datasources.parquet.SpecificParquetRecordReaderBase;

/**
 * Turns pages in the encoding BYTE_STREAM_SPLIT, which Spark's vectorised reader lacks, into plain
 * ones. DuckDB writes floats so when {@code parquet_version} is 2.
 */
final class ByteStreamSplit {
    private ByteStreamSplit() {}

    static boolean isUsedIn(List<BlockMetaData> groups) {
        return groups.stream()
                .flatMap(group -> group.getColumns().stream())
                .anyMatch(chunk -> chunk.getEncodings().contains(Encoding.BYTE_STREAM_SPLIT));
    }

    /** The reader's source of row groups has a type that is private to Spark, hence the proxy. */
    static void decodeFor(SpecificParquetRecordReaderBase<?> reader) {
        try {
            Field field = SpecificParquetRecordReaderBase.class.getDeclaredField("reader");
            field.setAccessible(true);
            Object source = field.get(reader);
            InvocationHandler handler =
                    (proxy, method, arguments) -> {
                        method.setAccessible(true);
                        try {
                            Object result = method.invoke(source, arguments);
                            return result instanceof PageReadStore group
                                    ? new PlainGroup(group)
                                    : result;
                        } catch (InvocationTargetException error) {
                            throw error.getCause();
                        }
                    };
            Class<?> type = field.getType();
            field.set(
                    reader,
                    Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
        } catch (ReflectiveOperationException error) {
            throw TarnException.unsupported(
                    "this Spark cannot read the encoding BYTE_STREAM_SPLIT: " + error);
        }
    }

    private record PlainGroup(PageReadStore group) implements PageReadStore {
        @Override
        public PageReader getPageReader(ColumnDescriptor column) {
            return new PlainPages(group.getPageReader(column), column);
        }

        @Override
        public long getRowCount() {
            return group.getRowCount();
        }

        @Override
        public Optional<Long> getRowIndexOffset() {
            return group.getRowIndexOffset();
        }

        @Override
        public Optional<PrimitiveIterator.OfLong> getRowIndexes() {
            return group.getRowIndexes();
        }

        @Override
        public void close() {
            group.close();
        }
    }

    private record PlainPages(PageReader pages, ColumnDescriptor column) implements PageReader {
        @Override
        public DictionaryPage readDictionaryPage() {
            return pages.readDictionaryPage();
        }

        @Override
        public long getTotalValueCount() {
            return pages.getTotalValueCount();
        }

        @Override
        public DataPage readPage() {
            DataPage page = pages.readPage();
            try {
                if (page instanceof DataPageV1 v1
                        && v1.getValueEncoding() == Encoding.BYTE_STREAM_SPLIT) {
                    return plain(v1);
                }
                if (page instanceof DataPageV2 v2
                        && v2.getDataEncoding() == Encoding.BYTE_STREAM_SPLIT) {
                    return plain(v2);
                }
                return page;
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        }

        /** The values follow the levels, each kind of which starts with its length. */
        private DataPage plain(DataPageV1 page) throws IOException {
            byte[] bytes = page.getBytes().toInputStream().readAllBytes();
            ByteBuffer lengths = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
            int start = 0;
            if (column.getMaxRepetitionLevel() > 0) {
                start += Integer.BYTES + lengths.getInt(start);
            }
            if (column.getMaxDefinitionLevel() > 0) {
                start += Integer.BYTES + lengths.getInt(start);
            }
            return new DataPageV1(
                    interleave(bytes, start),
                    page.getValueCount(),
                    page.getUncompressedSize(),
                    page.getFirstRowIndex().orElse(-1L),
                    page.getIndexRowCount().orElse(-1),
                    page.getStatistics(),
                    page.getRlEncoding(),
                    page.getDlEncoding(),
                    Encoding.PLAIN);
        }

        private DataPage plain(DataPageV2 page) throws IOException {
            return DataPageV2.uncompressed(
                    page.getRowCount(),
                    page.getNullCount(),
                    page.getValueCount(),
                    page.getFirstRowIndex().orElse(-1L),
                    page.getRepetitionLevels(),
                    page.getDefinitionLevels(),
                    Encoding.PLAIN,
                    interleave(page.getData().toInputStream().readAllBytes(), 0),
                    page.getStatistics());
        }

        /** From {@code start} on come the first bytes of all values, then the second, and so on. */
        private BytesInput interleave(byte[] split, int start) {
            int width =
                    switch (column.getPrimitiveType().getPrimitiveTypeName()) {
                        case INT32, FLOAT -> Integer.BYTES;
                        case INT64, DOUBLE -> Long.BYTES;
                        default -> column.getPrimitiveType().getTypeLength();
                    };
            int count = (split.length - start) / width;
            byte[] plain = split.clone();
            for (int stream = 0; stream < width; stream++) {
                for (int value = 0; value < count; value++) {
                    plain[start + value * width + stream] = split[start + stream * count + value];
                }
            }
            return BytesInput.from(plain);
        }
    }
}
