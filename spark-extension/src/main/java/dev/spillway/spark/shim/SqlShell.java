package dev.spillway.spark.shim;

import dev.spillway.SpillwayException;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.QueryContext;
import org.apache.spark.sql.AnalysisException;
import scala.Option;

/**
 * The {@code spark-sql} shell prints an analysis error as its message, and any other error as three
 * stack traces. Everywhere else a refusal keeps its type, which programs catch.
 */
public final class SqlShell {
  private static final String DRIVER = "org.apache.spark.sql.hive.thriftserver.SparkSQLDriver";

  private SqlShell() {}

  /** Runs a step of planning. Under the shell, its refusal becomes an analysis error. */
  public static <T> T planning(Supplier<T> step) {
    try {
      return step.get();
    } catch (SpillwayException refusal) {
      if (StackWalker.getInstance()
          .walk(frames -> frames.noneMatch(frame -> frame.getClassName().equals(DRIVER)))) {
        throw refusal;
      }
      return ExceptionUtils.rethrow(new Refused(String.valueOf(refusal.getMessage())));
    }
  }

  private static final class Refused extends AnalysisException {
    private static final long serialVersionUID = 1L;

    Refused(String message) {
      super(
          message,
          Option.empty(),
          Option.empty(),
          Option.empty(),
          Option.empty(),
          Scala.immutable(Map.of()),
          new QueryContext[0]);
    }
  }
}
