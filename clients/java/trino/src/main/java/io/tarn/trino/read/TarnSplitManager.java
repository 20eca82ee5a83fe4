package io.tarn.trino.read;

import io.tarn.client.model.DataFile;
import io.tarn.client.model.Mapping;
import io.tarn.client.model.Scan;
import io.tarn.trino.FieldHandle;
import io.tarn.trino.TableHandle;
import io.tarn.trino.Transaction;
import io.tarn.trino.value.Domains;
import io.trino.spi.SplitWeight;
import io.trino.spi.connector.ColumnHandle;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.ConnectorSplit;
import io.trino.spi.connector.ConnectorSplitManager;
import io.trino.spi.connector.ConnectorSplitSource;
import io.trino.spi.connector.ConnectorTableHandle;
import io.trino.spi.connector.ConnectorTransactionHandle;
import io.trino.spi.connector.Constraint;
import io.trino.spi.connector.DynamicFilterSnapshot;
import io.trino.spi.predicate.TupleDomain;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Turns a scan into splits with one plan request, which waits a little for the filters of joins.
 */
public final class TarnSplitManager implements ConnectorSplitManager {
    private static final long JOIN_WAIT_MILLIS = 1000;

    /** What opening a file costs, as a share of a full split. */
    private static final double LEAST_WEIGHT = 0.05;

    private final Function<ConnectorTransactionHandle, Transaction> transactions;
    private final long splitBytes;

    public TarnSplitManager(
            Function<ConnectorTransactionHandle, Transaction> transactions, long splitBytes) {
        this.transactions = transactions;
        this.splitBytes = splitBytes;
    }

    @Override
    public ConnectorSplitSource getSplits(
            ConnectorTransactionHandle transaction,
            ConnectorSession session,
            ConnectorTableHandle handle,
            Set<ColumnHandle> joined,
            Constraint constraint) {
        return new Splits(transactions.apply(transaction), (TableHandle) handle, !joined.isEmpty());
    }

    private Stream<TarnSplit> split(DataFile file, List<Mapping> mappings) {
        List<Mapping> own =
                mappings.stream()
                        .filter(mapping -> Objects.equals(file.mappingId(), mapping.id()))
                        .toList();
        long parts = Math.max(1, Math.ceilDiv(file.size(), splitBytes));
        long length = Math.ceilDiv(file.size(), parts);
        long weight =
                SplitWeight.fromProportion(Math.max(LEAST_WEIGHT, (double) length / splitBytes))
                        .getRawValue();
        return LongStream.range(0, parts)
                .mapToObj(
                        i ->
                                new TarnSplit.Part(
                                        file,
                                        i * length,
                                        i == parts - 1 ? Long.MAX_VALUE - i * length : length,
                                        own,
                                        weight));
    }

    private final class Splits implements ConnectorSplitSource {
        private final Transaction transaction;
        private final TableHandle handle;
        private final boolean isJoined;
        private Iterator<TarnSplit> splits;

        Splits(Transaction transaction, TableHandle handle, boolean isJoined) {
            this.transaction = transaction;
            this.handle = handle;
            this.isJoined = isJoined;
        }

        @Override
        public long getRequestedDynamicFilterWaitTimeoutMillis() {
            return isJoined ? JOIN_WAIT_MILLIS : 0;
        }

        @Override
        public synchronized CompletableFuture<List<ConnectorSplit>> getNextBatch(
                int most, DynamicFilterSnapshot joins) {
            if (splits == null) {
                splits = plan(handle.narrowed(joins.currentPredicate())).iterator();
            }
            List<ConnectorSplit> batch = new ArrayList<>();
            while (batch.size() < most && splits.hasNext()) {
                batch.add(splits.next());
            }
            return CompletableFuture.completedFuture(batch);
        }

        private Stream<TarnSplit> plan(TupleDomain<FieldHandle> predicate) {
            if (predicate.isNone()) {
                return Stream.of();
            }
            Scan scan =
                    transaction
                            .client()
                            .plan(
                                    handle.table(),
                                    Domains.toFilter(predicate),
                                    handle.columns(),
                                    List.of());
            if (!handle.isTimeTravel()
                    && handle.fields().stream()
                            .anyMatch(field -> field.top().equals(FieldHandle.ROW_LOCATION))) {
                transaction.rememberFilesToChange(scan.files());
            }
            return Stream.concat(
                    scan.files().stream().flatMap(file -> split(file, scan.mappings())),
                    scan.inlined().slices().stream()
                            .map(rows -> new TarnSplit.Rows(scan.columns(), rows)));
        }

        @Override
        public synchronized boolean isFinished() {
            return splits != null && !splits.hasNext();
        }

        @Override
        public void close() {}
    }
}
