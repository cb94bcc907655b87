package dev.spillway.spark.view;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.options.Option;
import java.util.Locale;
import java.util.Map;

/** The values of the property {@code spillway.view.refresh}. */
public enum RefreshPolicy {
  AUTO,
  INCREMENTAL,
  FULL;

  public static final Option<String> PROPERTY =
      Option.choice(
          ViewDefinition.PREFIX + "refresh",
          "How a materialized view is refreshed: in the cheaper way, from changes wherever that is"
              + " possible, or always in full.",
          "auto",
          "incremental",
          "full");

  public static RefreshPolicy of(Map<String, String> properties) {
    String word =
        PROPERTY
            .in(properties, problem -> new SpillwayException("The property " + problem))
            .orElseThrow();
    return valueOf(word.toUpperCase(Locale.ROOT));
  }
}
