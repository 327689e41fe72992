package io.pgstream.local;

import com.sun.security.auth.module.UnixSystem;
import io.pgstream.job.PgstreamException;
import io.pgstream.job.config.PostgresConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/** A Postgres server of its own in a temporary folder, on a free loopback port. */
public final class LocalPostgres implements AutoCloseable {
  public static final String USER = "postgres";

  /** Postgres refuses to run as root. */
  private static final String STAND_IN_FOR_ROOT = "nobody";

  private static final boolean ROOT =
      new UnixSystem().getUid() == 0 && "root".equals(System.getProperty("user.name"));

  private final Optional<Path> installed;
  private final Scratch scratch;
  private final int port = Ports.free();
  private final String password;

  private LocalPostgres(String password) throws IOException, InterruptedException {
    this.password = password;
    installed = PostgresBinaries.installed();
    scratch =
        new Scratch(
            "postgres",
            folder ->
                command(
                    folder,
                    "pg_ctl",
                    "stop",
                    "-m",
                    "immediate",
                    "-D",
                    folder.resolve("data").toString()));
    if (installed.isEmpty()) {
      PostgresBinaries.unpack(scratch.path());
    }
    own(scratch.path());
  }

  /**
   * @param settings lines for postgresql.conf, which override the defaults
   */
  public static LocalPostgres start(String... settings) throws IOException, InterruptedException {
    return create(UUID.randomUUID().toString().substring(24), settings);
  }

  /** A new server that takes the same password. */
  public LocalPostgres lookalike() throws IOException, InterruptedException {
    return create(password);
  }

  private static LocalPostgres create(String password, String... settings)
      throws IOException, InterruptedException {
    LocalPostgres postgres = new LocalPostgres(password);
    Path passwordFile = postgres.write("password", postgres.password);
    postgres.run(
        "initdb",
        "-D",
        postgres.data().toString(),
        "-U",
        USER,
        "-E",
        "UTF8",
        "--locale=C",
        "--no-sync",
        "--auth=scram-sha-256",
        "--pwfile=" + passwordFile);
    postgres.configure(
        "wal_level = logical",
        "listen_addresses = '127.0.0.1'",
        "unix_socket_directories = ''",
        "fsync = off",
        "max_replication_slots = 40",
        "max_wal_senders = 40");
    postgres.configure("port = " + postgres.port);
    postgres.configure(settings);
    postgres.resume();
    return postgres;
  }

  /** A copy of this server, which must be halted, on a port of its own. It is not started. */
  public LocalPostgres copy() throws IOException, InterruptedException {
    LocalPostgres copy = new LocalPostgres(password);
    try (Stream<Path> files = Files.walk(data())) {
      for (Path file : files.toList()) {
        own(
            Files.copy(
                file,
                copy.data().resolve(data().relativize(file)),
                StandardCopyOption.COPY_ATTRIBUTES));
      }
    }
    copy.configure("port = " + copy.port);
    return copy;
  }

  /** Applies at the next start or reload. */
  public void configure(String... settings) throws IOException {
    Files.write(data().resolve("postgresql.conf"), List.of(settings), StandardOpenOption.APPEND);
  }

  /** Writes a file that only the server may read. */
  public Path write(String name, String content) throws IOException {
    Path file = Files.writeString(scratch.path().resolve(name), content);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    own(file);
    return file;
  }

  public void resume() throws IOException, InterruptedException {
    run(
        "pg_ctl",
        "start",
        "-w",
        "-D",
        data().toString(),
        "-l",
        scratch.path().resolve("log").toString());
  }

  public void stop() throws IOException, InterruptedException {
    run("pg_ctl", "stop", "-m", "fast", "-D", data().toString());
  }

  /** Stops as a crash would. */
  public void halt() throws IOException, InterruptedException {
    run("pg_ctl", "stop", "-m", "immediate", "-D", data().toString());
  }

  public int port() {
    return port;
  }

  public String password() {
    return password;
  }

  public String url(String database) {
    return "postgresql://127.0.0.1:" + port + "/" + database;
  }

  public PostgresConfig config(String database) {
    return PostgresConfig.parse(url(database)).with("user", USER).with("password", password);
  }

  /** The bundled build has the server alone. */
  public boolean has(String program) {
    return installed.filter(bin -> Files.isExecutable(bin.resolve(program))).isPresent();
  }

  /** Runs one of Postgres's programs against this server, in the server's own folder. */
  public void client(String program, String... arguments) throws IOException, InterruptedException {
    run(
        program,
        Stream.concat(
                Stream.of("-h", "127.0.0.1", "-p", String.valueOf(port), "-U", USER),
                Stream.of(arguments))
            .toArray(String[]::new));
  }

  /** Takes over another server's data by pg_upgrade. Both must be stopped. */
  public void upgradeFrom(LocalPostgres old) throws IOException, InterruptedException {
    String bin = installed.orElseThrow().toString();
    run(
        "pg_upgrade",
        "-b",
        bin,
        "-B",
        bin,
        "-d",
        old.data().toString(),
        "-D",
        data().toString(),
        "-U",
        USER,
        "-p",
        String.valueOf(port),
        "-P",
        String.valueOf(port));
  }

  public Path folder() {
    return scratch.path();
  }

  private Path data() {
    return scratch.path().resolve("data");
  }

  private static void own(Path path) throws IOException {
    if (ROOT) {
      Files.setOwner(
          path,
          path.getFileSystem()
              .getUserPrincipalLookupService()
              .lookupPrincipalByName(STAND_IN_FOR_ROOT));
    }
  }

  private List<String> command(Path folder, String program, String... arguments) {
    List<String> command = new ArrayList<>();
    if (ROOT) {
      // After "--", su passes the words on as they are.
      command.addAll(
          List.of("su", "-s", "/bin/sh", "-c", "exec \"$0\" \"$@\"", "--", STAND_IN_FOR_ROOT));
    }
    command.add(installed.orElse(folder.resolve("bin")).resolve(program).toString());
    command.addAll(List.of(arguments));
    return command;
  }

  private void run(String program, String... arguments) throws IOException, InterruptedException {
    Path output = scratch.path().resolve("output");
    ProcessBuilder builder =
        new ProcessBuilder(command(scratch.path(), program, arguments))
            .directory(scratch.path().toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
    builder.environment().putAll(Map.of("LC_ALL", "C", "PGPASSWORD", password));
    Process process = builder.redirectErrorStream(true).redirectOutput(output.toFile()).start();
    process.getOutputStream().close();
    if (process.waitFor() != 0) {
      Path log = scratch.path().resolve("log");
      throw new PgstreamException(
          "Postgres's "
              + program
              + " failed: "
              + Files.readString(output)
              + (Files.exists(log) ? Files.readString(log) : ""));
    }
  }

  @Override
  public void close() throws IOException {
    scratch.close();
  }
}
