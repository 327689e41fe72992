package io.pgstream.job.source.log;

import io.pgstream.udfs.json.Json;
import java.util.List;
import java.util.stream.Stream;

/**
 * Follows the columns that a definition names by their numbers, until the definition that has their
 * new names comes.
 */
final class RenamedColumns {
  private RenamedColumns() {}

  /**
   * @param logged the table's columns as the log now has them
   */
  static boolean areMissing(Json definition, List<String> logged) {
    return listsIn(definition)
        .flatMap(list -> list.texts().stream())
        .anyMatch(name -> !logged.contains(name) && !definition.get("numbers").get(name).isNull());
  }

  /**
   * Edits the definition. A name of today's counts only if the log has it, and the definition does
   * not.
   */
  static void follow(Json definition, List<String> logged, Json namesNow) {
    Json numbers = definition.get("numbers");
    listsIn(definition)
        .forEach(
            list ->
                list.items()
                    .replaceAll(
                        name -> {
                          Json now = namesNow.get(numbers.get(name.text()).text());
                          return !logged.contains(name.text())
                                  && !now.isNull()
                                  && logged.contains(now.text())
                                  && numbers.get(now.text()).isNull()
                              ? now
                              : name;
                        }));
  }

  private static Stream<Json> listsIn(Json definition) {
    return Stream.concat(
            Stream.of(
                definition.get("key"), definition.get("unique"), definition.get("deferred_key")),
            definition.get("subscriptions").items().stream()
                .flatMap(one -> Stream.of(one.get("columns"), one.get("key_columns"))))
        .filter(list -> !list.isNull());
  }
}
