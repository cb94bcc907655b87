package dev.spillway.arrow.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.support.TableSupport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Primary-key tables: stock alone against stock and the columnar writer taking turns. */
class KeyedTwinsTest {
  private static final int SEEDS = Integer.getInteger("spillway.seeds", 20);
  private static final List<String> KINDS = List.of("+I", "+I", "+U", "+u", "-U", "-D");

  @TempDir Path dir;

  static IntStream seeds() {
    return IntStream.range(0, SEEDS);
  }

  static List<DataType> primitives() {
    return RandomData.PRIMITIVES;
  }

  @ParameterizedTest
  @MethodSource("primitives")
  void eachKeyTypeIsInStocksOrder(DataType type) throws Exception {
    for (List<String> key : List.of(List.of("a"), List.of("b", "a"))) {
      Schema.Builder schema =
          Schema.newBuilder()
              .column("a", type)
              .column("b", type)
              .column("v", DataTypes.INT())
              .primaryKey(key)
              .option("bucket", "2");
      RandomData random = new RandomData(1);
      List<Object> values = Stream.generate(() -> random.value(type.notNull())).limit(150).toList();
      assertSameFiles(
          schema,
          IntStream.range(0, 2000)
              .mapToObj(i -> GenericRow.of(random.pick(values), random.pick(values), i))
              .toList());
    }
  }

  @ParameterizedTest
  @MethodSource("primitives")
  void eachSequenceFieldTypePicksStocksRow(DataType type) throws Exception {
    for (String order : List.of("ascending", "descending")) {
      Schema.Builder schema =
          Schema.newBuilder()
              .column("k", DataTypes.INT())
              .column("s", type)
              .column("v", DataTypes.INT())
              .primaryKey("k")
              .option("bucket", "1")
              .option("sequence.field", "s")
              .option("sequence.field.sort-order", order);
      RandomData random = new RandomData(2);
      assertSameFiles(
          schema,
          IntStream.range(0, 2000)
              .mapToObj(i -> GenericRow.of(random.below(500), random.value(type), i))
              .toList());
    }
  }

  @Test
  void nullableKeysSortFirst() throws Exception {
    Schema.Builder schema =
        Schema.newBuilder()
            .column("a", DataTypes.INT())
            .column("b", DataTypes.STRING())
            .column("v", DataTypes.INT())
            .primaryKey("a", "b")
            .option("bucket", "2")
            .option("primary-key.nullable", "true");
    RandomData random = new RandomData(3);
    assertSameFiles(
        schema,
        IntStream.range(0, 2000)
            .mapToObj(
                i ->
                    GenericRow.of(
                        random.value(DataTypes.INT()), random.value(DataTypes.STRING()), i))
            .toList());
  }

