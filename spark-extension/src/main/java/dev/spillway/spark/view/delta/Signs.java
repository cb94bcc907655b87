package dev.spillway.spark.view.delta;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import scala.Tuple2;

/**
 * Cancels the equal rows of a delta. GROUP BY would take -0.0 for 0.0, and cannot compare all
 * types.
 */
final class Signs {
  private Signs() {}

  static int of(InternalRow row) {
    return row.getInt(row.numFields() - 1);
  }

  static List<InternalRow> cancel(List<InternalRow> delta) {
    Map<InternalRow, Integer> sums = new LinkedHashMap<>();
    delta.forEach(row -> sums.merge(withSign(row, 0), of(row), Integer::sum));
    List<InternalRow> left = new ArrayList<>();
    sums.forEach((row, sum) -> left.addAll(copies(row, sum)));
    return left;
  }

  static JavaRDD<InternalRow> cancel(JavaRDD<InternalRow> delta) {
    return delta
        .mapToPair(row -> new Tuple2<>(withSign(row, 0), of(row)))
        .reduceByKey(Integer::sum)
        .flatMap(sum -> copies(sum._1(), sum._2()).iterator());
  }

  private static List<InternalRow> copies(InternalRow row, int sum) {
    return Collections.nCopies(Math.abs(sum), withSign(row, Integer.signum(sum)));
  }

  private static InternalRow withSign(InternalRow row, int sign) {
    InternalRow copy = row.copy();
    copy.setInt(row.numFields() - 1, sign);
    return copy;
  }
}
