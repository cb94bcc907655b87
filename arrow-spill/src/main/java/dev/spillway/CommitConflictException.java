package dev.spillway;

/** A commit that lost to another job's. It changed nothing, and the same work can be run again. */
public class CommitConflictException extends SpillwayException {
  private static final long serialVersionUID = 1L;

  public CommitConflictException(String message) {
    super(message);
  }
}