  @Test
  void keysThatDifferOnlyAfterLongPrefixesSort() throws Exception {
    Schema.Builder schema =
        Schema.newBuilder()
            .column("k", DataTypes.STRING())
            .column("v", DataTypes.INT())
            .primaryKey("k")
            .option("bucket", "1");
    RandomData random = new RandomData(4);
    assertSameFiles(
        schema,
        IntStream.range(0, 2000)
            .mapToObj(
                i ->
                    GenericRow.of(
                        BinaryString.fromString("x".repeat(random.below(400)) + random.below(3)),
                        i))
            .toList());
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void takingTurnsGivesStocksTable(int seed) throws Exception {
    RandomData random = new RandomData(seed);
    Schema.Builder schema = engine(random, seed);
    TestTable stock = new TestTable(dir, schema.build());
    TestTable mixed = new TestTable(dir, schema.build());
    TestTable spilled =
        smallBuffer(
            schema.option("spill-compression", random.pick(List.of("zstd", "lz4", "lzo", "none"))));
    boolean retracts = schema.build().options().containsKey("rowkind.field");

    for (int commit = 0; commit < 5; commit++) {
      int keys = random.pick(List.of(3, 200, 5000));
      List<GenericRow> rows = new ArrayList<>();
      for (int i = random.pick(List.of(1, 40, 1500)); i > 0; i--) {
        rows.add(
            GenericRow.of(
                random.below(2),
                random.below(keys),
                random.below(5) == 0 ? null : (long) random.below(100),
                random.below(20),
                random.value(stock.table.rowType().getTypeAt(4)),
                BinaryString.fromString(retracts ? random.pick(KINDS) : "+I")));
      }
      stock.writeStock(rows);
      spilled.write(rows);
      if (commit % 2 == seed / 10 % 2) {
        mixed.write(rows);
      } else {
        mixed.writeStock(rows);
      }
      if (commit == 0) {
        assertThat(spilled.manifests()).isEqualTo(stock.manifests());
      }
      assertThat(unordered(mixed)).isEqualTo(unordered(stock));
    }
    assertThat(unordered(spilled)).isEqualTo(unordered(stock));

    stock.compactFully();
    mixed.compactFully();
    assertThat(mixed.rows()).isEqualTo(stock.rows());
  }

  /**
   * Compaction by size is off, since twins' file sizes differ and not every merge is associative.
   */
  private static Schema.Builder engine(RandomData random, int seed) {
    Schema.Builder schema =
        Schema.newBuilder()
            .column("p", DataTypes.INT())
            .column("k", DataTypes.INT())
            .column("n", DataTypes.BIGINT())
            .column("s", DataTypes.INT())
            .column("v", random.type(2).nullable())
            .column("op", DataTypes.STRING())
            .partitionKeys("p")
            .primaryKey("p", "k")
            .option("bucket", "2")
            .option("num-sorted-run.compaction-trigger", "100")
            .option("data-file.thin-mode", String.valueOf(random.below(2) == 0));
    switch (seed % 10) {
      case 0 -> schema.option("rowkind.field", "op");
      case 1 -> schema.option("rowkind.field", "op").option("sequence.field", "s,n");
      case 2 ->
          schema
              .option("rowkind.field", "op")
              .option("ignore-delete", "true")
              .option("deletion-vectors.enabled", "true");
      case 3 -> schema.option("merge-engine", "partial-update");
      case 4 ->
          schema
              .option("merge-engine", "partial-update")
              .option("fields.s.sequence-group", "n,v")
              .option("rowkind.field", "op");
      case 5 ->
          schema
              .option("merge-engine", "partial-update")
              .option("rowkind.field", "op")
              .option("ignore-update-before", "true")
              .option("partial-update.remove-record-on-delete", "true");
      case 6 ->
          schema
              .option("merge-engine", "aggregation")
              .option("fields.n.aggregate-function", "sum")
              .option("rowkind.field", "op");
      case 7 ->
          schema
              .option("merge-engine", "aggregation")
              .option("fields.n.aggregate-function", "first_value")
              .option("sequence.field", "s");
      case 8 -> schema.option("merge-engine", "first-row");
      default -> schema.option("changelog-producer", "lookup").option("rowkind.field", "op");
    }
    return schema;
  }

  /** A read follows the levels, which a forced compaction picks by the sizes of the files. */
  private static Map<String, List<String>> unordered(TestTable table) throws Exception {
    Map<String, List<String>> rows = table.rows();
    rows.values().forEach(Collections::sort);
    return rows;
  }

  private TestTable smallBuffer(Schema.Builder schema) throws Exception {
    return new TestTable(
        dir,
        schema
            .option("write-buffer-size", "32kb")
            .option("page-size", "1kb")
            .option("local-sort.max-num-file-handles", "4")
            .build());
  }

  private void assertSameFiles(Schema.Builder schema, List<GenericRow> rows) throws Exception {
    TestTable stock = new TestTable(dir, schema.build());
    TestTable ours = new TestTable(dir, schema.build());
    TestTable spilled = smallBuffer(schema);

    assertThat(TableSupport.reasons(ours.table)).as("why users would not get this path").isEmpty();
    stock.writeStock(rows);
    assertThat(ours.write(rows).spillCount()).isZero();
    assertThat(spilled.write(rows).spillCount()).isPositive();

    for (TestTable table : List.of(ours, spilled)) {
      assertThat(table.rows()).isEqualTo(stock.rows());
      assertThat(table.manifests()).isEqualTo(stock.manifests());
    }
  }
}
