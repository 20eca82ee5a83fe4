package io.tarn.trino;

import io.tarn.client.Commit;
import io.tarn.client.Json;
import io.tarn.client.model.Column;
import io.tarn.client.model.Names;
import io.tarn.client.model.PartitionKey;
import io.tarn.client.model.Table;
import io.tarn.client.write.KeySyntax;
import io.tarn.client.write.NewTable;
import io.tarn.trino.value.TrinoTypes;
import io.trino.spi.connector.ColumnMetadata;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.session.PropertyMetadata;
import io.trino.spi.type.ArrayType;
import io.trino.spi.type.VarcharType;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A table's definition, to and from Trino's. */
public final class Definitions {
    private static final String PARTITIONING = "partitioning";
    private static final String SORTED_BY = "sorted_by";

    /** The lake's options that bear on Trino's writes. */
    private static final List<String> OPTIONS =
            List.of(
                    "target_file_size",
                    "parquet_compression",
                    "parquet_row_group_size",
                    "parquet_row_group_size_bytes",
                    "data_inlining_row_limit");

    static final List<PropertyMetadata<?>> PROPERTIES =
            Stream.<PropertyMetadata<?>>concat(
                            Stream.of(
                                    listProperty(
                                            PARTITIONING,
                                            "Keys such as region, year(ts) or bucket(id, 4)"),
                                    listProperty(
                                            SORTED_BY, "Keys such as id or id DESC NULLS FIRST")),
                            OPTIONS.stream()
                                    .map(
                                            name ->
                                                    PropertyMetadata.stringProperty(
                                                            name,
                                                            "The lake's option of this name",
                                                            null,
                                                            false)))
                    .toList();

    private Definitions() {}

    private static PropertyMetadata<?> listProperty(String name, String description) {
        return new PropertyMetadata<>(
                name,
                description,
                new ArrayType(VarcharType.VARCHAR),
                List.class,
                null,
                false,
                value -> (List<?>) value,
                value -> value);
    }

    /** A name as Trino has it. */
    public static String fold(String name) {
        return name.toLowerCase(Locale.ENGLISH);
    }

    static SchemaTableName name(Table table) {
        return new SchemaTableName(table.schema(), table.name());
    }

    /** A table's own column hides a hidden one of the same name. */
    static List<Column> withHidden(Table table) {
        return Stream.concat(
                        table.columns().stream(),
                        FieldHandle.HIDDEN.stream()
                                .filter(
                                        hidden ->
                                                Column.find(table.columns(), hidden.name())
                                                        .isEmpty()))
                .toList();
    }

    static List<ColumnMetadata> columns(Table table) {
        return withHidden(table).stream().map(Definitions::toTrino).toList();
    }

    static ColumnMetadata toTrino(Column column) {
        return ColumnMetadata.builder()
                .setName(column.name())
                .setType(TrinoTypes.toTrino(column))
                .setNullable(column.nullable())
                .setDefaultValue(Defaults.toTrino(column))
                .setComment(Optional.ofNullable(column.comment()))
                .setHidden(column.id() < 0)
                .build();
    }

    static ConnectorTableMetadata toTrino(Table table) {
        Map<String, Object> properties = new TreeMap<>(table.options());
        properties.keySet().retainAll(OPTIONS);
        properties.put(
                PARTITIONING,
                table.partitionBy().stream().map(key -> keyText(table, key)).toList());
        properties.put(SORTED_BY, texts(table.sortBy()));
        properties.values().removeIf(List.of()::equals);
        return new ConnectorTableMetadata(
                name(table), columns(table), properties, Optional.ofNullable(table.comment()));
    }

    private static String keyText(Table table, PartitionKey key) {
        String column =
                table.column(key.columnId())
                        .map(Column::name)
                        .map(name -> name.matches("\\w+") ? name : Names.quote(name))
                        .orElse(key.column());
        return new PartitionKey(column, key.columnId(), key.transform()).toString();
    }

    static Column toLake(ColumnMetadata metadata) {
        Column column = TrinoTypes.toLake(metadata.getName(), metadata.getType());
        return column.withDetails(
                metadata.isNullable(),
                metadata.getDefaultValue()
                        .map(literal -> Defaults.toLake(column, literal))
                        .orElse(null),
                metadata.getComment().orElse(null));
    }

    static NewTable.Definition toLake(ConnectorTableMetadata table) {
        Map<String, Object> properties = table.getProperties();
        return new NewTable.Definition(
                table.getColumns().stream().map(Definitions::toLake).toList(),
                keys(properties.get(PARTITIONING), KeySyntax::partitionKey),
                keys(properties.get(SORTED_BY), KeySyntax::sortKey),
                table.getComment().orElse(null),
                OPTIONS.stream()
                        .filter(name -> properties.get(name) != null)
                        .collect(
                                Collectors.toMap(
                                        name -> name, name -> (String) properties.get(name))));
    }

    /** A value of null resets the property. */
    static void setProperty(Commit commit, Table table, String name, Object value) {
        switch (name) {
            case PARTITIONING ->
                    commit.change(
                            table,
                            "set_partitioning",
                            "partition_by",
                            texts(keys(value, KeySyntax::partitionKey)));
            case SORTED_BY ->
                    commit.change(
                            table,
                            "set_sorting",
                            "sort_by",
                            texts(keys(value, KeySyntax::sortKey)));
            default ->
                    commit.change(table, "set_option", "name", name, "value", Json.orNull(value));
        }
    }

    private static <T> List<T> keys(Object property, Function<String, T> parse) {
        return property == null
                ? List.of()
                : ((List<?>) property)
                        .stream().map(text -> parse.apply(Objects.toString(text, ""))).toList();
    }

    private static List<String> texts(List<?> keys) {
        return keys.stream().map(Object::toString).toList();
    }
}
