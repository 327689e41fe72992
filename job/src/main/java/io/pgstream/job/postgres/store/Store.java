package io.pgstream.job.postgres.store;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** One stream's row in {@code pgstream.streams}, and the way to its rows in the other tables. */
@Internal
public record Store(Database database, long stream) {
  private static final String INSERTS = "_inserts";
  private static final String DEFINITIONS_NOW =
      "(select coalesce(jsonb_object_agg(relid, definition::text), '{}') from pgstream.definitions where stream_id = ?)";

  public SubscriptionStore subscriptions() {
    return new SubscriptionStore(database, stream);
  }

  public BackfillStore backfills() {
    return new BackfillStore(database, stream);
  }

  public EventStore events() {
    return new EventStore(database, stream);
  }

  public RepairStore repairs() {
    return new RepairStore(database, stream);
  }

  /**
   * @param topic as in {@link DeploymentStore}
   */
  public DeploymentStore deployment(String topic) {
    return new DeploymentStore(database, stream, topic);
  }

  public TakeOverStore takeOver() {
    return new TakeOverStore(database, stream);
  }

  public Optional<StreamRow> find() {
    return database
        .list(
            row ->
                new StreamRow(
                    stream,
                    UUID.fromString(row.getString(1)),
                    row.getInt(2),
                    row.getInt(3),
                    Lsn.parse(row.getString(4)),
                    definitions(row.getString(5)),
                    Lsn.parse(row.getString(6)),
                    row.getBoolean(7),
                    row.getLong(8),
                    row.getObject(9, Long.class),
                    row.getBoolean(10)),
            """
      select identity, generation, timeline, start_lsn, pgstream.readable(start_definitions::text),
             coalesce(delivered_lsn, start_lsn), generation > 1 and delivered_lsn is null, runs, script, is_from_first_release
            from pgstream.stream(?)
      """,
            stream)
        .stream()
        .findFirst();
  }

  /** Empty also where pgstream is not installed. */
  public Optional<StreamRow> findIfInstalled() {
    if (!Schema.exists(database)) {
      return Optional.empty();
    }
    Schema.requireCurrent(database);
    return find();
  }

  /** Those in force where delivery has got to. */
  public Map<Integer, String> deliveredDefinitions() {
    return definitions(
        database.text(
            "select pgstream.readable(delivered_definitions::text) from pgstream.stream(?)",
            stream));
  }

  public StreamRow require() {
    Schema.requireCurrent(database);
    return find()
        .orElseThrow(
            () ->
                new PgstreamException(
                    "Stream "
                        + stream
                        + " is not installed in "
                        + database.config()
                        + ". Run \"pgstream install\" first."));
  }

  private static Map<Integer, String> definitions(String json) {
    return Json.parse(json).fields().entrySet().stream()
        .collect(
            Collectors.toMap(
                entry -> Integer.parseUnsignedInt(entry.getKey()),
                entry -> entry.getValue().text()));
  }

  /**
   * Makes the stream's publications anew, with pgstream's own tables alone. The slot must be made
   * after them.
   */
  public void createPublications() {
    createEmptyPublications();
    publishOwnTables();
  }

  /** They need no pgstream schema. */
  public void createEmptyPublications() {
    String name = StreamRow.nameOf(stream);
    boolean generated = database.is("select current_setting('server_version_num')::int >= 180000");
    String options =
        "publish_via_partition_root = true"
            + (generated ? ", publish_generated_columns = stored" : "");
    dropPublications();
    database.script("create publication " + name + " with (" + options + ")");
    database.script(
        "create publication "
            + name
            + INSERTS
            + " with (publish = 'insert, truncate', "
            + options
            + ")");
  }

  public void publishOwnTables() {
    database.script(
        "alter publication "
            + StreamRow.nameOf(stream)
            + " add table pgstream.events, pgstream.definitions, pgstream.type_changes");
    // A take-over's place is one in the log of the former slot.
    database.execute(
        "update pgstream.streams set has_insert_publication = true, take_over = null where id = ?",
        stream);
  }

  public void dropPublications() {
    database.script(
        "drop publication if exists "
            + StreamRow.nameOf(stream)
            + ", "
            + StreamRow.nameOf(stream)
            + INSERTS);
  }

  /** As pgoutput takes them. */
  public String publicationNames() {
    String name = StreamRow.nameOf(stream);
    return database.is("select has_insert_publication from pgstream.stream(?)", stream)
        ? name + "," + name + INSERTS
        : name;
  }

  /** Call it in a transaction. */
  public void create(UUID identity, Lsn start, boolean isTemporary) {
    database.execute(
        """
        insert into pgstream.streams (id, identity, is_temporary, has_insert_publication, start_lsn, timeline)
              values (?, ?, ?, true, ?::pg_lsn, ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int)
        """,
        stream,
        identity,
        isTemporary,
        start.toString());
    notePublication();
  }

  /** Removes the stream with its publication and subscriptions. Its stored events stay. */
  public void delete() {
    database.transaction(
        () -> {
          endUpgrade();
          dropPublications();
          database.execute(
              "delete from pgstream.subscription_patterns where stream_id = ?", stream);
          database.execute("delete from pgstream.subscriptions where stream_id = ?", stream);
          database.execute("delete from pgstream.published where stream_id = ?", stream);
          database.execute("delete from pgstream.streams where id = ?", stream);
        });
  }

