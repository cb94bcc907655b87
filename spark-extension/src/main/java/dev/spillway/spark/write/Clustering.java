package dev.spillway.spark.write;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.record.ClusterOrder;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.OrderType;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.types.DataType;

/**
 * How a write sorts an append table's rows.
 *
 * @param global across all tasks, or else within each
 */
public record Clustering(ClusterOrder order, boolean global) {
  /** What the table's options ask of each write, if anything. */
  public static Optional<Clustering> ofWrites(FileStoreTable table) {
    CoreOptions options = table.coreOptions();
    List<String> columns = options.clusteringColumns();
    boolean sorts =
        table.bucketMode() == BucketMode.BUCKET_UNAWARE
            && !columns.isEmpty()
            && (!options.clusteringIncrementalEnabled()
                || options.clusteringIncrementalOptimizeWrite())
            && options.clusteringStrategy(columns.size()) != OrderType.NONE;
    return sorts ? Optional.of(ofOptions(table, List.of(), true)) : Optional.empty();
  }

  /** By the {@code first} columns, and then by those that the table's options name. */
  public static Clustering ofOptions(FileStoreTable table, List<String> first, boolean global) {
    List<String> columns = table.coreOptions().clusteringColumns();
    return of(
        table, first, table.coreOptions().clusteringStrategy(columns.size()), columns, global);
  }

  public static Clustering of(
      FileStoreTable table,
      List<String> first,
      OrderType strategy,
      List<String> columns,
      boolean global) {
    columns.forEach(column -> check(table, strategy, column));
    if (strategy != OrderType.ORDER && columns.size() > ClusterOrder.MOST_CURVE_COLUMNS) {
      throw new SpillwayException(
          "Cannot sort %s by %d columns: the strategy '%s' takes %d at most. Keep those that queries filter on."
              .formatted(
                  table.fullName(), columns.size(), strategy, ClusterOrder.MOST_CURVE_COLUMNS));
    }
    return new Clustering(
        new ClusterOrder(
            List.copyOf(first), strategy, List.copyOf(columns), table.coreOptions().varTypeSize()),
        global);
  }

  private static void check(FileStoreTable table, OrderType strategy, String column) {
    if (!table.rowType().containsField(column)) {
      throw new SpillwayException(
          "Cannot sort %s by '%s': it has no such column. Choose among %s."
              .formatted(table.fullName(), column, table.rowType().getFieldNames()));
    }
    DataType type = SparkTypeUtils.fromPaimonRowType(table.rowType()).apply(column).dataType();
    if (!(strategy == OrderType.ORDER
        ? RowOrdering.isOrderable(type)
        : ClusterOrder.curvesTake(table.rowType().getField(column).type()))) {
      throw new SpillwayException(
          "Cannot sort %s by '%s': the strategy '%s' does not take the type %s. Choose another column."
              .formatted(table.fullName(), column, strategy, type.sql()));
    }
  }
}
