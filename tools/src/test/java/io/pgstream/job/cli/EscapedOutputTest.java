package io.pgstream.job.cli;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.config.Config;
import io.pgstream.udfs.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.function.BiConsumer;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.impl.Log4jLogEvent;
import org.apache.logging.log4j.message.SimpleMessage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine.Command;

/** No text of a user's can move the cursor, reorder a line or forge one. */
class EscapedOutputTest {
  private static final String TEXT = "é\"\\ \u001b[2J\r\n\t\u007f\u009b\u202e\u2028";
  private static final String ESCAPED = "é\"\\ \\u001b[2J\\r\\n\\t\\u007f\\u009b\\u202e\\u2028";

  @TempDir Path folder;
  private final StringWriter printed = new StringWriter();

  @Command(name = "print")
  private static final class PrintCommand extends StreamCommand {
    private final BiConsumer<PrintWriter, PrintWriter> body;

    PrintCommand(BiConsumer<PrintWriter, PrintWriter> body) {
      this.body = body;
    }

    @Override
    int run(Config config, PrintWriter out) {
      body.accept(out, err());
      return 0;
    }
  }

  private String run(BiConsumer<PrintWriter, PrintWriter> body, String... more) throws IOException {
    Path config =
        Files.writeString(
            folder.resolve("config"),
            """
            stream: {id: 1}
            postgres: {url: "postgresql://localhost/shop", username: app}
            kafka: {brokers: "localhost:9092", topic: events}
            """);
    PrintWriter out = new PrintWriter(printed, true);
    Main.commandLine(new PrintCommand(body))
        .setOut(out)
        .setErr(out)
        .execute(more.length > 0 ? more : new String[] {"print", "--config", config.toString()});
    return printed.toString();
  }

  @Test
  void whatACommandPrintsIsEscaped() throws IOException {
    String output =
        run(
            (out, err) -> {
              out.println(TEXT);
              err.printf("%s", TEXT).println();
              out.println(TEXT.toCharArray());
              out.println('\n');
            });
    assertThat(output.lines()).containsExactly(ESCAPED, ESCAPED, ESCAPED, "\\n");
  }

  @Test
  void jsonKeepsItsValues() throws IOException {
    Json.Obj json = new Json.Obj();
    json.fields().put(TEXT, new Json.Str(TEXT));
    String output = run((out, err) -> out.println(json.compact()));
    assertThat(Json.parse(output)).isEqualTo(json);
    assertThat(output.strip()).matches("[ -~é]*");
  }

  @Test
  void tailKeepsIndentedJsonValidAndEscapesOtherText() throws IOException {
    String output =
        run(
            (out, err) -> {
              out.println(TailCommand.onOneLine("{\n\t\"a\": 1}"));
              out.println(TailCommand.onOneLine(TEXT));
            });
    assertThat(output.lines()).containsExactly("{  \"a\": 1}", ESCAPED);
  }

  @Test
  void aFailureIsEscaped() throws IOException {
    String output =
        run(
            (out, err) -> {
              throw new IllegalStateException(TEXT + ".");
            });
    assertThat(output.strip()).contains("\\u001b").matches("[ -~é]*");
    assertThat(new PgstreamException(TEXT + ".").getMessage()).matches("[ -~é]*");
  }

  @Test
  void aMistakeInTheCommandLineIsEscaped() throws IOException {
    assertThat(run((out, err) -> {}, TEXT)).hasLineCount(1).contains(ESCAPED);
  }

  @Test
  void aLogLineIsEscaped() throws IOException, URISyntaxException {
    URL file = requireNonNull(Main.class.getResource("/io/pgstream/log4j2.properties"));
    LogEvent event =
        Log4jLogEvent.newBuilder()
            .setLoggerName("Backfills")
            .setLevel(Level.WARN)
            .setMessage(new SimpleMessage(TEXT))
            .setThrown(new IllegalStateException("because " + TEXT))
            .build();
    try (LoggerContext logging = new LoggerContext("escaped", null, file.toURI())) {
      logging.reconfigure();
      Appender console = logging.getConfiguration().getAppender("console");
      assertThat(console.getLayout().toSerializable(event).toString())
          .containsIgnoringCase("Backfills: é\"\\ \\u001b[2J\\r\\n")
          .containsIgnoringCase(" because é\"\\ \\u001b[2J")
          .matches("[ -~é]*\n");
    }
    Properties settings = new Properties();
    try (InputStream in = file.openStream()) {
      settings.load(in);
    }
    assertThat(settings.getProperty("appender.web.routes.run.file.layout.pattern"))
        .isEqualTo(settings.getProperty("appender.console.layout.pattern"));
  }
}
