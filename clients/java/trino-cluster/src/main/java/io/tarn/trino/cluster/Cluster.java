package io.tarn.trino.cluster;

import com.google.inject.Key;
import io.trino.Session;
import io.trino.metadata.HandleResolver;
import io.trino.plugin.hive.HivePlugin;
import io.trino.plugin.iceberg.IcebergPlugin;
import io.trino.plugin.tpch.TpchPlugin;
import io.trino.server.PluginClassLoader;
import io.trino.server.PluginManager;
import io.trino.server.ServerPluginsProvider;
import io.trino.server.ServerPluginsProviderConfig;
import io.trino.server.testing.TestingTrinoServer;
import io.trino.spi.Plugin;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.testing.DistributedQueryRunner;
import io.trino.testing.TestingSession;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;

/**
 * A coordinator and its workers on loopback. Each loads the plugin's folder through a class loader
 * of its own.
 */
public final class Cluster {
    private Cluster() {}

    /**
     * Takes the plugin's folder, and a file for the coordinator's URL. Runs until its input ends.
     */
    public static void main(String[] arguments) throws Exception {
        try (DistributedQueryRunner cluster =
                start(TestingSession.testSessionBuilder().build(), Path.of(arguments[0]), 1)) {
            cluster.installPlugin(new HivePlugin());
            cluster.installPlugin(new IcebergPlugin());
            Files.writeString(Path.of(arguments[1]), cluster.getCoordinator().getBaseUrl() + "\n");
            System.in.transferTo(OutputStream.nullOutputStream());
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    static DistributedQueryRunner start(Session session, Path plugin, int workers)
            throws Exception {
        DistributedQueryRunner cluster =
                DistributedQueryRunner.builder(session)
                        .setWorkerCount(workers)
                        .addCoordinatorProperty("node-scheduler.include-coordinator", "false")
                        .build();
        cluster.installPlugin(new TpchPlugin());
        cluster.createCatalog("tpch", "tpch");

        // The server's own loader takes a folder of plugins.
        Path plugins =
                Files.createDirectories(
                        cluster.getCoordinator().getBaseDataDir().resolve("plugin"));
        Files.createSymbolicLink(plugins.resolve("tarn"), plugin.toAbsolutePath());
        ServerPluginsProvider provider =
                new ServerPluginsProvider(
                        new ServerPluginsProviderConfig().setInstalledPluginsDirs(List.of(plugins)),
                        Runnable::run);
        for (TestingTrinoServer server : cluster.getServers()) {
            provider.loadPlugins(
                    (_, loader) -> install(server, loader.get()), PluginManager::createClassLoader);
        }
        return cluster;
    }

    private static void install(TestingTrinoServer server, PluginClassLoader loader) {
        server.getInstance(Key.get(HandleResolver.class)).registerClassLoader(loader);
        try (ThreadContextClassLoader _ = new ThreadContextClassLoader(loader)) {
            server.installPlugin(
                    ServiceLoader.load(Plugin.class, loader).findFirst().orElseThrow());
        }
    }
}
