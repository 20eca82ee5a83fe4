package io.tarn.spark;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Names;
import io.tarn.client.model.PartitionKey;
import io.tarn.client.model.SortKey;
import io.tarn.client.model.Table;
import io.tarn.client.value.Wire;
import io.tarn.client.write.KeySyntax;
import io.tarn.client.write.NewTable;
import io.tarn.spark.value.SparkTypes;
import io.tarn.spark.value.SparkValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.connector.catalog.ColumnDefaultValue;
import org.apache.spark.sql.connector.catalog.DefaultValue;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableInfo;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.LiteralValue;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;

/** A table's columns, partitioning and properties, from Spark's form to the lake's and back. */
final class Definitions {
    static final String PARTITION_BY = "partition_by";
    static final String SORT_BY = "sort_by";

    private static final Set<String> PROVIDERS = Set.of("tarn", "ducklake", "parquet");

    /**
     * Spark's plural transforms count from 1970, so {@code days} becomes three keys: the year, the
     * month and the day.
     */
    private static final List<String> CALENDAR = List.of("year", "month", "day", "hour");

    private Definitions() {}

    static NewTable.Definition of(TableInfo info) {
        Map<String, String> options = new HashMap<>(info.properties());
        options.keySet()
                .removeIf(
                        name ->
                                name.equals(TableCatalog.PROP_OWNER)
                                        || name.startsWith(TableCatalog.OPTION_PREFIX));
        String provider =
                Objects.requireNonNullElse(options.remove(TableCatalog.PROP_PROVIDER), "tarn");
        if (!PROVIDERS.contains(provider.toLowerCase(Locale.ROOT))) {
            throw TarnException.unsupported(
                    "the lake's files are Parquet, so a table cannot be USING " + provider);
        }
        if (options.containsKey(TableCatalog.PROP_LOCATION)
                || options.containsKey(TableCatalog.PROP_EXTERNAL)) {
            throw TarnException.unsupported(
                    "the lake chooses a table's folder, so leave LOCATION and EXTERNAL out");
        }
        List<PartitionKey> keys = new ArrayList<>(partitionKeys(options.remove(PARTITION_BY)));
        Arrays.stream(info.partitions()).forEach(transform -> keys.addAll(keys(transform)));
        List<Column> columns =
                Arrays.stream(info.columns())
                        .map(
                                column ->
                                        column(
                                                column.name(),
                                                column.dataType(),
                                                column.nullable(),
                                                column.defaultValue(),
                                                column.comment()))
                        .toList();
        List<SortKey> order = sortKeys(options.remove(SORT_BY));
        return new NewTable.Definition(
                columns,
                keys.stream().distinct().toList(),
                order,
                options.remove(TableCatalog.PROP_COMMENT),
                options);
    }

    static List<PartitionKey> partitionKeys(String list) {
        return KeySyntax.split(list == null ? "" : list).stream()
                .map(KeySyntax::partitionKey)
                .toList();
    }

    static List<SortKey> sortKeys(String list) {
        return KeySyntax.split(list == null ? "" : list).stream().map(KeySyntax::sortKey).toList();
    }

    static Column column(
            String name, DataType type, boolean nullable, DefaultValue value, String comment) {
        Column column = SparkTypes.toLake(name, type);
        return column.withDetails(nullable, defaultText(column, value), comment);
    }

    /** Every engine reads a default, so it must be a constant. */
    static String defaultText(Column column, DefaultValue value) {
        if (value == null) {
            return null;
        }
        Expression expression = value.getExpression();
        while (expression instanceof org.apache.spark.sql.connector.expressions.Cast cast) {
            expression = cast.expression();
        }
        if (!(expression instanceof Literal<?> literal)) {
            throw TarnException.unsupported(
                    "the default of column "
                            + column.name()
                            + " must be a constant, and not "
                            + value.getSql());
        }
        Object typed =
                new Cast(
                                new org.apache.spark.sql.catalyst.expressions.Literal(
                                        literal.value(), literal.dataType()),
                                SparkTypes.toSpark(column),
                                Option.apply(SQLConf.get().sessionLocalTimeZone()))
                        .eval(null);
        return Wire.format(column.type(), SparkValues.fromSpark(column, typed));
    }

