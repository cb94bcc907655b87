package dev.spillway.changelog.diff;

import static dev.spillway.changelog.HistoryTable.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.changelog.Change;
import dev.spillway.changelog.TestStream;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a change of columns or merge options means for a reader. */
class AlteredMergeTest extends FollowedTable {

  @ParameterizedTest
  @CsvSource({
    "ignore-delete, true",
    "sequence.field, ts",
    "fields.v.aggregate-function, max",
    "fields.v.ignore-retract, true"
  })
  void aChangedMergeOptionStopsARunningAndARestartedStream(String option, String value)
      throws Exception {
    create(SUM);
    commit(put(1, 1));
    table.alter(SchemaChange.setOption(option, value));

    assertThatThrownBy(stream::drain).hasMessageContaining("merge option '" + option + "'");
    stream.restart("");
    assertThatThrownBy(stream::drain).hasMessageContaining("merge option '" + option + "'");
    assertThatThrownBy(() -> TestStream.batch(table, "startingVersion=1"))
        .hasMessageContaining("merge option '" + option + "'");
    assertThat(new TestStream(table, "").brief()).containsExactly("+I(1,1)");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sequence.field=v",
        "merge-engine=aggregation fields.v.aggregate-function=max",
        "merge-engine=partial-update fields.v.sequence-group=s"
      })
  void aComparedColumnThatBecomesTextStopsARestartedStream(String options) throws Exception {
    create(options);
    commit(put(1, 10));
    commit(put(1, 9));
    table.alter(SchemaChange.updateColumnType("v", DataTypes.DECIMAL(30, 0)));
    stream.restart("");
    assertThat(stream.drain()).isEmpty();

    table.alter(SchemaChange.updateColumnType("v", DataTypes.STRING()));
    stream.restart("");
    assertThatThrownBy(stream::drain).hasMessageContaining("column 'v' decides how rows merge");
  }

  @Test
  void renamedAndNewColumnsKeepTheirMergeOptions() throws Exception {
    create(SUM);
    commit(put(1, 1));
    table.alter(SchemaChange.renameColumn("v", "total"));
    table.alter(
        SchemaChange.addColumn("most", DataTypes.INT()),
        SchemaChange.setOption("fields.most.aggregate-function", "max"));
    assertThat(commit(GenericRow.of(0, 1, 2L, null, 0L, 7))).containsExactly("-U(1,1)", "+U(1,3)");

    stream.restart("");
    table.write(GenericRow.of(0, 1, 0L, null, 0L, 9));
    assertThat(stream.drain())
        .extracting(Change::row)
        .containsExactly("0,1,3,null,0,7", "0,1,3,null,0,9");
  }

  @Test
  void aCompactionJobWithAStaleSchemaIsDiffed() throws Exception {
    create("");
    FileStoreTable stale = table.paimon();
    table.write(put(1, 1));
    table.alter(SchemaChange.addColumn("extra", DataTypes.INT()));
    table.write(GenericRow.of(0, 1, 1L, null, 0L, 7));
    stream = new TestStream(table, "scan.mode=latest");
    try (BatchTableWrite write = stale.newBatchWriteBuilder().newWrite()) {
      write.compact(BinaryRow.singleColumn(0), 0, true);
      table.commit(write.prepareCommit());
    }
    assertThat(stream.drain())
        .isNotEmpty()
        .isEqualTo(Change.between(3, table.rowsAt(2), table.rowsAt(3)));
  }

  @Test
  void aStructWhoseFieldsWereAllReplacedIsNullOnlyWhereItWasStoredSo() throws Exception {
    create("");
    table.alter(SchemaChange.addColumn("n", DataTypes.ROW(DataTypes.INT())));
    table.write(
        GenericRow.of(0, 1, 1L, null, 0L, GenericRow.of(7)),
        GenericRow.of(0, 2, 1L, null, 0L, null));
    replaceTheFieldOf("n");
    stream = new TestStream(table, "scan.mode=latest");

    table.write(
        GenericRow.of(0, 1, 2L, null, 0L, GenericRow.of(8)),
        GenericRow.of(0, 2, 2L, null, 0L, GenericRow.of(9)));

    assertThat(stream.drain())
        .extracting(Change::row)
        .containsExactly(
            "0,1,1,null,0,(null)", "0,1,2,null,0,(8)", "0,2,1,null,0,null", "0,2,2,null,0,(9)");
  }

  @ParameterizedTest
  @CsvSource({"n, (null)", "n.element, [(null)]", "n.value, {1=(null)}"})
  void paimonsCompactionOfSuchAStructIsDiffed(String path, String stored) throws Exception {
    DataType type = DataTypes.ROW(DataTypes.INT());
    Object value = GenericRow.of(7);
    if (path.equals("n.element")) {
      type = DataTypes.ARRAY(type);
      value = new GenericArray(new Object[] {value});
    } else if (path.equals("n.value")) {
      type = DataTypes.MAP(DataTypes.INT(), type);
      value = new GenericMap(Map.of(1, value));
    }
    create("");
    table.alter(SchemaChange.addColumn("n", type));
    table.write(GenericRow.of(0, 1, 1L, null, 0L, value));
    replaceTheFieldOf(path);
    table.write(GenericRow.of(0, 0, 1L, null, 0L, null), GenericRow.of(0, 2, 1L, null, 0L, null));
    stream = new TestStream(table, "scan.mode=latest");

    table.compact();

    assertThat(stream.drain())
        .extracting(Change::row)
        .containsExactly("0,1,1,null,0," + stored, "0,1,1,null,0,null");
  }

  private void replaceTheFieldOf(String struct) throws Exception {
    table.alter(
        SchemaChange.addColumn((struct + ".late").split("\\."), DataTypes.INT(), null, null));
    table.alter(SchemaChange.dropColumn((struct + ".f0").split("\\.")));
  }

  @Test
  void aDroppedColumnAsksForARestart() throws Exception {
    create("");
    commit(put(1, 1));
    table.alter(SchemaChange.dropColumn("s"));
    assertThatThrownBy(stream::drain).hasMessageContaining("column 's' was dropped");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anAggregationLeavesLookupOnlyFullyCompacted(boolean compacted) throws Exception {
    create(SUM + "changelog-producer=lookup");
    // Large enough that the next commit is not merged into it.
    table.commit(
        table.prepare(
            table.paimon(),
            IntStream.range(0, 20_000).mapToObj(k -> put(k, 31L * k * k)).toList(),
            0));
    stream = new TestStream(table, "scan.mode=latest");
    assertThat(commit(put(1, 1))).containsExactly("-U(1,31)", "+U(1,32)");
    if (compacted) {
      table.compact();
    }
    table.alter(SchemaChange.setOption("changelog-producer", "none"));
    table.write(put(1, 1));

    if (compacted) {
      assertThat(stream.brief()).containsExactly("-U(1,32)", "+U(1,33)");
    } else {
      assertThatThrownBy(stream::drain).hasMessageContaining("Compact the table fully");
    }
  }
}
