package dev.spillway.spark.sink;

import java.util.HashMap;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/**
 * The table that a stream writes to.
 *
 * @param refreshCatalog makes the catalog forget the table; null if the query gave a path
 */
record SinkTable(FileStoreTable table, @Nullable Runnable refreshCatalog) {
  /** With the write's options. Paimon has done that to a table that a query names by path. */
  FileStoreTable under(Map<String, String> options) {
    if (refreshCatalog == null) {
      return table;
    }
    Map<String, String> dynamic = new HashMap<>(options);
    dynamic.remove(CoreOptions.PATH.key());
    return table.copy(dynamic);
  }

  void refresh() {
    if (refreshCatalog != null) {
      refreshCatalog.run();
    }
  }
}
