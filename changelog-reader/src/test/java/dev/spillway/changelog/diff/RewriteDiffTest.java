package dev.spillway.changelog.diff;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.merge.ChangeBatch;
import dev.spillway.arrow.task.SpillDisk;
import dev.spillway.changelog.HistoryTable;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.cache.LookupCache;
import dev.spillway.changelog.cache.TaskRead;
import dev.spillway.changelog.cache.TaskScope;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Rows are {@code (value, id)}, and the pool grants nothing, so all but 1 MiB of the rest spills.
 */
class RewriteDiffTest {
  private static final int ROWS = 200_000;

  private static final RowType STORED = RowType.of(DataTypes.BIGINT(), DataTypes.BIGINT());

  @TempDir Path directory;

  private final Random random = new Random(1);
  private int files;

  @Test
  void aRewriteThatKeepsTheOrderNeverSpills() throws Exception {
    List<InternalRow> gone = rows(LongStream.range(0, ROWS));
    List<InternalRow> come = new ArrayList<>();
    for (InternalRow row : gone) {
      int fate = random.nextInt(1000);
      if (fate == 0) {
        come.add(GenericRow.of(-1L - come.size(), 0L));
      }
      if (fate != 1) {
        come.add(row);
      }
    }
    assertThat(changes(gone, come, false)).isEqualTo(difference(gone, come));
    assertThat(files).isZero();
  }

  @Test
  void aRewriteGetsBackInStepAfterALongDelete() throws Exception {
    List<InternalRow> gone = rows(LongStream.range(0, ROWS));
    List<InternalRow> come = new ArrayList<>(gone);
    come.subList(1000, 21_000).clear();

    assertThat(changes(gone, come, false)).isEqualTo(difference(gone, come));
    assertThat(files).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {50_000, Integer.MAX_VALUE})
  void shuffledRowsCancelOnDisk(int distinct) throws Exception {
    List<InternalRow> gone = rows(random.longs(ROWS, 0, distinct));
    List<InternalRow> come = new ArrayList<>(gone.subList(1000, ROWS));
    come.addAll(rows(random.longs(2000, 0, distinct)));
    Collections.shuffle(come, random);
    assertThat(changes(gone, come, false)).isEqualTo(difference(gone, come));
    assertThat(files).isPositive();
  }

  @Test
  void shuffledRowsPairByIdOnDisk() throws Exception {
    List<InternalRow> gone = rows(LongStream.range(0, ROWS));
    List<InternalRow> come = new ArrayList<>(gone);
    come.set(5, GenericRow.of(6L, 5L));
    come.set(6, GenericRow.of(5L, 6L));
    come.set(7, GenericRow.of(7L, -7L));
    come.remove(8);
    Collections.shuffle(come, random);
    assertThat(changes(gone, come, true)).isEqualTo(Map.of("5>6", 1, "6>5", 1, "8>", 1));
    assertThat(files).isPositive();
  }

  private static List<InternalRow> rows(LongStream values) {
    return values.<InternalRow>mapToObj(value -> GenericRow.of(value, value)).toList();
  }

  private static Map<String, Integer> difference(List<InternalRow> gone, List<InternalRow> come) {
    Map<Long, Integer> balance = new HashMap<>();
    gone.forEach(row -> balance.merge(row.getLong(0), -1, Integer::sum));
    come.forEach(row -> balance.merge(row.getLong(0), 1, Integer::sum));
    balance.values().removeIf(count -> count == 0);
    Map<String, Integer> changes = new HashMap<>();
    balance.forEach(
        (value, count) -> changes.put(count < 0 ? value + ">" : ">" + value, Math.abs(count)));
    return changes;
  }

  /** Counts each change, written as {@code before>after}. */
  private Map<String, Integer> changes(List<InternalRow> gone, List<InternalRow> come, boolean ids)
      throws Exception {
    HistoryTable table =
        new HistoryTable(
            directory, Schema.newBuilder().column("value", DataTypes.BIGINT()), "bucket=-1");
    table.memory.limit = 0;
    SpillDisk disk = () -> table.local.resolve("spill" + files++).toFile();
    SourceTable source = table.open("");
    Map<String, Integer> changes = new HashMap<>();
    try (var task =
            new TaskRead(
                source, new TaskScope(new LookupCache(), disk, false, table.memory, null));
        var batch =
            new ChangeBatch(source.schema().logicalRowType(), new int[] {0}, task.allocator);
        var diff =
            new RewriteDiff(
                source(gone, task), gone.size(), source(come, task), come.size(), ids, task)) {
      boolean inserting = false;
      for (; diff.next(batch); batch.reset(EnumSet.allOf(RowKind.class))) {
        FixedColumn values = (FixedColumn) batch.values().column(0);
        for (int row = 0; row < batch.rows(); row++) {
          assertThat(inserting && batch.kind(row).isRetract())
              .as("a retraction after an insert")
              .isFalse();
          inserting = batch.kind(row) == RowKind.INSERT;
          String change =
              switch (batch.kind(row)) {
                case INSERT -> ">" + values.longAt(row);
                case DELETE -> values.longAt(row) + ">";
                case UPDATE_BEFORE, UPDATE_AFTER -> values.longAt(row) + ">" + values.longAt(++row);
              };
          changes.merge(change, 1, Integer::sum);
        }
      }
    }
    assertThat(table.local).isEmptyDirectory();
    return changes;
  }

  private BatchSource source(List<InternalRow> rows, TaskRead task) {
    Iterator<InternalRow> each = rows.iterator();
    Batch batch = Batch.of(STORED.getFieldTypes(), task.allocator);
    return new BatchSource() {
      @Override
      public Batch next() {
        batch.reset(Long.MAX_VALUE);
        for (int left = 1 + random.nextInt(4096); left > 0 && each.hasNext(); left--) {
          PaimonValues.appendRow(batch.columns(), STORED, each.next());
        }
        return batch.rows() == 0 ? null : batch;
      }

      @Override
      public void close() {
        batch.close();
      }
    };
  }
}
