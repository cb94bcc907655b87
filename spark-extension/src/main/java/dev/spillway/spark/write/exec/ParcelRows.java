package dev.spillway.spark.write.exec;

import dev.spillway.arrow.shuffle.Parcel;
import dev.spillway.arrow.shuffle.ParcelPacker.Addressed;
import dev.spillway.spark.shim.Scala;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.hash.Murmur3_x86_32;

/** Parcels as the rows that Spark shuffles. Hash partitioning on the token picks the task. */
final class ParcelRows {
  /** The sender of a parcel of stored keys. */
  static final int FROM_TABLE = -1;

  /** The seed of Spark's hash partitioning. Another would cost balance, not correctness. */
  private static final int HASH_SEED = 42;

  private static final Metadata MARK =
      new MetadataBuilder().putBoolean("spillway.parcels", true).build();
  private static final StructType SCHEMA =
      new StructType()
          .add("token", DataTypes.IntegerType, false, MARK)
          .add("slots", DataTypes.BinaryType, false)
          .add("parcel", DataTypes.BinaryType, false)
          .add("sender", DataTypes.IntegerType, false);

  private ParcelRows() {}

  /** New attributes, of which the first is the token. */
  static List<Attribute> newOutput() {
    return List.copyOf(Scala.list(DataTypeUtils.toAttributes(SCHEMA)));
  }

  static boolean areOutputOf(SparkPlan plan) {
    return plan.output().exists(column -> column.metadata().equals(MARK));
  }

  /** For each task, an integer that hash partitioning sends there. Task numbers would collide. */
  static int[] tokensFor(int tasks) {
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

  static Iterator<InternalRow> of(Iterator<Addressed> parcels, int[] tokens, int sender) {
    UnsafeRowWriter row = new UnsafeRowWriter(SCHEMA.size());
    return IteratorUtils.transformedIterator(
        parcels,
        addressed -> {
          row.reset();
          row.write(0, tokens[addressed.task()]);
          row.write(1, addressed.parcel().slots());
          row.write(2, addressed.parcel().rows());
          row.write(3, sender);
          return row.getRow();
        });
  }

  /** The number of the task that packed it, or {@link #FROM_TABLE}. */
  static int senderOf(InternalRow row) {
    return row.getInt(3);
  }

  static Parcel parcelIn(InternalRow row) {
    return new Parcel(row.getBinary(1), row.getBinary(2));
  }
}
