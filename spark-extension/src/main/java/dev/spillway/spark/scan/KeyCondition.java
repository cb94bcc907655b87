package dev.spillway.spark.scan;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.scan.KeysFirst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.vector.SparkBatches;
import dev.spillway.spark.write.rowlevel.SourceKeys;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.function.IntConsumer;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Predicate;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * The condition by which a MERGE drops most of its target's rows, for the scan to test before it
 * decodes them.
 */
record KeyCondition(Expression condition, List<Attribute> columns) implements Serializable {
  /** Empty unless the filter has one, and the scan reads more than its columns. */
  static Optional<KeyCondition> in(Expression filter, BatchScanExec scan) {
    if (filter instanceof And both) {
      return in(both.left(), scan).or(() -> in(both.right(), scan));
    }
    List<Attribute> columns =
        Scala.list(scan.output()).stream()
            .filter(filter.references()::contains)
            .map(Attribute.class::cast)
            .toList();
    return SourceKeys.isSafeTest(filter)
            && !columns.isEmpty()
            && columns.size() < scan.output().size()
        ? Optional.of(new KeyCondition(filter, columns))
        : Optional.empty();
  }

  /** For a scan of this type. */
  KeysFirst.Test over(RowType read) {
    RowType type = read.project(columns.stream().map(Attribute::name).toList());
    BasePredicate test = Predicate.create(condition, Scala.seq(columns));
    var views = new SparkBatches(type);
    return new KeysFirst.Test() {
      @Override
      public RowType columns() {
        return type;
      }

      @Override
      public void judge(Batch batch, IntConsumer passing) {
        ColumnarBatch keys = views.of(batch);
        for (int row = 0; row < keys.numRows(); row++) {
          if (test.eval(keys.getRow(row))) {
            passing.accept(row);
          }
        }
      }
    };
  }
}
