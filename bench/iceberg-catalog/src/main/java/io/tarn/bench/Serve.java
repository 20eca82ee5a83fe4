package io.tarn.bench;

import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;

/**
 * {@code Serve JDBC_URL WAREHOUSE} prints its port on loopback, and serves until its input ends.
 */
public final class Serve {
    private Serve() {}

    public static void main(String[] arguments) throws Exception {
        try (JdbcCatalog catalog = openCatalog(arguments[0], arguments[1])) {
            ServletContextHandler handler = new ServletContextHandler();
            handler.addServlet(new RESTCatalogServlet(new RESTCatalogAdapter(catalog)), "/*");
            Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
            server.setHandler(handler);
            server.start();
            System.out.println(server.getURI().getPort());
            System.in.transferTo(OutputStream.nullOutputStream());
            server.stop();
        }
    }

    /** No request waits for a database connection, and no file is read through Hadoop. */
    static JdbcCatalog openCatalog(String url, String warehouse) {
        JdbcCatalog catalog = new JdbcCatalog();
        catalog.initialize(
                "bench",
                Map.of(
                        CatalogProperties.URI,
                        url,
                        CatalogProperties.WAREHOUSE_LOCATION,
                        warehouse,
                        CatalogProperties.CLIENT_POOL_SIZE,
                        "16",
                        CatalogProperties.FILE_IO_IMPL,
                        "org.apache.iceberg.TestTables$LocalFileIO"));
        return catalog;
    }
}
