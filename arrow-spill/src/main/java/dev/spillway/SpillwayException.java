package dev.spillway;

import org.jspecify.annotations.Nullable;

/**
 * The base of Spillway's errors. Each message gives the problem, the cause and the remedy.
 *
 * <p>The superclass is one that PySpark turns into a Spark error with its message, and the one that
 * strict mode has always thrown.
 */
public class SpillwayException extends UnsupportedOperationException {
  private static final long serialVersionUID = 1L;

  public SpillwayException(String message) {
    super(message);
  }

  public SpillwayException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
