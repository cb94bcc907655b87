package dev.spillway.spark.view;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.options.Option;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.paimon.CoreOptions;

/** The table properties that a user may give a view. */
public final class ViewProperties {
  /** With these, the table would not hold exactly the rows that a refresh writes. */
  private static final Pattern CHANGES_ROWS =
      Pattern.compile(
          "(.*\\.)?ignore-delete=true|merge-engine=(?!deduplicate).*|bucket=-2|changelog-producer=input"
              + "|(sequence\\.field|rowkind\\.field|partition\\.expiration-time"
              + "|record-level\\.expire-time|scan\\.(fallback|primary)-branch|branch)=.*"
              + "|type=(?!table).*");

  private static final Set<String> DERIVED =
      Set.of("primary-key", "primary-key.nullable", "partition", "bucket-key");

  private ViewProperties() {}

  /** Checks the properties of a CREATE or an ALTER. */
  public static void checkGiven(Object view, Map<String, String> properties) {
    properties.keySet().forEach(key -> checkKey(view, key));
    RefreshPolicy.of(properties);
    checkRows(view, properties);
  }

  /** Fails unless the key is one that a user may set and unset. */
  public static void checkKey(Object view, String key) {
    String name = Option.normalize(key);
    if (DERIVED.contains(name)) {
      throw refused(view, key, "follows from the query");
    }
    if (name.startsWith("spillway.") && !RefreshPolicy.PROPERTY.isNamed(key)) {
      throw ViewErrors.cannot(
          "set the properties of",
          view,
          "'" + key + "' is not one that can be set",
          "The only one of Spillway's is '%s', with 'auto', 'incremental' or 'full'."
              .formatted(RefreshPolicy.PROPERTY.name()));
    }
  }

  /** Checks all of a table's options, which a catalog's defaults or another engine may have set. */
  public static void checkRows(Object view, Map<String, String> options) {
    options.forEach(
        (key, value) -> {
          if (CHANGES_ROWS
              .matcher(Option.normalize(key) + "=" + Option.normalize(value))
              .matches()) {
            throw refused(view, key + "'='" + value, "would change or hide the query's rows");
          }
        });
    CoreOptions core = CoreOptions.fromMap(options);
    if (core.deletionVectorsEnabled() && core.writeOnly() && !core.deletionVectorsMergeOnRead()) {
      throw refused(view, "write-only", "would hide new rows under deletion vectors");
    }
  }

  /** Of a view's options, those that a user or the catalog gave. */
  public static Map<String, String> givenIn(Map<String, String> options) {
    Map<String, String> given = new HashMap<>(options);
    given.keySet().removeAll(DERIVED);
    given.remove(CoreOptions.PATH.key());
    given
        .keySet()
        .removeIf(
            key -> key.startsWith(ViewDefinition.PREFIX) && !RefreshPolicy.PROPERTY.isNamed(key));
    return given;
  }

  private static SpillwayException refused(Object view, String property, String why) {
    return ViewErrors.cannot(
        "keep", view, "the property '" + property + "' " + why, "Remove the property.");
  }
}
