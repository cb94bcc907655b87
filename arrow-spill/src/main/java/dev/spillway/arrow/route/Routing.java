package dev.spillway.arrow.route;

import java.io.Serializable;
import org.apache.paimon.table.FileStoreTable;

/** What all tasks of a write must agree on to send each row to its slot. */
public record Routing(InputLayout input, BucketSource buckets) implements Serializable {
  /** For a write of one task, whose input has just the table's columns. */
  public static Routing ofOneTask(FileStoreTable table, boolean overwrite) {
    return new Routing(InputLayout.of(table.rowType()), BucketSource.of(table, overwrite, 1, 1));
  }
}
