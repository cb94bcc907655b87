package dev.spillway.arrow.support;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.ConfigOption;
import org.apache.paimon.options.FallbackKey;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.options.Options;

/**
 * The allow-list of table options.
 *
 * <p>A key matters only if the Paimon on the class path declares it, or if it lies in one of the
 * open namespaces that Paimon's writer reads. Such a key must be listed here, or hold its default.
 * Any other key belongs to a user or another engine, and Paimon's writer ignores it too.
 */
final class KnownOptions {
  static final String LEGACY_TIMESTAMPS = "legacy-timestamp-mapping.enabled";

  /**
   * Paimon's sort buffer fails on a page that cannot hold one index entry. Spillway has no pages.
   */
  private static final int MIN_PAGE_BYTES = 64;

  /**
   * Options that the columnar writer implements, or that {@link TableSupport} checks by value. A
   * test demands a twin table for each of these and of the next three sets.
   */
  static final Set<String> WRITER =
      words(
          """
          aggregation.remove-record-on-delete async-file-write branch bucket bucket-append-ordered
          bucket-function.type bucket-key changelog-file.compression changelog-file.format
          changelog-file.prefix changelog-file.stats-mode changelog-producer
          data-file.external-paths data-file.external-paths.specific-fs
          data-file.external-paths.strategy data-file.external-paths.weights
          data-file.path-directory data-file.prefix data-file.thin-mode
          dynamic-bucket.assigner-parallelism dynamic-bucket.initial-buckets
          dynamic-bucket.max-buckets dynamic-bucket.target-row-num dynamic-partition-overwrite
          fields.default-aggregate-function file-index.in-manifest-threshold file.block-size
          file.compression file.compression.per.level file.compression.zstd-level file.format
          file.format.per.level file.suffix.include.compression full-compaction.delta-commits
          global-index.external-path ignore-delete ignore-update-before index-file-in-data-file-dir
          local-sort.max-num-file-handles merge-engine metadata.stats-dense-store
          metadata.stats-keep-first-n-columns metadata.stats-mode metadata.stats-mode.per.level
          page-size partial-update.remove-record-on-delete
          partial-update.remove-record-on-sequence-group partition partition.default-name
          partition.legacy-name partition.sink-strategy path postpone.batch-write-fixed-bucket
          postpone.batch-write-fixed-bucket.rescale-load-factor postpone.default-bucket-num
          postpone.target-row-num-per-bucket postpone.target-size-per-bucket primary-key
          primary-key.nullable row-tracking.enabled rowkind.field sequence.field
          sequence.field.sort-order spill-compression spill-compression.zstd-level
          target-file-row-num target-file-size write-buffer-for-append write-buffer-size
          write-buffer-spill.max-disk-size write-buffer-spillable write-max-writers-to-spill
          write-only write.batch-memory write.batch-size
          """);

  static final Set<String> PARQUET =
      words(
          """
          parquet.block.size parquet.compression parquet.compression.codec.zstd.level
          parquet.dictionary.page.size parquet.enable.dictionary parquet.page.row.count.limit
          parquet.page.size
          """);

  /** What may follow {@code fields.<column>.}: statistics, and the merge functions' settings. */
  static final Set<String> PER_FIELD =
      words(
          """
          aggregate-function count-limit distinct ignore-retract list-agg-delimiter nested-key
          nested-key-null-strategy nested-sequence-field sequence-group stats-mode ts-field
          """);

  /** The kinds of file index. Paimon's own code writes them, from the options under each name. */
  static final Set<String> FILE_INDEXES = words("bitmap bloom-filter bsi range-bitmap");

