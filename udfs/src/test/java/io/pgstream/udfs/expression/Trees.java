package io.pgstream.udfs.expression;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.Row;
import io.pgstream.udfs.value.TypeTree;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds expressions on one table, and evaluates them with no server. */
final class Trees {
  static final int TEXTS = 1009;
  static final Node NEW = new Node.Parameter(1);
  static final Node BODY = new Node.Field(NEW, "body", Oids.TEXT);
  static final Node DOC = new Node.Field(NEW, "doc", Oids.JSONB);
  static final Node TAGS = new Node.Field(NEW, "tags", TEXTS);

  static final Table TABLE =
      new Table(
          1,
          "public",
          "t",
          List.of(
              new Column("body", Oids.TEXT, -1),
              new Column("doc", Oids.JSONB, -1),
              new Column("tags", TEXTS, -1)),
          "{}",
          "{}");
  static final TypeTree TYPES =
      new TypeTree(
          Json.parse("{\"1009\": {\"kind\": \"array\", \"element\": 25, \"delimiter\": \",\"}}")
              .fields());

  private Trees() {}

  static Node call(String function, int type, Node... arguments) {
    return new Node.Call(new Node.Routine(function, true, true), type, List.of(arguments));
  }

  static Node text(String value) {
    return new Node.Constant(Oids.UNKNOWN, (value + '\0').getBytes(UTF_8));
  }

  static Node integer(int value) {
    return new Node.Constant(
        Oids.INT4, ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN).putInt(value).array());
  }

  /**
   * @param server what a compiled expression says of its server
   */
  static Term bind(Node tree, String server) {
    return new Binder(TABLE, TYPES, Dialect.of(Json.parse(server))).bind(tree);
  }

  static Term bind(Node tree) {
    return bind(tree, "{\"server\": 15}");
  }

  static Frame insert(String body, String doc, String tags) {
    Frame frame = new Frame();
    frame.change =
        new Change(
            1,
            Operation.INSERT,
            null,
            Row.of(List.of(body, doc, tags)),
            new Commit(0, 0, 0, 0),
            0,
            0,
            true);
    return frame;
  }

  static @Nullable Object evaluate(Node tree, String body) {
    return bind(tree).evaluate(insert(body, "{}", "{}"));
  }
}
