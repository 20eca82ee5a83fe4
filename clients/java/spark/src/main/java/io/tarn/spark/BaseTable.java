package io.tarn.spark;

import io.tarn.client.model.Table;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.expressions.Transform;

/** What a table shows Spark, whether or not it exists yet. */
abstract class BaseTable implements SupportsWrite {
    final Lake lake;
    final Table table;

    /** Converted on first use. Spark asks for them several times while it plans one query. */
    private volatile List<Column> columns;

    BaseTable(Lake lake, Table table) {
        this.lake = lake;
        this.table = table;
    }

    @Override
    public String name() {
        return lake.name() + "." + table.table();
    }

    @Override
    public Column[] columns() {
        if (columns == null) {
            columns = table.columns().stream().map(Definitions::toSpark).toList();
        }
        return columns.toArray(Column[]::new);
    }

    @Override
    public Transform[] partitioning() {
        return Definitions.partitioning(table);
    }

    @Override
    public Map<String, String> properties() {
        return Definitions.properties(table);
    }

    @Override
    public String toString() {
        return name();
    }
}
