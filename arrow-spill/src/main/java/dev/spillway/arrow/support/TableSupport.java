package dev.spillway.arrow.support;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.Refusal.Reason;
import dev.spillway.arrow.column.PhysicalType;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.ChangelogProducer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PostponeUtils;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;

/** Checks a table against what is known to work, so that a new Paimon feature falls back too. */
public final class TableSupport {
  private TableSupport() {}

  /** Every reason to leave some write of this table to Paimon, with its dynamic options applied. */
  public static List<Refusal> reasons(FileStoreTable table) {
    return reasons(table, true);
  }

  /** The same for one write, which either replaces what it touches or adds to it. */
  public static List<Refusal> reasons(FileStoreTable table, boolean overwrite) {
    List<Refusal> buckets =
        BucketSupport.reasons(
            table.primaryKeys(),
            table.partitionKeys(),
            table.coreOptions(),
            () -> !overwrite && hasRealBuckets(table));
    return withOthers(buckets, table.rowType(), table.options());
  }

  /** The same, for a table that exists only as a statement so far. */
  public static List<Refusal> reasons(
      List<String> primaryKeys,
      List<String> partitionKeys,
      RowType columns,
      Map<String, String> options) {
    return withOthers(
        BucketSupport.reasons(primaryKeys, partitionKeys, new CoreOptions(options), () -> false),
        columns,
        options);
  }

  /** The options of a newer Paimon, which may change what a table's files mean to a read. */
  public static List<Refusal> unknownToReads(Map<String, String> options) {
    return new TreeMap<>(options)
        .entrySet().stream()
            .filter(option -> !KnownOptions.allowsReads(option.getKey(), option.getValue()))
            .map(
                option ->
                    new Refusal(
                        Reason.TABLE_OPTION,
                        "the option '" + option.getKey() + "' is newer than this Spillway",
                        "Use a version of Spillway that is built for this Paimon."))
            .toList();
  }

  private static List<Refusal> withOthers(
      List<Refusal> buckets, RowType columns, Map<String, String> options) {
    CoreOptions core = new CoreOptions(options);
    return Stream.of(
            buckets.stream(),
            formats(core),
            columns(columns),
            changelog(core),
            clustering(core),
            options(options))
        .flatMap(reasons -> reasons)
        .toList();
  }

  private static boolean hasRealBuckets(FileStoreTable table) {
    return !PostponeUtils.getKnownNumBuckets(table).isEmpty();
  }

  private static Stream<Refusal> formats(CoreOptions options) {
    return Stream.concat(
        otherFormats(
            Stream.of(options.fileFormatString()),
            "Set 'file.format' to 'parquet' with ALTER TABLE. The old files stay readable."),
        otherFormats(
            new TreeMap<>(options.fileFormatPerLevel()).values().stream(),
            "Unset 'file.format.per.level' with ALTER TABLE. The old files stay readable."));
  }

  private static Stream<Refusal> otherFormats(Stream<String> formats, String remedy) {
    return formats
        .filter(format -> !CoreOptions.FILE_FORMAT_PARQUET.equalsIgnoreCase(format))
        .distinct()
        .map(
            format ->
                new Refusal(Reason.FILE_FORMAT, "the table has " + format + " files", remedy));
  }

  private static Stream<Refusal> columns(RowType columns) {
    return columns.getFields().stream()
        .filter(column -> !PhysicalType.exists(column.type()))
        .map(TableSupport::unsupported);
  }

  private static Refusal unsupported(DataField column) {
    return new Refusal(
        Reason.COLUMN_TYPE,
        "column '" + column.name() + "' has the type " + column.type(),
        "Keep that column in a table of its own, or store it as BINARY, STRING or ARRAY.");
  }

  private static Stream<Refusal> changelog(CoreOptions options) {
    String format = options.changelogFileFormat();
    if (options.changelogProducer() != ChangelogProducer.INPUT
        || format == null
        || CoreOptions.FILE_FORMAT_PARQUET.equalsIgnoreCase(format)) {
      return Stream.empty();
    }
    return Stream.of(
        new Refusal(
            Reason.INPUT_CHANGELOG,
            "the input changelog has " + format + " files",
            "Unset 'changelog-file.format' with ALTER TABLE. The old files stay readable."));
  }

  private static Stream<Refusal> clustering(CoreOptions options) {
    if (!options.clusteringIncrementalEnabled() || options.bucket() == -1) {
      return Stream.empty();
    }
    return Stream.of(
        new Refusal(
            Reason.CLUSTERING,
            "the table has buckets and 'clustering.incremental'",
            "Unset 'clustering.incremental' with ALTER TABLE, if the rows need not be sorted."));
  }

  private static Stream<Refusal> options(Map<String, String> options) {
    return new TreeMap<>(options)
        .entrySet().stream()
            .filter(option -> !KnownOptions.allows(option.getKey(), option.getValue()))
            .map(option -> unknown(option.getKey()));
  }

  /** The value stays out of plans and logs: it may be a secret, such as an encryption key. */
  private static Refusal unknown(String key) {
    return new Refusal(
        reasonFor(key),
        "the option '" + key + "' is set",
        KnownOptions.isImmutable(key)
            ? "Copy the rows to a new table without '" + key + "', which cannot be changed."
            : "Unset '" + key + "' where it is set: on the table, the session or the write.");
  }

  private static Reason reasonFor(String key) {
    if (key.startsWith("parquet.")) {
      return Reason.PARQUET_OPTION;
    } else if (key.startsWith("file-index.")) {
      return Reason.FILE_INDEX;
    } else if (key.startsWith("row-tracking.") || key.startsWith("data-evolution.")) {
      return Reason.ROW_TRACKING;
    } else if (key.contains("clustering")) {
      return Reason.CLUSTERING;
    } else if (key.equals(KnownOptions.LEGACY_TIMESTAMPS)) {
      return Reason.LEGACY_TIMESTAMPS;
    }
    return Reason.TABLE_OPTION;
  }
}
