package com.example.logins;

import java.security.Provider;
import java.security.Security;
import java.util.Map;
import javax.security.auth.callback.CallbackHandler;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslClient;
import javax.security.sasl.SaslClientFactory;
import javax.security.sasl.SaslException;
import org.apache.kafka.common.security.plain.PlainLoginModule;

/** Brings a SASL mechanism of its own, TICKET, which on the wire is PLAIN. */
public final class TicketLoginModule extends PlainLoginModule {
  static {
    Security.addProvider(new Tickets());
  }

  private static final class Tickets extends Provider {
    Tickets() {
      super("tickets", "1", "");
      put("SaslClientFactory.TICKET", "com.example.logins.TicketLoginModule$Clients");
    }
  }

  public static final class Clients implements SaslClientFactory {
    @Override
    public SaslClient createSaslClient(
        String[] mechanisms,
        String user,
        String protocol,
        String server,
        Map<String, ?> settings,
        CallbackHandler handler)
        throws SaslException {
      return Sasl.createSaslClient(
          new String[] {"PLAIN"}, user, protocol, server, settings, (TicketHandler) handler);
    }

    @Override
    public String[] getMechanismNames(Map<String, ?> settings) {
      return new String[] {"TICKET"};
    }
  }
}
