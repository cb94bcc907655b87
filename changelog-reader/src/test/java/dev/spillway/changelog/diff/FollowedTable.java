package dev.spillway.changelog.diff;

import dev.spillway.changelog.HistoryTable;
import dev.spillway.changelog.TestStream;
import java.nio.file.Path;
import java.util.List;
import org.apache.paimon.data.GenericRow;
import org.junit.jupiter.api.io.TempDir;

/** The base of tests that write a table, and look at what its stream then gives. */
abstract class FollowedTable {
  static final String SUM = "merge-engine=aggregation fields.v.aggregate-function=sum ";

  @TempDir Path directory;
  HistoryTable table;
  TestStream stream;

  void create(String options) throws Exception {
    table = new HistoryTable(directory, options);
    stream = new TestStream(table, "");
  }

  List<String> commit(GenericRow... rows) throws Exception {
    table.write(rows);
    return stream.brief();
  }
}
