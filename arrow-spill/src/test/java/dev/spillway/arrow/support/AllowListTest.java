package dev.spillway.arrow.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.TestTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.index.IndexFileHandler;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.options.ConfigOption;
import org.apache.paimon.options.ConfigOptions;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ScanMode;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Proves the allow-list. With each option that affects writing, on an append table and on a keyed
 * one, the columnar writer leaves what stock Paimon leaves, or fails where stock fails.
 */
public class AllowListTest {
  /** One case a line. Options that do not disturb each other share one. */
  private static final List<String> CASES =
      """
      bucket=3 bucket-key=k bucket-function.type=mod bucket-append-ordered=false \
        data-file.prefix=part- data-file.path-directory=data file.suffix.include.compression=true \
        file.compression=snappy async-file-write=false write-only=true
      data-file.external-paths=$dir/a,$dir/b data-file.external-paths.strategy=specific-fs \
        data-file.external-paths.specific-fs=file partition.default-name=none \
        partition.legacy-name=false
      data-file.external-paths=$dir/a data-file.external-paths.strategy=weight-robin \
        data-file.external-paths.weights=3 global-index.external-path=$dir/index
      file.format=parquet file.format.per.level=0:parquet file.compression.per.level=0:gzip \
        file.compression.zstd-level=3 file.block-size=1mb metadata.stats-mode.per.level=0:counts
      metadata.stats-mode=truncate(3) metadata.stats-dense-store=false fields.n.stats-mode=none \
        target-file-row-num=7 target-file-size=64mb
      metadata.stats-keep-first-n-columns=2 data-file.thin-mode=true parquet.compression=snappy \
        parquet.enable.dictionary=false parquet.block.size=100000 parquet.page.size=5000 \
        parquet.page.row.count.limit=5 parquet.dictionary.page.size=100 \
        parquet.compression.codec.zstd.level=2
      write-buffer-for-append=true write-buffer-size=1mb page-size=8kb spill-compression=lz4 \
        spill-compression.zstd-level=2 write-buffer-spill.max-disk-size=1gb \
        write-buffer-spillable=false write-max-writers-to-spill=2 write.batch-size=3 \
        write.batch-memory=1kb local-sort.max-num-file-handles=3
      rowkind.field=op
      rowkind.field=op ignore-delete=true
      rowkind.field=op ignore-update-before=true sequence.field=n \
        sequence.field.sort-order=descending primary-key.nullable=true
      rowkind.field=op merge-engine=partial-update partial-update.remove-record-on-delete=true \
        ignore-update-before=true
      rowkind.field=op merge-engine=partial-update fields.n.sequence-group=s \
        partial-update.remove-record-on-sequence-group=n
      rowkind.field=op merge-engine=aggregation aggregation.remove-record-on-delete=true \
        fields.default-aggregate-function=last_value fields.n.aggregate-function=sum
      rowkind.field=op merge-engine=aggregation fields.n.aggregate-function=max \
        fields.n.ignore-retract=true
      merge-engine=aggregation fields.s.aggregate-function=listagg fields.s.list-agg-delimiter=; \
        fields.s.distinct=true fields.rows.aggregate-function=nested_update \
        fields.rows.nested-key=id fields.rows.count-limit=2 fields.rows.nested-sequence-field=at \
        fields.rows.nested-key-null-strategy=ignore
      merge-engine=aggregation fields.m.aggregate-function=merge_map_with_keytime \
        fields.m.ts-field=at
      changelog-producer=lookup
      changelog-producer=input changelog-file.format=parquet changelog-file.prefix=log- \
        changelog-file.compression=gzip changelog-file.stats-mode=counts rowkind.field=op
      file-index.bloom-filter.columns=s file-index.bloom-filter.s.items=20 \
        file-index.bitmap.columns=op file-index.bsi.columns=n file-index.range-bitmap.columns=k \
        file-index.in-manifest-threshold=1mb
      file-index.bitmap.columns=s file-index.in-manifest-threshold=1b
      row-tracking.enabled=true
      bucket=-1 dynamic-bucket.target-row-num=4 dynamic-bucket.max-buckets=50 \
        dynamic-bucket.initial-buckets=2 dynamic-bucket.assigner-parallelism=1 \
        index-file-in-data-file-dir=true
      bucket=-1 global-index.external-path=$dir/index
      """
          .lines()
          .toList();

