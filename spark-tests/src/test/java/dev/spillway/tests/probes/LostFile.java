package dev.spillway.tests.probes;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.write.TableFiles;
import java.io.IOException;
import java.nio.file.Files;

/** A change query that plans, and then fails in its task. */
public final class LostFile {
  public static final String ERROR = "a data file is gone";

  private LostFile() {}

  /** Creates this table with a column {@code k}, deletes its data file, and returns the query. */
  public static String changesOf(String table) throws IOException {
    TestSpark.stock()
        .sql("CREATE TABLE " + table + " TBLPROPERTIES ('primary-key'='k') AS SELECT 1 AS k");
    Files.delete(TableFiles.onDisk(TestSpark.table(table)).get(0));
    return "SELECT * FROM paimon_changes('paimon.default." + table + "', 1)";
  }
}