  /** Whether all that it sends can be had again from the tables. */
  public boolean servesOnlyChangelogs() {
    return subscriptions().all().stream().allMatch(SubscriptionName::isChangelog)
        && !database.is("select pgstream.has_patterns_or_manual_events(?)", stream);
  }

  /** The temporary streams whose query has ended without removing them. */
  public List<Store> abandoned() {
    return database.list(
        row -> new Store(database, row.getLong(1)),
        "select id from pgstream.streams where is_temporary and not exists (select from pg_replication_slots where slot_name = 'pgstream_' || id)");
  }

  public boolean hasAnyStream() {
    return database.is("select exists (select from pgstream.streams)");
  }

  /** How the publication was edited by hand, if it was. */
  public Optional<String> publicationDamage() {
    return database.texts("select pgstream.publication_damage(?)", stream).stream().findFirst();
  }

  public void markPublicationDamaged() {
    database.execute("update pgstream.streams set publication_version = null where id = ?", stream);
  }

  public void notePublication() {
    database.execute("select pgstream.note_publication(?)", stream);
  }

  /** Does nothing if a later run has begun. */
  public void claim(UUID run, long number, @Nullable Long script) {
    database.execute(
        "select pgstream.claim_stream(?, ?, ?, ?::bigint)", stream, run, number, script);
  }

  public boolean isReplaced(UUID identity, UUID run, long number) {
    return database.is("select pgstream.is_replaced(?, ?, ?, ?)", stream, identity, run, number);
  }

  /**
   * Records that every subtask of the sink has committed a checkpoint, and returns whether it did.
   */
  public boolean recordCommit(UUID run, long checkpoint, boolean onlyIfAwaited) {
    return database.is(
        "select pgstream.record_commit(?, ?, ?, ?)", stream, run, checkpoint, onlyIfAwaited);
  }

  /** Hurries the job's acknowledgements up to a position that is after every commit so far. */
  public Lsn await() {
    return Lsn.parse(database.text("select pgstream.await(?)", stream));
  }

  public boolean mayAwait() {
    return database.is("select has_function_privilege('pgstream.await(bigint)', 'execute')");
  }

  public boolean isDelivered(Lsn position) {
    return database.is("select pgstream.is_delivered(?::pg_lsn, ?)", position.toString(), stream);
  }

  /** Every commit before this time is in Kafka. */
  public long undeliveredSinceMillis() {
    return Long.parseLong(
        database.text(
            "select (extract(epoch from coalesce(undelivered_since, now())) * 1000)::bigint from pgstream.stream(?)",
            stream));
  }

  /** For previews, which Postgres makes by itself. */
  public void noteNames(String defaultTopic, String name) {
    database.execute("select pgstream.note_names(?, ?, ?)", stream, defaultTopic, name);
  }

  /** The latest checkpoint that {@link #recordCommit} has recorded for this run, or -1. */
  public long committedCheckpoint(UUID run) {
    return Long.parseLong(
        database.text(
            "select coalesce(max(committed_checkpoint), -1) from pgstream.stream(?) where runner = ?",
            stream,
            run));
  }

  /**
   * @param definitions those in force at the position, which a recovery starts from; null if they
   *     have not changed
   */
  public void recordDelivery(
      Lsn position, long positionMillis, @Nullable Map<Integer, String> definitions) {
    database.execute(
        "select pgstream.record_delivery(?, ?::pg_lsn, ?::jsonb, to_timestamp(? / 1000.0))",
        stream,
        position.toString(),
        definitions == null ? null : json(definitions),
        positionMillis);
  }

  private static String json(Map<Integer, String> definitions) {
    JsonBuffer out = new JsonBuffer().raw('{');
    definitions.forEach(
        (table, definition) -> out.field(Integer.toUnsignedString(table)).string(definition));
    return out.raw('}').toString();
  }

  /** Starts the next generation where delivery has got to. */
  public void restartAtDelivered() {
    database.execute(
        "select pgstream.restart_stream(id, coalesce(delivered_lsn, start_lsn), delivered_definitions) from pgstream.streams where id = ?",
        stream);
  }

  /** Starts the next generation at a new slot, with today's definitions. */
  public void restartAt(Lsn start) {
    database.execute(
        "select pgstream.restart_stream(?, ?::pg_lsn, " + DEFINITIONS_NOW + ")",
        stream,
        start.toString(),
        stream);
  }

  /**
   * Moves the stream to a new slot within its generation, so that every earlier checkpoint is
   * refused as stale.
   */
  public void skipTo(Lsn start) {
    database.execute(
        "update pgstream.streams set delivered_lsn = ?::pg_lsn, delivered_definitions = "
            + DEFINITIONS_NOW
            + " where id = ?",
        start.toString(),
        stream,
        stream);
  }

  public void prepareUpgrade() {
    database.execute("select pgstream.prepare_upgrade(?)", stream);
  }

  public boolean isReadyForUpgrade() {
    return database.is("select pgstream.is_ready_for_upgrade(?)", stream);
  }

  public void endUpgrade() {
    database.execute("select pgstream.end_upgrade(?)", stream);
  }

  public boolean mayReadStatus() {
    return database.is(
        "select has_function_privilege(oid, 'execute') from pg_proc where oid = to_regproc('pgstream.stream_status')");
  }

  public Json status(Duration checkpointInterval) {
    return Json.parseInOrder(
        database.text(
            "select pgstream.readable(pgstream.stream_status(?, ?::interval)::text)",
            stream,
            checkpointInterval.toString()));
  }
}
