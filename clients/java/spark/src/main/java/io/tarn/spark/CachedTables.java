package io.tarn.spark;

import io.tarn.client.TarnException;
import io.tarn.client.model.Names;
import io.tarn.client.model.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.CacheManager;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.slf4j.LoggerFactory;
import scala.jdk.javaapi.CollectionConverters;

/**
 * The tables that {@code CACHE TABLE} holds at a snapshot. Spark itself refreshes one neither after
 * an ALTER TABLE nor after a write that spells the table's name another way.
 */
final class CachedTables {
    private CachedTables() {}

    /** For a table that has just been changed. */
    static void refresh(String catalog, Table table) {
        try {
            refreshIf(catalog, table, cached -> true);
        } catch (TarnException error) {
            // The commit has landed, and Spark has dropped the old rows before it plans anew.
            LoggerFactory.getLogger(CachedTables.class)
                    .warn("Cannot cache {} again: {}", table.table(), error.getMessage());
        }
    }

    /**
     * For a table that is about to be written. The statement may also read it, and must not replace
     * a concurrent writer's rows with older, cached ones.
     */
    static void refreshIfBehind(TarnTable target) {
        refreshIf(target.lake.name(), target.table, cached -> !target.hasSameContents(cached));
    }

    private static void refreshIf(String catalog, Table table, Predicate<TarnTable> isStale) {
        SparkSession spark = SparkSession.active();
        CacheManager caches = spark.sharedState().cacheManager();
        for (List<String> name : names(catalog, table)) {
            if (caches.lookupCachedTable(
                                            CollectionConverters.asScala(name).toList(),
                                            String::equalsIgnoreCase)
                                    .getOrElse(() -> null)
                            instanceof DataSourceV2Relation relation
                    && relation.table() instanceof TarnTable cached
                    && cached.id().equals(table.uuid())
                    && isStale.test(cached)) {
                List<String> spelled = spell(catalog, relation.identifier().get());
                caches.recacheTableOrView(
                        spark, CollectionConverters.asScala(spelled).toList(), false);
            }
        }
    }

    /** Every name by which a query can reach the table, apart from letter case. */
    private static List<List<String>> names(String catalog, Table table) {
        List<String> full = new ArrayList<>(Names.split(table.table()));
        full.add(0, catalog);
        return full.size() == 3 && Names.same(full.get(1), TarnCatalog.MAIN[0])
                ? List.of(full, List.of(catalog, table.name()))
                : List.of(full);
    }

    private static List<String> spell(String catalog, Identifier name) {
        List<String> parts = new ArrayList<>(List.of(catalog));
        parts.addAll(List.of(name.namespace()));
        parts.add(name.name());
        return parts;
    }
}
