package io.tarn.trino;

import io.tarn.client.TarnClient;
import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Table;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.value.Filter;
import io.tarn.client.value.Values;
import io.tarn.client.value.Wire;
import io.tarn.trino.value.Pages;
import io.trino.spi.connector.ConnectorPageSource;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorTableMetadata;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.FixedPageSource;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.connector.SystemTable;
import io.trino.spi.metrics.Distribution;
import io.trino.spi.predicate.TupleDomain;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Gatherers;
import java.util.stream.Stream;

/** {@code TABLE$snapshots} and {@code TABLE$files}. */
final class SystemTables {
    private static final Pattern NAME = Pattern.compile("(.+)\\$(snapshots|files)", Pattern.DOTALL);

    private static final List<Column> SNAPSHOTS =
            List.of(
                    plain("snapshot_id", Kind.INT64),
                    plain("committed_at", Kind.TIMESTAMPTZ),
                    plain("author", Kind.VARCHAR),
                    plain("message", Kind.VARCHAR),
                    texts("changes", Kind.LIST, 1));
    private static final List<Column> FILES =
            List.of(
                    plain("file_id", Kind.INT64),
                    plain("path", Kind.VARCHAR),
                    plain("record_count", Kind.INT64),
                    plain("file_size_bytes", Kind.INT64),
                    texts("partition_values", Kind.LIST, 1),
                    texts("delete_files", Kind.LIST, 1),
                    texts("lower_bounds", Kind.MAP, 2),
                    texts("upper_bounds", Kind.MAP, 2));

    /** Its rows are in wire form, but for the numbers. */
    private record InMemoryTable(
            SchemaTableName name, List<Column> columns, Supplier<Stream<List<Object>>> rows)
            implements SystemTable {
        @Override
        public Distribution getDistribution() {
            return Distribution.SINGLE_COORDINATOR;
        }

        @Override
        public ConnectorTableMetadata getTableMetadata() {
            return new ConnectorTableMetadata(
                    name, columns.stream().map(Definitions::toTrino).toList());
        }

        @Override
        public ConnectorPageSource pageSource(
                ConnectorTransactionHandle transaction,
                ConnectorSession session,
                TupleDomain<Integer> constraint) {
            return new FixedPageSource(
                    rows.get()
                            .gather(Gatherers.windowFixed(Pages.ROWS))
                            .map(
                                    window ->
                                            Pages.of(
                                                    columns,
                                                    window.size(),
                                                    (row, i) -> {
                                                        Object value = window.get(row).get(i);
                                                        return value instanceof Long
                                                                ? value
                                                                : Wire.parse(columns.get(i), value);
                                                    }))
                            .toList());
        }
    }

    private SystemTables() {}

    static Optional<SystemTable> find(Transaction transaction, SchemaTableName name) {
        Matcher parts = NAME.matcher(name.getTableName());
        if (!parts.matches() || transaction.find(name).isPresent()) {
            return Optional.empty();
        }
        TarnClient client = transaction.client();
        return transaction
                .find(new SchemaTableName(name.getSchemaName(), parts.group(1)))
                .map(
                        table ->
                                parts.group(2).equals("files")
                                        ? new InMemoryTable(name, FILES, () -> files(client, table))
                                        : new InMemoryTable(
                                                name, SNAPSHOTS, () -> snapshots(client, table)))
                .map(listing -> ConnectorGuard.guard(SystemTable.class, listing));
    }

    private static Stream<List<Object>> snapshots(TarnClient client, Table table) {
        return client.snapshots(table).stream()
                .map(
                        snapshot ->
                                Arrays.asList(
                                        snapshot.id(),
                                        snapshot.time(),
                                        snapshot.author(),
                                        snapshot.message(),
                                        snapshot.changesTo(table)));
    }

    private static Stream<List<Object>> files(TarnClient client, Table table) {
        List<Column> bounded =
                table.columns().stream().filter(column -> Values.isOrdered(column.type())).toList();
        return client.plan(table, Filter.TRUE, List.of(), bounded).files().stream()
                .map(
                        file ->
                                Arrays.asList(
                                        file.id(),
                                        file.path(),
                                        file.recordCount(),
                                        file.fileSizeBytes(),
                                        file.partitionValues(),
                                        file.deleteFiles().stream()
                                                .map(DataFile.DeleteFile::path)
                                                .toList(),
                                        bounds(file, DataFile.Bounds::min),
                                        bounds(file, DataFile.Bounds::max)));
    }

    private static List<?> bounds(DataFile file, Function<DataFile.Bounds, Object> side) {
        return file.stats().entrySet().stream()
                .filter(entry -> entry.getValue() != null && side.apply(entry.getValue()) != null)
                .map(entry -> List.of(entry.getKey(), side.apply(entry.getValue())))
                .toList();
    }

    private static Column plain(String name, Kind kind) {
        return Column.of(0, name, kind);
    }

    private static Column texts(String name, Kind kind, int parts) {
        return plain(name, kind)
                .withParts(0, Collections.nCopies(parts, plain("part", Kind.VARCHAR)));
    }
}
