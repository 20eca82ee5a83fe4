package io.tarn.client.write;

import io.tarn.client.Json;
import io.tarn.client.model.Table;
import io.tarn.client.parquet.ParquetOutput.Sizes;
import java.io.Serializable;
import java.util.List;
import java.util.Map;

/** A data file that has been written, and that no snapshot has yet. */
public record NewFile(
        String path,
        long rows,
        Sizes sizes,
        List<String> partition,
        boolean hasRowIds,
        Map<String, Object> stats)
        implements Serializable {

    Object toJson(Table table) {
        return Json.object(
                "path",
                path,
                "record_count",
                rows,
                "file_size_bytes",
                sizes.file(),
                "footer_size",
                sizes.footer(),
                "partition_id",
                partition.isEmpty() ? null : table.partitionId(),
                "partition_values",
                partition.isEmpty() ? null : partition,
                "has_row_ids",
                hasRowIds,
                "stats",
                stats);
    }
}
