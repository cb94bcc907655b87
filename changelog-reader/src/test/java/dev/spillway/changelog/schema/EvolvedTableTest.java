package dev.spillway.changelog.schema;

import static dev.spillway.changelog.HistoryTable.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.TestTable;
import dev.spillway.changelog.Change;
import dev.spillway.changelog.HistoryTable;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TestStream;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeJsonParser;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes of the schema after which old files are read otherwise, or must not be read at all. */
class EvolvedTableTest {
  private static final String AGGREGATE = "merge-engine=aggregation fields.x.aggregate-function=";

  @TempDir Path directory;

  private static Schema.Builder keyAnd(DataType type) {
    return Schema.newBuilder()
        .column("p", DataTypes.INT())
        .column("k", DataTypes.INT())
        .column("x", type)
        .primaryKey("p", "k");
  }

  @ParameterizedTest
  @ValueSource(strings = {"deduplicate", "partial-update", "aggregation"})
  void aNewNestedFieldKeepsBothImagesOfAnOldUpdate(String engine) throws Exception {
    RowType struct = RowType.builder().field("a", DataTypes.INT()).build();
    Schema.Builder columns =
        keyAnd(struct)
            .column("l", DataTypes.ARRAY(struct))
            .column("m", DataTypes.MAP(DataTypes.INT(), struct));
    HistoryTable table = new HistoryTable(directory, columns, "merge-engine=" + engine);
    TestStream stream = new TestStream(table, "");
    for (int a = 1; a <= 2; a++) {
      GenericArray list = new GenericArray(new Object[] {GenericRow.of(a), GenericRow.of(-a)});
      table.write(
          GenericRow.of(0, 1, GenericRow.of(a), list, new GenericMap(Map.of(0, GenericRow.of(a)))));
    }
    for (String path : List.of("x.b", "l.element.b", "m.value.b")) {
      table.alter(SchemaChange.addColumn(path.split("\\."), DataTypes.INT(), null, null));
    }

    String first = "0,1,(1,null),[(1,null), (-1,null)],{0=(1,null)}";
    String second = "0,1,(2,null),[(2,null), (-2,null)],{0=(2,null)}";
    assertThat(TestStream.batch(table, "startingVersion=2"))
        .extracting(Change::row)
        .containsExactly(first, second);
    stream.restart("");
    assertThat(stream.drain()).extracting(Change::row).containsExactly(first, first, second);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "sequence.field=x | BIGINT | DOUBLE | false",
        "sequence.field=x | INT | FLOAT | false",
        "sequence.field=x | BIGINT | INT | false",
        "sequence.field=x | BIGINT | DECIMAL(18,0) | false",
        "sequence.field=x | DECIMAL(10,2) | DECIMAL(12,1) | false",
        "sequence.field=x | TIMESTAMP(6) | TIMESTAMP(3) | false",
        "sequence.field=x | TIMESTAMP(6) | DATE | false",
        "sequence.field=x | STRING | VARCHAR(3) | false",
        "sequence.field=x | INT | DOUBLE | true",
        "sequence.field=x | INT | BIGINT | true",
        "sequence.field=x | DECIMAL(10,2) | DECIMAL(13,3) | true",
        "sequence.field=x | TIMESTAMP(3) | TIMESTAMP(6) | true",
        AGGREGATE + "min | BIGINT | DOUBLE | false",
        AGGREGATE + "sum | FLOAT | DOUBLE | false",
        AGGREGATE + "sum | INT | BIGINT | true",
        AGGREGATE + "last_value | BIGINT | DOUBLE | true",
        "merge-engine=partial-update | BIGINT | DECIMAL(5,0) | false",
        "merge-engine=deduplicate | BIGINT | STRING | true",
      })
  void aStreamCrossesOnlyRetypesThatKeepTheMerge(
      String options, String from, String to, boolean safe) throws Exception {
    HistoryTable table =
        new HistoryTable(
            directory, keyAnd(DataTypeJsonParser.parseAtomicTypeSQLString(from)), options);
    TestStream stream = new TestStream(table, "");
    table.alter(
        SchemaChange.updateColumnType("x", DataTypeJsonParser.parseAtomicTypeSQLString(to)));
    table.write(GenericRow.of(0, 1, null));
    stream.restart("");
    if (safe) {
      assertThat(stream.brief()).containsExactly("+I(1,null)");
    } else {
      assertThatThrownBy(stream::drain).hasMessageContaining("column 'x' decides how rows merge");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"bucket-key=k", "bucket-key=p bucket-function.type=mod", "bucket=-1"})
  void aReplacementThatMovesKeysBetweenBucketsChangesNothingNet(String layout) throws Exception {
    HistoryTable table =
        new HistoryTable(directory, keyAnd(DataTypes.INT()), "bucket=4 bucket-key=p");
    List<GenericRow> rows =
        IntStream.range(0, 8).mapToObj(i -> GenericRow.of(i, 7 - i, 0)).toList();
    table.overwrite(Map.of(), rows, 0);
    table.replace(keyAnd(DataTypes.INT()).options(TestTable.options("bucket=4 " + layout)).build());
    table.overwrite(Map.of(), rows, 0);

    // The helper fails if one key's changes come from two tasks.
    assertThat(TestStream.batch(table, "startingVersion=2")).hasSize(16);
    assertThat(TestStream.batch(table, "startingVersion=2 deduplicationMode=netChanges")).isEmpty();
    SourceTable source = table.open("startingVersion=1 endingVersion=1");
    PredicateBuilder is = new PredicateBuilder(source.schema().logicalRowType());
    for (int p = 0; p < 8; p++) {
      SplitFilter filter = SplitFilter.of(source, List.of(is.equal(0, p), is.equal(1, 7 - p)));
      var splits = BatchRange.fromOptions(source, TestStream.UTC).plan(filter);
      int key = p;
      assertThat(splits)
          .as("an old file is not pruned by the new buckets")
          .anyMatch(
              split ->
                  split.steps().get(0).added().stream()
                      .anyMatch(
                          file ->
                              file.meta().minKey().getInt(0) <= key
                                  && key <= file.meta().maxKey().getInt(0)));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void vectorsAreSwitchedOnOnlyAfterAFullCompaction(boolean compacted) throws Exception {
    HistoryTable table = new HistoryTable(directory, "deletion-vectors.modifiable=true");
    TestStream stream = new TestStream(table, "");
    table.write(put(1, 1));
    if (compacted) {
      table.compact();
    }
    assertThat(stream.brief()).containsExactly("+I(1,1)");
    table.alter(SchemaChange.setOption("deletion-vectors.enabled", "true"));
    table.write(put(1, 2));
    if (compacted) {
      assertThat(stream.brief()).containsExactly("-U(1,1)", "+U(1,2)");
    } else {
      assertThatThrownBy(stream::drain).hasMessageContaining("was switched between snapshots");
    }
  }

  @Test
  void aTableThatShowsAKeyTwiceIsRefusedUntilItIsCompacted() throws Exception {
    HistoryTable table =
        new HistoryTable(directory, "deletion-vectors.modifiable=true force-lookup=true");
    // Large enough that the next commit is not merged into it.
    table.write(
        IntStream.range(0, 5000).mapToObj(k -> put(k, 31L * k * k)).toArray(GenericRow[]::new));
    table.write(put(1, 2));
    table.alter(SchemaChange.setOption("deletion-vectors.enabled", "true"));
    table.write(put(-1, 0));
    assertThat(table.read(table.latest(), table.paimon().rowType())).hasSize(5002);

    assertThatThrownBy(new TestStream(table, "")::drain).hasMessageContaining("one key twice");
    table.compact();
    assertThat(new TestStream(table, "").drain()).hasSize(5001);
  }
}
