package dev.spillway.arrow.shuffle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.route.InputLayout;
import dev.spillway.arrow.route.Routing;
import dev.spillway.arrow.task.MemoryPool;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What parcels carry from the map side to the writers: slots, kinds and the order of changes. */
class ParcelsTest {
  @TempDir Path root;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rowsReachStocksSlotsInTheirOrder(boolean keyed) throws Exception {
    Schema.Builder schema = columns().partitionKeys("p").option("bucket", "3");
    Schema built = (keyed ? schema.primaryKey("k", "p") : schema.option("bucket-key", "k")).build();
    Random random = new Random(1);
    List<GenericRow> rows =
        IntStream.range(0, 3000)
            .mapToObj(i -> GenericRow.of(random.nextInt(200), partition(random), (long) i))
            .toList();
    TestTable stock = new TestTable(root, built);
    TestTable ours = new TestTable(root, built);

    stock.writeStock(rows);
    new ShuffledWrite(ours, 4).commit(List.of(rows.subList(0, 1700), rows.subList(1700, 3000)));

    assertThat(ours.rows()).hasSize(15).isEqualTo(stock.rows());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "bucket=2",
        "bucket=-1",
        "bucket=1 write-buffer-spillable=false write-buffer-size=256kb",
        "bucket=2 sequence.field=v sequence.field.sort-order=descending",
        "bucket=2 ignore-update-before=true",
        "bucket=-1 merge-engine=partial-update partial-update.remove-record-on-delete=true"
            + " ignore-update-before=true",
        "bucket=2 merge-engine=aggregation fields.v.aggregate-function=sum",
        "bucket=-1 merge-engine=first-row ignore-delete=true"
      })
  void changesApplyInTheirOrderFromAnyTask(String options) throws Exception {
    Map<String, String> settings = TestTable.options(options);
    TestTable ours = new TestTable(root, columns().primaryKey("k").options(settings).build());
    settings.put("bucket", "1");
    settings.remove("write-buffer-size");
    TestTable stock = new TestTable(root, columns().primaryKey("k").options(settings).build());
    Random random = new Random(2);
    List<GenericRow> inOrder = new ArrayList<>();
    List<GenericRow> input = new ArrayList<>();
    for (long order = -4000; order < 4000; order++) {
      RowKind kind = RowKind.fromByteValue((byte) random.nextInt(4));
      GenericRow row =
          GenericRow.ofKind(kind, random.nextInt(300), partition(random), (long) random.nextInt(3));
      inOrder.add(row);
      input.add(
          GenericRow.of(
              row.getField(0), row.getField(1), row.getField(2), kind.toByteValue(), order));
    }
    Collections.shuffle(input, random);

    stock.writeStock(inOrder);
    new ShuffledWrite(ours, new InputLayout(ours.table.rowType(), true, true), 3, 1)
        .commit(List.of(input.subList(0, 3000), input.subList(3000, 8000)));

    assertThat(ours.sortedRows()).isNotEmpty().isEqualTo(stock.sortedRows());
  }

  @Test
  void changesOfOneOrderApplyAsTheyArrive() throws Exception {
    TestTable ours = new TestTable(root, columns().primaryKey("k").option("bucket", "1").build());
    new ShuffledWrite(ours, new InputLayout(ours.table.rowType(), false, true), 1, 1)
        .commit(
            List.of(
                List.of(
                    GenericRow.of(1, null, 10L, 7L),
                    GenericRow.of(1, null, 11L, 7L),
                    GenericRow.of(1, null, 12L, 6L))));
    assertThat(ours.sortedRows()).containsExactly("['1', null, '11']");
  }

  @ParameterizedTest
  @CsvSource({
    "4, holds 4",
    "-1, holds -1",
    ", holds null",
    "3, RowKind DELETE",
    "1, UPDATE_BEFORE"
  })
  void anAppendTableRefusesBadKindsAndRetractions(Byte kind, String error) throws Exception {
    TestTable ours = new TestTable(root, columns().build());
    var write = new ShuffledWrite(ours, new InputLayout(ours.table.rowType(), true, false), 1, 1);
    assertThatThrownBy(() -> write.commit(List.of(List.of(GenericRow.of(1, null, 1L, kind)))))
        .isInstanceOf(SpillwayException.class)
        .hasMessageContaining(error);
    assertThat(ours.memory.used).isZero();
  }

  @Test
  void aPackerChargesItsBatchAndItsParcels() throws Exception {
    TestTable ours = new TestTable(root, columns().primaryKey("k").option("bucket", "2").build());
    try (ParcelPacker packer = new ShuffledWrite(ours, 2).newPacker(ParcelPacker.Leg.TO_WRITERS)) {
      for (int key = 0; key < 50_000; key++) {
        PaimonValues.appendRow(
            packer.input().columns(), ours.table.rowType(), GenericRow.of(key, null, 0L));
      }
      long batch = packer.input().retainedBytes();
      packer.flush();
      long parcels = 0;
      while (packer.hasParcel()) {
        parcels += packer.takeParcel().parcel().bytes();
      }
      assertThat(ours.memory.used).isGreaterThan(batch + parcels + 8 * 50_000);
    }
    assertThat(ours.memory.used).isZero();
  }

  @Test
  void aPackerThatIsAskedToSpillByItsOwnRequestKeepsItsAccountRight() throws Exception {
    TestTable ours = new TestTable(root, columns().primaryKey("k").build());
    List<GenericRow> rows =
        IntStream.range(0, 400_000).mapToObj(key -> GenericRow.of(key, null, 0L)).toList();
    ours.write(rows);
    List<ParcelPacker> asked = new ArrayList<>();
    MemoryPool likeSparks =
        new MemoryPool() {
          @Override
          public long acquire(long bytes) {
            asked.forEach(ParcelPacker::spill);
            return ours.memory.acquire(bytes);
          }

          @Override
          public void release(long bytes) {
            ours.memory.release(bytes);
          }
        };
    Routing routing = Routing.ofOneTask(ours.table, false);
    try (var packer =
        new ParcelPacker(ours.table, routing, ParcelPacker.Leg.TO_WRITERS, 1, likeSparks)) {
      asked.add(packer);
      for (int count : List.of(1, 30_000)) {
        ours.feed(packer, rows.subList(0, count));
        packer.flush();
      }
      assertThat(ours.memory.used).isGreaterThan(8L * rows.size());
    }
    assertThat(ours.memory.used).isZero();
  }

  private static Schema.Builder columns() {
    return Schema.newBuilder()
        .column("k", DataTypes.INT())
        .column("p", DataTypes.STRING())
        .column("v", DataTypes.BIGINT());
  }

  private static BinaryString partition(Random random) {
    return BinaryString.fromString("a partition ".repeat(random.nextInt(5)) + "x");
  }
}
