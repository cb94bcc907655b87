package dev.spillway.spark.view;

import dev.spillway.spark.shim.Scala;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.internal.SQLConf;

/**
 * What a view's table stores in its options, so that any session refreshes it alike.
 *
 * @param id names the view's pins. It outlasts a rename and a new query.
 * @param catalog where names are looked up. Empty for the view's own, whatever a session calls it.
 * @param settings those of the creating session that change results
 */
public record ViewDefinition(
    String id, String query, String catalog, List<String> namespace, Map<String, String> settings) {
  /** Begins the name of each column that the query does not have. */
  public static final String HELPER = "_spillway_";

  static final String PREFIX = "spillway.view.";

  private static final String FORMAT = "1";
  private static final String VERSION = PREFIX + "version";
  private static final String ID = PREFIX + "id";
  private static final String QUERY = PREFIX + "query";
  private static final String CATALOG = PREFIX + "catalog";
  private static final String DATABASE = PREFIX + "database";
  private static final String SETTING = PREFIX + "setting.";

  private static final Pattern CHANGES_RESULTS =
      Pattern.compile(
          "spark\\.sql\\.((ansi|legacy|parser|function|decimalOperations)\\..*|session\\.timeZone"
              + "|caseSensitive|timestampType|mapKeyDedupPolicy|(groupBy|orderBy)(Ordinal|Aliases))");

  /** Of a query as this session reads it. */
  public static ViewDefinition of(SparkSession session, ViewName view, String id, String query) {
    SQLConf conf = session.sessionState().conf();
    Map<String, String> settings = new TreeMap<>(Scala.map(conf.getAllConfs()));
    settings
        .keySet()
        .removeIf(key -> !CHANGES_RESULTS.matcher(key).matches() || !conf.isModifiable(key));
    // The defaults of these two differ between machines.
    settings.put(SQLConf.SESSION_LOCAL_TIMEZONE().key(), conf.sessionLocalTimeZone());
    settings.put(SQLConf.ANSI_ENABLED().key(), Boolean.toString(conf.ansiEnabled()));
    CatalogManager catalogs = session.sessionState().catalogManager();
    String current = catalogs.currentCatalog().name();
    return new ViewDefinition(
        id,
        query,
        current.equals(view.catalog().name()) ? "" : current,
        List.of(catalogs.currentNamespace()),
        settings);
  }

  public static boolean isIn(Map<String, String> options) {
    return options.containsKey(VERSION);
  }

  static ViewDefinition read(ViewName view, Map<String, String> options) {
    if (!FORMAT.equals(options.get(VERSION))) {
      throw ViewErrors.cannot(
          "use",
          view,
          "its format is version " + options.get(VERSION) + ", and this Spillway knows " + FORMAT,
          "Use the version of Spillway that made it.");
    }
    String id = options.getOrDefault(ID, "");
    String query = options.get(QUERY);
    String database = options.get(DATABASE);
    if (!id.matches("[\\w-]+") || query == null || database == null) {
      throw ViewErrors.cannot(
          "use",
          view,
          "another engine has changed its '" + PREFIX + "*' properties",
          "Set them back, or drop the table with that engine and create the view again.");
    }
    Map<String, String> settings = new TreeMap<>();
    options.forEach(
        (key, value) -> {
          if (key.startsWith(SETTING)) {
            settings.put(key.substring(SETTING.length()), value);
          }
        });
    List<String> namespace =
        database.isEmpty()
            ? List.of()
            : Scala.list(UnresolvedAttribute.parseAttributeName(database));
    return new ViewDefinition(id, query, options.getOrDefault(CATALOG, ""), namespace, settings);
  }

  public Map<String, String> toOptions() {
    String database =
        namespace.stream().map(QuotingUtils::quoteIfNeeded).collect(Collectors.joining("."));
    Map<String, String> options =
        new HashMap<>(Map.of(VERSION, FORMAT, ID, id, QUERY, query, DATABASE, database));
    if (!catalog.isEmpty()) {
      options.put(CATALOG, catalog);
    }
    settings.forEach((key, value) -> options.put(SETTING + key, value));
    return options;
  }

  /** The session's settings, with the view's in place of those that change results. */
  SQLConf settingsOver(SQLConf session) {
    SQLConf conf = session.clone();
    for (String key : Scala.map(session.getAllConfs()).keySet()) {
      // Paimon's would reach every table, and can move it to another snapshot or branch.
      boolean paimons =
          key.startsWith("spark.paimon.") && !key.contains("legacy-timestamp-mapping");
      if (paimons || CHANGES_RESULTS.matcher(key).matches()) {
        conf.unsetConf(key);
      }
    }
    settings.forEach(conf::setConfString);
    return conf;
  }
}
