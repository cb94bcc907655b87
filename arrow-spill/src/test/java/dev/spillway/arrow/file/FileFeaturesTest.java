package dev.spillway.arrow.file;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.write.ColumnarWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.ScanMode;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What some tables store beside their rows, compared with a twin that Paimon's own writer wrote.
 */
class FileFeaturesTest {
  private static final List<String> OPS = List.of("+I", "+U", "-U", "-D");
  private static final Map<String, String> INDEXES =
      Map.of(
          "file-index.bloom-filter.columns", "text,tags[a]",
          "file-index.bloom-filter.text.items", "2000",
          "file-index.bloom-filter.tags.items", "500",
          "file-index.bitmap.columns", "op,n",
          "file-index.bsi.columns", "n",
          "file-index.range-bitmap.columns", "n,text");
  private static final Map<String, String> KEYED =
      Map.of("primary-key", "k", "bucket", "1", "rowkind.field", "op");

  @TempDir Path dir;

  static Stream<Map<String, String>> changelogOptions() {
    return Stream.of(
        Map.of(),
        Map.of("write-buffer-size", "64kb", "page-size", "2kb", "sequence.field", "n"),
        Map.of("data-file.thin-mode", "true", "target-file-row-num", "100"),
        Map.of("changelog-file.compression", "snappy", "changelog-file.stats-mode", "none"),
        Map.of("ignore-delete", "true", "file-index.bitmap.columns", "n"));
  }

  @ParameterizedTest
  @MethodSource("changelogOptions")
  void theInputChangelogHasEveryRowInPaimonsOrder(Map<String, String> options) throws Exception {
    Map<String, String> input = Map.of("changelog-producer", "input");
    TestTable paimons = table(List.of(KEYED, input, options));
    TestTable ours = table(List.of(KEYED, input, options));
    paimons.writeStock(rows(3000, true));
    ours.write(rows(3000, true));

    assertThat(changelog(ours)).hasSizeGreaterThan(1000).isEqualTo(changelog(paimons));
    assertThat(ours.manifests()).isEqualTo(paimons.manifests());
    assertThat(ours.rows()).isEqualTo(paimons.rows());
  }

  static Stream<Map<String, String>> indexedTables() {
    return Stream.of(
        Map.of(),
        Map.of("file-index.in-manifest-threshold", "1mb"),
        Map.of("primary-key", "k", "bucket", "1", "data-file.thin-mode", "true"),
        Map.of("primary-key", "k", "bucket", "1", "deletion-vectors.enabled", "true"),
        KEYED);
  }

  @ParameterizedTest
  @MethodSource("indexedTables")
  void indexesArePaimonsAndFiltersLoseNoRow(Map<String, String> options) throws Exception {
    List<Map<String, String>> all = List.of(INDEXES, options, Map.of("target-file-row-num", "400"));
    TestTable paimons = table(all);
    TestTable ours = table(all);
    List<GenericRow> rows = rows(1500, options.containsKey("rowkind.field"));
    paimons.writeStock(rows);
    ours.write(rows);

    assertThat(indexes(ours)).doesNotContain("").isEqualTo(indexes(paimons));
    PredicateBuilder where = new PredicateBuilder(ours.table.rowType());
    for (Predicate filter :
        List.of(
            where.equal(1, 7L),
            where.greaterThan(1, 40L),
            where.isNull(1),
            where.equal(2, BinaryString.fromString("text 11")),
            where.notEqual(2, BinaryString.fromString("text 11")),
            where.equal(4, BinaryString.fromString("+I")))) {
      assertThat(matches(ours, filter, true)).isNotEmpty().isEqualTo(matches(ours, filter, false));
    }
  }

  @Test
  void anAbandonedWriteLeavesNoIndexOrChangelogFile() throws Exception {
    TestTable home =
        table(
            List.of(
                KEYED,
                INDEXES,
                Map.of("changelog-producer", "input", "write-buffer-spillable", "false"),
                Map.of("write-buffer-size", "64kb", "page-size", "2kb")));
    try (ColumnarWriter writer = home.newWriter(false)) {
      home.feed(writer, rows(3000, true));
      assertThat(bucketFiles(home))
          .anyMatch(name -> name.endsWith(".index"))
          .anyMatch(name -> name.startsWith("changelog-"));
    }
    assertThat(bucketFiles(home)).isEmpty();
  }

  @Test
  void trackedRowsGetIdsAndTheirSnapshotsNumberInEveryFile() throws Exception {
    Map<String, String> tracking = Map.of("row-tracking.enabled", "true");
    TestTable paimons = table(List.of(tracking));
    TestTable ours = table(List.of(tracking, Map.of("target-file-row-num", "100")));
    for (int commit = 0; commit < 2; commit++) {
      paimons.writeStock(rows(250, false));
      ours.write(rows(250, false));
    }

    assertThat(ours.files()).hasSize(6);
    assertThat(tracked(ours)).hasSize(500).containsExactlyInAnyOrderElementsOf(tracked(paimons));
  }

