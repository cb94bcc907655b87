package dev.spillway.spark.view.delta;

import dev.spillway.spark.view.Span;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;

/**
 * What a node costs in full and from changes, guessed from manifests alone. Costs are nanoseconds
 * of one core. The weights are rough: they only have to tell a much cheaper way from a much dearer
 * one.
 *
 * @param changed the rows of its delta
 * @param share the share of its sources that lies in partitions with changes
 * @param scan the part of {@code full} that reads the sources
 * @param jobs the Spark jobs that its delta takes
 * @param partitionColumns those of its columns by which a read skips partitions
 */
public record Estimate(
    double rows,
    double changed,
    double share,
    double scan,
    double full,
    double delta,
    int jobs,
    List<Attribute> partitionColumns) {
  static final Estimate CONSTANT = new Estimate(1, 0, 0, 0, 0, 0, 0, List.of());

  private static final double READ = 60;
  private static final double LOOK_UP = 60;
  private static final double STAGE = 1500;
  private static final double JOIN = 250;
  private static final double GROUP = 60;
  private static final double SORT = 600;
  private static final double WRITE = 600;

  /** The time for which a job keeps every core waiting, however little it does. */
  private static final double JOB = 40e6;

  /** A larger cluster is not idle for longer, since a small query cannot fill it either. */
  private static final int MOST_IDLE_CORES = 16;

  private static final double ROWS_IN_A_GROUP = 10;

  static Estimate ofSource(Span span, List<Attribute> partitionColumns) {
    double rows = Math.max(1, span.rows());
    double changed = span.changedRows();
    double share = span.changedShare();
    double delta = changed * STAGE + rows * share * LOOK_UP;
    return new Estimate(
        rows,
        changed,
        share,
        rows * READ,
        rows * READ,
        delta,
        changed > 0 ? 1 : 0,
        partitionColumns);
  }

  /** How many times as long as a full refresh an incremental one should take. */
  double ratio(int cores) {
    double job = JOB * Math.min(cores, MOST_IDLE_CORES);
    return (delta + (jobs + 2) * job) / (full + 2 * job);
  }

  Estimate through(List<NamedExpression> values) {
    List<Attribute> kept =
        Columns.of(
            values.stream()
                .filter(
                    it ->
                        Columns.has(
                            partitionColumns,
                            it instanceof Alias alias ? alias.child() : (Expression) it))
                .toList());
    return new Estimate(rows, changed, share, scan, full, delta, jobs, kept);
  }

  Estimate plus(Estimate other) {
    double both = rows + other.rows;
    return new Estimate(
        both,
        changed + other.changed,
        (share * rows + other.share * other.rows) / both,
        scan + other.scan,
        full + other.full,
        delta + other.delta,
        jobs + other.jobs,
        List.of());
  }

  /** As if each row of the larger side had one match, and matches lay in like partitions. */
  Estimate joinedTo(Estimate other, boolean hasEquality) {
    double joined = Math.max(rows, other.rows);
    double fraction = Math.min(2, fraction() + other.fraction());
    double reads = meeting(other, hasEquality) + other.meeting(this, hasEquality);
    return new Estimate(
        joined,
        joined * fraction,
        Math.max(share, other.share),
        scan + other.scan,
        full + other.full + (rows + other.rows) * JOIN,
        delta + other.delta + reads + joined * fraction * STAGE,
        jobs + other.jobs + (changed > 0 ? 1 : 0) + (other.changed > 0 ? 1 : 0),
        Columns.concat(partitionColumns, other.partitionColumns));
  }

  double guessGroups(List<? extends Expression> keys) {
    return keys.isEmpty() ? 1 : Math.max(1, rows / ROWS_IN_A_GROUP);
  }

  /** The touched groups, computed this many times. */
  Estimate grouped(List<? extends Expression> keys, double groups, int times) {
    return again(keys, groups, groups, GROUP, times);
  }

  Estimate windowed(List<? extends Expression> keys) {
    return again(keys, guessGroups(keys), rows, SORT, 2);
  }

  /** Stored totals, to which the delta is added. */
  Estimate added(double groups) {
    return new Estimate(
        groups,
        Math.min(changed, groups),
        share,
        scan,
        full + rows * GROUP,
        delta + groups * share * READ,
        jobs + 1,
        List.of());
  }

  /** With the numbering of equal rows, and a search of the view for those that go. */
  Estimate counted(double stored) {
    return new Estimate(
        rows,
        changed,
        share,
        scan,
        full + stored * SORT,
        delta + stored * READ + changed * SORT,
        jobs + 3,
        List.of());
  }

  /** With the write of a view of this many rows. */
  Estimate written(double stored) {
    double records = stored * Math.min(2, fraction());
    return new Estimate(
        rows,
        changed,
        share,
        scan,
        full + stored * WRITE,
        delta + records * WRITE,
        jobs,
        List.of());
  }

  private double fraction() {
    return changed / rows;
  }

  /** Finding the other side's matches for this side's delta. */
  private double meeting(Estimate other, boolean hasEquality) {
    if (changed == 0) {
      return 0;
    }
    return hasEquality
        ? other.scan * share + (other.full - other.scan) * Math.min(1, fraction())
        : other.full;
  }

  private Estimate again(
      List<? extends Expression> keys, double groups, double output, double rowCost, int times) {
    double read = keys.stream().anyMatch(key -> Columns.has(partitionColumns, key)) ? share : 1;
    double touched = Math.min(read, changed / groups);
    double whole = full + rows * rowCost;
    double staged = output * touched * times;
    double cost =
        changed == 0 ? 0 : times * (scan * read + (whole - scan) * touched) + staged * STAGE;
    return new Estimate(
        output,
        staged,
        share,
        scan,
        whole,
        delta + cost,
        jobs + (changed > 0 ? 2 : 0),
        partitionColumns);
  }
}
