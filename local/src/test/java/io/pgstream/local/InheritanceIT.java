package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Warnings;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An inheritance child's rows go out under its parent, unless the child has a subscription of its
 * own.
 */
class InheritanceIT {
  @AutoClose
  final TestStream stream =
      TestStream.installed()
          .sql(
              "create table parent (id int primary key, v text, pin text, email text); create table child (extra int) inherits (parent)");

  private List<String> sent() {
    return stream.events().stream()
        .map(
            event ->
                event.get("tg_name")
                    + " "
                    + event.get("tg_table_name")
                    + " "
                    + event.key()
                    + " "
                    + event.change())
        .map(line -> line.replace('"', '\''))
        .toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void childrenHaveTheParentsNameKeyColumnsAndSecrets(String capture) {
    stream
        .sql("insert into child values (0, 'old')")
        .subscribe(
            "parent",
            "capture",
            capture,
            "exclude_columns",
            "{pin}",
            "column_masks",
            "{\"email\": {\"hash\": \"salt\"}}",
            "when_clause",
            "tg_table_name = 'parent'")
        .start();
    stream.sql(
        "create table grandchild () inherits (child); insert into child values (1, 'a', 'secret', 'e', 9); insert into grandchild values (2, 'b'); alter table parent rename pin to code; delete from parent where id = 2");
    assertThat(sent())
        .containsExactly(
            "parent parent {'id':1} INSERT null {'v':'a','id':1,'email':'"
                + stream.text("select encode(sha256('salte'), 'hex')")
                + "'}",
            "parent parent {'id':2} INSERT null {'v':'b','id':2,'email':null}",
            "parent parent {'id':2} DELETE {'v':'b','id':2,'email':null} null");
    stream.command("backfill", "parent").succeeded();
    assertThat(sent())
        .hasSize(2)
        .allMatch(line -> line.startsWith("parent parent"))
        .noneMatch(line -> line.contains("secret"));
    stream.command("verify", "parent").succeeded();

    stream
        .subscribe("child", "key", "parent", "column_names", "{id}")
        .sql("insert into child values (3); insert into grandchild values (4)");
    assertThat(sent())
        .containsExactly(
            "parent child null INSERT null {'id':3}", "parent child null INSERT null {'id':4}");
    stream.sql(
        "delete from pgstream.subscriptions where table_name = 'child'; alter table grandchild no inherit child; insert into child values (5); insert into grandchild values (6)");
    assertThat(sent()).singleElement().asString().startsWith("parent parent {'id':5}");
    assertThat(
            stream.texts(
                "select problem from pgstream.subscription_status where problem is not null"))
        .isEmpty();
    stream.sql("select pgstream.set_subscriptions($stream, '[]')");
    assertThat(
            stream.texts(
                "select key from pgstream.subscriptions union all select relname from pg_class where relname = 'child' and relreplident = 'f'"))
        .isEmpty();
  }

  @Test
  void inAMirrorAChildIsACollision() throws Exception {
    assertThatThrownBy(() -> stream.subscribe("parent", "format", "row"))
        .hasMessageContainingAll("public.child inherits", "mirror to false");
    stream.sql("drop table child").subscribe("parent", "format", "row").start();
    assertThat(Warnings.of(stream.database(), "create table later () inherits (parent)"))
        .singleElement()
        .asString()
        .contains("public.later", "collide");
    assertThat(stream.sql("insert into later values (1)").events()).isEmpty();
    stream.command("status", "--check").failedWithOneLine("public.later");
    assertThat(
            stream
                .sql(
                    "update pgstream.subscriptions set mirror = false; insert into later values (2)")
                .event()
                .key())
        .isEqualTo("{\"id\":2}");
  }
}
