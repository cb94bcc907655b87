package dev.spillway.arrow.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.PaimonValues;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The columnar merge of a split gives the rows of stock's, in the same order. */
class MergedSplitTest {
  private static final List<Map<String, String>> ENGINES =
      List.of(
          Map.of(),
          Map.of("sequence.field", "n", "target-file-size", "8kb"),
          Map.of("merge-engine", "partial-update", "ignore-delete", "true"),
          Map.of(
              "merge-engine",
              "aggregation",
              "aggregation.remove-record-on-delete",
              "true",
              "fields.n.aggregate-function",
              "max"),
          Map.of("sequence.snapshot-ordering", "true"));

  @TempDir Path root;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("spillway.seeds", 2 * ENGINES.size()));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void randomRunsMergeAsInStock(int seed) throws Exception {
    RandomData random = new RandomData(seed);
    TestTable twin =
        new TestTable(
            root,
            Schema.newBuilder()
                .column("k", DataTypes.INT().notNull())
                .column("n", DataTypes.BIGINT())
                .column("a", random.type(2).nullable())
                .column("b", random.type(0).nullable())
                .primaryKey("k")
                .option("bucket", "1")
                .option("write-only", "true")
                .options(ENGINES.get(seed % ENGINES.size()))
                .build());
    FileStoreTable table = twin.table;
    for (int commit = 0; commit < 3; commit++) {
      List<GenericRow> rows = random.rows(table.rowType(), commit == 0 ? 4000 : 500);
      for (GenericRow row : rows) {
        row.setField(0, random.below(5000));
        row.setRowKind(commit == 2 && random.below(4) == 0 ? RowKind.DELETE : RowKind.INSERT);
      }
      twin.writeStock(rows);
    }

    RowType type =
        table
            .rowType()
            .project(
                random.pick(
                    List.of(
                        List.of("b", "a"),
                        List.of("k", "n", "a", "b"),
                        List.of("a"),
                        List.of("k"))));
    ReadBuilder read = table.newReadBuilder().withReadType(type);
    DataSplit split = (DataSplit) read.newScan().plan().splits().get(0);
    try (var allocator = new RootAllocator()) {
      assertThat(
              rows(
                  MergedSplit.open(
                          table,
                          split,
                          type,
                          List.of(),
                          null,
                          new ReadContext(allocator, new TestTable.Pool()))
                      .orElseThrow(),
                  type))
          .isNotEmpty()
          .isEqualTo(stockRows(read, split));
    }
  }

  private static List<String> stockRows(ReadBuilder read, Split split) throws IOException {
    List<String> rows = new ArrayList<>();
    read.newRead()
        .createReader(split)
        .forEachRemaining(row -> rows.add(TestTable.render(row, read.readType())));
    return rows;
  }

  private static List<String> rows(BatchSource source, RowType type) throws IOException {
    List<String> rows = new ArrayList<>();
    try (source) {
      for (Batch batch = source.next(); batch != null; batch = source.next()) {
        for (int row = 0; row < batch.rows(); row++) {
          rows.add(TestTable.render(PaimonValues.row(batch.columns(), type, row), type));
        }
      }
    }
    return rows;
  }

  @Test
  void aKeyWithNoColumnarFormIsLeftToStock() throws Exception {
    TestTable twin = keyedBy(DataTypes.TIME());
    twin.writeStock(List.of(GenericRow.of(1, 1)));
    twin.writeStock(List.of(GenericRow.of(1, 2)));

    assertThat(open(twin.table)).isEmpty();
  }

  @Test
  void recordsThatMayTieAreLeftToStock() throws Exception {
    FileStoreTable table = keyedBy(DataTypes.INT()).table;
    List<CommitMessage> concurrent = new ArrayList<>();
    for (int value = 0; value < 2; value++) {
      try (var write = table.newBatchWriteBuilder().newWrite()) {
        write.write(GenericRow.of(1, value));
        concurrent.addAll(write.prepareCommit());
      }
    }
    try (var commit = table.newBatchWriteBuilder().newCommit()) {
      commit.commit(concurrent);
    }

    assertThat(open(table)).isEmpty();
  }

  private TestTable keyedBy(DataType key) throws Exception {
    return new TestTable(
        root,
        Schema.newBuilder()
            .column("k", key.notNull())
            .column("v", DataTypes.INT())
            .primaryKey("k")
            .option("bucket", "1")
            .option("write-only", "true")
            .build());
  }

  private static Optional<BatchSource> open(FileStoreTable table) {
    DataSplit split = (DataSplit) table.newReadBuilder().newScan().plan().splits().get(0);
    assertThat(split.rawConvertible()).isFalse();
    try (var allocator = new RootAllocator()) {
      return MergedSplit.open(
          table,
          split,
          table.rowType().project("v"),
          List.of(),
          null,
          new ReadContext(allocator, new TestTable.Pool()));
    }
  }
}