  /** Options that only Spark's side of a write reads. OptionTwinsTest must run each of them. */
  public static final Set<String> LEFT_TO_SPARK =
      Set.of(
          "branch",
          "dynamic-partition-overwrite",
          "full-compaction.delta-commits",
          "partition",
          "partition.sink-strategy",
          "path",
          "postpone.batch-write-fixed-bucket",
          "postpone.batch-write-fixed-bucket.rescale-load-factor",
          "postpone.default-bucket-num",
          "postpone.target-row-num-per-bucket",
          "postpone.target-size-per-bucket",
          "primary-key");

  /** Stock takes these numbers as the size of something that it makes at once. */
  private static final Set<String> NEVER_HUGE = Set.of("file.compression.zstd-level");

  private static final String LEFT_TO_STOCK = "left to stock";

  @TempDir Path dir;

  static List<String> cases() {
    return CASES;
  }

  static Stream<String> limits() {
    return CoreOptions.getOptions().stream()
        .filter(option -> KnownOptions.WRITER.contains(option.key()))
        // Stock reads these in Spark, and OptionTwinsTest tries them there.
        .filter(
            option -> !option.key().matches("postpone.*|.*(initial-buckets|parallelism|commits)"))
        .flatMap(option -> limitsOf(option).map(limit -> option.key() + "=" + limit))
        .map(option -> option.startsWith("dynamic-bucket") ? "bucket=-1 " + option : option);
  }

