package dev.spillway.changelog;

import dev.spillway.arrow.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;

/** Refuses the tables whose changes cannot be rebuilt exactly from their data files. */
public final class SupportedTables {
  private static final String REMOVE = "Remove the option.";
  private static final String LOSES_ROWS = "would turn lost rows into wrong changes";
  private static final String COMBINES_BRANCHES = "combines several branches";
  private static final String READ_ONE_BRANCH = "Read each branch as a table without the option.";
  private static final String OUTSIDE_FILES = "keeps values outside the data files";
  private static final String DROPS_CHANGES = "drops changes that later ones depend on";
  private static final String FILTER_INSTEAD = "Remove it, and filter the changes in the query.";
  private static final Set<String> SHAPE_FILES =
      Set.of(
          "pk-clustering-override",
          "data-evolution.enabled",
          "blob-field",
          "vector-field",
          "column-type");

  private final List<Refusal> found = new ArrayList<>();
  private final boolean keyed;
  private final ChangeOptions options;

  private SupportedTables(List<String> primaryKeys, ChangeOptions options) {
    this.keyed = !primaryKeys.isEmpty();
    this.options = options;
    whenTrue("pk-clustering-override", "stores rows out of key order", storedChanges("input"));
    whenTrue("data-evolution.enabled", "spreads a row over several files", plainStream());
    whenTrue(
        "query-auth.enabled",
        "asks for row filters and masks, which reading the files would bypass",
        storedChanges("lookup"));
    whenTrue(
        "postpone.merge-on-read",
        "shows rows that are in no bucket yet",
        "Remove the option. Rows are then reported when a compaction puts them in their buckets.");
    whenTrue("scan.ignore-lost-files", LOSES_ROWS, REMOVE);
    whenTrue("scan.ignore-corrupt-files", LOSES_ROWS, REMOVE);
    whenTrue("chain-table.enabled", COMBINES_BRANCHES, READ_ONE_BRANCH);
    whenSet("scan.fallback-branch", COMBINES_BRANCHES, READ_ONE_BRANCH);
    whenSet("scan.primary-branch", COMBINES_BRANCHES, READ_ONE_BRANCH);
    whenSet("blob-field", OUTSIDE_FILES, plainStream());
    whenSet("vector-field", OUTSIDE_FILES, plainStream());
  }

  /** Every reason why this table has no change feed. Empty if it has one. */
  public static List<Refusal> refusals(TableSchema schema) {
    var checks = new SupportedTables(schema.primaryKeys(), new ChangeOptions(schema.options()));
    for (DataField field : schema.fields()) {
      if (holdsBlobOrVector(field.type())) {
        String detail = "column '" + field.name() + "' has the type " + field.type();
        checks.found.add(new Refusal("column-type", detail, checks.plainStream()));
      }
    }
    return List.copyOf(checks.found);
  }

  /** Fails unless the table has a change feed. */
  public static void check(String table, TableSchema schema) {
    failOnFirst(table, refusals(schema));
  }

  /** The same for an earlier schema, of which only the files are left. */
  public static void checkFiles(String table, TableSchema schema) {
    failOnFirst(
        table,
        refusals(schema).stream().filter(refusal -> SHAPE_FILES.contains(refusal.name())).toList());
  }

  /** Fails unless on-read can stand in for the changelog producer of a table with these options. */
  public static void checkAsProducer(
      String table, List<String> primaryKeys, ChangeOptions options) {
    if (primaryKeys.isEmpty()) {
      throw ChangeErrors.unsupported(
          table,
          "it has no primary key, and so takes no changelog producer",
          "Leave 'on-read' out, and read with 'readChangeFeed' or paimon_changes.");
    }
    var checks = new SupportedTables(primaryKeys, options);
    if (checks.storesChangelog()) {
      checks.add(
          ChangeOptions.ON_READ,
          "cannot be combined with 'changelog-producer'='" + options.producer() + "'",
          "Keep one of the two, or read with 'readChangeFeed', which works with any producer.");
    }
    checks.whenSet(
        "changelog-producer.row-deduplicate-ignore-fields", DROPS_CHANGES, FILTER_INSTEAD);
    checks.whenTrue("changelog-producer.ignore-update-before", DROPS_CHANGES, FILTER_INSTEAD);
    checks.whenTrue("changelog-producer.ignore-delete", DROPS_CHANGES, FILTER_INSTEAD);
    checks.whenTrue(
        "table-read.sequence-number.enabled",
        "asks for a stored sequence number, which a rebuilt change lacks",
        "Remove it, and order changes by '_commit_version' from 'readChangeFeed'.");
    failOnFirst(table, checks.found);
  }

  private static void failOnFirst(String table, List<Refusal> refusals) {
    if (!refusals.isEmpty()) {
      throw ChangeErrors.unsupported(table, refusals.get(0).detail(), refusals.get(0).remedy());
    }
  }

  private void whenTrue(String option, String because, String remedy) {
    if (options.flag(option)) {
      add(option, because, remedy);
    }
  }

  private void whenSet(String option, String because, String remedy) {
    if (options.has(option)) {
      add(option, because, remedy);
    }
  }

  private void add(String option, String because, String remedy) {
    found.add(new Refusal(option, "'" + option + "' " + because, remedy));
  }

  private boolean storesChangelog() {
    return !options.producer().equals("none") && !options.producer().equals("on-read");
  }

  /** How to get Paimon's own changelog of this table, given the best producer that it can have. */
  private String storedChanges(String producer) {
    return keyed && !storesChangelog()
        ? "Set 'changelog-producer'='"
            + producer
            + "' after a full sys.compact, and stream with 'read.changelog'."
        : plainStream();
  }

  private String plainStream() {
    if (storesChangelog()) {
      return "Stream the changelog that the table already stores, with 'read.changelog'.";
    }
    return "Read its new rows with a plain stream, which has no before-images.";
  }

  private static boolean holdsBlobOrVector(DataType type) {
    return type.isAnyOf(DataTypeRoot.BLOB, DataTypeRoot.VECTOR)
        || (type.is(DataTypeFamily.CONSTRUCTED)
            && DataTypeChecks.getNestedTypes(type).stream()
                .anyMatch(SupportedTables::holdsBlobOrVector));
  }
}
