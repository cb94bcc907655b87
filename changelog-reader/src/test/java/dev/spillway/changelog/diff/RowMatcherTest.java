package dev.spillway.changelog.diff;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.TestTable.Pool;
import dev.spillway.changelog.records.ReadMemory;
import dev.spillway.changelog.records.RowEncoder;
import dev.spillway.changelog.records.RowSource;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows are {@code (value, id)}, and the pool grants nothing, so at most 2 MiB of them may wait. */
class RowMatcherTest {
  private static final int ROWS = 200_000;
  private static final RowType VALUE = RowType.of(DataTypes.BIGINT());
  private static final RowType STORED = RowType.of(DataTypes.BIGINT(), DataTypes.BIGINT());

  @TempDir Path directory;
  private final Pool pool = new Pool();
  private final Random random = new Random(1);
  private int files;

  @Test
  void aRewriteThatKeepsTheOrderNeverSpills() throws IOException {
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

  @ParameterizedTest
  @ValueSource(ints = {50_000, Integer.MAX_VALUE})
  void shuffledRowsCancelOnDisk(int distinct) throws IOException {
    List<InternalRow> gone = rows(random.longs(ROWS, 0, distinct));
    List<InternalRow> come = new ArrayList<>(gone.subList(1000, ROWS));
    come.addAll(rows(random.longs(2000, 0, distinct)));
    Collections.shuffle(come, random);
    assertThat(changes(gone, come, false)).isEqualTo(difference(gone, come));
    assertThat(files).isPositive();
  }

  @Test
  void shuffledRowsPairByIdOnDisk() throws IOException {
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
      throws IOException {
    pool.limit = 0;
    ReadMemory memory = new ReadMemory(pool);
    RowEquality values = new RowEquality(VALUE);
    var byValue =
        new RowMatcher.Rules(
            new RowHash(VALUE)::of,
            values::same,
            values::same,
            new RowEncoder(STORED, 0),
            memory,
            () -> directory.resolve("spool" + files++).toFile());
    var byId =
        new RowMatcher.Rules(
            row -> (int) row.getLong(1),
            (a, b) -> a.getLong(1) == b.getLong(1),
            values::same,
            byValue.encoder(),
            memory,
            byValue.disk());
    Map<String, Integer> changes = new HashMap<>();
    try (Diff diff = new RewriteDiff(source(gone), source(come), ids ? byId : null, byValue)) {
      boolean inserting = false;
      while (diff.next()) {
        assertThat(inserting && diff.before() != null).as("a retraction after an insert").isFalse();
        inserting = diff.before() == null;
        changes.merge(text(diff.before()) + ">" + text(diff.after()), 1, Integer::sum);
      }
    }
    assertThat(directory).isEmptyDirectory();
    return changes;
  }

  private static String text(InternalRow row) {
    return row == null ? "" : Long.toString(row.getLong(0));
  }

  private static RowSource source(List<InternalRow> rows) {
    Iterator<InternalRow> each = rows.iterator();
    return new RowSource() {
      @Override
      public InternalRow next() {
        return each.hasNext() ? each.next() : null;
      }

      @Override
      public void close() {}
    };
  }
}
