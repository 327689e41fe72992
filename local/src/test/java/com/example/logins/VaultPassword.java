package com.example.logins;

import com.example.vault.Vault;
import java.util.Properties;
import org.postgresql.plugin.AuthenticationPlugin;
import org.postgresql.plugin.AuthenticationRequestType;

/** Gives the driver its password. */
public final class VaultPassword implements AuthenticationPlugin {
  private final String file;

  public VaultPassword(Properties settings) {
    file = settings.getProperty("passwordFile");
  }

  @Override
  public char[] getPassword(AuthenticationRequestType type) {
    return Vault.read(file).toCharArray();
  }
}
