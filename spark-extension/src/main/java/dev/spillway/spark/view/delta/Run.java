package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.shim.ViewPlans;
import dev.spillway.spark.view.Source;
import dev.spillway.spark.view.Span;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.storage.StorageLevel;
import scala.reflect.ClassTag;
import scala.runtime.AbstractFunction2;

/**
 * One refresh: the snapshots that it reads, and the rows that it has staged.
 *
 * <p>A small refresh costs what its jobs cost. So few rows are kept on the driver, where they
 * cancel and pass through filters and projections with no job.
 */
public final class Run implements AutoCloseable {
  private static final long DRIVER_BYTES = 32 << 20;

  /** What a row takes on the heap beyond its bytes. */
  private static final int ROW_OVERHEAD = 96;

  /** Spark's rules walk the rows of a plan's values, so more go in an RDD. */
  private static final int ROWS_IN_A_PLAN = 1000;

  private static final int ROWS_IN_A_TASK = 50_000;

  /** What one task staged. It has all of the rows, or none. */
  private record Part(long count, long bytes, long signs, List<byte[]> chunks)
      implements Serializable {}

  private final SparkSession session;
  private final Map<Source, Span> spans;
  private final List<JavaRDD<?>> persisted = new ArrayList<>();

  public Run(SparkSession session, Map<Source, Span> spans) {
    this.session = session;
    this.spans = spans;
  }

  Span span(Source source) {
    return Objects.requireNonNull(spans.get(source));
  }

  int cores() {
    return session.sparkContext().defaultParallelism();
  }

  public Staged stage(LogicalPlan plan) {
    return compute(plan, false);
  }

  /** Stages a delta, less the rows that both come and go. Rows are equal if their bytes are. */
  Staged net(LogicalPlan delta) {
    return compute(delta, true);
  }

  /** The plan as Spark should get it. */
  public Dataset<Row> dataset(LogicalPlan plan) {
    return ViewPlans.dataset(session, Trees.rewrite(plan, this::distributed));
  }

  @Override
  public void close() {
    persisted.forEach(rows -> rows.unpersist(false));
  }

  private Staged compute(LogicalPlan plan, boolean net) {
    List<Attribute> columns = ViewPlans.columnsOf(plan);
    if (isLocal(plan)
        && Trees.rewrite(plan, ConvertToLocalRelation::apply) instanceof LocalRelation values) {
      UnsafeProjection unsafe = new PackedRows(values.schema()).canonical();
      return local(
          columns,
          Scala.list(values.data()).stream()
              .<InternalRow>map(row -> unsafe.apply(row).copy())
              .toList(),
          net);
    }
    return keep(
        columns,
        new PackedRows(plan.schema()),
        dataset(plan).queryExecution().toRdd().toJavaRDD(),
        net);
  }

  /** Whether staging the plan takes no job. */
  static boolean isLocal(LogicalPlan plan) {
    return (plan instanceof Project || plan instanceof Filter)
        ? isLocal(plan.children().head())
        : plan instanceof LocalRelation;
  }

  private Staged keep(
      List<Attribute> columns, PackedRows format, JavaRDD<InternalRow> computed, boolean net) {
    JavaRDD<byte[]> chunks = computed.mapPartitions(format::pack);
    persisted.add(chunks.persist(StorageLevel.MEMORY_AND_DISK()));
    long share = DRIVER_BYTES / Math.max(1, chunks.getNumPartitions());
    List<Part> parts =
        List.of(
            (Part[])
                session
                    .sparkContext()
                    .runJob(
                        chunks.rdd(),
                        new Summarize(format, share, net),
                        ClassTag.apply(Part.class)));
    long count = parts.stream().mapToLong(Part::count).sum();
    long bytes = parts.stream().mapToLong(Part::bytes).sum();
    if (bytes <= DRIVER_BYTES) {
      List<byte[]> all =
          parts.stream().allMatch(part -> part.bytes <= share)
              ? parts.stream().flatMap(part -> part.chunks.stream()).toList()
              : chunks.collect();
      return local(
          columns, all.stream().flatMap(chunk -> format.unpack(chunk).stream()).toList(), net);
    }
    JavaRDD<InternalRow> rows = unpacked(format, chunks);
    if (net && Math.abs(parts.stream().mapToLong(Part::signs).sum()) < count) {
      return keep(columns, format, Signs.cancel(rows), false);
    }
    return new Staged(Catalyst.scanOf(session, columns, rows.rdd(), bytes), count);
  }

  private static JavaRDD<InternalRow> unpacked(PackedRows format, JavaRDD<byte[]> chunks) {
    return chunks.flatMap(chunk -> format.unpack(chunk).iterator());
  }

  private static Staged local(List<Attribute> columns, List<InternalRow> rows, boolean net) {
    List<InternalRow> kept = net ? Signs.cancel(rows) : rows;
    return new Staged(ViewPlans.values(columns, kept), kept.size());
  }

  private LogicalPlan distributed(LogicalPlan node) {
    if (!(node instanceof LocalRelation values) || values.data().size() <= ROWS_IN_A_PLAN) {
      return node;
    }
    List<InternalRow> rows = Scala.list(values.data());
    var format = new PackedRows(values.schema());
    List<byte[]> chunks = new ArrayList<>();
    format.pack(rows.iterator()).forEachRemaining(chunks::add);
    JavaRDD<InternalRow> tasks =
        unpacked(
            format,
            JavaSparkContext.fromSparkContext(session.sparkContext())
                .parallelize(chunks, 1 + rows.size() / ROWS_IN_A_TASK));
    long bytes = (long) rows.size() * values.schema().defaultSize();
    return Catalyst.scanOf(session, ViewPlans.columnsOf(values), tasks.rdd(), bytes);
  }

  /** A class of its own, since Spark would search the bytecode around a lambda at each job. */
  private static final class Summarize
      extends AbstractFunction2<TaskContext, scala.collection.Iterator<byte[]>, Part>
      implements Serializable {
    private static final long serialVersionUID = 1L;

    private final PackedRows format;
    private final long share;
    private final boolean signed;

    Summarize(PackedRows format, long share, boolean signed) {
      this.format = format;
      this.share = share;
      this.signed = signed;
    }

    @Override
    public Part apply(TaskContext task, scala.collection.Iterator<byte[]> chunks) {
      List<byte[]> kept = new ArrayList<>();
      long count = 0;
      long bytes = 0;
      long signs = 0;
      while (chunks.hasNext()) {
        byte[] chunk = chunks.next();
        for (InternalRow row : format.unpack(chunk)) {
          count++;
          bytes += ((UnsafeRow) row).getSizeInBytes() + ROW_OVERHEAD;
          signs += signed ? Signs.of(row) : 0;
        }
        if (bytes <= share) {
          kept.add(chunk);
        }
      }
      return new Part(count, bytes, signs, bytes <= share ? kept : List.of());
    }
  }
}
