package io.tarn.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * {@code CreateTable JDBC_URL WAREHOUSE NAME SCHEMA TOTAL...} makes a snapshot for each total of
 * files.
 *
 * <p>Each line of input is a file, with tabs between its path, rows and size, and then each
 * column's size, values, nulls, minimum and maximum.
 */
public final class CreateTable {
    private CreateTable() {}

    public static void main(String[] arguments) throws IOException {
        try (JdbcCatalog catalog = Serve.openCatalog(arguments[0], arguments[1])) {
            // Tarn sends no log of earlier metadata, so this one is as short as it can be.
            Table table =
                    catalog.buildTable(
                                    TableIdentifier.parse(arguments[2]),
                                    SchemaParser.fromJson(arguments[3]))
                            .withProperty(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "1")
                            .create();
            BufferedReader input =
                    new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            int files = 0;
            for (String total : Arrays.copyOfRange(arguments, 4, arguments.length)) {
                AppendFiles append = table.newAppend();
                for (; files < Integer.parseInt(total); files++) {
                    append.appendFile(parseFile(table, input.readLine()));
                }
                append.commit();
            }
            if (input.readLine() != null) {
                throw new IOException("the input has more than " + files + " files");
            }
        }
    }

    private static DataFile parseFile(Table table, String line) {
        Iterator<String> fields = Arrays.asList(line.split("\t")).iterator();
        String path = fields.next();
        long rows = Long.parseLong(fields.next());
        long size = Long.parseLong(fields.next());
        Map<Integer, Long> sizes = new HashMap<>();
        Map<Integer, Long> values = new HashMap<>();
        Map<Integer, Long> nulls = new HashMap<>();
        Map<Integer, ByteBuffer> lower = new HashMap<>();
        Map<Integer, ByteBuffer> upper = new HashMap<>();
        for (Types.NestedField column : table.schema().columns()) {
            sizes.put(column.fieldId(), Long.valueOf(fields.next()));
            values.put(column.fieldId(), Long.valueOf(fields.next()));
            nulls.put(column.fieldId(), Long.valueOf(fields.next()));
            lower.put(column.fieldId(), parseBound(column.type(), fields.next()));
            upper.put(column.fieldId(), parseBound(column.type(), fields.next()));
        }
        return DataFiles.builder(table.spec())
                .withPath(path)
                .withFileSizeInBytes(size)
                .withMetrics(new Metrics(rows, sizes, values, nulls, null, lower, upper))
                .build();
    }

    private static ByteBuffer parseBound(Type type, String text) {
        Object value =
                switch (type.typeId()) {
                    case LONG -> Long.valueOf(text);
                    case TIMESTAMP -> Literal.of(text.replace(' ', 'T')).to(type).value();
                    case STRING -> text;
                    default -> throw new IllegalArgumentException("no bounds for " + type);
                };
        return Conversions.toByteBuffer(type, value);
    }
}
