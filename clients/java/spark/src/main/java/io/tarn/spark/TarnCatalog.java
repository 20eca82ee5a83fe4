package io.tarn.spark;

import io.tarn.client.Commit;
import io.tarn.client.Json;
import io.tarn.client.SnapshotChoice;
import io.tarn.client.TarnException;
import io.tarn.client.model.Names;
import io.tarn.client.model.Schema;
import io.tarn.client.model.Snapshot;
import io.tarn.client.model.Table;
import io.tarn.client.write.NewTable;
import io.tarn.spark.compact.CompactProcedure;
import io.tarn.spark.write.PartitionFunction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.analysis.NamespaceAlreadyExistsException;
import org.apache.spark.sql.catalyst.analysis.NoSuchFunctionException;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.NonEmptyNamespaceException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.NamespaceChange;
import org.apache.spark.sql.connector.catalog.ProcedureCatalog;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.StagingTableCatalog;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.TableCatalogCapability;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableInfo;
import org.apache.spark.sql.connector.catalog.TableSummary;
import org.apache.spark.sql.connector.catalog.TableWritePrivilege;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * A lake as a Spark catalog. Namespaces are its schemas. docs/users/spark-and-trino.md has the
 * settings.
 */
public final class TarnCatalog
        implements StagingTableCatalog, SupportsNamespaces, FunctionCatalog, ProcedureCatalog {
    static final String[] MAIN = {"main"};
    private static final String[] SYSTEM = {"system"};

    private Lake lake;

    @Override
    public void initialize(String name, CaseInsensitiveStringMap options) {
        lake = Lake.open(name, options);
    }

    @Override
    public String name() {
        return lake.name();
    }

    @Override
    public String[] defaultNamespace() {
        return MAIN.clone();
    }

    @Override
    public Set<TableCatalogCapability> capabilities() {
        return Set.of(TableCatalogCapability.SUPPORT_COLUMN_DEFAULT_VALUE);
    }

    @Override
    public String[][] listNamespaces() {
        return lake.client().schemas().stream()
                .map(schema -> new String[] {schema.name()})
                .toArray(String[][]::new);
    }

    @Override
    public String[][] listNamespaces(String[] namespace) throws NoSuchNamespaceException {
        if (namespace.length == 0) {
            return listNamespaces();
        }
        schema(namespace);
        return new String[0][];
    }

    @Override
    public Map<String, String> loadNamespaceMetadata(String[] namespace)
            throws NoSuchNamespaceException {
        return Map.of(SupportsNamespaces.PROP_LOCATION, schema(namespace).path());
    }

    @Override
    public void createNamespace(String[] namespace, Map<String, String> metadata)
            throws NamespaceAlreadyExistsException {
        Commit commit = lake.newCommit().add("create_schema", "schema", schemaName(namespace));
        metadata.forEach(
                (property, value) -> {
                    if (!property.equals(SupportsNamespaces.PROP_OWNER)) {
                        setOption(commit, namespace, property, value);
                    }
                });
        try {
            lake.client().commit(commit);
        } catch (TarnException error) {
            if (error.is(TarnException.ALREADY_EXISTS)) {
                throw new NamespaceAlreadyExistsException(namespace);
            }
            throw error;
        }
    }

    @Override
    public void alterNamespace(String[] namespace, NamespaceChange... changes)
            throws NoSuchNamespaceException {
        schema(namespace);
        Commit commit = lake.newCommit();
        for (NamespaceChange change : changes) {
            if (change instanceof NamespaceChange.SetProperty set) {
                setOption(commit, namespace, set.property(), set.value());
            } else {
                setOption(
                        commit,
                        namespace,
                        ((NamespaceChange.RemoveProperty) change).property(),
                        null);
            }
        }
        lake.client().commit(commit);
    }

    @Override
    public boolean dropNamespace(String[] namespace, boolean cascade)
            throws NoSuchNamespaceException, NonEmptyNamespaceException {
        schema(namespace);
        String name = schemaName(namespace);
        Commit commit = lake.client().dropContents(name, lake.newCommit());
        if (!commit.isEmpty() && !cascade) {
            throw new NonEmptyNamespaceException(namespace);
        }
        lake.client().commit(commit.add("drop_schema", "schema", name));
        return true;
    }

    @Override
    public Identifier[] listTables(String[] namespace) throws NoSuchNamespaceException {
        schema(namespace);
        return lake.client().tables(schemaName(namespace)).stream()
                .map(table -> Identifier.of(namespace, table.name()))
                .toArray(Identifier[]::new);
    }

    /** By default Spark would load each table. */
    @Override
    public TableSummary[] listTableSummaries(String[] namespace) throws NoSuchNamespaceException {
        return Arrays.stream(listTables(namespace))
                .map(name -> TableSummary.of(name, TableSummary.MANAGED_TABLE_TYPE))
                .toArray(TableSummary[]::new);
    }

    @Override
    public org.apache.spark.sql.connector.catalog.Table loadTable(Identifier name)
            throws NoSuchTableException {
        return load(name, SnapshotChoice.NEWEST);
    }

    @Override
    public org.apache.spark.sql.connector.catalog.Table loadTable(
            Identifier name, Set<TableWritePrivilege> privileges) throws NoSuchTableException {
        return asTarget(existing(name));
    }

    @Override
    public org.apache.spark.sql.connector.catalog.Table loadTable(Identifier name, String version)
            throws NoSuchTableException {
        return load(name, SnapshotChoice.version(version));
    }

    @Override
    public org.apache.spark.sql.connector.catalog.Table loadTable(Identifier name, long micros)
            throws NoSuchTableException {
        return load(name, SnapshotChoice.timestamp(micros));
    }

    @Override
    public org.apache.spark.sql.connector.catalog.Table createTable(Identifier name, TableInfo info)
            throws TableAlreadyExistsException, NoSuchNamespaceException {
        try {
            Snapshot snapshot = lake.client().commit(predict(name, info).addTo(lake.newCommit()));
            return new TarnTable(
                    lake,
                    lake.client().table(tableName(name), SnapshotChoice.snapshot(snapshot)),
                    TarnTable.Role.CURRENT);
        } catch (TarnException error) {
            if (error.is(TarnException.ALREADY_EXISTS)) {
                throw new TableAlreadyExistsException(name);
            }
            throw error;
        }
    }

    @Override
    public StagedTable stageCreate(Identifier name, TableInfo info)
            throws NoSuchNamespaceException {
        return new StagedTarnTable(lake, predict(name, info), null);
    }

    @Override
    public StagedTable stageReplace(Identifier name, TableInfo info)
            throws NoSuchNamespaceException, NoSuchTableException {
        return new StagedTarnTable(lake, predict(name, info), asTarget(existing(name)).table);
    }

    @Override
    public StagedTable stageCreateOrReplace(Identifier name, TableInfo info)
            throws NoSuchNamespaceException {
        return new StagedTarnTable(
                lake,
                predict(name, info),
                find(tableName(name), SnapshotChoice.NEWEST)
                        .map(table -> asTarget(table).table)
                        .orElse(null));
    }

    @Override
    public org.apache.spark.sql.connector.catalog.Table alterTable(
            Identifier name, TableChange... changes) throws NoSuchTableException {
        Commit commit = lake.newCommit();
        Table table = existing(name);
        for (TableChange change : changes) {
            Alterations.add(commit, table, change);
        }
        if (!commit.isEmpty()) {
            lake.client().commit(commit);
            lake.refreshCaches(table);
        }
        return loadTable(name);
    }

    @Override
    public boolean dropTable(Identifier name) {
        Optional<Table> table = find(tableName(name), SnapshotChoice.NEWEST);
        table.ifPresent(
                found -> lake.client().commit(lake.newCommit().change(found, "drop_table")));
        return table.isPresent();
    }

    @Override
    public void renameTable(Identifier name, Identifier to)
            throws NoSuchTableException, TableAlreadyExistsException {
        // Spark leaves the catalog's name in the target.
        List<String> parts = new ArrayList<>(List.of(to.namespace()));
        if (!parts.isEmpty()
                && parts.get(0).equalsIgnoreCase(name())
                && !Names.same(Names.join(parts), schemaName(name.namespace()))) {
            parts.remove(0);
        }
        parts.add(to.name());
        try {
            lake.client()
                    .commit(
                            lake.newCommit()
                                    .change(
                                            existing(name),
                                            "rename_table",
                                            "to",
                                            Names.join(parts)));
        } catch (TarnException error) {
            if (error.is(TarnException.ALREADY_EXISTS)) {
                throw new TableAlreadyExistsException(to);
            }
            throw error;
        }
    }

    @Override
    public Identifier[] listFunctions(String[] namespace) {
        return new Identifier[0];
    }

    @Override
    public UnboundFunction loadFunction(Identifier name) throws NoSuchFunctionException {
        if (name.namespace().length > 0 || !name.name().equals(PartitionFunction.NAME)) {
            throw new NoSuchFunctionException(name);
        }
        return new PartitionFunction();
    }

    @Override
    public Identifier[] listProcedures(String[] namespace) {
        return isSystem(namespace)
                ? new Identifier[] {Identifier.of(SYSTEM, CompactProcedure.NAME)}
                : new Identifier[0];
    }

    @Override
    public UnboundProcedure loadProcedure(Identifier name) {
        if (!isSystem(name.namespace()) || !name.name().equalsIgnoreCase(CompactProcedure.NAME)) {
            throw TarnException.unsupported(
                    "there is no procedure "
                            + name
                            + "; the only one is system."
                            + CompactProcedure.NAME);
        }
        return new CompactProcedure(lake);
    }

    private org.apache.spark.sql.connector.catalog.Table load(Identifier name, SnapshotChoice at)
            throws NoSuchTableException {
        Optional<Table> table = find(tableName(name), at);
        if (table.isPresent()) {
            return new TarnTable(
                    lake,
                    table.get(),
                    at.equals(SnapshotChoice.NEWEST)
                            ? TarnTable.Role.CURRENT
                            : TarnTable.Role.TIME_TRAVEL);
        }
        if (name.namespace().length > 0 && name.name().equalsIgnoreCase(SnapshotsTable.NAME)) {
            table = find(Names.join(List.of(name.namespace())), at);
        }
        return new SnapshotsTable(lake, table.orElseThrow(() -> new NoSuchTableException(name)));
    }

    private TarnTable asTarget(Table table) {
        TarnTable target = new TarnTable(lake, table, TarnTable.Role.TARGET);
        CachedTables.refreshIfBehind(target);
        return target;
    }

    private Optional<Table> find(String name, SnapshotChoice at) {
        return lake.client().findTable(name, at);
    }

    private Table existing(Identifier name) throws NoSuchTableException {
        return find(tableName(name), SnapshotChoice.NEWEST)
                .orElseThrow(() -> new NoSuchTableException(name));
    }

    private Schema schema(String[] namespace) throws NoSuchNamespaceException {
        return lake.client()
                .schema(schemaName(namespace))
                .orElseThrow(() -> new NoSuchNamespaceException(namespace));
    }

    private NewTable predict(Identifier name, TableInfo info) throws NoSuchNamespaceException {
        try {
            return NewTable.predict(
                    lake.client(), schemaName(name.namespace()), name.name(), Definitions.of(info));
        } catch (TarnException error) {
            if (error.is(TarnException.SCHEMA_NOT_FOUND)) {
                throw new NoSuchNamespaceException(name.namespace());
            }
            throw error;
        }
    }

    private static void setOption(
            Commit commit, String[] namespace, String property, String value) {
        if (property.equals(SupportsNamespaces.PROP_COMMENT)
                || property.equals(SupportsNamespaces.PROP_LOCATION)) {
            throw TarnException.unsupported("a schema of the lake cannot be given a " + property);
        }
        commit.add(
                "set_option",
                "schema",
                schemaName(namespace),
                "name",
                property,
                "value",
                Json.orNull(value));
    }

    private static boolean isSystem(String[] namespace) {
        return namespace.length == 1 && namespace[0].equalsIgnoreCase(SYSTEM[0]);
    }

    private static String schemaName(String[] namespace) {
        return Names.join(List.of(namespace.length == 0 ? MAIN : namespace));
    }

    private static String tableName(Identifier name) {
        return schemaName(name.namespace()) + "." + Names.quote(name.name());
    }
}
