package dev.spillway.changelog;

import dev.spillway.SpillwayException;
import org.jspecify.annotations.Nullable;

/** A change read that cannot keep its contract. Made only by {@link ChangeErrors}. */
public final class ChangeReadException extends SpillwayException {
  private static final long serialVersionUID = 1L;

  ChangeReadException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
