package dev.spillway.spark.vector;

import dev.spillway.arrow.column.Batch;
import java.lang.ref.Cleaner;
import java.util.List;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.util.UninterruptibleThread;
import org.jspecify.annotations.Nullable;

/** Shows columns to Spark, without a copy. */
public final class SparkBatches {
  private static final long KEPT_BYTES = 16 << 20;

  private final List<DataType> types;
  private @Nullable ColumnarBatch shown;
  private @Nullable Batch copy;

  /** Its thread starts only if it is needed. */
  private static final class Copies {
    static final Cleaner CLEANER = Cleaner.create();
  }

  public SparkBatches(RowType type) {
    this.types = type.getFieldTypes();
  }

  /**
   * The first columns, as many as the type has fields. They must stay as they are until the next
   * call, which reuses the result.
   */
  public ColumnarBatch of(Batch columns) {
    Batch source = isTaskThread() ? columns : copyOf(columns);
    if (shown == null) {
      ColumnView[] views = new ColumnView[types.size()];
      for (int i = 0; i < views.length; i++) {
        views[i] = new ColumnView(types.get(i), source.column(i));
      }
      shown = new ColumnarBatch(views);
    }
    for (int i = 0; i < types.size(); i++) {
      ((ColumnView) shown.column(i)).show(source.column(i));
    }
    shown.setNumRows(columns.rows());
    return shown;
  }

  public static org.apache.spark.sql.types.DataType sparkType(DataType type) {
    return CharVarcharUtils.replaceCharVarcharWithString(SparkTypeUtils.fromPaimonType(type));
  }

  /** An executor runs its tasks on threads of this class. */
  private static boolean isTaskThread() {
    return Thread.currentThread() instanceof UninterruptibleThread;
  }

  /**
   * Another thread, such as a script's feeder, may still be reading when the task ends and frees
   * its memory. So it gets a copy that lives as long as it can reach the scan.
   */
  private Batch copyOf(Batch columns) {
    if (copy == null) {
      copy = Batch.of(types, new RootAllocator());
      Copies.CLEANER.register(this, copy::close);
    }
    copy.reset(KEPT_BYTES);
    copy.append(columns, 0, columns.rows());
    return copy;
  }
}
