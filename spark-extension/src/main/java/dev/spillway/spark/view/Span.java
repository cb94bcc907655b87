package dev.spillway.spark.view;

import dev.spillway.changelog.ChangeReadException;
import dev.spillway.changelog.history.Bound;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.spark.changes.ChangeLayout;
import dev.spillway.spark.changes.SparkChangeTable;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.manifest.PartitionEntry;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** A source, from the snapshot that a view holds to the one that a refresh reads. */
public final class Span {
  /** The changes cannot be had, so the view must be refreshed in full. */
  public static final class Broken extends Exception {
    private static final long serialVersionUID = 1L;

    private Broken(String reason) {
      super(reason);
    }
  }

  private final Source source;
  private final long from;
  private final long to;
  private final List<ChangeSplit> splits;
  private final @Nullable SparkChangeTable changes;

  private Span(
      Source source,
      long from,
      long to,
      List<ChangeSplit> splits,
      @Nullable SparkChangeTable changes) {
    this.source = source;
    this.from = from;
    this.to = to;
    this.splits = splits;
    this.changes = changes;
  }

  /** A source that is only read as it stands at one snapshot. */
  public static Span at(Source source, long snapshot) {
    return new Span(source, snapshot, snapshot, List.of(), null);
  }

  /** Reads manifests, and runs no job. */
  public static Span between(SparkSession session, Source source, Position held, Position next)
      throws Broken {
    try {
      checkContinues(source, held, next);
      if (held.snapshot() == next.snapshot()) {
        return at(source, next.snapshot());
      }
      // Net changes would read all that a compaction in between has rewritten.
      BatchRange range =
          BatchRange.of(
              source.table(),
              new Bound.Version(held.snapshot() + 1),
              new Bound.Version(next.snapshot()),
              false);
      return new Span(
          source,
          held.snapshot(),
          next.snapshot(),
          range.plan(SplitFilter.ALL),
          SparkChangeTable.batch(session, source.table(), ChangeLayout.ROW_KIND, range));
    } catch (ChangeReadException e) {
      throw new Broken(Reasons.of(e));
    }
  }

  private static void checkContinues(Source source, Position held, Position next) throws Broken {
    if (held.snapshot() == 0) {
      return;
    }
    Snapshot start = new History(source.table()).find(held.snapshot());
    if (held.snapshot() > next.snapshot()
        || held.schema() > next.schema()
        || (start != null && !History.identity(start).equals(held.identity()))) {
      throw new Broken(source + " was rolled back or made again");
    }
    if (start == null) {
      throw new Broken("snapshot %d of %s has expired".formatted(held.snapshot(), source));
    }
    if (held.schema() != next.schema()) {
      // These change what a reader sees with no commit.
      var schemas = new SchemaGuard(source.table());
      schemas.checkMergeRules(held.schema());
      CoreOptions then = schemas.optionsOf(held.schema());
      CoreOptions now = source.paimon().coreOptions();
      if (then.deletionVectorsEnabled() != now.deletionVectorsEnabled()
          || then.deletionVectorsMergeOnRead() != now.deletionVectorsMergeOnRead()) {
        throw new Broken("the deletion vectors of " + source + " were switched on or off");
      }
    }
  }

  public long end() {
    return to;
  }

  public boolean isUnchanged() {
    return splits.isEmpty();
  }

  public LogicalPlan before(List<Attribute> columns) {
    return Source.rows(source.paimon(), isUnchanged() ? to : from, columns);
  }

  public LogicalPlan after(List<Attribute> columns) {
    return Source.rows(source.paimon(), to, columns);
  }

  /** These columns of each row that came or went, then 1 or -1. */
  public LogicalPlan changes(List<Attribute> columns) {
    Attribute kind = ViewPlans.column("rowkind", DataTypes.StringType, true);
    List<Attribute> all = new ArrayList<>(List.of(kind));
    for (Attribute column : source.columns()) {
      all.add(
          columns.stream().filter(it -> it.name().equals(column.name())).findAny().orElse(column));
    }
    Expression comes = new StartsWith(kind, Literal.create("+", DataTypes.StringType));
    List<NamedExpression> signed = new ArrayList<>(columns);
    signed.add(Catalyst.alias(new If(comes, ViewPlans.literal(1), ViewPlans.literal(-1)), "sign"));
    return Catalyst.project(signed, ViewPlans.relation(Objects.requireNonNull(changes), all));
  }

  /** The records in the files of the later snapshot. */
  public long rows() {
    return to == 0 ? 0 : new History(source.table()).require(to).totalRecordCount();
  }

  /** How many changes there are at most. */
  public long changedRows() {
    return splits.stream().mapToLong(ChangeSplit::estimatedRows).sum();
  }

  /** The share of the table that is in partitions with changes. */
  public double changedShare() {
    if (isUnchanged()) {
      return 0;
    }
    Set<BinaryRow> changed = new HashSet<>();
    splits.forEach(split -> changed.add(split.bucket().partition()));
    if (changed.contains(BinaryRow.EMPTY_ROW)) {
      return 1;
    }
    long rows =
        source
            .paimon()
            .newSnapshotReader()
            .withSnapshot(to)
            .withPartitionFilter(List.copyOf(changed))
            .partitionEntries()
            .stream()
            .mapToLong(PartitionEntry::recordCount)
            .sum();
    return Math.min(1, rows / (double) Math.max(1, rows()));
  }
}
