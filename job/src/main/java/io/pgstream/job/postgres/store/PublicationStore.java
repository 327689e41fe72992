package io.pgstream.job.postgres.store;

import io.pgstream.job.postgres.Database;
import java.util.Optional;
import org.apache.flink.annotation.Internal;

/**
 * A stream's two publications: the main one, and one for the tables whose inserts alone it reads.
 */
@Internal
public record PublicationStore(Database database, long stream) {
  private String mainName() {
    return StreamRow.nameOf(stream);
  }

  private String insertsName() {
    return mainName() + "_inserts";
  }

  /**
   * Makes the stream's publications anew, with pgstream's own tables alone. The slot must be made
   * after them.
   */
  public void create() {
    createEmpty();
    addOwnTables();
  }

  /** Works before the pgstream schema exists. */
  public void createEmpty() {
    boolean generated = database.is("select current_setting('server_version_num')::int >= 180000");
    String options =
        "publish_via_partition_root = true"
            + (generated ? ", publish_generated_columns = stored" : "");
    drop();
    database.script("create publication " + mainName() + " with (" + options + ")");
    database.script(
        "create publication "
            + insertsName()
            + " with (publish = 'insert, truncate', "
            + options
            + ")");
  }

  public void addOwnTables() {
    database.script(
        "alter publication "
            + mainName()
            + " add table pgstream.events, pgstream.definitions, pgstream.type_changes");
    // A take-over's offset refers to the former slot, so it is cleared.
    database.execute(
        "update pgstream.streams set has_insert_publication = true, take_over = null where id = ?",
        stream);
  }

  public void drop() {
    database.script("drop publication if exists " + mainName() + ", " + insertsName());
  }

  /**
   * The value of pgoutput's {@code publication_names}. See {@link StoredFormats} for a stream that
   * has only one.
   */
  public String names() {
    return database.is("select has_insert_publication from pgstream.stream(?)", stream)
        ? mainName() + "," + insertsName()
        : mainName();
  }

  /** How the publication was edited by hand, if it was. */
  public Optional<String> damage() {
    return database.texts("select pgstream.publication_damage(?)", stream).stream().findFirst();
  }

  public void markDamaged() {
    database.execute("update pgstream.streams set publication_version = null where id = ?", stream);
  }

  public void markIntact() {
    database.execute("select pgstream.note_publication(?)", stream);
  }
}
