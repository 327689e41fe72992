package com.example.logins;

import com.example.vault.Vault;
import java.util.List;
import java.util.Map;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;

/** Finds its options by the name of its login module. */
public final class TicketHandler implements AuthenticateCallbackHandler {
  private Object file;

  @Override
  public void configure(
      Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> jaas) {
    file =
        jaas.stream()
            .filter(entry -> entry.getLoginModuleName().equals(TicketLoginModule.class.getName()))
            .findFirst()
            .orElseThrow()
            .getOptions()
            .get("file");
  }

  @Override
  public void handle(Callback[] callbacks) {
    for (Callback callback : callbacks) {
      if (callback instanceof NameCallback name) {
        name.setName("app");
      } else if (callback instanceof PasswordCallback password) {
        password.setPassword(Vault.read(file).toCharArray());
      }
    }
  }

  @Override
  public void close() {}
}
