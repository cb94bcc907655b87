package dev.spillway.changelog;

/**
 * What was built from the changes so far cannot be brought up to date, only rebuilt from a full
 * read.
 */
public final class ResyncRequiredException extends ChangeReadException {
  private static final long serialVersionUID = 1L;

  public ResyncRequiredException(String message) {
    super(message, null);
  }
}
