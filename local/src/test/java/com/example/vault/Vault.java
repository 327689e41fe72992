package com.example.vault;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Stands for a cloud's SDK: a library that plugins use, and that knows neither Kafka nor JDBC. */
public final class Vault {
  private Vault() {}

  public static String read(Object file) {
    // Such libraries find their own parts by name, through the thread's class loader.
    try {
      if (Thread.currentThread()
              .getContextClassLoader()
              .loadClass("com.example.".concat("vault.Vault"))
          != Vault.class) {
        throw new IllegalStateException("The library was renamed, or loaded twice");
      }
      return Files.readString(Path.of(file.toString()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(e);
    }
  }
}
