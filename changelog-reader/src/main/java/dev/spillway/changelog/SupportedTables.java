package dev.spillway.changelog;

import java.util.List;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;

/** Refuses the tables whose changes cannot be rebuilt exactly from their data files. */
public final class SupportedTables {
  private static final String USE_LOOKUP = "Use 'changelog-producer'='lookup' instead.";
  private static final String REMOVE = "Remove the option.";
  private static final String READ_ONE_BRANCH = "Read each branch as a table without the option.";

  private record Refusal(String option, String because, String remedy) {}

  private static final List<Refusal> WHEN_TRUE =
      List.of(
          new Refusal("deletion-vectors.enabled", "hides rows outside the data files", USE_LOOKUP),
          new Refusal("pk-clustering-override", "stores rows out of key order", USE_LOOKUP),
          new Refusal("chain-table.enabled", "combines several branches", READ_ONE_BRANCH),
          new Refusal(
              "query-auth.enabled",
              "asks for row filters and masks, which reading the files would bypass",
              USE_LOOKUP),
          new Refusal("scan.ignore-lost-files", "would turn lost rows into wrong changes", REMOVE),
          new Refusal(
              "scan.ignore-corrupt-files", "would turn lost rows into wrong changes", REMOVE));

  private static final List<Refusal> WHEN_SET =
      List.of(
          new Refusal("scan.fallback-branch", "combines several branches", READ_ONE_BRANCH),
          new Refusal("scan.primary-branch", "combines several branches", READ_ONE_BRANCH),
          new Refusal("blob-field", "keeps values outside the data files", USE_LOOKUP),
          new Refusal("vector-field", "keeps values outside the data files", USE_LOOKUP));

  private static final String DROPS_CHANGES = "drops changes that later ones depend on";
  private static final String FILTER_INSTEAD = "Remove it, and filter the changes in the query.";

  private SupportedTables() {}

  /** The checks for either spelling of a change read. */
  public static void check(String table, TableSchema schema) {
    check(table, schema.primaryKeys(), schema.partitionKeys(), new ChangeOptions(schema.options()));
    for (DataField field : schema.fields()) {
      if (holdsBlobOrVector(field.type())) {
        throw ChangeErrors.unsupported(
            table, "column '" + field.name() + "' has the type " + field.type(), USE_LOOKUP);
      }
    }
  }

  /** The same checks, for a table that exists only as a statement so far. */
  public static void check(
      String table, List<String> primaryKeys, List<String> partitionKeys, ChangeOptions options) {
    if (primaryKeys.isEmpty()) {
      throw ChangeErrors.unsupported(
          table,
          "it has no primary key",
          "Create it with 'primary-key', or read its appended rows with a plain stream.");
    }
    if (!primaryKeys.containsAll(partitionKeys)) {
      throw ChangeErrors.unsupported(
          table,
          "its 'primary-key' omits a partition column, so a cross-partition upsert moves keys"
              + " between tasks",
          "Add the partition columns to the key. Otherwise: " + USE_LOOKUP);
    }
    if (options.word("merge-engine", "").equals("first-row")) {
      throw ChangeErrors.unsupported(
          table, "'merge-engine'='first-row' shows rows only after compaction", USE_LOOKUP);
    }
    if (options.word("bucket", "").equals("-2")) {
      throw ChangeErrors.unsupported(
          table,
          "'bucket'='-2' (postpone buckets) keeps new rows outside the buckets",
          "Use fixed or dynamic buckets. Otherwise: " + USE_LOOKUP);
    }
    WHEN_TRUE.forEach(refusal -> refuseIf(options.flag(refusal.option()), table, refusal));
    WHEN_SET.forEach(refusal -> refuseIf(options.has(refusal.option()), table, refusal));
  }

  /** The further checks where on-read stands in for the table's changelog producer. */
  public static void checkAsProducer(String table, ChangeOptions options) {
    String producer = options.producer();
    if (!producer.equals("none") && !producer.equals("on-read")) {
      throw ChangeErrors.unsupported(
          table,
          "'changelog-producer.on-read' cannot be combined with 'changelog-producer'='"
              + producer
              + "'",
          "Keep one of the two, or read with 'readChangeFeed', which works with any producer.");
    }
    String ignoreFields = "changelog-producer.row-deduplicate-ignore-fields";
    refuseIf(
        options.has(ignoreFields), table, new Refusal(ignoreFields, DROPS_CHANGES, FILTER_INSTEAD));
    for (String option :
        List.of("changelog-producer.ignore-update-before", "changelog-producer.ignore-delete")) {
      refuseIf(options.flag(option), table, new Refusal(option, DROPS_CHANGES, FILTER_INSTEAD));
    }
    String sequenceColumn = "table-read.sequence-number.enabled";
    refuseIf(
        options.flag(sequenceColumn),
        table,
        new Refusal(
            sequenceColumn,
            "asks for a stored sequence number, which a rebuilt change lacks",
            "Remove it, and order changes by '_commit_version' from 'readChangeFeed'."));
  }

  private static void refuseIf(boolean applies, String table, Refusal refusal) {
    if (applies) {
      throw ChangeErrors.unsupported(
          table, "'" + refusal.option() + "' " + refusal.because(), refusal.remedy());
    }
  }

  private static boolean holdsBlobOrVector(DataType type) {
    return switch (type.getTypeRoot()) {
      case BLOB, VECTOR -> true;
      case ARRAY, MAP, ROW ->
          DataTypeChecks.getNestedTypes(type).stream().anyMatch(SupportedTables::holdsBlobOrVector);
      default -> false;
    };
  }
}
