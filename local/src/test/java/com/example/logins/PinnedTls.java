package com.example.logins;

import java.security.GeneralSecurityException;
import java.util.Properties;
import org.postgresql.ssl.SingleCertValidatingFactory;

/** Trusts the one certificate that a setting of its own names. */
public final class PinnedTls extends SingleCertValidatingFactory {
  public PinnedTls(Properties settings) throws GeneralSecurityException {
    super("file:" + settings.getProperty("pinned"));
  }
}
