package dev.spillway.spark.write.exec;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.TaskSpec;
import dev.spillway.spark.write.exec.BatchShuffle.Parcel;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.unsafe.hash.Murmur3_x86_32;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/** Runs a {@link Route}: the map side of the shuffle before a write. */
public final class SpillwayRouteExec extends SparkPlan implements InputNode {
  /** The seed of Spark's hash partitioning. Another would cost balance, not correctness. */
  private static final int HASH_SEED = 42;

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
    TaskSpec spec = input.write().start().spec();
    int[] tokens = tokensFor(tasks);
    List<Integer> ordinals = input.ordinals();
    if (!child.supportsColumnar()) {
      return child
          .execute()
          .toJavaRDD()
          .mapPartitions(rows -> asRows(BatchShuffle.ofRows(spec, tokens.length, rows), tokens))
          .rdd();
    }
    return child
        .executeColumnar()
        .toJavaRDD()
        .map(batch -> Input.select(batch, ordinals))
        .mapPartitions(
            batches -> asRows(BatchShuffle.ofBatches(spec, tokens.length, batches), tokens))
        .rdd();
  }

  /** For each task, an integer that hash partitioning sends there. Task numbers would collide. */
  private static int[] tokensFor(int tasks) {
    int[] tokens = new int[tasks];
    BitSet found = new BitSet(tasks);
    for (int token = 0, missing = tasks; missing > 0; token++) {
      int task = Math.floorMod(Murmur3_x86_32.hashInt(token, HASH_SEED), tasks);
      if (!found.get(task)) {
        found.set(task);
        tokens[task] = token;
        missing--;
      }
    }
    return tokens;
  }

  private static Iterator<InternalRow> asRows(Iterator<Parcel> parcels, int[] tokens) {
    UnsafeRowWriter row = new UnsafeRowWriter(2);
    return IteratorUtils.transformedIterator(
        parcels,
        parcel -> {
          row.reset();
          row.write(0, tokens[parcel.task()]);
          row.write(1, parcel.payload());
          return row.getRow();
        });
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
