package io.tarn.spark.write;

import io.tarn.client.Commit;
import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Scan;
import io.tarn.client.model.Table;
import io.tarn.client.value.Filter;
import io.tarn.client.value.StoredPartitions;
import io.tarn.client.value.Wire;
import io.tarn.client.write.NewFile;
import io.tarn.client.write.Partitioner;
import io.tarn.client.write.Removal;
import io.tarn.client.write.TableWrite;
import io.tarn.spark.Lake;
import io.tarn.spark.io.HadoopStorage;
import io.tarn.spark.io.Parcel;
import io.tarn.spark.read.Bundle;
import io.tarn.spark.read.Locator;
import io.tarn.spark.read.Reading;
import io.tarn.spark.value.SparkValues;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Removes the rows that an overwrite replaces. Files go whole where their partition decides; a job
 * reads the others.
 */
record Overwrite(Lake lake, Table table, TableWrite write, Commit commit) {
    /**
     * Makes, in each task, the test of whether a row goes. A row gives the value of a top-level
     * column.
     */
    private interface RowTest extends Serializable {
        Predicate<Function<Column, Object>> make();
    }

    void remove(Filter filter) {
        if (filter.equals(Filter.TRUE)) {
            commit.change(table, "truncate_table");
            lake.noteRead(commit, table, filter);
            return;
        }
        remove(
                filter,
                filter.terms().map(Filter.Term::top).distinct().toList(),
                file -> StoredPartitions.decide(table, file, filter),
                () ->
                        row ->
                                Boolean.TRUE.equals(
                                        filter.test(term -> term.within(row.apply(term.top())))));
    }

    void removePartitions() {
        if (table.partitionBy().isEmpty() && !write.files().isEmpty()) {
            remove(Filter.TRUE);
        } else if (!write.files().isEmpty()) {
            Set<List<String>> partitions =
                    write.files().stream().map(NewFile::partition).collect(Collectors.toSet());
            List<Column> keys = new Partitioner(table).columns();
            remove(
                    covering(keys, partitions),
                    keys.stream().distinct().toList(),
                    file -> StoredPartitions.of(table, file).map(partitions::contains),
                    inPartitions(table, partitions));
        }
    }

    private static RowTest inPartitions(Table table, Set<List<String>> partitions) {
        return () -> {
            Partitioner partitioner = new Partitioner(table);
            return row ->
                    partitions.contains(
                            partitioner.partition(
                                    key -> row.apply(partitioner.columns().get(key))));
        };
    }

    /** A filter that keeps at least the rows of the partitions. */
    private Filter covering(List<Column> keys, Set<List<String>> partitions) {
        List<Filter> parts = new ArrayList<>();
        for (int i = 0; i < keys.size(); i++) {
            if (table.partitionBy().get(i).isIdentity()) {
                int key = i;
                Filter.Term term = Filter.Term.of(keys.get(i));
                List<Object> values =
                        partitions.stream()
                                .map(partition -> partition.get(key))
                                .distinct()
                                .map(text -> Wire.parse(term.leaf(), text))
                                .toList();
                if (values.size() <= Filter.LONGEST_LIST && values.stream().allMatch(term::takes)) {
                    parts.add(new Filter.In(term, values));
                }
            }
        }
        return Filter.and(parts);
    }

    private void remove(
            Filter covering,
            List<Column> columns,
            Function<DataFile, Optional<Boolean>> decide,
            RowTest test) {
        Scan plan = lake.client().plan(table, covering, columns, List.of());
        List<DataFile> undecided = new ArrayList<>();
        for (DataFile file : plan.files()) {
            Optional<Boolean> goes = decide.apply(file);
            if (goes.isEmpty()) {
                undecided.add(file);
            } else if (goes.get()) {
                write.drop(file);
            }
        }
        lake.noteRead(commit, table, covering);
        List<Bundle> bundles = Bundle.pack(undecided, plan.inlined());
        if (!bundles.isEmpty()) {
            List<Column> located =
                    Stream.concat(columns.stream(), Stream.of(Locator.FILE_ID, Locator.POSITION))
                            .toList();
            Reading reading =
                    Reading.of(
                            HadoopStorage.ofSession(),
                            located,
                            table.snapshot().id(),
                            plan.mappings(),
                            table.columns(),
                            covering);
            Removal removal = new Removal();
            Parcel.runJob(bundles, bundles.size(), bundle -> find(reading, bundle, test))
                    .forEach(removal::addAll);
            RowChanges.delete(write, table, removal, undecided);
        }
    }

    private static Removal find(Reading reading, Bundle bundle, RowTest test) throws IOException {
        Predicate<Function<Column, Object>> goes = test.make();
        List<Integer> ids = reading.columns().stream().map(Column::id).toList();
        Removal removal = new Removal();
        reading.forEachRow(
                bundle,
                row -> {
                    if (goes.test(
                            column -> SparkValues.get(column, row, ids.indexOf(column.id())))) {
                        removal.add(row.getLong(ids.size() - 2), row.getLong(ids.size() - 1));
                    }
                });
        return removal;
    }
}
