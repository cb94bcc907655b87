package dev.spillway.spark.view.plan;

import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.commit.SourceVersion;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.StoredQueries;
import dev.spillway.spark.sink.DatasetWrite;
import dev.spillway.spark.view.Pins;
import dev.spillway.spark.view.Reasons;
import dev.spillway.spark.view.RefreshPolicy;
import dev.spillway.spark.view.SchemaChanges;
import dev.spillway.spark.view.Source;
import dev.spillway.spark.view.Span;
import dev.spillway.spark.view.StoredView;
import dev.spillway.spark.view.Versions;
import dev.spillway.spark.view.ViewName;
import dev.spillway.spark.view.ViewProperties;
import dev.spillway.spark.view.ViewQuery;
import dev.spillway.spark.view.delta.Maintenance;
import dev.spillway.spark.view.delta.Run;
import dev.spillway.spark.write.CommitProtocol;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings one view to the chosen snapshots of its sources, with one commit that also records them.
 */
final class Refresh {
  static final String FINGERPRINT = "fingerprint";

  private static final Logger LOG = LoggerFactory.getLogger(Refresh.class);

  private final SparkSession session;
  private final StoredView view;
  private final ViewQuery query;
  private final Maintenance maintenance;
  private final Schema schema;
  private final Pins pins;
  private final SourceRecord record;
  private final Versions.Chosen versions;
  private final String fingerprint;

  /**
   * Reads the view's record, and then the versions of its sources. A rival that commits in between
   * is caught at the commit, and one before it has no later versions.
   *
   * @param schema what the table should have, for this query
   */
  Refresh(
      SparkSession session,
      StoredView view,
      ViewQuery query,
      Maintenance maintenance,
      Schema schema,
      Versions versions) {
    this.session = session;
    this.view = view;
    this.query = query;
    this.maintenance = maintenance;
    this.schema = schema;
    this.pins = new Pins(view);
    this.record = SourceRecord.of(view.table());
    this.versions = versions.choose(query.sources(), view.table());
    this.fingerprint =
        DigestUtils.sha256Hex(
            query.meaning() + schema.rowType().asSQLString() + schema.primaryKeys());
  }

  /** Hands the refresh of a view to some work, under the view's settings. */
  static <T> T of(
      SparkSession session, ViewName name, Versions versions, Function<Refresh, T> work) {
    StoredView view = StoredView.require(name);
    ViewProperties.checkRows(name, view.table().options());
    var query = new ViewQuery(session, name, view.definition());
    return query.underItsSettings(
        () -> {
          TableDesign design = TableDesign.of(view.table()).checkedAgainst(name, query);
          Maintenance maintenance = Maintenance.of(query, design.partitionKeys());
          Schema schema = design.schema(query, maintenance, Optional.of(view.table()));
          return work.apply(new Refresh(session, view, query, maintenance, schema, versions));
        });
  }

  Choice explain() {
    if (!hasItsShape()) {
      return Choice.full("the query now gives other columns or another key");
    }
    return query
        .unseenChanges()
        .map(Choice::full)
        .orElseGet(
            () -> Choice.of(session, view.table(), record, maintenance, versions, fingerprint));
  }

  Outcome run(boolean full) {
    hold();
    Choice choice = full ? Choice.full("FULL was asked for") : explain();
    Outcome outcome =
        switch (choice.method()) {
          case NONE -> moveOn(choice);
          case INCREMENTAL -> incrementally(choice);
          case FULL -> inFull(choice.reason(), !hasItsShape());
        };
    settle();
    return outcome;
  }

  /** Gives the view the query and the properties of the schema. */
  Outcome replace() {
    hold();
    try {
      Outcome outcome = inFull("the view was replaced", true);
      settle();
      return outcome;
    } catch (Exception failure) {
      query.sources().stream()
          .filter(source -> held().noneMatch(versionOf(source, view.table())::hasPlaceOf))
          .forEach(pins::release);
      throw failure;
    }
  }

  private Stream<SourceVersion> held() {
    return record.feeder(StoredView.FEEDER).stream().flatMap(held -> held.sources().stream());
  }

  private boolean hasItsShape() {
    return SchemaChanges.haveSameShape(view.table().schema(), schema);
  }

  private void hold() {
    query.sources().forEach(source -> pins.hold(source, versions.of(source).snapshot()));
  }

