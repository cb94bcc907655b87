package dev.spillway.arrow.support;

import java.util.HashMap;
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

  /** Options of reads, DDL, compaction, commit and a write's plan, which the writer never sees. */
  private static final Set<String> ELSEWHERE =
      words(
          """
          add-column-before-partition alter-column-null-to-not-null.disabled auto-create
          batch-scan-mode blob-as-descriptor blob-compaction.enabled blob-view.resolve.enabled
          cache-page-size chain-table.split.key-range-enabled chain-table.streaming.merge-snapshot
          changelog-producer.ignore-delete changelog-producer.ignore-update-before
          changelog-producer.row-deduplicate changelog-producer.row-deduplicate-ignore-fields
          changelog.num-retained.max changelog.num-retained.min changelog.time-retained
          clustering.columns clustering.history-partition.idle-to-full-sort
          clustering.history-partition.limit clustering.incremental clustering.incremental.mode
          clustering.incremental.optimize-write clustering.strategy
          commit.callback.#.param commit.callbacks commit.discard-duplicate-files
          commit.force-compact commit.force-create-snapshot commit.last-safe-snapshot
          commit.max-retries commit.max-retry-wait commit.min-retry-wait commit.strict-mode.enabled
          commit.strict-mode.last-safe-snapshot commit.timeout commit.user-prefix
          compaction.delete-ratio-threshold compaction.file-num-limit
          compaction.force-rewrite-all-files compaction.force-up-level-0
          compaction.incremental-size-threshold compaction.max-size-amplification-percent
          compaction.min.file-num compaction.offpeak-ratio compaction.offpeak.end.hour
          compaction.offpeak.start.hour compaction.optimization-interval compaction.size-ratio
          compaction.skip-expired-partitions compaction.small-file-ratio
          compaction.total-size-threshold consumer-id consumer.changelog-only
          consumer.expiration-time consumer.ignore-progress consumer.mode
          continuous-compaction.initial-scan-mode continuous.discovery-interval
          cross-partition-upsert.bootstrap-parallelism cross-partition-upsert.index-ttl
          data-evolution.compaction.large-file-ratio data-evolution.compaction.rewrite-row-ids
          data-evolution.compaction.split-large-files data-evolution.merge-into.file-pruning
          data-evolution.merge-into.source-persist data-evolution.reassign.skip-contiguous-row-count
          delete.force-produce-changelog deletion-vector.index-file.target-size
          deletion-vectors.bitmap64 deletion-vectors.enabled deletion-vectors.merge-on-read
          deletion-vectors.modifiable disable-explicit-type-casting end-input.check-partition-expire
          file-index.read.enabled file-operation.thread-num file-reader-async-threshold force-lookup
          format-table.commit-hive-sync-url format-table.commit.cleanup-thread-num
          format-table.commit.publish-thread-num format-table.file.compression
          format-table.implementation format-table.partition-path-only-value
          format-table.scan.list-parallelism full-text-index.search-mode
          global-index.build.max-parallelism global-index.build.max-shard
          global-index.column-update-action global-index.enabled
          global-index.filter.refine-from-data global-index.query-in-reader.enabled
          global-index.row-count-per-shard global-index.search-mode global-index.thread-num
          incremental-between incremental-between-scan-mode incremental-between-tag-to-snapshot
          incremental-between-timestamp incremental-to-auto-tag key-value.sequence_number.enabled
          local-kv-db.block-size lookup-compact lookup-compact.max-interval lookup-wait
          lookup.blob-as-descriptor lookup.cache-file-retention lookup.cache-max-disk-size
          lookup.cache-max-memory-size lookup.cache-rows lookup.cache-spill-compression
          lookup.cache.bloom.filter.enabled lookup.cache.bloom.filter.fpp
          lookup.cache.high-priority-pool-ratio lookup.continuous.discovery-interval
          lookup.hash-load-factor lookup.merge-buffer-size lookup.merge-records-threshold
          lookup.remote-file.enabled lookup.remote-file.level-threshold manifest-sort.enabled
          manifest-sort.max-rewrite-size manifest-sort.partition-field manifest.compression
          manifest.delete-file-drop-stats manifest.full-compaction-threshold-size
          manifest.merge-min-count manifest.merge-optimize.enabled manifest.merge.skip-on-write-only
          manifest.sidecar.enabled manifest.target-file-size materialized-table.definition-query
          materialized-table.interval-freshness materialized-table.interval-freshness.time-unit
          materialized-table.logical-refresh-mode materialized-table.refresh-handler-bytes
          materialized-table.refresh-handler-description materialized-table.refresh-mode
          materialized-table.refresh-status metastore.partitioned-table metastore.tag-to-partition
          metastore.tag-to-partition.preview num-levels num-sorted-run.compaction-trigger
          num-sorted-run.stop-trigger overwrite-upgrade partition.end-input-to-done
          partition.expiration-batch-size partition.expiration-check-interval
          partition.expiration-max-num partition.expiration-strategy partition.expiration-time
          partition.idle-time-to-report-statistic partition.mark-done-action
          partition.mark-done-action.custom.class partition.mark-done-action.http.params
          partition.mark-done-action.http.url partition.timestamp-format.strict
          partition.timestamp-formatter partition.timestamp-pattern
          postpone.batch-write-fixed-bucket.max-parallelism postpone.merge-on-read
          query-auth.enabled read.batch-size record-level.expire-time record-level.time-field
          row-tracking.partition-group-on-commit scalar-index.search-mode scan.bounded.watermark
          scan.bucket scan.creation-time-millis scan.fallback-branch
          scan.fallback-branch.read-fail-fast scan.fallback-delta-branch
          scan.fallback-snapshot-branch scan.file-creation-time-millis scan.ignore-corrupt-files
          scan.ignore-lost-files scan.manifest.parallelism scan.max-splits-per-task scan.mode
          scan.plan-auto-tag-for-read.time-retained scan.plan-sort-partition scan.primary-branch
          scan.snapshot-id scan.tag-name scan.timestamp scan.timestamp-millis scan.version
          scan.watermark sink.process-time-zone sink.watermark-time-zone
          snapshot.clean-empty-directories snapshot.expire.execution-mode snapshot.expire.limit
          snapshot.ignore-empty-commit snapshot.num-retained.max snapshot.num-retained.min
          snapshot.time-retained snapshot.watermark-idle-timeout
          sort-compaction.local-sample.magnification sort-compaction.range-strategy sort-engine
          sort-spill-buffer-size sort-spill-threshold source.split.open-file-cost
          source.split.target-size stream-scan-mode streaming-read-append-overwrite
          streaming-read-overwrite streaming.read.snapshot.delay table-read.sequence-number.enabled
          tag.automatic-completion tag.automatic-creation tag.batch.customized-name
          tag.callback.#.param tag.callbacks tag.create-success-file tag.creation-delay
          tag.creation-period tag.creation-period-duration tag.default-time-retained
          tag.num-retained-max tag.period-formatter tag.time-expire-enabled type
          vector-index.search-mode vector-search.distribute.enabled
          vector-search.lateral-join.batch-size visibility-callback.check-interval
          visibility-callback.enabled visibility-callback.timeout zorder.var-length-contribution
          """);

  /**
   * Options that only Paimon's writer implements. A read is not affected, or leaves what they shape
   * to Paimon's reader: by the file's footer, the column's type or the kind of split.
   */
  private static final Set<String> READS_ONLY =
      words(
          """
          blob-descriptor-field blob-descriptor.source-table blob-field blob-view-field
          blob-write-null-on-fetch-failure blob-write-null-on-missing-file blob.copy-buffer-size
          blob.split-by-file-size blob.target-file-size chain-table.chain-partition-keys
          chain-table.enabled data-evolution.enabled
          data-evolution.nested-field.enabled data-evolution.row-id-conflict-rewrite.max-size
          data-evolution.row-sidecar.enabled data-evolution.row-sidecar.max-selected-rows
          data-evolution.row-sidecar.max-selection-ratio
          data-evolution.write-cols-optimization.enabled local-merge-buffer-size
          pk-bitmap.index.columns pk-btree.index.columns pk-clustering-override pk-fm.index.columns
          pk-full-text.index.columns pk-multivalue.index.columns pk-vector.index.columns
          sequence.snapshot-ordering variant.inferShreddingSchema
          variant.shredding.adaptive.maxInferBufferRow variant.shredding.adaptive.retentionRatio
          variant.shredding.inferenceMode variant.shredding.maxInferBufferRow
          variant.shredding.maxSchemaDepth variant.shredding.maxSchemaWidth
          variant.shredding.minFieldCardinalityRatio variant.shreddingSchema vector-field
          vector.file.format vector.target-file-size video-frame-field
          write.sequence-number-init-mode
          """);

  private static final Map<String, ConfigOption<?>> DECLARED = declaredByPaimon();

  private KnownOptions() {}

  static boolean allows(String key, String value) {
    ConfigOption<?> declared = DECLARED.get(key);
    if (key.equals(CoreOptions.PAGE_SIZE.key())) {
      return MemorySize.parseBytes(value) >= MIN_PAGE_BYTES;
    } else if (declared != null) {
      return allows(declared, value);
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

  static boolean allows(ConfigOption<?> declared, String value) {
    return isListed(declared.key()) || holdsDefault(declared, value);
  }

  static boolean allowsReads(String key, String value) {
    ConfigOption<?> declared = DECLARED.get(key);
    return declared == null || allowsReads(declared, value);
  }

  static boolean allowsReads(ConfigOption<?> declared, String value) {
    return READS_ONLY.contains(declared.key()) || allows(declared, value);
  }

  /** Whether Paimon refuses to change this option once a table has rows. */
  static boolean isImmutable(String key) {
    ConfigOption<?> declared = DECLARED.get(key);
    return declared != null && CoreOptions.IMMUTABLE_OPTIONS.contains(declared.key());
  }

  private static boolean isListed(String key) {
    return WRITER.contains(key) || PARQUET.contains(key) || ELSEWHERE.contains(key);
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
