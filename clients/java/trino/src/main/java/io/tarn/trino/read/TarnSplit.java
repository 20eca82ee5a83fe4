package io.tarn.trino.read;

import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Mapping;
import io.tarn.client.model.Scan.Inlined;
import io.trino.spi.SplitWeight;
import io.trino.spi.connector.ConnectorSplit;
import java.util.List;

/** What one driver reads. */
public sealed interface TarnSplit extends ConnectorSplit {
    /** A rough size of a split, and of each of its values, for Trino's accounts. */
    long BYTES = 512;

    long VALUE_BYTES = 48;

    /** The row groups of a file that begin in a range of its bytes. */
    record Part(DataFile file, long start, long length, List<Mapping> mappings, long weight)
            implements TarnSplit {
        @Override
        public SplitWeight getSplitWeight() {
            return SplitWeight.fromRawValue(weight);
        }

        @Override
        public long getRetainedSizeInBytes() {
            return BYTES + VALUE_BYTES * file.deletedPositions().size();
        }

        @Override
        public String toString() {
            return file.path() + " from " + start;
        }
    }

    /** Inlined rows, with a value for each of the columns. */
    record Rows(List<Column> columns, Inlined inlined) implements TarnSplit {
        @Override
        public long getRetainedSizeInBytes() {
            return BYTES + VALUE_BYTES * inlined.rowIds().size() * (columns.size() + 1);
        }

        @Override
        public String toString() {
            return inlined.rowIds().size() + " inlined rows";
        }
    }
}