  /** Options of reads, DDL, compaction and commit, which do not shape a write's new files. */
  private static final Set<String> ELSEWHERE =
      words(
          """
          add-column-before-partition alter-column-null-to-not-null.disabled auto-create
          batch-scan-mode blob-as-descriptor blob-compaction.enabled blob-view.resolve.enabled
          cache-page-size consumer-id delete.force-produce-changelog disable-explicit-type-casting
          end-input.check-partition-expire file-index.read.enabled file-operation.thread-num
          file-reader-async-threshold force-lookup full-text-index.search-mode
          key-value.sequence_number.enabled local-kv-db.block-size num-levels overwrite-upgrade
          partition.end-input-to-done partition.idle-time-to-report-statistic
          postpone.batch-write-fixed-bucket.max-parallelism postpone.merge-on-read
          query-auth.enabled row-tracking.partition-group-on-commit scalar-index.search-mode
          sink.process-time-zone sink.watermark-time-zone sort-engine sort-spill-buffer-size
          sort-spill-threshold stream-scan-mode table-read.sequence-number.enabled type
          vector-index.search-mode zorder.var-length-contribution
          """);

  /** Whole families of the same, and of table kinds that fall back for another reason. */
  private static final List<String> ELSEWHERE_PREFIXES =
      List.copyOf(
          words(
              """
              chain-table.split. chain-table.streaming. changelog-producer. changelog. commit.
              compaction. consumer. continuous cross-partition-upsert. data-evolution.compaction.
              data-evolution.merge-into. data-evolution.reassign. deletion-vector format-table.
              global-index. incremental- lookup manifest materialized-table. metastore.
              num-sorted-run. partition.expiration- partition.mark-done-action partition.timestamp-
              read. record-level. scan. snapshot. sort-compaction. source. streaming tag.
              vector-search. visibility-callback.
              """));

  private static final Map<String, ConfigOption<?>> DECLARED = declaredByPaimon();

  private KnownOptions() {}

  static boolean allows(String key, String value) {
    ConfigOption<?> declared = DECLARED.get(key);
    if (key.equals(CoreOptions.PAGE_SIZE.key())) {
      return MemorySize.parseBytes(value) >= MIN_PAGE_BYTES;
    } else if (declared != null) {
      return isListed(declared.key()) || holdsDefault(declared, value);
    } else if (key.startsWith("parquet.")) {
      return PARQUET.contains(key) || key.startsWith("parquet.enable.dictionary#");
    } else if (key.startsWith("fields.")) {
      return PER_FIELD.contains(key.substring(key.lastIndexOf('.') + 1));
    } else if (key.equals(LEGACY_TIMESTAMPS)) {
      return "false".equalsIgnoreCase(value);
    }
    return !key.startsWith("file-index.")
        || FILE_INDEXES.stream().anyMatch(kind -> key.startsWith("file-index." + kind + "."));
  }

  /** Whether Paimon refuses to change this option once a table has rows. */
  static boolean isImmutable(String key) {
    ConfigOption<?> declared = DECLARED.get(key);
    return declared != null && CoreOptions.IMMUTABLE_OPTIONS.contains(declared.key());
  }

  private static boolean isListed(String key) {
    return WRITER.contains(key)
        || PARQUET.contains(key)
        || ELSEWHERE.contains(key)
        || ELSEWHERE_PREFIXES.stream().anyMatch(key::startsWith);
  }

  private static boolean holdsDefault(ConfigOption<?> option, String value) {
    try {
      Options given = new Options();
      given.set(option.key(), value);
      return Objects.equals(given.get(option), option.defaultValue());
    } catch (IllegalArgumentException unparsable) {
      // Stock decides whether this is an error.
      return false;
    }
  }

  private static Map<String, ConfigOption<?>> declaredByPaimon() {
    Map<String, ConfigOption<?>> byKey = new HashMap<>();
    for (ConfigOption<?> option : CoreOptions.getOptions()) {
      byKey.put(option.key(), option);
      for (FallbackKey olderName : option.fallbackKeys()) {
        byKey.putIfAbsent(olderName.getKey(), option);
      }
    }
    return byKey;
  }

  private static Set<String> words(String text) {
    return Set.of(text.strip().split("\\s+", -1));
  }
}
