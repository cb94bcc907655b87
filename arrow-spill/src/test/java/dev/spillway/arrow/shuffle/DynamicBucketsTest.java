package dev.spillway.arrow.shuffle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.HashIndexes;
import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.route.DynamicBuckets;
import dev.spillway.arrow.route.InputLayout;
import dev.spillway.arrow.write.ColumnarWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.index.IndexFileHandler;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The hash index keeps Paimon's invariants, whoever writes and with however many tasks. */
class DynamicBucketsTest {
  @TempDir Path root;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("spillway.seeds", 6));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void stockAndSpillwayTakeTurns(int seed) throws Exception {
    Random random = new Random(seed);
    List<String> variants =
        List.of(
            "write-buffer-size=256kb",
            "dynamic-bucket.max-buckets=3",
            "dynamic-bucket.initial-buckets=2",
            "dynamic-bucket.assigner-parallelism=5 dynamic-bucket.initial-buckets=3",
            "index-file-in-data-file-dir=true",
            "deletion-vectors.enabled=true");
    Schema.Builder schema = columns().partitionKeys("p");
    schema = seed % 2 == 0 ? schema.primaryKey("k", "p") : schema.primaryKey("s", "p", "k");
    schema.options(TestTable.options(variants.get(seed % variants.size())));
    TestTable ours =
        new TestTable(root, schema.option("dynamic-bucket.target-row-num", "150").build());
    Map<String, String> expected = new TreeMap<>();
    for (int round = 0; round < 5; round++) {
      List<GenericRow> rows = new ArrayList<>();
      List<GenericRow> input = new ArrayList<>();
      for (int i = random.nextInt(1200); i >= 0; i--) {
        long key = random.nextInt(200 + 150 * round);
        GenericRow row = row(key, random.nextInt(2), round * 10_000 + i);
        row.setRowKind(random.nextInt(5) == 0 ? RowKind.DELETE : RowKind.INSERT);
        rows.add(row);
        input.add(
            GenericRow.of(
                key,
                row.getField(1),
                row.getField(2),
                row.getField(3),
                row.getRowKind().toByteValue()));
        String text =
            "['%d', '%d', 'key %d', '%d']".formatted(key, row.getInt(1), key, row.getInt(3));
        expected.compute(
            key + "/" + row.getInt(1), (id, old) -> row.getRowKind().isAdd() ? text : null);
      }
      if (round == 1 + seed % 3) {
        ours.writeStock(rows);
      } else {
        var layout = new InputLayout(ours.table.rowType(), true, false);
        new ShuffledWrite(ours, layout, 1 + random.nextInt(5), 1 + random.nextInt(3))
            .commit(
                List.of(
                    input.subList(0, input.size() / 3),
                    input.subList(input.size() / 3, input.size())));
      }
      HashIndexes.assertSound(ours.table);
      assertThat(ours.sortedRows()).isEqualTo(expected.values().stream().sorted().toList());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "dynamic-bucket.target-row-num=400, 1, 3, 400",
    "dynamic-bucket.target-row-num=2000, 4, 4, 400",
    "dynamic-bucket.initial-buckets=2, 4, 2, 600",
    "dynamic-bucket.assigner-parallelism=5, 2, 5, 300",
    "dynamic-bucket.assigner-parallelism=5 dynamic-bucket.max-buckets=3, 4, 3, 400",
    "dynamic-bucket.target-row-num=10 dynamic-bucket.max-buckets=4, 2, 4, 300"
  })
  void theOptionsKeepTheirMeaning(String options, int tasks, int buckets, long largest)
      throws Exception {
    TestTable ours = keyed(options);
    new ShuffledWrite(ours, tasks).commit(List.of(rows(0, 500)));
    new ShuffledWrite(ours, tasks).commit(List.of(rows(250, 1000)));

    HashIndexes.assertSound(ours.table);
    Map<Integer, Long> sizes = HashIndexes.sizes(ours.table);
    assertThat(sizes.keySet())
        .containsExactlyElementsOf(IntStream.range(0, buckets).boxed().toList());
    assertThat(sizes.values()).allMatch(size -> size <= largest);
    assertThat(ours.sortedRows()).hasSize(1000);
  }

  @Test
  void knownKeysWriteNoIndexAndFullBucketsSpreadOverTheTasks() throws Exception {
    TestTable ours = keyed("dynamic-bucket.initial-buckets=1 dynamic-bucket.target-row-num=100");
    new ShuffledWrite(ours, 4).commit(List.of(rows(0, 400)));

    ShuffledWrite upsert = new ShuffledWrite(ours, 4);
    assertThat(upsert.shuffle(List.of(rows(0, 400)))).hasSize(4);
    assertThat(upsert.write(List.of(rows(0, 400))))
        .hasSize(4)
        .allMatch(it -> ((CommitMessageImpl) it).newFilesIncrement().newIndexFiles().isEmpty());
  }

  @Test
  void aTaskHoldsNoMoreOfTheIndexThanItsBufferAllows() throws Exception {
    TestTable ours = keyed("write-buffer-size=256kb write-only=true");
    int keys = 300_000;
    TestTable roomy = ours.with("write-buffer-size=64mb");
    roomy.write(rows(0, keys));
    assertThat(DynamicBuckets.sharesNeeded(roomy.table)).isOne();
    assertThat(DynamicBuckets.sharesNeeded(ours.table)).isEqualTo(keys / 8192 + 1);

    for (TestTable table : List.of(ours, roomy)) {
      try (ParcelPacker packer =
          new ShuffledWrite(table, 1).newPacker(ParcelPacker.Leg.TO_WRITERS)) {
        table.feed(packer, rows(0, 10));
        packer.flush();
        assertThat(table.memory.used > 6L * keys).isEqualTo(table == roomy);
        packer.spill();
        assertThat(table.memory.used).isLessThanOrEqualTo(1 << 20);
      }
    }
    ours.write(rows(keys - 3000, keys + 3000));
    assertThat(HashIndexes.sizes(ours.table)).isEqualTo(Map.of(0, keys + 3000L));
  }

  @ParameterizedTest
  @ValueSource(strings = {"dynamic-bucket.target-row-num=70000", "dynamic-bucket.max-buckets=2"})
  void newKeysBeyondTheBufferWaitOnDisk(String buckets) throws Exception {
    TestTable ours = keyed("write-buffer-size=256kb write-only=true " + buckets);
    int keys = 400_000;
    ours.write(rows(0, 100));
    List<GenericRow> input = new ArrayList<>(rows(0, keys));
    IntStream.range(0, keys / 100).forEach(i -> input.add(row(100L * i + 1, 0, 7)));
    long held;
    try (ColumnarWriter writer = ours.newWriter(new ShuffledWrite(ours, 1).routing)) {
      ours.feed(writer, input);
      held = ours.memory.used;
      ours.commit(writer.finish());
    }

    assertThat(held).as("less than the hashes alone would take").isLessThan(6L * keys);
    HashIndexes.assertSound(ours.table);
    List<String> rows = ours.sortedRows();
    assertThat(rows).hasSize(keys);
    assertThat(rows.stream().filter(row -> row.endsWith("'7']"))).hasSize(keys / 100);
    try (Stream<Path> files =
        Files.list(Path.of(ours.table.location().toUri().getPath(), "index"))) {
      assertThat(files).hasSize(HashIndexes.sizes(ours.table).size() + 1);
    }
  }

  @Test
  void aCutIndexFileFailsTheWrite() throws Exception {
    TestTable ours = keyed("write-only=true");
    ours.write(rows(0, 10));
    IndexFileHandler handler = ours.table.store().newIndexFileHandler();
    Files.write(
        Path.of(handler.filePath(handler.scanEntries().get(0)).toUri().getPath()), new byte[36]);
    assertThatThrownBy(() -> ours.write(rows(0, 10)))
        .hasMessageContaining("36 bytes instead of 40");
  }

  private TestTable keyed(String options) throws Exception {
    return new TestTable(
        root, columns().primaryKey("k").options(TestTable.options(options)).build());
  }

  private static Schema.Builder columns() {
    return Schema.newBuilder()
        .column("k", DataTypes.BIGINT())
        .column("p", DataTypes.INT())
        .column("s", DataTypes.STRING())
        .column("v", DataTypes.INT());
  }

  private static GenericRow row(long key, int partition, int value) {
    return GenericRow.of(key, partition, BinaryString.fromString("key " + key), value);
  }

  private static List<GenericRow> rows(int from, int to) {
    return IntStream.range(from, to).mapToObj(key -> row(key, 0, 0)).toList();
  }
}
