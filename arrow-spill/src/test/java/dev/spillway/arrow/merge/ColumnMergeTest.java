package dev.spillway.arrow.merge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.record.RecordLayout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.mergetree.compact.ReducerMergeFunctionWrapper;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.IteratorRecordReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random functions over random records give what Paimon's merge function gives. */
class ColumnMergeTest {
  private static final int SEEDS = Integer.getInteger("spillway.seeds", 150);
  private static final List<String> ANY_TYPE =
      List.of("last_value", "last_non_null_value", "first_value", "first_non_null_value");
  private static final Set<String> RETRACTING = Set.of("last_value", "last_non_null_value", "sum");

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"aggregation", "partial-update"})
  void resultsArePaimons(String engine) throws Exception {
    for (int seed = 0; seed < SEEDS; seed++) {
      RandomData data = new RandomData(seed);
      boolean removes = data.below(3) == 0;
      Schema schema =
          engine.equals("aggregation") ? aggregation(data, removes) : partialUpdate(data, removes);
      FileStoreTable table = new TestTable(Files.createTempDirectory(directory, "t"), schema).table;
      List<List<KeyValue>> keys =
          records(data, table.rowType(), engine.equals("aggregation") || removes);
      MergeSemantics usual = MergeSemantics.ofRead(table, table.rowType());
      // Without removals, no key may need Paimon's function.
      MergeSemantics semantics =
          new MergeSemantics(
              usual.options(),
              usual.primaryKeys(),
              usual.engine(),
              removes ? usual.function() : null,
              false,
              false,
              false,
              usual.sums(),
              false);

      assertThat(inColumns(table, semantics, keys))
          .as("seed %d: %s", seed, schema)
          .isEqualTo(byPaimon(table, keys));
    }
  }

  @Test
  void aRetractionThatAFunctionCannotTakeIsPaimonsError() throws Exception {
    Schema schema =
        keyed("aggregation")
            .column("v", DataTypes.INT())
            .option("fields.v.aggregate-function", "max")
            .build();
    FileStoreTable table = new TestTable(directory, schema).table;
    List<KeyValue> key =
        Stream.of(RowKind.INSERT, RowKind.DELETE)
            .map(
                kind ->
                    new KeyValue()
                        .replace(GenericRow.of(1), kind.ordinal(), kind, GenericRow.of(1, 5)))
            .toList();

    assertThatThrownBy(
            () -> inColumns(table, MergeSemantics.ofRead(table, table.rowType()), List.of(key)))
        .hasMessageContaining("ignore-retract");
  }

  private static Schema.Builder keyed(String engine) {
    return Schema.newBuilder()
        .column("k", DataTypes.INT())
        .primaryKey("k")
        .option("bucket", "1")
        .option("merge-engine", engine);
  }

  private static Schema aggregation(RandomData data, boolean removes) {
    Schema.Builder schema =
        keyed("aggregation")
            .option("aggregation.remove-record-on-delete", Boolean.toString(removes));
    for (int i = 0; i < 8; i++) {
      DataType type = type(data);
      String function = function(data, type);
      boolean retracts = RETRACTING.contains(function);
      schema.column("c" + i, type);
      if (retracts || !removes) {
        schema.option("fields.c" + i + ".aggregate-function", function);
        schema.option(
            "fields.c" + i + ".ignore-retract",
            Boolean.toString(!removes && (!retracts || data.below(4) == 0)));
      }
    }
    return schema.build();
  }

  private static Schema partialUpdate(RandomData data, boolean removes) {
    Schema.Builder schema = keyed("partial-update").column("plain", type(data));
    int groups = data.below(3);
    schema.option(
        "partial-update.remove-record-on-delete", Boolean.toString(removes && groups == 0));
    for (int group = 0; group < groups; group++) {
      List<String> members = List.of("a" + group, "b" + group, "c" + group);
      for (String member : members) {
        DataType type = type(data);
        schema.column(member, type);
        if (data.below(3) > 0) {
          schema.option("fields." + member + ".aggregate-function", function(data, type));
          schema.option("fields." + member + ".ignore-retract", "true");
        }
      }
      schema
          .column("s" + group, DataTypes.BOOLEAN())
          .column("t" + group, data.pick(RandomData.PRIMITIVES));
      String fields = data.pick(List.of("s" + group, "t" + group, "s" + group + ",t" + group));
      schema.option("fields." + fields + ".sequence-group", String.join(",", members));
    }
    return schema.build();
  }

  private static DataType type(RandomData data) {
    return (data.below(5) == 0 ? data.type(2) : data.pick(RandomData.PRIMITIVES)).nullable();
  }

  private static String function(RandomData data, DataType type) {
    if (data.below(3) == 0 || type.is(DataTypeFamily.CONSTRUCTED)) {
      return data.pick(ANY_TYPE);
    } else if (type.is(DataTypeRoot.BOOLEAN)) {
      return data.pick(List.of("bool_and", "bool_or"));
    }
    return data.pick(
        type.is(DataTypeFamily.NUMERIC)
            ? List.of("sum", "sum", "sum", "product", "min", "max")
            : List.of("min", "max"));
  }

  private static List<List<KeyValue>> records(RandomData data, RowType type, boolean retractions) {
    List<List<KeyValue>> keys = new ArrayList<>();
    long sequence = 0;
    for (int key = 0; key < 60; key++) {
      List<KeyValue> records = new ArrayList<>();
      // Most of the middle keys have one record, and so move in a stretch of their own.
      for (GenericRow row :
          data.rows(type, key / 20 == 1 ? 1 : 1 + data.below(data.pick(List.of(3, 25))))) {
        row.setField(0, key);
        RowKind kind =
            retractions && data.below(4) == 0
                ? data.pick(List.of(RowKind.values()))
                : RowKind.INSERT;
        records.add(new KeyValue().replace(GenericRow.of(key), sequence++, kind, row));
      }
      keys.add(records);
    }
    return keys;
  }

  private static List<String> byPaimon(FileStoreTable table, List<List<KeyValue>> keys) {
    MergeSemantics semantics = MergeSemantics.ofRead(table, table.rowType());
    var function = new ReducerMergeFunctionWrapper(semantics.function());
    List<String> results = new ArrayList<>();
    for (List<KeyValue> records : keys) {
      function.reset();
      records.forEach(function::add);
      KeyValue result = function.getResult();
      results.add(
          text(
              result.sequenceNumber(),
              result.valueKind().toByteValue(),
              semantics.sums().hideOverflows(result.value()),
              table));
    }
    return results;
  }

  private static List<String> inColumns(
      FileStoreTable table, MergeSemantics semantics, List<List<KeyValue>> keys)
      throws IOException {
    List<String> results = new ArrayList<>();
    try (var allocator = new RootAllocator()) {
      RecordMerge merge = new RecordMerge(table, table.rowType(), semantics, allocator);
      RecordLayout layout = merge.layout();
      try (BatchSource merged =
          merge.merge(
              List.of(merge.run(new IteratorRecordReader<>(keys.iterator()), 0)), false, null)) {
        for (Batch batch = merged.next(); batch != null; batch = merged.next()) {
          for (int row = 0; row < batch.rows(); row++) {
            InternalRow values = PaimonValues.row(layout.values(batch), table.rowType(), row);
            results.add(
                text(
                    layout.sequences(batch).longAt(row),
                    layout.kinds(batch).intAt(row),
                    values,
                    table));
          }
        }
      }
    }
    return results;
  }

  private static String text(long sequence, int kind, InternalRow values, FileStoreTable table) {
    return sequence + " " + kind + " " + TestTable.render(values, table.rowType());
  }
}
