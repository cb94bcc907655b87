package dev.spillway.spark.view;

import dev.spillway.SpillwayException;
import java.util.List;

/** What can go wrong with a materialized view. */
public final class ViewErrors {
  private ViewErrors() {}

  public static SpillwayException cannot(String action, Object view, String cause, String remedy) {
    return new SpillwayException(
        "Cannot %s the materialized view %s: %s. %s".formatted(action, view, cause, remedy));
  }

  public static SpillwayException notAView(Object table) {
    return new SpillwayException(
        "%s is not a materialized view. Check the name, or use the statement for a table."
            .formatted(table));
  }

  public static SpillwayException missing(Object view) {
    return new SpillwayException(
        "There is no materialized view %s. Check the name and the current database."
            .formatted(view));
  }

  public static SpillwayException otherWrite(Object view) {
    return cannot(
        "change",
        view,
        "its rows and columns come from its query",
        "Change its sources and run REFRESH MATERIALIZED VIEW, or give it another query with"
            + " CREATE OR REPLACE MATERIALIZED VIEW.");
  }

  public static SpillwayException unfilled(Object view) {
    return cannot(
        "read",
        view,
        "it is being filled, or that was stopped, or another engine has emptied it",
        "Run REFRESH MATERIALIZED VIEW on it.");
  }

  public static SpillwayException cycle(List<String> views) {
    return new SpillwayException(
        "A materialized view cannot read itself: %s. Change one of these queries."
            .formatted(String.join(" reads ", views)));
  }
}
