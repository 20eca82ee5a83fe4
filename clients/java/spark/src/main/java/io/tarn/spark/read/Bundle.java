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

/** What one task reads: parts of files, or inlined rows, which are otherwise null. */
public record Bundle(List<Slice> slices, Inlined inlined) implements InputPartition {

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
    public static List<Bundle> pack(List<DataFile> files, Inlined inlined) {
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
        List<Bundle> bundles = new ArrayList<>();
        long filled = 0;
        for (Slice slice : slices) {
            if (bundles.isEmpty() || filled + slice.size() > target) {
                bundles.add(new Bundle(new ArrayList<>(), null));
                filled = 0;
            }
            bundles.get(bundles.size() - 1).slices.add(slice);
            filled += slice.size() + openCost;
        }
        inlined.slices().forEach(rows -> bundles.add(new Bundle(List.of(), rows)));
        return bundles;
    }
}
