package dev.spillway.spark.view;

import java.util.Objects;

/** Errors as the reason for a full refresh. */
public final class Reasons {
  private Reasons() {}

  /** The first sentence, without the remedy: a full refresh is the remedy. */
  public static String of(Throwable error) {
    String message = Objects.toString(error.getMessage(), error.toString());
    return message.split("\\.(\\s|$)|\\n", 2)[0];
  }
}
