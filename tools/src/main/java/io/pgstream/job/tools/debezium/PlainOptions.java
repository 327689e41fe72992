package io.pgstream.job.tools.debezium;

import io.pgstream.udfs.debezium.DebeziumOptions;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigDef;

/** The options that are known to hold no secret. Any other may hold one. */
final class PlainOptions {
  private static final Pattern OF_A_CONVERTER =
      Pattern.compile(
          """
          (?x) (key|value|header)\\.converter (\\.(
            schemas\\.cache\\.size | decimal\\.format | (converter|serializer)\\.encoding | encoding
            | (schema|apicurio)\\.registry\\.url | (basic|bearer)\\.auth\\.credentials\\.source
            | (key|value)\\.subject\\.name\\.strategy | delegate\\.converter\\.type
            | apicurio\\.registry\\.(artifact-resolver-strategy|auto-register\\.if-exists|use-id|id-handler)
          ))?
          """);

  private static final Pattern WITH_AN_ALIAS =
      Pattern.compile("((?:transforms|predicates)\\.[^.]+\\.)(.+)");

  /** Kafka's and Debezium's own classes, which may be named without their package. */
  private static final Pattern BUNDLED =
      Pattern.compile("(org\\.apache\\.kafka\\.connect|io\\.debezium)\\..+|[^.]*");

  private static final Pattern OF_A_BUNDLED_TRANSFORM =
      Pattern.compile(
          """
          (?x) fields? | field\\.syntax\\.version | spec | regex | replacement | pattern | name
          | (in|ex)clude | (white|black)list | renames | delimiter | format | target\\.type
          | unix\\.precision | (topic|timestamp)\\.format | schema\\.(name|version)
          | (offset|partition|static|timestamp|topic)\\.field | static\\.value | headers? | operation
          | add\\.(fields|headers)(\\.prefix)? | delete(\\.tombstone)?\\.handling\\.mode
          | route\\.(by\\.field|topic\\.(regex|replacement)) | topic\\.(regex|replacement)
          | key\\.field\\.(name|regex|replacement) | schema\\.name\\.adjustment\\.mode
          | table\\.(fields?\\.[a-z.]+|op\\.invalid\\.behavior|json\\.payload\\.null\\.behavior)
          | partition\\.(payload\\.fields|topic\\.num|hash\\.function) | header\\.(un)?changed\\.name
          | converted\\.timezone | (in|ex)clude\\.list | drop\\.fields\\.header\\.name | language
          """);

  private PlainOptions() {}

  /**
   * @param all the options under {@code debezium:}, which say each transform's class
   */
  static boolean isOfDebezium(String option, Map<String, String> all) {
    Matcher aliased = WITH_AN_ALIAS.matcher(option);
    if (aliased.matches()) {
      return aliased.group(2).matches("type|predicate")
          || (BUNDLED.matcher(all.getOrDefault(aliased.group(1) + "type", "")).matches()
              && OF_A_BUNDLED_TRANSFORM.matcher(aliased.group(2)).matches());
    }
    return !DebeziumOptions.isForAPlugin(option)
        || option.matches("transforms|predicates")
        || OF_A_CONVERTER.matcher(option).matches();
  }

  static boolean isOfTheProducer(String option) {
    ConfigDef.ConfigKey known = ProducerConfig.configDef().configKeys().get(option);
    return known != null && known.type != ConfigDef.Type.PASSWORD;
  }

  /** A factory's argument is whatever that plugin wants. */
  static boolean isOfTheDriver(String option) {
    return !option.matches("(?i).*(password|arg)");
  }
}
