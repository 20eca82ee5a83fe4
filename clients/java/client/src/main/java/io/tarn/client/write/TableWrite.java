package io.tarn.client.write;

import io.tarn.client.Commit;
import io.tarn.client.CommitKey;
import io.tarn.client.TarnClient;
import io.tarn.client.TarnException;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Table;
import io.tarn.client.parquet.Storage;
import io.tarn.client.write.FileDelete.Prepared;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * One statement's changes to the rows of a table. It owns the new files, and removes them only when
 * no commit that names them can land.
 */
public final class TableWrite {
    private final Table table;
    private final Storage storage;
    private final List<NewFile> files = new ArrayList<>();
    private final List<Prepared> deletes = new ArrayList<>();
    private long[] inlinedRows = {};
    private boolean isSent;

    public TableWrite(Table table, Storage storage) {
        this.table = table;
        this.storage = storage;
    }

    public Table table() {
        return table;
    }

    public void append(Collection<NewFile> more) {
        files.addAll(more);
    }

    public List<NewFile> files() {
        return files;
    }

    /** Deletes all of a file's rows. */
    public void drop(DataFile file) {
        deletes.add(new Prepared("drop_files", file.id(), null));
    }

    /**
     * Takes rows that were found in the {@code planned} files. {@code prepare} writes the delete
     * files, and may do so in parallel tasks.
     */
    public void delete(
            DeletedRows deletedRows,
            List<DataFile> planned,
            Function<List<FileDelete>, List<Prepared>> prepare) {
        Map<Long, DataFile> byId =
                planned.stream()
                        .collect(
                                Collectors.toMap(
                                        DataFile::id, file -> file, (first, again) -> first));
        Map<Long, Roaring64NavigableMap> positions = deletedRows.byFile();
        inlinedRows =
                positions.getOrDefault(DataFile.INLINED, new Roaring64NavigableMap()).toArray();
        long count =
                positions.values().stream()
                                .mapToLong(Roaring64NavigableMap::getLongCardinality)
                                .sum()
                        - inlinedRows.length;
        boolean isSmall = count <= Long.parseLong(table.option("data_inlining_row_limit"));
        deletes.addAll(
                prepare.apply(
                        positions.entrySet().stream()
                                .filter(entry -> entry.getKey() != DataFile.INLINED)
                                .map(
                                        entry ->
                                                new FileDelete(
                                                        Objects.requireNonNull(
                                                                byId.get(entry.getKey()),
                                                                "a row of a file that was not planned"),
                                                        entry.getValue(),
                                                        isSmall))
                                .toList()));
    }

    /** Adds the changes to the commit and sends it, unless it is empty. */
    public void commit(TarnClient client, Commit commit) {
        commit(client, commit, CommitKey.random());
    }

    /**
     * Like {@link #commit}, but if an earlier write used the key, this one counts as a retry of it,
     * and is discarded without an error.
     */
    public void commitOnce(TarnClient client, Commit commit, CommitKey key) {
        try {
            commit(client, commit, key);
        } catch (TarnException error) {
            if (!error.is(TarnException.KEY_REUSED)) {
                throw error;
            }
        }
    }

    private void commit(TarnClient client, Commit commit, CommitKey key) {
        if (isSent) {
            throw new IllegalStateException(
                    "a refusal of a second commit would remove the files of the first");
        }
        // Deletes come first, since the new files of an update reuse the ids of the deleted rows.
        if (!items("drop_files").isEmpty()) {
            commit.change(table, "drop_files", "file_ids", items("drop_files"));
        }
        if (!items("delete_rows").isEmpty() || inlinedRows.length > 0) {
            commit.change(
                    table, "delete_rows", "files", items("delete_rows"), "row_ids", inlinedRows);
        }
        if (!items("add_delete_files").isEmpty()) {
            commit.change(table, "add_delete_files", "files", items("add_delete_files"));
        }
        if (!files.isEmpty()) {
            commit.change(
                    table,
                    "append_files",
                    "files",
                    files.stream().map(file -> file.toJson(table)).toList());
        }
        if (!commit.isEmpty()) {
            isSent = true;
            client.commit(commit, key, this::discard);
        }
    }

    /**
     * Removes the new files, unless a commit that names them was sent. Then they were either
     * removed on its refusal, or must stay.
     */
    public void abort() {
        if (!isSent) {
            discard();
        }
    }

    private List<Object> items(String op) {
        return deletes.stream()
                .filter(delete -> delete.op().equals(op))
                .map(Prepared::item)
                .toList();
    }

    private void discard() {
        Stream.concat(files.stream().map(NewFile::path), deletes.stream().map(Prepared::written))
                .filter(Objects::nonNull)
                .distinct()
                .forEach(storage::discard);
    }
}
