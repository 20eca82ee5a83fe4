package io.tarn.spark.read;

import io.tarn.client.model.DataFile;
import io.tarn.client.model.Scan.Inlined;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.execution.datasources.FilePartition;

/**
 * What one Spark task reads: either parts of files or inlined rows. {@code inlined} is null in the
 * first case.
 */
public record ScanPartition(List<Slice> slices, Inlined inlined) implements InputPartition {

    /** The row groups whose middle lies from {@code start} to before {@code end}. */
    public record Slice(DataFile file, long start, long end) implements Serializable {
        public static Slice whole(DataFile file) {
            return new Slice(file, 0, Long.MAX_VALUE);
        }

        long size() {
            return Math.min(end, file.size()) - start;
        }
    }

    /** Splits and packs files by the settings that Spark has for its own. */
    public static List<ScanPartition> pack(List<DataFile> files, Inlined inlined) {
        SparkSession spark = SparkSession.active();
        long openCost = spark.sessionState().conf().filesOpenCostInBytes();
        long target =
                Math.max(
                        1,
                        FilePartition.maxSplitBytes(
                                spark,
                                () ->
                                        files.stream()
                                                .mapToLong(file -> file.size() + openCost)
                                                .sum()));
        List<Slice> slices = new ArrayList<>();
        for (DataFile file : files) {
            long start = 0;
            for (; file.size() - start > target; start += target) {
                slices.add(new Slice(file, start, start + target));
            }
            slices.add(new Slice(file, start, Long.MAX_VALUE));
        }
        slices.sort(Comparator.comparingLong(Slice::size).reversed());
        List<ScanPartition> scanPartitions = new ArrayList<>();
        long filled = 0;
        for (Slice slice : slices) {
            if (scanPartitions.isEmpty() || filled + slice.size() > target) {
                scanPartitions.add(new ScanPartition(new ArrayList<>(), null));
                filled = 0;
            }
            scanPartitions.get(scanPartitions.size() - 1).slices.add(slice);
            filled += slice.size() + openCost;
        }
        inlined.slices().forEach(rows -> scanPartitions.add(new ScanPartition(List.of(), rows)));
        return scanPartitions;
    }
}
