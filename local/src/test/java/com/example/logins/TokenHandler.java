package com.example.logins;

import com.example.vault.Vault;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;

/** Gives Kafka's own OAUTHBEARER module its token. */
public final class TokenHandler implements AuthenticateCallbackHandler {
  private record Token(
      String value, Set<String> scope, long lifetimeMs, String principalName, Long startTimeMs)
      implements OAuthBearerToken {}

  private Object file;

  @Override
  public void configure(
      Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> jaas) {
    file = jaas.get(0).getOptions().get("file");
  }

  @Override
  public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
    if (!(callbacks[0] instanceof OAuthBearerTokenCallback wanted)) {
      throw new UnsupportedCallbackException(callbacks[0]);
    }
    long now = System.currentTimeMillis();
    wanted.token(new Token(Vault.read(file), Set.of(), now + 3_600_000, "app", now));
  }

  @Override
  public void close() {}
}
