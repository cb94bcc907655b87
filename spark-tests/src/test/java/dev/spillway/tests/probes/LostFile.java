package dev.spillway.tests.probes;

import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;

/** A change query that plans, and then fails in its task. */
public final class LostFile {
  public static final String ERROR = "a data file is gone";

  private LostFile() {}

  /** Creates this table with a column {@code k}, deletes its data file, and returns the query. */
  public static String changesOf(String table) throws IOException {
    SparkSession spark = TestSpark.stock();
    spark.sql("CREATE TABLE " + table + " TBLPROPERTIES ('primary-key'='k') AS SELECT 1 AS k");
    String file = spark.sql("SELECT file_path FROM `" + table + "$files`").first().getString(0);
    Files.delete(Path.of(new org.apache.paimon.fs.Path(file).toUri().getPath()));
    return "SELECT * FROM paimon_changes('paimon.default." + table + "', 1)";
  }
}
