package io.pgstream.job.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.ServiceLoader;
import org.apache.flink.streaming.connectors.kafka.table.KafkaDynamicTableFactory;
import org.apache.flink.streaming.connectors.kafka.table.UpsertKafkaDynamicTableFactory;
import org.apache.flink.table.factories.Factory;

/**
 * Offers the jar's copy of the {@code kafka} and {@code upsert-kafka} connectors to a script. The
 * jar does not list them as services: on a cluster that has its own, Flink would refuse both.
 */
final class StockConnectors extends ClassLoader {
  private static final String SERVICES = "META-INF/services/" + Factory.class.getName();

  private StockConnectors(ClassLoader parent) {
    super(parent);
  }

  static ClassLoader addedTo(ClassLoader classes) {
    boolean present =
        ServiceLoader.load(Factory.class, classes).stream()
            .anyMatch(
                found ->
                    found
                        .type()
                        .getSimpleName()
                        .equals(KafkaDynamicTableFactory.class.getSimpleName()));
    return present ? classes : new StockConnectors(classes);
  }

  @Override
  protected Enumeration<URL> findResources(String name) throws IOException {
    return Collections.enumeration(
        name.equals(SERVICES)
            ? List.of(new URL("pgstream", "", -1, name, new Listing()))
            : List.of());
  }

  private static final class Listing extends URLStreamHandler {
    @Override
    protected URLConnection openConnection(URL url) {
      return new URLConnection(url) {
        @Override
        public void connect() {}

        @Override
        public InputStream getInputStream() {
          return new ByteArrayInputStream(
              (KafkaDynamicTableFactory.class.getName()
                      + "\n"
                      + UpsertKafkaDynamicTableFactory.class.getName())
                  .getBytes(UTF_8));
        }
      };
    }
  }
}
