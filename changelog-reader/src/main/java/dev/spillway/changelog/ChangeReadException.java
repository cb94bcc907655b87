package dev.spillway.changelog;

import dev.spillway.SpillwayException;
import org.jspecify.annotations.Nullable;

/** A change read that cannot keep its contract. */
public class ChangeReadException extends SpillwayException {
  private static final long serialVersionUID = 1L;

  ChangeReadException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
