package io.tarn.spark;

import io.tarn.client.model.Table;
import io.tarn.spark.read.Locator;
import io.tarn.spark.read.TarnScanBuilder;
import io.tarn.spark.write.RowChanges;
import io.tarn.spark.write.TarnWriteBuilder;
import java.util.Objects;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsRowLevelOperations;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TruncatableTable;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.RowLevelOperationBuilder;
import org.apache.spark.sql.connector.write.RowLevelOperationInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A table at the snapshot at which it was loaded. Spark loads it again before it runs a query. */
final class TarnTable extends BaseTable
        implements SupportsRead,
                SupportsMetadataColumns,
                SupportsRowLevelOperations,
                TruncatableTable {
    private final boolean isTimeTravel;

    TarnTable(Lake lake, Table table, boolean isTimeTravel) {
        super(lake, table);
        this.isTimeTravel = isTimeTravel;
    }

    @Override
    public String id() {
        return table.uuid();
    }

    @Override
    public String version() {
        return Long.toString(table.snapshot().id());
    }

    @Override
    public Set<TableCapability> capabilities() {
        return Set.of(
                TableCapability.BATCH_READ,
                TableCapability.BATCH_WRITE,
                TableCapability.STREAMING_WRITE,
                TableCapability.TRUNCATE,
                TableCapability.OVERWRITE_BY_FILTER,
                TableCapability.OVERWRITE_DYNAMIC,
                TableCapability.AUTOMATIC_SCHEMA_EVOLUTION);
    }

    @Override
    public MetadataColumn[] metadataColumns() {
        return Locator.columns();
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
        return new TarnScanBuilder(lake.client(), table, scan -> {});
    }

    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
        return new TarnWriteBuilder(lake, table, info);
    }

    @Override
    public RowLevelOperationBuilder newRowLevelOperationBuilder(RowLevelOperationInfo info) {
        return () -> new RowChanges(lake, table, info.command());
    }

    @Override
    public boolean truncateTable() {
        lake.client().commit(lake.newCommit().change(table, "truncate_table"));
        return true;
    }

    /**
     * Spark finds a cached table by this, so a later snapshot of the lake must not make it another.
     */
    @Override
    public boolean equals(Object other) {
        return other instanceof TarnTable that
                && lake == that.lake
                && table.id().equals(that.table.id())
                && isTimeTravel == that.isTimeTravel
                && (!isTimeTravel || version().equals(that.version()));
    }

    @Override
    public int hashCode() {
        return Objects.hash(lake.name(), table.id());
    }
}
