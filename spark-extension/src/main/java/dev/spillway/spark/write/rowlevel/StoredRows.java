package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.storage.StorageLevel;
import scala.reflect.ClassTag;

/**
 * A query's rows on the executors' disks, for a statement that reads them twice and must see the
 * same rows each time. Spark's own cache would gather thousands of rows in memory, however large.
 */
final class StoredRows implements AutoCloseable {
  private final JavaRDD<byte[]> stored;
  private final JavaRDD<InternalRow> rows;
  private final LogicalPlan scan;
  private final long count;

  /** Runs the query. */
  static StoredRows of(SparkSession session, LogicalPlan query) {
    var execution = PaimonUtils.createDataset(session, query).queryExecution();
    return Catalyst.inExecution(
        execution, "store", () -> new StoredRows(session, query, execution.toRdd()));
  }

  /** Computes {@code result}, which is what {@code query} was planned as. */
  StoredRows(SparkSession session, LogicalPlan query, RDD<InternalRow> result) {
    StructType schema = query.schema();
    // Spark picks a fast serializer for byte arrays, if the tag says that they are.
    stored =
        JavaRDD.fromRDD(
            result
                .toJavaRDD()
                .mapPartitions(input -> encode(schema, input))
                .rdd()
                .retag(ClassTag.apply(byte[].class)),
            ClassTag.apply(byte[].class));
    stored.persist(StorageLevel.DISK_ONLY());
    if (!isRepeatable(query)) {
      // The loss of an executor then fails the statement, instead of changing its rows halfway.
      stored.rdd().localCheckpoint();
    }
    long[] total;
    try {
      total = stored.aggregate(new long[2], StoredRows::tally, StoredRows::sum);
    } catch (Throwable failure) {
      stored.unpersist(false);
      throw failure;
    }
    int fields = schema.size();
    rows = stored.mapPartitions(input -> decode(fields, input));
    List<Attribute> columns = Scala.list(query.output());
    scan = Catalyst.scanOf(session, columns, rows.rdd(), total[1]);
    count = total[0];
  }

  /** A plan with the query's own columns. */
  LogicalPlan scan() {
    return scan;
  }

  JavaRDD<InternalRow> rows() {
    return rows;
  }

  long count() {
    return count;
  }

  @Override
  public void close() {
    stored.unpersist(false);
  }

  private static boolean isRepeatable(LogicalPlan query) {
    return Scala.list(query.expressions()).stream().allMatch(StoredRows::isRepeatable)
        && Scala.list(query.children()).stream().allMatch(StoredRows::isRepeatable);
  }

  /** A MERGE numbers the target's rows only to tell them apart. */
  private static boolean isRepeatable(Expression expression) {
    return expression.deterministic()
        || (expression instanceof Alias alias && alias.name().equals(MergeRows.ROW_ID()));
  }

  private static Iterator<byte[]> encode(StructType schema, Iterator<InternalRow> input) {
    UnsafeProjection binary = UnsafeProjection.create(schema);
    return IteratorUtils.transformedIterator(input, row -> binary.apply(row).copy().getBytes());
  }

  private static Iterator<InternalRow> decode(int fields, Iterator<byte[]> input) {
    UnsafeRow row = new UnsafeRow(fields);
    return IteratorUtils.transformedIterator(
        input,
        bytes -> {
          row.pointTo(bytes, bytes.length);
          return row;
        });
  }

  /** Counts rows and bytes. */
  private static long[] tally(long[] total, byte[] row) {
    total[0]++;
    total[1] += row.length;
    return total;
  }

  private static long[] sum(long[] a, long[] b) {
    return new long[] {a[0] + b[0], a[1] + b[1]};
  }
}
