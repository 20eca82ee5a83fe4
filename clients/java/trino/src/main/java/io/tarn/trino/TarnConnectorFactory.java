package io.tarn.trino;

import com.google.inject.Injector;
import io.airlift.bootstrap.Bootstrap;
import io.airlift.bootstrap.LifeCycleManager;
import io.airlift.configuration.ConfigBinder;
import io.trino.filesystem.TrinoFileSystemFactory;
import io.trino.filesystem.manager.FileSystemModule;
import io.trino.plugin.base.ConnectorContextModule;
import io.trino.plugin.base.Versions;
import io.trino.spi.classloader.ThreadContextClassLoader;
import io.trino.spi.connector.Connector;
import io.trino.spi.connector.ConnectorContext;
import io.trino.spi.connector.ConnectorFactory;
import java.util.Map;

/** Makes a connector from a catalog file, which also has Trino's settings for file systems. */
final class TarnConnectorFactory implements ConnectorFactory {
    @Override
    public String getName() {
        return "tarn";
    }

    @Override
    public Connector create(
            String catalog, Map<String, String> properties, ConnectorContext context) {
        Versions.checkStrictSpiVersionMatch(context, this);
        try (ThreadContextClassLoader _ =
                new ThreadContextClassLoader(getClass().getClassLoader())) {
            Injector injector =
                    new Bootstrap(
                                    "io.trino.bootstrap.catalog." + catalog,
                                    new ConnectorContextModule(catalog, context),
                                    new FileSystemModule(catalog, context, false),
                                    binder ->
                                            ConfigBinder.configBinder(binder)
                                                    .bindConfig(TarnConfig.class))
                            .doNotInitializeLogging()
                            .disableSystemProperties()
                            .setRequiredConfigurationProperties(properties)
                            .initialize();
            return new TarnConnector(
                    injector.getInstance(TarnConfig.class),
                    injector.getInstance(TrinoFileSystemFactory.class),
                    injector.getInstance(LifeCycleManager.class));
        }
    }
}
