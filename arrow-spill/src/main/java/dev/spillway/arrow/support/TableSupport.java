package dev.spillway.arrow.support;

import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.support.Fallback.Reason;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.ChangelogProducer;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;

/** Checks a table against what is known to work, so that a new Paimon feature falls back too. */
public final class TableSupport {
  private static final String COPY = "Copy the rows to a new table";

  private TableSupport() {}

  public static Optional<Fallback> check(FileStoreTable table) {
    return reasons(table).stream().findFirst();
  }

  public static Optional<Fallback> check(
      boolean keyed, RowType columns, Map<String, String> options) {
    return reasons(keyed ? List.of("") : List.of(), List.of(), columns, options).stream()
        .findFirst();
  }

  /** Every reason to leave this table's writes to Paimon, with its dynamic options applied. */
  public static List<Fallback> reasons(FileStoreTable table) {
    return reasons(table.primaryKeys(), table.partitionKeys(), table.rowType(), table.options());
  }

  /** The same, for a table that exists only as a statement so far. */
  public static List<Fallback> reasons(
      List<String> primaryKeys,
      List<String> partitionKeys,
      RowType columns,
      Map<String, String> options) {
    CoreOptions core = new CoreOptions(options);
    return Stream.of(
            buckets(primaryKeys, partitionKeys, core),
            formats(core),
            columns(columns),
            changelog(core),
            options(options))
        .flatMap(reasons -> reasons)
        .toList();
  }

  private static Stream<Fallback> buckets(
      List<String> primaryKeys, List<String> partitionKeys, CoreOptions options) {
    if (options.bucket() == BucketMode.POSTPONE_BUCKET) {
      return because(
          Reason.BUCKET_MODE,
          "the table has postpone buckets",
          COPY + " with a positive 'bucket'.");
    } else if (options.bucket() == -1
        && !primaryKeys.isEmpty()
        && !primaryKeys.containsAll(partitionKeys)) {
      return because(
          Reason.BUCKET_MODE,
          "the table's keys can move between partitions",
          COPY + " whose primary key includes every partition column.");
    }
    return Stream.empty();
  }

  private static Stream<Fallback> formats(CoreOptions options) {
    return Stream.concat(
        otherFormats(
            Stream.of(options.fileFormatString()),
            "Set 'file.format' to 'parquet' with ALTER TABLE. The old files stay readable."),
        otherFormats(
            new TreeMap<>(options.fileFormatPerLevel()).values().stream(),
            "Unset 'file.format.per.level' with ALTER TABLE. The old files stay readable."));
  }

  private static Stream<Fallback> otherFormats(Stream<String> formats, String remedy) {
    return formats
        .filter(format -> !CoreOptions.FILE_FORMAT_PARQUET.equalsIgnoreCase(format))
        .distinct()
        .map(
            format ->
                new Fallback(Reason.FILE_FORMAT, "the table has " + format + " files", remedy));
  }

  private static Stream<Fallback> columns(RowType columns) {
    return columns.getFields().stream()
        .filter(column -> !PhysicalType.exists(column.type()))
        .map(TableSupport::unsupported);
  }

  private static Fallback unsupported(DataField column) {
    return new Fallback(
        Reason.COLUMN_TYPE,
        "column '" + column.name() + "' has the type " + column.type(),
        "Keep that column in a table of its own, or store it as BINARY, STRING or ARRAY.");
  }

  private static Stream<Fallback> changelog(CoreOptions options) {
    ChangelogProducer producer = options.changelogProducer();
    return switch (producer) {
      case NONE, LOOKUP, FULL_COMPACTION -> Stream.empty();
      case INPUT ->
          because(
              Reason.INPUT_CHANGELOG,
              "'changelog-producer' is '" + producer + "'",
              "Set it to 'on-read' or 'lookup'.");
    };
  }

  private static Stream<Fallback> options(Map<String, String> options) {
    return new TreeMap<>(options)
        .entrySet().stream()
            .filter(option -> !KnownOptions.allows(option.getKey(), option.getValue()))
            .map(option -> unknown(option.getKey()));
  }

  /** The value stays out of plans and logs: it may be a secret, such as an encryption key. */
  private static Fallback unknown(String key) {
    return new Fallback(
        reasonFor(key),
        "the option '" + key + "' is set",
        KnownOptions.isImmutable(key)
            ? COPY + " without '" + key + "', which cannot be changed."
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

  private static Stream<Fallback> because(Reason reason, String detail, String remedy) {
    return Stream.of(new Fallback(reason, detail, remedy));
  }
}
