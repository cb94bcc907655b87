package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Trees;
import java.io.ByteArrayOutputStream;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.commons.lang3.function.Failable;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.catalyst.expressions.objects.Invoke;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.sketch.BloomFilter;
import org.jspecify.annotations.Nullable;

/** A Bloom filter of the hashes of a MERGE's source keys. Generated code calls it. */
public final class SourceKeys implements Serializable {
  private static final long serialVersionUID = 1L;

  // Plain bytes need no registration with whatever serializer the job uses.
  private final Broadcast<byte[]> stored;
  private transient @Nullable BloomFilter filter;

  private SourceKeys(Broadcast<byte[]> stored) {
    this.stored = stored;
  }

  /** Runs a query of one column of hashes, which has this many rows. */
  static SourceKeys of(SparkSession session, LogicalPlan hashes, long count) {
    var execution = PaimonUtils.createDataset(session, hashes).queryExecution();
    BloomFilter filter = BloomFilter.create(Math.max(1, count));
    Catalyst.inExecution(
            execution,
            "keys",
            () -> execution.toRdd().toJavaRDD().mapPartitions(SourceKeys::asArray).collect())
        .forEach(part -> Arrays.stream(part).forEach(filter::putLong));
    var bytes = new ByteArrayOutputStream();
    Failable.run(() -> filter.writeTo(bytes));
    return new SourceKeys(
        JavaSparkContext.fromSparkContext(session.sparkContext()).broadcast(bytes.toByteArray()));
  }

  /** The condition that a target row's hash may be among these. */
  Expression mayHave(Expression hash) {
    return Catalyst.call(this, "mightContain", DataTypes.BooleanType, hash);
  }

  /** Whether this is such a condition, and can be tested on any stored row without failing. */
  public static boolean isSafeTest(Expression condition) {
    return condition instanceof Invoke call
        && call.targetObject() instanceof Literal target
        && target.value() instanceof SourceKeys
        && Trees.parts(call.arguments().head())
            .allMatch(
                part ->
                    part instanceof XxHash64
                        || part instanceof Attribute
                        || (part instanceof Cast cast
                            && Cast.canUpCast(cast.child().dataType(), cast.dataType())));
  }

  public boolean mightContain(long hash) {
    if (filter == null) {
      filter = Failable.get(() -> BloomFilter.readFrom(stored.value()));
    }
    return filter.mightContainLong(hash);
  }

  @Override
  public String toString() {
    return "sourceKeys";
  }

  private static Iterator<long[]> asArray(Iterator<InternalRow> rows) {
    LongStream.Builder hashes = LongStream.builder();
    rows.forEachRemaining(row -> hashes.add(row.getLong(0)));
    return List.of(hashes.build().toArray()).iterator();
  }
}