  private TestTable table(List<Map<String, String>> options) throws Exception {
    Schema.Builder schema =
        Schema.newBuilder()
            .column("k", DataTypes.INT())
            .column("n", DataTypes.BIGINT())
            .column("text", DataTypes.STRING())
            .column("tags", DataTypes.MAP(DataTypes.STRING(), DataTypes.INT()))
            .column("op", DataTypes.STRING());
    options.forEach(schema::options);
    return new TestTable(dir, schema.option("num-sorted-run.compaction-trigger", "99").build());
  }

  private static List<GenericRow> rows(int count, boolean retracts) {
    RandomData random = new RandomData(count);
    List<GenericRow> rows = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      rows.add(
          GenericRow.of(
              random.below(1200),
              random.below(10) == 0 ? null : (long) random.below(50) - 5,
              BinaryString.fromString("text " + random.below(40)),
              i % 7 == 0
                  ? null
                  : new GenericMap(Map.of(BinaryString.fromString(i % 2 == 0 ? "a" : "b"), i)),
              BinaryString.fromString(retracts ? random.pick(OPS) : "+I")));
    }
    return rows;
  }

  /** Each changelog file's entry, codec and records. */
  private static List<String> changelog(TestTable home) throws IOException {
    KeyValueFileStore store = (KeyValueFileStore) home.table.store();
    List<String> lines = new ArrayList<>();
    for (ManifestEntry entry : store.newScan().withKind(ScanMode.CHANGELOG).plan().files()) {
      DataFileMeta file = entry.file();
      try (ParquetFileReader parquet = home.open(entry)) {
        lines.add(
            Arrays.asList(
                    file.fileName().startsWith("changelog-"),
                    file.rowCount(),
                    file.deleteRowCount(),
                    file.minSequenceNumber(),
                    file.maxSequenceNumber(),
                    file.valueStatsCols(),
                    file.valueStats().minValues().hashCode(),
                    file.extraFiles(),
                    file.embeddedIndex(),
                    parquet.getFileMetaData().getSchema(),
                    parquet.getRowGroups().get(0).getColumns().get(0).getCodec())
                .toString());
      }
      store
          .newReaderFactoryBuilder()
          .build(entry.partition(), entry.bucket(), DeletionVector.emptyFactory())
          .createRecordReader(file)
          .forEachRemaining(
              record ->
                  lines.add(
                      record.sequenceNumber()
                          + record.valueKind().shortString()
                          + TestTable.render(record.value(), home.table.rowType())));
    }
    return lines;
  }

  /** The bytes of each file's indexes, and where they are stored. */
  private static List<String> indexes(TestTable home) throws IOException {
    List<String> indexes = new ArrayList<>();
    for (ManifestEntry entry : home.files()) {
      byte[] embedded = entry.file().embeddedIndex();
      StringBuilder text = new StringBuilder(embedded == null ? "" : Arrays.toString(embedded));
      for (String name : entry.file().extraFiles()) {
        text.append(HexFormat.of().formatHex(Files.readAllBytes(bucket(home).resolve(name))));
      }
      indexes.add(text.toString());
    }
    return indexes.stream().sorted().toList();
  }

  private static List<String> matches(TestTable home, Predicate filter, boolean pushed)
      throws IOException {
    ReadBuilder read = home.table.newReadBuilder();
    if (pushed) {
      read.withFilter(filter);
    }
    List<String> rows = new ArrayList<>();
    read.newRead()
        .createReader(read.newScan().plan())
        .filter(filter::test)
        .forEachRemaining(row -> rows.add(TestTable.render(row, home.table.rowType())));
    return rows.stream().sorted().toList();
  }

  private static List<String> tracked(TestTable home) throws IOException {
    RowType type = SpecialFields.rowTypeWithRowTracking(home.table.rowType());
    ReadBuilder read = home.table.newReadBuilder().withReadType(type);
    List<String> rows = new ArrayList<>();
    read.newRead()
        .createReader(read.newScan().plan())
        .forEachRemaining(row -> rows.add(TestTable.render(row, type)));
    return rows;
  }

  private static Path bucket(TestTable home) {
    return Path.of(home.table.location().toUri().getPath(), "bucket-0");
  }

  private static List<String> bucketFiles(TestTable home) throws IOException {
    try (Stream<Path> files = Files.list(bucket(home))) {
      return files.map(file -> file.getFileName().toString()).toList();
    }
  }
}