  @Test
  void everyOptionThatAffectsWritingHasATwinTest() {
    Set<String> tried = new HashSet<>();
    CASES.forEach(text -> tried.addAll(TestTable.options(text).keySet()));
    assertThat(Stream.concat(KnownOptions.WRITER.stream(), KnownOptions.PARQUET.stream()))
        .filteredOn(key -> !tried.contains(key))
        .containsExactlyInAnyOrderElementsOf(LEFT_TO_SPARK);
    assertThat(KnownOptions.FILE_INDEXES)
        .allMatch(kind -> tried.contains("file-index." + kind + ".columns"));
    assertThat(KnownOptions.PER_FIELD)
        .allMatch(name -> tried.stream().anyMatch(key -> key.matches("fields\\.\\w+\\." + name)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"new", "scan.new", "deletion-vectors.new", "manifest.new", "read.new"})
  void anOptionOfANewerPaimonIsAllowedOnlyAtItsDefault(String key) {
    ConfigOption<Boolean> option = ConfigOptions.key(key).booleanType().defaultValue(false);

    assertThat(KnownOptions.allows(option, "false")).isTrue();
    assertThat(KnownOptions.allows(option, "true")).isFalse();
    assertThat(KnownOptions.allowsReads(option, "false")).isTrue();
    assertThat(KnownOptions.allowsReads(option, "true")).isFalse();
  }

  @Test
  void readsKnowEveryOptionOfThisPaimon() {
    assertThat(CoreOptions.getOptions())
        .allMatch(option -> KnownOptions.allowsReads(option.key(), "no default"));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void anOptionHasStocksEffect(String options) throws Exception {
    List<Boolean> written = new ArrayList<>();
    for (boolean keyed : List.of(false, true)) {
      List<String> expected = outcome(keyed, options, false);
      List<String> actual = outcome(keyed, options, true);
      assertThat(actual.get(0)).as("keyed: %s", keyed).isEqualTo(expected.get(0));
      assertThat(actual.subList(1, actual.size())).isEqualTo(expected.subList(1, expected.size()));
      written.add(expected.size() > 1);
    }
    assertThat(written).as("whether stock writes either kind of table").contains(true);
  }

  @ParameterizedTest
  @MethodSource("limits")
  void aNumberAtItsLimitGivesStocksRowsOrFailsAsInStock(String option) throws Exception {
    for (boolean keyed : List.of(false, true)) {
      String actual = outcome(keyed, option, true).get(0);
      if (!actual.equals(LEFT_TO_STOCK)) {
        assertThat(actual).as("keyed: %s", keyed).isEqualTo(outcome(keyed, option, false).get(0));
      }
    }
  }

  private static Stream<Object> limitsOf(ConfigOption<?> option) {
    Stream<Object> limits = Stream.of();
    if (takes(option, "1 kb") instanceof MemorySize) {
      limits = Stream.of(0, 1, "3gb", Long.MAX_VALUE);
    } else if (takes(option, "7") instanceof Number number) {
      limits = Stream.of(-2, 0, 1, number instanceof Long ? Long.MAX_VALUE : Integer.MAX_VALUE);
    }
    return NEVER_HUGE.contains(option.key()) ? limits.limit(3) : limits;
  }

  private static @Nullable Object takes(ConfigOption<?> option, String value) {
    try {
      return Options.fromMap(Map.of(option.key(), value)).get(option);
    } catch (IllegalArgumentException otherType) {
      return null;
    }
  }

  /** The rows, and then all that describes the files. A failure is one line. */
  private List<String> outcome(boolean keyed, String options, boolean columnar) throws Exception {
    Schema.Builder schema =
        Schema.newBuilder()
            .column("k", DataTypes.INT())
            .column("p", DataTypes.DATE())
            .column("n", DataTypes.BIGINT())
            .column("s", DataTypes.STRING())
            .column("op", DataTypes.STRING())
            .column("rows", DataTypes.ARRAY(entry(DataTypes.INT())))
            .column("m", DataTypes.MAP(DataTypes.INT(), entry(DataTypes.STRING())))
            .partitionKeys("p");
    if (keyed) {
      schema.primaryKey("k", "p").option("bucket", "1");
    } else if (options.startsWith("bucket=") && !options.startsWith("bucket=-1")) {
      schema.option("bucket-key", "k");
    }
    TestTable table;
    try {
      table =
          new TestTable(
              dir,
              schema.options(TestTable.options(options.replace("$dir", "file://" + dir))).build());
    } catch (RuntimeException refused) {
      return List.of("no such table");
    }
    if (columnar && !TableSupport.reasons(table.table).isEmpty()) {
      return List.of(LEFT_TO_STOCK);
    }
    try {
      if (columnar) {
        table.write(rows());
      } else {
        table.writeStock(rows());
      }
    } catch (RuntimeException | IOException failure) {
      return List.of("the write fails");
    }
    List<String> lines = new ArrayList<>(List.of(table.sortedRows().toString()));
    lines.addAll(table.manifests());
    lines.addAll(files(table));
    return lines;
  }

  /** Where each file is, under what kind of name, and its schema and codec. */
  private static List<String> files(TestTable test) throws IOException {
    FileStoreTable table = test.table;
    List<String> lines = new ArrayList<>();
    for (ManifestEntry entry : test.files()) {
      var paths =
          table.store().pathFactory().createDataFilePathFactory(entry.partition(), entry.bucket());
      try (ParquetFileReader file = test.open(entry)) {
        lines.add(
            String.join(
                " ",
                paths.toPath(entry.file()).toString(),
                entry.file().extraFiles().toString(),
                Arrays.toString(entry.file().embeddedIndex()),
                String.valueOf(entry.file().firstRowId()),
                file.getFileMetaData().getSchema().toString(),
                file.getRowGroups().get(0).getColumns().get(0).getCodec().name()));
      }
    }
    IndexFileHandler indexes = table.store().newIndexFileHandler();
    indexes
        .scanEntries()
        .forEach(it -> lines.add(indexes.filePath(it) + " " + it.indexFile().rowCount()));
    if (table.latestSnapshot().map(Snapshot::changelogManifestList).isPresent()) {
      for (ManifestEntry entry :
          table.store().newScan().withKind(ScanMode.CHANGELOG).plan().files()) {
        lines.add(entry.file().fileName() + " " + entry.file().rowCount());
      }
    }
    return lines.stream()
        .map(
            line -> line.replaceAll("table\\d+|/[ab]/|\\p{XDigit}{8}-[-\\p{XDigit}]{27}-\\d+", "*"))
        .sorted()
        .toList();
  }

  private static RowType entry(DataType at) {
    return RowType.builder().field("id", DataTypes.INT()).field("at", at).build();
  }

  private static List<GenericRow> rows() {
    Random random = new Random(5);
    return IntStream.range(0, 40)
        .mapToObj(
            i ->
                GenericRow.of(
                    random.nextInt(10),
                    i % 2 == 0 ? 1 : 2,
                    (long) random.nextInt(9),
                    BinaryString.fromString("a text " + random.nextInt(3)),
                    BinaryString.fromString(RowKind.values()[random.nextInt(4)].shortString()),
                    new GenericArray(
                        new Object[] {GenericRow.of(i % 7 == 0 ? null : i % 3, random.nextInt(9))}),
                    new GenericMap(
                        Map.of(
                            i % 3,
                            GenericRow.of(i, BinaryString.fromString("t" + random.nextInt(9)))))))
        .toList();
  }
}
