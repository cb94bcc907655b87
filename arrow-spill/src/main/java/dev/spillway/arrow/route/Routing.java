package dev.spillway.arrow.route;

import dev.spillway.arrow.record.ClusterOrder;
import java.io.Serializable;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * What all tasks of a write must agree on to send each row to its slot.
 *
 * @param order null unless the files of an append table are to be sorted
 */
public record Routing(InputLayout input, BucketSource buckets, @Nullable ClusterOrder order)
    implements Serializable {
  /** For a write of one task, whose input has just the table's columns. */
  public static Routing ofOneTask(FileStoreTable table, boolean overwrite) {
    return new Routing(
        InputLayout.of(table.rowType()), BucketSource.of(table, overwrite, 1, 1), null);
  }
}
