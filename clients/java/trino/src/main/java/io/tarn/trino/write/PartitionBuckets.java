package io.tarn.trino.write;

import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Table;
import io.tarn.client.write.Partitioner;
import io.tarn.trino.ConnectorGuard;
import io.tarn.trino.Definitions;
import io.tarn.trino.value.Codec;
import io.trino.spi.connector.BucketFunction;
import io.trino.spi.connector.ConnectorNodePartitioningProvider;
import io.trino.spi.connector.ConnectorPartitioningHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableLayout;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.type.Type;
import java.util.List;
import java.util.Optional;

/** Sends the rows of a partition to one writer, so that it gets few files. */
public final class PartitionBuckets implements ConnectorNodePartitioningProvider {
    /** The layout of a table's writes. */
    public record Handle(Table table) implements ConnectorPartitioningHandle {
        @Override
        public String toString() {
            return table.partitionBy().toString();
        }
    }

    /**
     * Empty if a key is not a top-level column: Trino can delete rows of such a table, but not
     * insert any.
     */
    public static Optional<ConnectorTableLayout> layout(Table table) {
        if (table.partitionBy().isEmpty()
                || table.partitionBy().stream()
                        .anyMatch(key -> table.column(key.columnId()).isEmpty())) {
            return Optional.empty();
        }
        return Optional.of(
                new ConnectorTableLayout(
                        new Handle(table),
                        columns(table).stream()
                                .map(column -> Definitions.fold(column.name()))
                                .toList(),
                        true));
    }

    private static List<Column> columns(Table table) {
        return table.partitionBy().stream()
                .map(key -> table.column(key.columnId()).orElseThrow())
                .distinct()
                .toList();
    }

    @Override
    public BucketFunction getBucketFunction(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorPartitioningHandle handle,
            List<Type> types,
            int buckets) {
        Table table = ((Handle) handle).table;
        Partitioner partitioner = new Partitioner(table);
        int[] channels = partitioner.columns().stream().mapToInt(columns(table)::indexOf).toArray();
        List<Codec> codecs = partitioner.columns().stream().map(Codec::of).toList();
        return (page, row) -> {
            try {
                return Math.floorMod(
                        partitioner
                                .partition(
                                        key ->
                                                codecs.get(key)
                                                        .read(page.getBlock(channels[key]), row))
                                .hashCode(),
                        buckets);
            } catch (TarnException error) {
                throw ConnectorGuard.translate(error);
            }
        };
    }
}
