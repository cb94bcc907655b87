package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.commit.Reruns;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.types.RowKind;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceData;
import org.apache.spark.sql.catalyst.plans.logical.WriteDelta;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.V2CommandExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.collection.Iterator;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** Runs an UPDATE, DELETE or MERGE. Its child, if it has one, is the query that Spark planned. */
public final class SpillwayRowLevelExec extends V2CommandExec {
  private static final Logger LOG = LoggerFactory.getLogger(SpillwayRowLevelExec.class);

  private final Seq<SparkPlan> children;
  private final transient RowLevelStatement statement;
  private final Map<String, SQLMetric> paimonMetrics;
  private final SQLMetric inserted;
  private final SQLMetric updated;
  private final SQLMetric deleted;

  public SpillwayRowLevelExec(Seq<SparkPlan> children, RowLevelStatement statement) {
    this.children = children;
    this.statement = statement;
    this.paimonMetrics = metricsOf(statement.plan(), sparkContext());
    this.inserted = SQLMetrics.createMetric(sparkContext(), "number of inserted rows");
    this.updated = SQLMetrics.createMetric(sparkContext(), "number of updated rows");
    this.deleted = SQLMetrics.createMetric(sparkContext(), "number of deleted rows");
  }

  @Override
  public Seq<InternalRow> run() {
    return Shells.reporting(this::runStatement);
  }

  private Seq<InternalRow> runStatement() {
    RowCounts counts =
        BeforeOptimizer.counts(statement.plan()).orElseGet(() -> new RowCounts(sparkContext()));
    var rewrites =
        new SparkRewrites(
            session(), statement.table(), statement.operation(), paimonMetrics, counts);
    if (statement.plan() instanceof ReplaceData replace) {
      RepeatedMatches.finding(
          statement.table(), () -> rewrites.replace(replace, children.head().execute()));
    } else if (statement.plan() instanceof WriteDelta delta) {
      RepeatedMatches.finding(
          statement.table(), () -> rewrites.applyDelta(delta, children.head().execute()));
    } else {
      Reruns.untilCommitted(
          statement.table(),
          () -> {
            counts.reset();
            statement.run(session(), counts);
          });
    }
    report(counts);
    statement.refreshCache(session());
    return Scala.seq(List.of());
  }

  /** The UI credits what tasks count to the nested queries, so the driver tells it. */
  private void report(RowCounts counts) {
    boolean known = !counts.areDeletedUncounted();
    inserted.set(counts.of(RowKind.INSERT));
    updated.set(counts.of(RowKind.UPDATE_AFTER));
    deleted.set(known ? counts.of(RowKind.DELETE) : 0);
    SQLMetrics.postDriverMetricUpdates(
        sparkContext(),
        sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY()),
        Scala.seq(known ? List.of(inserted, updated, deleted) : List.of(inserted, updated)));
    LOG.info(
        "{} on {}: rows inserted {}, updated {}, deleted {}",
        statement.operation(),
        statement.table().fullName(),
        inserted.value(),
        updated.value(),
        known ? deleted.value() : "by whole partitions, uncounted");
  }

  /** Paimon's commit finds these by name, and reports their values to the UI. */
  private static Map<String, SQLMetric> metricsOf(LogicalPlan plan, SparkContext context) {
    Write write;
    if (plan instanceof ReplaceData replace) {
      write = replace.write().get();
    } else if (plan instanceof WriteDelta delta) {
      write = delta.write().get();
    } else {
      return Map.of();
    }
    Map<String, SQLMetric> metrics = new HashMap<>();
    for (CustomMetric metric : write.supportedCustomMetrics()) {
      metrics.put(metric.name(), SQLMetrics.createV2CustomMetric(context, metric));
    }
    return metrics;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    Map<String, SQLMetric> all = new HashMap<>(paimonMetrics);
    all.put("numInsertedRows", inserted);
    all.put("numUpdatedRows", updated);
    all.put("numDeletedRows", deleted);
    return Scala.immutable(all);
  }

  @Override
  public Iterator<Object> stringArgs() {
    return Scala.<Object>seqOf(statement.toString()).iterator();
  }

  /** EXPLAIN shows Paimon's command below this node, as it does without Spillway. */
  @Override
  @SuppressWarnings({"rawtypes", "unchecked"}) // Its two declarations differ in their elements.
  public Seq innerChildren() {
    return Scala.seq(children.isEmpty() ? List.of(statement.plan()) : List.of());
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(List.of());
  }

  @Override
  public Seq<SparkPlan> children() {
    return children;
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> newChildren) {
    return new SpillwayRowLevelExec(newChildren, statement);
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return List.of(children, statement).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof SpillwayRowLevelExec;
  }
}
