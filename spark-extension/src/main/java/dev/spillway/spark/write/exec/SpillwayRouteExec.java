package dev.spillway.spark.write.exec;

import dev.spillway.arrow.route.KeyBuckets;
import dev.spillway.arrow.shuffle.ParcelPacker.Leg;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.task.Shipped;
import dev.spillway.spark.write.PlannedWrite;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** Runs a {@link Route}: the map side of the shuffle before a write. */
public final class SpillwayRouteExec extends SparkPlan implements InputNode {
  private final SparkPlan child;
  private final transient Input input;
  private final Seq<Attribute> output;
  private final int tasks;

  public SpillwayRouteExec(SparkPlan child, Input input, Seq<Attribute> output, int tasks) {
    this.child = child;
    this.input = input;
    this.output = output;
    this.tasks = tasks;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    PlannedWrite write = input.write();
    boolean getsParcels = ParcelRows.areOutputOf(child);
    Leg leg = write.shuffle().indexShares() == 1 || getsParcels ? Leg.TO_WRITERS : Leg.TO_INDEX;
    var spec =
        new Shipped<>(
            new BatchShuffle.Spec(
                write.start().spec().table(),
                write.routing(),
                leg,
                tasks,
                SortBounds.of(child, input, tasks)));
    int[] tokens = ParcelRows.tokensFor(tasks);
    if (getsParcels) {
      return pack(child.execute(), tokens, parcels -> BatchShuffle.ofParcels(spec.get(), parcels))
          .rdd();
    }
    JavaRDD<InternalRow> packed =
        child.supportsColumnar()
            ? pack(
                input.batchesOf(child),
                tokens,
                batches -> BatchShuffle.ofBatches(spec.get(), batches))
            : pack(child.execute(), tokens, rows -> BatchShuffle.ofRows(spec.get(), rows));
    if (write.routing().buckets() instanceof KeyBuckets buckets) {
      var spark = JavaSparkContext.fromSparkContext(sparkContext());
      return packed.union(StoredKeyScan.of(spark, spec.get().table(), buckets, tokens)).rdd();
    }
    return packed.rdd();
  }

  private static <T> JavaRDD<InternalRow> pack(
      RDD<T> source, int[] tokens, Function<Iterator<T>, BatchShuffle> packer) {
    return source
        .toJavaRDD()
        .mapPartitions(
            items -> ParcelRows.of(packer.call(items), tokens, TaskContext.getPartitionId()));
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
    return new SpillwayRouteExec(newChild, newInput, output, tasks);
  }

  @Override
  public scala.collection.Iterator<Object> stringArgs() {
    return Scala.<Object>seqOf(TakeColumnarInput.describeInput(this)).iterator();
  }

  @Override
  public Seq<Attribute> output() {
    return output;
  }

  @Override
  public AttributeSet producedAttributes() {
    return outputSet();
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
    return List.of(child, input, output, tasks).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof SpillwayRouteExec;
  }
}
