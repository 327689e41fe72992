package io.pgstream.job.config.plugin;

import java.lang.invoke.MethodHandles;
import java.security.Provider;
import java.security.Security;
import java.util.Map;
import javax.security.auth.callback.CallbackHandler;
import javax.security.sasl.SaslClient;
import javax.security.sasl.SaslClientFactory;
import javax.security.sasl.SaslException;
import org.apache.flink.annotation.Internal;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule;
import org.apache.kafka.common.security.oauthbearer.internals.OAuthBearerSaslClient;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.apache.kafka.common.security.scram.internals.ScramSaslClient;
import org.jspecify.annotations.Nullable;

/**
 * Lets several Kafka clients in one JVM use OAUTHBEARER and SCRAM.
 *
 * <p>Kafka lists its mechanisms with the JVM, where the first client to do so serves all later
 * ones, and refuses their classes. On a cluster each job has a client of its own, and the cluster's
 * connector has another. So the jar's client is taken off that list. This provider goes first on
 * it, serves each pgstream job from that job's own classes, and passes on everyone else.
 */
@Internal
public final class SaslMechanisms implements SaslClientFactory {
  /** The build gives the providers of the jar's client names that start so. */
  private static final String RENAMED = "pgstream's Kafka ";

  // Only names are kept, since this class goes on serving after its own job's jar is closed.
  private static final String HANDLER = AuthenticateCallbackHandler.class.getName();
  private static final Map<String, String> FACTORIES =
      Map.of(
          "OAUTHBEARER", OAuthBearerSaslClient.OAuthBearerSaslClientFactory.class.getName(),
          "SCRAM-SHA-256", ScramSaslClient.ScramSaslClientFactory.class.getName(),
          "SCRAM-SHA-512", ScramSaslClient.ScramSaslClientFactory.class.getName());

  private static final class Listing extends Provider {
    private static final long serialVersionUID = 1L;

    Listing() {
      super("pgstream SASL", "1", "Kafka's SASL mechanisms, for each pgstream job");
      for (String mechanism : FACTORIES.keySet()) {
        put("SaslClientFactory." + mechanism, SaslMechanisms.class.getName());
      }
    }
  }

  static void register() {
    // This does nothing if an earlier job has done it.
    Security.insertProviderAt(new Listing(), 1);
    // The modules list their providers when they are initialized.
    try {
      MethodHandles.lookup().ensureInitialized(OAuthBearerLoginModule.class);
      MethodHandles.lookup().ensureInitialized(ScramLoginModule.class);
    } catch (IllegalAccessException e) {
      throw new LinkageError("A public class cannot be used", e);
    }
    for (Provider provider : Security.getProviders()) {
      if (provider.getName().startsWith(RENAMED)) {
        Security.removeProvider(provider.getName());
      }
    }
  }

  @Override
  public @Nullable SaslClient createSaslClient(
      String[] mechanisms,
      String user,
      String protocol,
      String server,
      Map<String, ?> settings,
      @Nullable CallbackHandler handler)
      throws SaslException {
    for (String mechanism : mechanisms) {
      String factory = FACTORIES.get(mechanism);
      ClassLoader job = handler == null ? null : jobOf(handler);
      if (factory != null && job != null) {
        try {
          return Class.forName(factory, true, job)
              .asSubclass(SaslClientFactory.class)
              .getConstructor()
              .newInstance()
              .createSaslClient(
                  new String[] {mechanism}, user, protocol, server, settings, handler);
        } catch (ReflectiveOperationException e) {
          throw new SaslException("Kafka's client has no " + mechanism, e);
        }
      }
    }
    return null;
  }

  /** Null if the handler is not for a pgstream job's client. */
  private static @Nullable ClassLoader jobOf(CallbackHandler handler) {
    try {
      Class<?> type = Class.forName(HANDLER, false, handler.getClass().getClassLoader());
      return type.isInstance(handler) ? type.getClassLoader() : null;
    } catch (ClassNotFoundException e) {
      return null;
    }
  }

  @Override
  public String[] getMechanismNames(Map<String, ?> settings) {
    return FACTORIES.keySet().toArray(new String[0]);
  }
}
