package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.write.WriteErrors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.internal.SQLConf;
import scala.runtime.BoxedUnit;

/** A MERGE fails on a target row that matches two source rows. Each task looks for its own. */
final class RepeatedMatches {
  private RepeatedMatches() {}

  /**
   * Runs a MERGE's joins. AQE would split a skewed part of the source, and give a copy of the
   * target row to each task, so that is off for this thread.
   */
  static void finding(FileStoreTable table, Runnable joins) {
    SQLConf conf = SQLConf.get().clone();
    conf.setConf(SQLConf.SKEW_JOIN_ENABLED(), false);
    try {
      SQLConf.withExistingConf(
          conf,
          () -> {
            joins.run();
            return BoxedUnit.UNIT;
          });
    } catch (Exception failure) {
      if (ExceptionUtils.stream(failure).anyMatch(RepeatedMatches::isOne)) {
        throw WriteErrors.repeatedMatch(table.fullName(), failure);
      }
      throw failure;
    }
  }

  private static boolean isOne(Throwable cause) {
    return cause instanceof SparkThrowable error
        && "MERGE_CARDINALITY_VIOLATION".equals(error.getCondition());
  }
}
