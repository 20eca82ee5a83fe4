package io.tarn.trino.write;

import io.tarn.client.model.Table;
import io.tarn.client.write.NewTable;
import io.tarn.trino.TableHandle;
import io.trino.spi.connector.ConnectorInsertTableHandle;
import io.trino.spi.connector.ConnectorMergeTableHandle;
import io.trino.spi.connector.ConnectorOutputTableHandle;
import io.trino.spi.connector.ConnectorTableHandle;
import java.util.List;
import java.util.Optional;

/** What the workers need to know of each kind of write. */
public final class WriteHandle {
    private WriteHandle() {}

    /** {@code replaced} is the table that the same commit drops. */
    public record Creation(NewTable created, Optional<Table> replaced)
            implements ConnectorOutputTableHandle {
        @Override
        public String toString() {
            return created.table().table();
        }
    }

    /** The rows have the columns with these ids, in this order. */
    public record Insertion(Table table, List<Integer> columnIds)
            implements ConnectorInsertTableHandle {
        @Override
        public String toString() {
            return table.table();
        }
    }

    /** A DELETE, an UPDATE or a MERGE. */
    public record Merge(TableHandle target) implements ConnectorMergeTableHandle {
        @Override
        public ConnectorTableHandle getTableHandle() {
            return target;
        }
    }
}
