package dev.spillway.tests.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.TestTable;
import dev.spillway.tests.write.TableFiles;
import dev.spillway.tests.write.Twins;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.ScanMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Stock and Spillway take turns on a table that stores its changelog, beside a twin that stock has
 * alone.
 */
class StoredChangelogTest {
  private static final String LOOKUP = "'changelog-producer'='lookup'";
  private static final String FULL =
      "'changelog-producer'='full-compaction', 'full-compaction.delta-commits'='1'";
  private static final String VECTORS = ", 'deletion-vectors.enabled'='true'";
  private static final String SUM =
      ", 'merge-engine'='aggregation', 'fields.v.aggregate-function'='sum'";
  private static final List<String> TABLES =
      List.of(
          LOOKUP,
          LOOKUP + VECTORS + ", 'changelog-producer.row-deduplicate'='true'",
          LOOKUP + VECTORS + SUM,
          LOOKUP + ", 'merge-engine'='partial-update', 'fields.v.sequence-group'='s'",
          LOOKUP + ", 'merge-engine'='first-row'",
          FULL,
          FULL + SUM);
  private static final int TURNS = 5;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("spillway.seeds", TABLES.size()));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void eachTurnStoresStocksChangelog(int seed) throws IOException {
    String options = TABLES.get(seed % TABLES.size());
    var random = new Random(seed);
    Twins twins =
        Twins.create(
            "(k INT, v INT, s STRING) TBLPROPERTIES ('primary-key'='k', 'bucket'='2', "
                + options
                + ")");
    for (int turn = 0; turn < TURNS; turn++) {
      boolean ours = (turn + seed) % 2 == 0;
      twins.spillwaySession().conf().set("spark.spillway.write.enabled", ours);

      twins.sql(statement(random, 30 + 20 * turn, turn > 0 && !options.contains("merge-engine")));

      FileStoreTable table = twins.spillwayTable();
      assertThat(lastChangelog(table)).isEqualTo(lastChangelog(twins.stockTable()));
      assertThat(table.store().newScan().withKind(ScanMode.CHANGELOG).plan().files())
          .as("turn %d", turn)
          .isNotEmpty()
          .allMatch(file -> TableFiles.isSpillways(table, file) == ours);
    }
    twins.assertSame().assertSameHistory();
  }

  private static String statement(Random random, int keys, boolean mayDelete) {
    String rows =
        "SELECT int(id) k, pmod(hash(id, %d), 3) v, nullif(string(pmod(hash(%<d, id), 3)), '0') s FROM range(%2$d) WHERE pmod(hash(id, %1$d, 1), 3) = 0"
            .formatted(random.nextInt(1000), keys);
    return mayDelete && random.nextBoolean()
        ? "MERGE INTO $t t USING (%s) s ON t.k = s.k WHEN MATCHED AND s.v = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
            .formatted(rows)
        : "INSERT INTO $t " + rows;
  }

  /** By key, and in each key's stored order. */
  private static Map<Integer, List<String>> lastChangelog(FileStoreTable table) throws IOException {
    long last = table.latestSnapshot().orElseThrow().id();
    ReadBuilder read =
        table
            .copy(
                Map.of(
                    "incremental-between",
                    (last - 1) + "," + last,
                    "incremental-between-scan-mode",
                    "changelog"))
            .newReadBuilder();
    Map<Integer, List<String>> changes = new TreeMap<>();
    read.newRead()
        .createReader(read.newScan().plan())
        .forEachRemaining(
            row ->
                changes
                    .computeIfAbsent(row.getInt(0), key -> new ArrayList<>())
                    .add(row.getRowKind() + TestTable.render(row, table.rowType())));
    return changes;
  }
}
