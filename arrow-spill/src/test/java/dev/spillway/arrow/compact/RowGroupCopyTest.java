package dev.spillway.arrow.compact;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.TestTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An append compaction keeps the large row groups that it would write the same again. */
class RowGroupCopyTest {
  private static final int LARGE = 6000;
  private static final int SMALL = 10;

  @TempDir Path dir;

  @ParameterizedTest
  @CsvSource({
    "file.compression=zstd, 0.0, true",
    "file.compression=snappy, 0.0, false",
    "file.compression=zstd, NaN, false",
    "file-index.bitmap.columns=k, 0.0, false"
  })
  void theResultIsPaimons(String option, double oddValue, boolean copies) throws Exception {
    TestTable home =
        new TestTable(
            dir,
            Schema.newBuilder()
                .column("k", DataTypes.INT())
                .column("x", DataTypes.DOUBLE())
                .column("s", DataTypes.STRING())
                .options(
                    TestTable.options("bucket=1 bucket-key=k parquet.page.row.count.limit=500"))
                .build());
    int next = 0;
    for (int rows : List.of(SMALL, LARGE, SMALL, SMALL, LARGE)) {
      Compactions.write(
          home.table,
          IntStream.range(next, next + rows)
              .mapToObj(
                  k ->
                      GenericRow.of(
                          k,
                          k % 100 == 50 ? oddValue : k + 1.0,
                          k % 7 == 0 ? null : BinaryString.fromString("s" + k % 9)))
              .toList());
      next += rows;
    }
    TestTable compacting = home.with(option + " file.block-size=40kb");

    CommitMessageImpl ours = Compactions.inColumns(home, compacting.table, true);

    assertThat(Compactions.describe(compacting.table, ours, false))
        .isEqualTo(
            Compactions.describe(
                compacting.table, Compactions.byPaimon(home, compacting.table, true), false));
    home.commit(List.of(ours));
    try (ParquetFileReader file = home.open(home.files().get(0))) {
      List<Integer> groups =
          file.getFooter().getBlocks().stream().map(it -> (int) it.getRowCount()).toList();
      assertThat(groups.equals(List.of(SMALL, LARGE, 2 * SMALL, LARGE)))
          .as("%s", groups)
          .isEqualTo(copies);
    }
    assertThat(readByPageIndex(home, 11_000)).contains(11_000).hasSizeLessThanOrEqualTo(500);
  }

  private static List<Integer> readByPageIndex(TestTable home, int key) throws IOException {
    ReadBuilder read =
        home.table
            .newReadBuilder()
            .withFilter(new PredicateBuilder(home.table.rowType()).equal(0, key));
    List<Integer> keys = new ArrayList<>();
    read.newRead()
        .createReader(read.newScan().plan())
        .forEachRemaining(row -> keys.add(row.getInt(0)));
    return keys;
  }
}
