import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;

/**
 * Serves Iceberg's reference REST servlet over a JdbcCatalog. Iceberg's own launcher listens on
 * every interface; this one listens on 127.0.0.1 alone.
 *
 * <p>Arguments: port, JDBC URI, warehouse location.
 */
public final class LoopbackServer {
  public static void main(String[] args) throws Exception {
    Map<String, String> properties =
        Map.of(
            "type", "jdbc",
            "uri", args[1],
            "warehouse", args[2],
            "jdbc.schema-version", "V1",
            "jdbc.strict-mode", "true");
    Catalog catalog = CatalogUtil.buildIcebergCatalog("default", properties, new Configuration());

    ServletContextHandler routes = new ServletContextHandler();
    routes.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
    routes.getServletHandler().setDecodeAmbiguousURIs(true);

    Server server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    // Nested namespaces are separated by %1F, which Jetty turns down by default.
    server.getConnectors()[0]
        .getConnectionFactory(HttpConnectionFactory.class)
        .getHttpConfiguration()
        .setUriCompliance(UriCompliance.UNSAFE);
    server.setHandler(routes);
    server.start();
    server.join();
  }
}