    private static List<PartitionKey> keys(Transform transform) {
        NamedReference[] references = transform.references();
        if (references.length != 1) {
            throw TarnException.unsupported(
                    "a partition key takes one column, unlike " + transform.describe());
        }
        String column = Names.join(List.of(references[0].fieldNames()));
        String name = transform.name().toLowerCase(Locale.ROOT);
        int parts =
                name.endsWith("s") ? CALENDAR.indexOf(name.substring(0, name.length() - 1)) + 1 : 0;
        if (parts > 0) {
            return CALENDAR.subList(0, parts).stream()
                    .map(part -> new PartitionKey(column, 0, part))
                    .toList();
        }
        String arguments =
                Arrays.stream(transform.arguments())
                        .filter(Literal.class::isInstance)
                        .map(argument -> "(" + ((Literal<?>) argument).value() + ")")
                        .collect(Collectors.joining());
        return List.of(new PartitionKey(column, 0, name + arguments));
    }

    static org.apache.spark.sql.connector.catalog.Column toSpark(Column column) {
        DataType type = SparkTypes.toSpark(column);
        ColumnDefaultValue value = null;
        if (column.defaultIsExpression()) {
            String problem =
                    "column "
                            + column.name()
                            + " needs a value: Spark cannot run its default, "
                            + column.defaultValue();
            String sql =
                    "CAST(raise_error("
                            + sql(UTF8String.fromString(problem), DataTypes.StringType)
                            + ") AS "
                            + type.sql()
                            + ")";
            value = new ColumnDefaultValue(sql, new LiteralValue<>(null, type));
        } else if (column.defaultValue() != null && !column.type().isNested()) {
            Object constant =
                    SparkValues.toSpark(column, Wire.parse(column, column.defaultValue()));
            LiteralValue<Object> literal = new LiteralValue<>(constant, type);
            value = new ColumnDefaultValue(sql(constant, type), literal, literal);
        }
        return org.apache.spark.sql.connector.catalog.Column.create(
                column.name(), type, column.nullable(), column.comment(), value, null);
    }

    private static String sql(Object value, DataType type) {
        return new org.apache.spark.sql.catalyst.expressions.Literal(value, type).sql();
    }

    /** Leaves out the keys on struct fields, which Spark cannot write by. */
    static Transform[] partitioning(Table table) {
        List<Transform> transforms = new ArrayList<>();
        for (PartitionKey key : table.partitionBy()) {
            table.column(key.columnId())
                    .map(column -> SparkTypes.quote(column.name()))
                    .ifPresent(
                            name -> {
                                if (key.buckets() > 0) {
                                    transforms.add(Expressions.bucket(key.buckets(), name));
                                } else {
                                    transforms.add(
                                            key.isIdentity()
                                                    ? Expressions.identity(name)
                                                    : Expressions.apply(
                                                            key.transform(),
                                                            Expressions.column(name)));
                                }
                            });
        }
        return transforms.toArray(Transform[]::new);
    }

    static Map<String, String> properties(Table table) {
        Map<String, String> properties = new HashMap<>(table.options());
        properties.put(TableCatalog.PROP_LOCATION, table.path());
        properties.put(TableCatalog.PROP_IS_MANAGED_LOCATION, "true");
        if (table.comment() != null) {
            properties.put(TableCatalog.PROP_COMMENT, table.comment());
        }
        if (!table.sortBy().isEmpty()) {
            properties.put(
                    SORT_BY,
                    table.sortBy().stream()
                            .map(SortKey::toString)
                            .collect(Collectors.joining(", ")));
        }
        return properties;
    }
}
