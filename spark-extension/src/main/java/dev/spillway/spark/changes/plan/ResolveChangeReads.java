package dev.spillway.spark.changes.plan;

import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.Timestamps;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.spark.changes.ChangeLayout;
import dev.spillway.spark.changes.SessionTimes;
import dev.spillway.spark.changes.SparkChangeTable;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import java.util.Optional;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.table.Table;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Replaces a Paimon table by its changes, wherever the options of a read ask for them. */
final class ResolveChangeReads extends Rule<LogicalPlan> {
  private static final Logger LOG = LoggerFactory.getLogger(ResolveChangeReads.class);

  /** Marks a read that is left to Paimon, since Spark runs this rule until nothing changes. */
  private static final TreeNodeTag<Boolean> LEFT = new TreeNodeTag<>("spillway.leftToPaimon");

  private final SparkSession session;

  ResolveChangeReads(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return Plans.rewrite(plan, node -> node.getTagValue(LEFT).isDefined() ? node : resolve(node));
  }

  private LogicalPlan resolve(LogicalPlan node) {
    if (node instanceof StreamingRelationV2 stream) {
      return Plans.paimonTable(stream.table()).map(table -> stream(stream, table)).orElse(node);
    }
    if (node instanceof DataSourceV2Relation batch) {
      return Plans.paimonTable(batch.table()).map(table -> batch(batch, table)).orElse(node);
    }
    return node;
  }

  private LogicalPlan batch(DataSourceV2Relation relation, Table loaded) {
    var written = relation.options().asCaseSensitiveMap();
    PaimonRead read =
        new PaimonRead(
            loaded,
            OnReadSpelling.forRead(written),
            Scala.optional(relation.catalog()),
            Scala.optional(relation.identifier()));
    MistakenOptions.checkSpelling(read.options());
    Optional<SparkChangeTable> changes = batchChanges(read);
    if (changes.isPresent()) {
      MistakenOptions.checkNoConsumer(read.given());
      return Plans.batch(relation, changes.get());
    }
    MistakenOptions.checkNoneIgnored(read.given(), false);
    DataSourceV2Relation left =
        read.options().equals(written)
            ? relation
            : PlanCopies.withOptions(relation, read.options());
    Optional<SparkTable> log =
        read.auditLog().filter(unused -> IncrementalRange.isGiven(read.all()));
    return log.isPresent()
        ? leave(PlanCopies.withTable(left, log.get(), Plans.output(log.get(), left.output())))
        : leave(left, read);
  }

  private Optional<SparkChangeTable> batchChanges(PaimonRead read) {
    boolean feed = read.wantsFeed();
    ChangeLayout layout = feed ? ChangeLayout.CHANGE_FEED : read.changelogLayout();
    if (feed || (layout != ChangeLayout.AFTER_IMAGES && MistakenOptions.hasRange(read.given()))) {
      SourceTable table = feed ? PaimonRead.open(read.loaded(), read.options()) : read.open();
      BatchRange range = BatchRange.fromOptions(table, SessionTimes.of(session));
      return Optional.of(SparkChangeTable.batch(session, table, layout, range));
    }
    if (!IncrementalRange.readsChangelog(read.all())) {
      return Optional.empty();
    }
    MistakenOptions.checkNoneIgnored(read.given(), false);
    Timestamps times = SessionTimes.of(session);
    return read.openOnRead()
        .flatMap(
            table ->
                IncrementalRange.of(table, times)
                    .map(range -> SparkChangeTable.batch(session, table, layout, range)));
  }

  private LogicalPlan stream(StreamingRelationV2 relation, Table loaded) {
    PaimonRead read =
        new PaimonRead(
            loaded,
            OnReadSpelling.forRead(relation.extraOptions().asCaseSensitiveMap()),
            Scala.optional(relation.catalog()),
            Scala.optional(relation.identifier()));
    MistakenOptions.checkSpelling(read.options());
    boolean feed = read.wantsFeed();
    Optional<SourceTable> table =
        feed ? Optional.of(PaimonRead.open(loaded, read.options())) : read.openOnRead();
    if (table.isEmpty()) {
      MistakenOptions.checkProperties(loaded.options());
      MistakenOptions.checkNoneIgnored(read.given(), true);
      return read.auditLog()
          .map(
              log ->
                  leave(PlanCopies.withTable(relation, log, Plans.output(log, relation.output()))))
          .orElseGet(() -> leave(relation, read));
    }
    ChangeLayout layout = feed ? ChangeLayout.CHANGE_FEED : read.changelogLayout();
    SparkChangeTable changes = SparkChangeTable.stream(session, table.get(), layout);
    return PlanCopies.withTable(relation, changes, Plans.output(changes, relation.output()));
  }

  private static LogicalPlan leave(LogicalPlan relation, PaimonRead read) {
    // No row of this read is a retraction, and a job that has always run without the column must
    // run.
    if (!read.isLog() && read.given().get(ChangeOptions.READ_CHANGELOG)) {
      LOG.warn(
          "Paimon ignores 'read.changelog' on a table that is read by name, so this read of {} has"
              + " no 'rowkind' column. Read the table's $audit_log, or use 'readChangeFeed'.",
          read.loaded().name());
    }
    return leave(relation);
  }

  private static LogicalPlan leave(LogicalPlan relation) {
    relation.setTagValue(LEFT, true);
    return relation;
  }
}