  /** Moves the pins to what the view now holds, and frees the sources that it does not need. */
  private void settle() {
    boolean needed =
        maintenance.obstacle().isEmpty()
            && RefreshPolicy.of(schema.options()) != RefreshPolicy.FULL;
    List<SourceVersion> now = sourcesFor(view.table());
    held().filter(source -> now.stream().noneMatch(source::hasPlaceOf)).forEach(pins::release);
    for (Source source : query.sources()) {
      if (needed) {
        pins.moveTo(source, versions.of(source).snapshot());
      } else {
        pins.release(source);
      }
    }
  }

  /** Snapshots that change no row are still recorded, so that they can expire. */
  private Outcome moveOn(Choice choice) {
    Feeder held = record.feeder(StoredView.FEEDER).orElseThrow();
    if (!held.sources().equals(sourcesFor(view.table()))) {
      record.commit(feeder(view.table(), Method.NONE), SourceRecord.Mode.EXCLUSIVE, unused -> {});
    }
    return new Outcome(Method.NONE, choice.reason(), 0);
  }

  private Outcome incrementally(Choice choice) {
    try (var run = new Run(session, choice.spans())) {
      Optional<Maintenance.Changes> changes;
      try {
        changes = maintenance.changes(run, view.table(), record.snapshot());
      } catch (Exception failure) {
        if (isCancellation(failure)) {
          throw failure;
        }
        // A delta pairs rows that never met, so it can fail where the query does not.
        LOG.warn(
            "Could not work out the changes of {}, so it is refreshed in full",
            view.name(),
            failure);
        return inFull(
            "the changes could not be worked out: "
                + Reasons.of(ExceptionUtils.getRootCause(failure)),
            false);
      }
      record.commit(
          feeder(view.table(), Method.INCREMENTAL),
          SourceRecord.Mode.EXCLUSIVE,
          table -> changes.ifPresent(it -> write(table, it.rows(), false)));
      StoredQueries.recache(session, view.name().parts());
      return new Outcome(
          Method.INCREMENTAL, choice.reason(), changes.map(Maintenance.Changes::count).orElse(0L));
    }
  }

  private Outcome inFull(String reason, boolean reshape) {
    Map<Source, Span> spans = new HashMap<>();
    query
        .sources()
        .forEach(source -> spans.put(source, Span.at(source, versions.of(source).snapshot())));
    try (var run = new Run(session, spans)) {
      // A query that fails must leave the table as it was.
      LogicalPlan rows = reshape ? run.stage(maintenance.rows(run)).plan() : maintenance.rows(run);
      FileStoreTable target = reshape ? view.reshaped(schema).table() : view.table();
      (reshape ? SourceRecord.of(target) : record)
          .commit(
              feeder(target, Method.FULL),
              SourceRecord.Mode.OVERWRITE,
              table -> write(table, run.dataset(rows), true));
      StoredQueries.recache(session, view.name().parts());
      return new Outcome(
          Method.FULL, reason, target.latestSnapshot().orElseThrow().totalRecordCount());
    }
  }

  private void write(FileStoreTable table, Dataset<Row> rows, boolean overwrite) {
    new DatasetWrite(Settings.of(session), new Options(), overwrite)
        .run(table, rows, CommitProtocol.STATEMENT, null);
  }

  private List<SourceVersion> sourcesFor(FileStoreTable table) {
    return query.sources().stream().map(source -> versionOf(source, table)).toList();
  }

  private SourceVersion versionOf(Source source, FileStoreTable table) {
    return SourceVersion.of(source.paimon(), versions.of(source), table);
  }

  private Feeder feeder(FileStoreTable table, Method method) {
    Map<String, String> properties = new HashMap<>(versions.properties());
    properties.put(FINGERPRINT, fingerprint);
    properties.put("method", method.toString());
    properties.put("query", query.definition().query());
    return new Feeder(StoredView.FEEDER, sourcesFor(table), properties);
  }

  private static boolean isCancellation(Exception failure) {
    return ExceptionUtils.getThrowableList(failure).stream()
        .anyMatch(
            cause ->
                cause instanceof InterruptedException
                    || (cause instanceof SparkThrowable error
                        && "SPARK_JOB_CANCELLED".equals(error.getCondition())));
  }
}
