package dev.spillway.spark.shim;

import dev.spillway.SpillwayException;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.QueryContext;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.AnalysisException;
import scala.Option;

/**
 * Shapes errors for PySpark and {@code spark-sql}. PySpark raises a failed job as a raw Py4J error,
 * and the SQL shell prints stack traces for all but an analysis error. For a program on the JVM an
 * error keeps its type and its wrapper, which programs catch.
 */
public final class Shells {
  private static final String SQL_SHELL = "org.apache.spark.sql.hive.thriftserver.SparkSQLDriver";
  private static final String PYTHON_GATEWAY = "py4j.Gateway";

  private Shells() {}

  /** Whether PySpark or {@code spark-sql} started what this thread of the driver is doing. */
  public static boolean areCalling() {
    return isCalledBy(SQL_SHELL) || isCalledBy(PYTHON_GATEWAY);
  }

  /** Runs a step on the driver. A shell gets Spillway's error itself, even from a failed task. */
  public static <T> T reporting(Supplier<T> step) {
    try {
      return step.get();
    } catch (Exception failure) {
      SpillwayException error = ExceptionUtils.throwableOfType(failure, SpillwayException.class);
      if (error != null && isCalledBy(SQL_SHELL)) {
        return ExceptionUtils.rethrow(new Refused(String.valueOf(error.getMessage())));
      }
      if (error != null && !error.equals(failure) && isCalledBy(PYTHON_GATEWAY)) {
        throw new SpillwayException(String.valueOf(error.getMessage()), failure);
      }
      throw failure;
    }
  }

  /** For a task of a job that Spark runs, where no step of Spillway's sees the failure. */
  public static SpillwayException passedThrough(SpillwayException error) {
    return new TaskError(error);
  }

  private static boolean isCalledBy(String className) {
    return StackWalker.getInstance()
        .walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(className)));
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

  /** Spark's scheduler does not wrap an error that has one of Spark's conditions. */
  private static final class TaskError extends SpillwayException implements SparkThrowable {
    private static final long serialVersionUID = 1L;

    TaskError(SpillwayException error) {
      super(String.valueOf(error.getMessage()), error);
    }

    /** The one condition whose message is free text. */
    @Override
    public String getCondition() {
      return "USER_RAISED_EXCEPTION";
    }

    @Override
    public Map<String, String> getMessageParameters() {
      return Map.of("errorMessage", String.valueOf(getMessage()));
    }
  }
}
