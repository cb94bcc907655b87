package dev.spillway.spark.view.delta;

/** The query has a part that cannot be kept up from changes. The message says which. */
final class NoRule extends RuntimeException {
  private static final long serialVersionUID = 1L;

  NoRule(String reason) {
    super(reason);
  }
}
