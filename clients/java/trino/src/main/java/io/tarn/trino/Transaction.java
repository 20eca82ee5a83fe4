package io.tarn.trino;

import io.tarn.client.Commit;
import io.tarn.client.SnapshotChoice;
import io.tarn.client.TarnClient;
import io.tarn.client.TarnException;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Names;
import io.tarn.client.model.Schema;
import io.tarn.client.model.Table;
import io.tarn.client.model.View;
import io.tarn.trino.read.Estimates;
import io.trino.spi.connector.ConnectorSession;
import io.trino.spi.connector.SchemaTableName;
import io.trino.spi.session.PropertyMetadata;
import io.trino.spi.statistics.TableStatistics;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * What a query, or a transaction of several, knows of the lake. It reads every table at the
 * snapshot at which it loaded the first.
 */
public final class Transaction {
    static final PropertyMetadata<String> MESSAGE =
            PropertyMetadata.stringProperty(
                    "commit_message", "The message of the session's commits", null, false);

    private final TarnClient client;
    private final Map<SchemaTableName, Optional<Table>> tables = new HashMap<>();
    private final Map<TableHandle, TableStatistics> statistics = new ConcurrentHashMap<>();
    private final Map<Long, DataFile> filesToChange = new ConcurrentHashMap<>();
    private SnapshotChoice at = SnapshotChoice.NEWEST;

    Transaction(TarnClient client) {
        this.client = client;
    }

    public TarnClient client() {
        return client;
    }

    synchronized Optional<Table> find(SchemaTableName name) {
        Optional<Table> table = tables.computeIfAbsent(name, _ -> find(name, at));
        table.ifPresent(found -> at = SnapshotChoice.snapshot(found.snapshot()));
        return table;
    }

    Optional<Table> find(SchemaTableName name, SnapshotChoice point) {
        return client.findTable(apiName(name), point);
    }

    /**
     * The name as the API takes it. Trino gives names in lower case, and Tarn ignores only the case
     * of ASCII letters.
     */
    String apiName(SchemaTableName name) {
        String schema = apiName(name.getSchemaName());
        return schema
                + "."
                + apiName(
                        name.getTableName(),
                        () ->
                                client.schema(schema).stream()
                                        .flatMap(
                                                _ ->
                                                        Stream.concat(
                                                                client.tables(schema).stream()
                                                                        .map(Table::name),
                                                                client.views(schema).stream()
                                                                        .map(View::name))));
    }

    /**
     * A nested schema is known by its parts, joined as in SQL. A plain one of that name comes
     * first.
     */
    String apiName(String schema) {
        Supplier<Stream<String>> known = () -> client.schemas().stream().map(Schema::name);
        String plain = apiName(schema, known);
        if (!schema.contains(".") || client.schema(plain).isPresent()) {
            return plain;
        }
        return known.get()
                .filter(other -> Definitions.fold(other).equals(schema))
                .findFirst()
                .orElse(plain);
    }

    private static String apiName(String name, Supplier<Stream<String>> known) {
        if (StandardCharsets.US_ASCII.newEncoder().canEncode(name)) {
            return Names.quote(name);
        }
        List<String> matches =
                known.get()
                        .filter(other -> Definitions.fold(other).equals(Definitions.fold(name)))
                        .toList();
        if (matches.size() > 1) {
            throw TarnException.unsupported("Trino cannot tell the names " + matches + " apart");
        }
        return Names.quote(matches.isEmpty() ? name : matches.getFirst());
    }

    TableStatistics statistics(TableHandle handle) {
        return statistics.computeIfAbsent(handle, _ -> Estimates.of(client, handle));
    }

    /** Keeps the files in which a statement looks for rows to change, until it commits. */
    public void rememberFilesToChange(List<DataFile> files) {
        files.forEach(file -> filesToChange.put(file.id(), file));
    }

    List<DataFile> filesToChange() {
        return List.copyOf(filesToChange.values());
    }

    static Commit newCommit(ConnectorSession session) {
        return new Commit(session.getUser(), session.getProperty(MESSAGE.getName(), String.class));
    }

    /** For a commit without files. Later lookups see it. */
    synchronized void commit(Commit commit) {
        at = SnapshotChoice.snapshot(client.commit(commit));
        tables.clear();
    }
}
