package io.tarn.spark;

import io.tarn.client.model.Snapshot;
import io.tarn.client.model.Table;
import io.tarn.client.value.Times;
import io.tarn.spark.read.LocalRows;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.apache.spark.unsafe.types.UTF8String;

/** The snapshots that changed a table. */
record SnapshotsTable(Lake lake, Table table) implements SupportsRead {
    static final String NAME = "snapshots";

    private static final StructType SCHEMA =
            new StructType()
                    .add("snapshot_id", DataTypes.LongType, false)
                    .add("committed_at", DataTypes.TimestampType)
                    .add("author", DataTypes.StringType)
                    .add("message", DataTypes.StringType)
                    .add("changes", DataTypes.createArrayType(DataTypes.StringType));

    @Override
    public String name() {
        return lake.name() + "." + table.table() + "." + NAME;
    }

    @Override
    public Column[] columns() {
        return List.of(SCHEMA.fields()).stream()
                .map(field -> Column.create(field.name(), field.dataType(), field.nullable()))
                .toArray(Column[]::new);
    }

    @Override
    public Set<TableCapability> capabilities() {
        return Set.of(TableCapability.BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
        return () ->
                new LocalRows(
                        SCHEMA,
                        lake.client().snapshots(table).stream()
                                .map(this::row)
                                .toArray(InternalRow[]::new));
    }

    private InternalRow row(Snapshot snapshot) {
        return new GenericInternalRow(
                new Object[] {
                    snapshot.id(),
                    snapshot.time() == null
                            ? null
                            : Times.parseTimestamp(snapshot.time(), Times.MICROS),
                    UTF8String.fromString(snapshot.author()),
                    UTF8String.fromString(snapshot.message()),
                    new GenericArrayData(
                            snapshot.changesTo(table).stream()
                                    .map(UTF8String::fromString)
                                    .toArray())
                });
    }
}
