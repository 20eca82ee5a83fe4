package io.tarn.trino.value;

import io.tarn.client.model.Column;
import io.trino.spi.Page;
import io.trino.spi.block.Block;
import java.util.Arrays;
import java.util.List;

/** Pages of values that the connector holds in memory. */
public final class Pages {
    public static final int ROWS = 4096;

    /** Gives a value of the client library. */
    public interface Cells {
        Object get(int row, int column);
    }

    private Pages() {}

    public static Page of(List<Column> columns, int rows, Cells cells) {
        Block[] blocks = new Block[columns.size()];
        Arrays.setAll(blocks, i -> Codec.of(columns.get(i)).block(rows, row -> cells.get(row, i)));
        return new Page(rows, blocks);
    }
}
