package dev.spillway.spark.write.exec;

import dev.spillway.arrow.route.Routing;
import dev.spillway.spark.job.FileJob;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Shells;
import dev.spillway.spark.task.Shipped;
import dev.spillway.spark.write.InlineCompaction;
import dev.spillway.spark.write.WriteCommitter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.V2CommandExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Function0;
import scala.collection.Iterator;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;
import scala.runtime.BoxedUnit;

/** The columnar writer's node. Spark's own V2 write nodes can only hand a writer rows. */
public final class SpillwayWriteExec extends V2CommandExec implements InputNode {
  private static final Logger LOG = LoggerFactory.getLogger(SpillwayWriteExec.class);

  private final SparkPlan child;
  private final transient Input input;
  private final boolean routed;
  private final transient Function0<BoxedUnit> refreshCache;
  private final WriteMetrics writeMetrics;
  private final transient CommitMetrics commitMetrics;

  public SpillwayWriteExec(
      SparkPlan child, Input input, boolean routed, Function0<BoxedUnit> refreshCache) {
    this.child = child;
    this.input = input;
    this.routed = routed;
    this.refreshCache = refreshCache;
    this.writeMetrics = new WriteMetrics(sparkContext());
    this.commitMetrics = new CommitMetrics(sparkContext());
  }

  @Override
  public Seq<InternalRow> run() {
    return Shells.reporting(this::write);
  }

  private Seq<InternalRow> write() {
    WriteCommitter write = input.write().start();
    if (routed) {
      runJob(
          write,
          child.execute(),
          (writer, parcel) -> writer.writeShuffled(ParcelRows.parcelIn(parcel)));
    } else if (child.supportsColumnar()) {
      runJob(write, input.batchesOf(child), TaskWriter::writeBatch);
    } else {
      runJob(write, child.execute(), TaskWriter::write);
    }
    refreshCache.apply();
    return Scala.seq(List.of());
  }

  /** Runs the tasks and commits their files, or aborts. */
  private <T> void runJob(WriteCommitter write, RDD<T> items, FedWriter.Feed<T> feed) {
    LOG.info("Spillway writes to {} with {} tasks", input.write(), items.getNumPartitions());
    var spec = new Shipped<>(write.spec());
    Routing routing = input.write().routing();
    boolean compacts = Settings.of(input.write().request().session()).compactsInColumns();
    WriteMetrics metrics = writeMetrics;
    List<CommitMessage> messages =
        FileJob.run(
            spec.get().table(),
            items,
            () -> new FedWriter<>(new TaskWriter(spec.get(), routing, compacts), feed, metrics));
    long start = System.nanoTime();
    try {
      write.commit(messages);
    } catch (Throwable failure) {
      try {
        write.abort(messages);
      } catch (RuntimeException abortFailure) {
        failure.addSuppressed(abortFailure);
      }
      throw failure;
    }
    commitMetrics.report(messages, TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start));
  }

  @Override
  public Map<String, SQLMetric> metrics() {
    var all = new HashMap<>(writeMetrics.byName());
    all.putAll(commitMetrics.byName());
    return Scala.immutable(all);
  }

  @Override
  public SparkPlan child() {
    return child;
  }

  @Override
  public Input input() {
    return input;
  }

  @Override
  public SparkPlan withInput(SparkPlan newChild, Input newInput) {
    return new SpillwayWriteExec(newChild, newInput, routed, refreshCache);
  }

  @Override
  public Iterator<Object> stringArgs() {
    List<Object> parts =
        new ArrayList<>(List.of(input.write(), TakeColumnarInput.describeInput(this)));
    InlineCompaction.fallbackOf(input.write().request().target().table()).ifPresent(parts::add);
    return Scala.seq(parts).iterator();
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(List.of());
  }

  @Override
  public Seq<SparkPlan> children() {
    return Scala.seqOf(child);
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return withInput(children.head(), input);
  }

  @Override
  public int productArity() {
    return 4;
  }

  @Override
  public Object productElement(int index) {
    return List.of(child, input, routed, refreshCache).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof SpillwayWriteExec;
  }
}
