package io.tarn.client.write;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Names;
import io.tarn.client.model.PartitionKey;
import io.tarn.client.model.Table;
import io.tarn.client.value.Wire;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.IntFunction;

/**
 * Says which partition a row belongs to, and where that partition's files go. A partition has one
 * text for each key.
 */
public final class Partitioner {
    private static final int LONGEST_NAME = 255;

    /** An object's key has a limit, and must also hold the table's folder and the file's name. */
    private static final int LONGEST_FOLDER = 512;

    private final Table table;
    private final List<Column> columns = new ArrayList<>();
    private final List<Function<Object, String>> transforms = new ArrayList<>();

    public Partitioner(Table table) {
        this.table = table;
        for (PartitionKey key : table.partitionBy()) {
            Column column =
                    table.column(key.columnId())
                            .filter(found -> !found.type().isNested())
                            .orElseThrow(
                                    () ->
                                            TarnException.unsupported(
                                                    table.table()
                                                            + " is partitioned by a nested or dropped column, so only DuckDB can write to it"));
            columns.add(column);
            transforms.add(
                    key.isIdentity()
                            ? value -> Wire.format(column.type(), value)
                            : Transforms.of(key.transform(), column.type())
                                    .andThen(number -> Objects.toString(number, null)));
        }
    }

    /** The column of each key. */
    public List<Column> columns() {
        return columns;
    }

    /** {@code row} gives the value in the column of the key with that index. */
    public List<String> partition(IntFunction<Object> row) {
        List<String> values = new ArrayList<>(transforms.size());
        for (int i = 0; i < transforms.size(); i++) {
            values.add(transforms.get(i).apply(row.apply(i)));
        }
        return values;
    }

    public String newPath(List<String> partition) {
        return table.path() + folder(partition) + "ducklake-" + UUID.randomUUID() + ".parquet";
    }

    /**
     * The Hive-style folder that DuckDB uses, or none if its name would be too long. Readers take
     * partition values from the catalog, so the folder only helps people and other tools.
     */
    private String folder(List<String> partition) {
        if (!table.option("hive_file_pattern").equals("true")) {
            return "";
        }
        StringBuilder folder = new StringBuilder();
        List<String> names = new ArrayList<>();
        for (int i = 0; i < partition.size(); i++) {
            PartitionKey key = table.partitionBy().get(i);
            String name = freeName(key, columns.get(i), names);
            String value = partition.get(i);
            if (value == null) {
                value = "__HIVE_DEFAULT_PARTITION__";
            } else if (key.isIdentity()) {
                value = FolderText.of(columns.get(i).type(), value);
            }
            String step = escape(name) + "=" + escape(value);
            names.add(name);
            folder.append(step).append('/');
            if (step.length() > LONGEST_NAME || folder.length() > LONGEST_FOLDER) {
                return "";
            }
        }
        return folder.toString();
    }

    /** {@code day}, then {@code day_COLUMN}, then {@code day_COLUMN_2} and so on. */
    private static String freeName(PartitionKey key, Column column, List<String> taken) {
        String plain = key.isIdentity() ? column.name() : key.transform().replaceFirst("\\(.*", "");
        for (int attempt = 0; ; attempt++) {
            String name =
                    attempt == 0
                            ? plain
                            : plain + "_" + column.name() + (attempt == 1 ? "" : "_" + attempt);
            if (taken.stream().noneMatch(other -> Names.same(other, name))) {
                return name;
            }
        }
    }

    private static String escape(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8)
                .replace("+", "%20")
                .replace("*", "%2A")
                .replace("%7E", "~");
    }
}
