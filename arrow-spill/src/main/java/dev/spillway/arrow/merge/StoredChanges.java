package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.record.RecordOrder;
import dev.spillway.arrow.record.ValueEquality;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.ChangelogProducer;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A compaction's records, and beside them the changelog that the producers {@code lookup} and
 * {@code full-compaction} store. A key's row before is its record in a <em>reported</em> level,
 * whose changes an earlier compaction has stored: any above 0 for the first, the top one for the
 * second.
 */
public final class StoredChanges implements KeyedRecords {
  private static final int NONE = KeyReducer.NONE;
  private static final int UNCHANGED = -2;
  private static final long KEPT_BYTES = 16 << 20;

  private final RecordLayout layout;
  private final KeyGroups groups;
  private final KeyReducer reducer;
  private final CoreOptions options;
  private final int firstReportedLevel;
  private final boolean dropRetractions;
  private final BatchConsumer changelog;
  private final boolean ignoresOldRows;
  private final boolean ignoresDeletes;
  private final boolean keepsFirstRows;
  private final int[] compared;
  private final ValueEquality equality;
  private final Batch changes;
  private final Batch kept;
  // For each key: one of its rows, and the row before, NONE or UNCHANGED.
  private int[] firsts = new int[0];
  private int[] befores = new int[0];
  // The keys that have a row both before and after.
  private int[] olds = new int[0];
  private int[] news = new int[0];
  private boolean[] differs = new boolean[0];
  private int[] chosen = new int[0];
  private int chosenCount;

  /** Where the changes go, in key order and in a data file's columns. */
  public record Target(BatchConsumer changelog, int topLevel) {}

  StoredChanges(
      RecordLayout layout,
      KeyGroups groups,
      MergeSemantics rule,
      boolean dropRetractions,
      Target target,
      BufferAllocator allocator) {
    this.layout = layout;
    this.groups = groups;
    this.reducer = new KeyReducer(layout, rule, false, allocator);
    this.options = rule.options();
    this.firstReportedLevel =
        options.changelogProducer() == ChangelogProducer.LOOKUP ? 1 : target.topLevel();
    this.dropRetractions = dropRetractions;
    this.changelog = target.changelog();
    this.ignoresOldRows = options.changelogProducerIgnoreUpdateBefore();
    this.ignoresDeletes = options.changelogProducerIgnoreDelete();
    this.keepsFirstRows = rule.engine() == CoreOptions.MergeEngine.FIRST_ROW;
    RowType values = layout.valueType();
    List<String> ignored = options.changelogRowDeduplicateIgnoreFields();
    this.compared =
        IntStream.range(0, values.getFieldCount())
            .filter(i -> !ignored.contains(values.getFieldNames().get(i)))
            .toArray();
    this.equality = new ValueEquality(values.project(compared));
    this.changes = layout.newStoredBatch(allocator);
    this.kept = layout.newStoredBatch(allocator);
  }

  @Override
  public @Nullable Batch next() throws IOException {
    Batch records = reducer.records();
    while (groups.next()) {
      records.reset(KEPT_BYTES);
      int keys = findRowsBefore();
      reducer.add(groups.block(), groups.rows(), groups.count(), false);
      if (records.rows() < keys) {
        forgetKeysWithoutResult(records, keys);
      }
      writeChanges(records);
      Batch result = dropRetractions ? withoutRetractions(records) : records;
      if (result.rows() > 0) {
        return result;
      }
    }
    return null;
  }

  @Override
  public long retainedBytes() {
    return groups.retainedBytes() + 7L * Integer.BYTES * befores.length;
  }

  @Override
  public void close() throws IOException {
    changes.close();
    kept.close();
    reducer.close();
    groups.close();
  }

  /** Returns the count of the block's keys. */
  private int findRowsBefore() {
    reserve(groups.count());
    FixedColumn levels = layout.levels(groups.block());
    int[] rows = groups.rows();
    int keys = 0;
    for (int start = 0, end; start < groups.count(); start = end, keys++) {
      end = groups.endOfKey(start);
      int before = NONE;
      boolean isNew = false;
      for (int i = start; i < end; i++) {
        int level = levels.intAt(rows[i]);
        if (level < firstReportedLevel) {
          isNew = true;
        } else if (before == NONE || level < levels.intAt(before)) {
          before = rows[i];
        }
      }
      boolean keepsItsRow = before != NONE && keepsFirstRows;
      boolean wasDeleted = before != NONE && isRetraction(groups.block(), before);
      firsts[keys] = rows[start];
      befores[keys] = !isNew || keepsItsRow ? UNCHANGED : wasDeleted ? NONE : before;
    }
    return keys;
  }

  /** Under {@code ignore-delete}, a key of nothing but older retractions has none. */
  private void forgetKeysWithoutResult(Batch records, int keys) {
    for (int key = 0, result = 0; key < keys && result < records.rows(); key++) {
      if (Arrays.equals(layout.keyOf(groups.block(), firsts[key]), layout.keyOf(records, result))) {
        befores[result++] = befores[key];
      }
    }
  }

  private void writeChanges(Batch records) throws IOException {
    Batch block = groups.block();
    int firstResult = block.rows();
    new Batch(block.columns().subList(0, layout.storedCount())).append(records, 0, records.rows());
    findRealUpdates(block, records, firstResult);
    changes.reset(KEPT_BYTES);
    chosenCount = 0;
    for (int key = 0, pair = 0; key < records.rows(); key++) {
      int before = befores[key];
      boolean stays = !isRetraction(records, key);
      if (before == NONE && stays) {
        choose(RowKind.INSERT, firstResult + key);
      } else if (before >= 0 && !stays) {
        choose(RowKind.DELETE, before);
      } else if (before >= 0 && differs[pair++]) {
        choose(RowKind.UPDATE_BEFORE, before);
        choose(RowKind.UPDATE_AFTER, firstResult + key);
      }
    }
    for (int i = 0; i < layout.storedCount(); i++) {
      if (i != layout.firstValue() - 1) {
        changes.column(i).gather(block.column(i), chosen, 0, chosenCount);
      }
    }
    if (chosenCount > 0) {
      changelog.accept(changes, 0, chosenCount);
    }
  }

  /** Without {@code row-deduplicate}, Paimon also stores an update that changed nothing. */
  private void findRealUpdates(Batch block, Batch records, int firstResult) {
    int pairs = 0;
    for (int key = 0; key < records.rows(); key++) {
      if (befores[key] >= 0 && !isRetraction(records, key)) {
        olds[pairs] = befores[key];
        news[pairs++] = firstResult + key;
      }
    }
    if (options.changelogRowDeduplicate()) {
      List<Column> values = IntStream.of(compared).mapToObj(layout.values(block)::get).toList();
      equality.compare(values, olds, values, news, pairs, differs);
    } else {
      Arrays.fill(differs, 0, pairs, true);
    }
  }

  private void choose(RowKind kind, int row) {
    boolean ignored =
        switch (kind) {
          case INSERT, UPDATE_AFTER -> false;
          case UPDATE_BEFORE -> ignoresOldRows;
          case DELETE -> ignoresDeletes;
        };
    if (!ignored) {
      chosen[chosenCount++] = row;
      layout.kinds(changes).appendInt(kind.toByteValue());
    }
  }

  private Batch withoutRetractions(Batch records) {
    int count = 0;
    for (int row = 0; row < records.rows(); row++) {
      chosen[count] = row;
      count += isRetraction(records, row) ? 0 : 1;
    }
    if (count == records.rows()) {
      return records;
    }
    kept.reset(KEPT_BYTES);
    kept.gather(records, chosen, 0, count);
    return kept;
  }

  private boolean isRetraction(Batch batch, int row) {
    return RecordOrder.isRetraction(layout.kinds(batch).intAt(row));
  }

  private void reserve(int records) {
    if (befores.length < records) {
      int capacity = records + records / 4;
      firsts = new int[capacity];
      befores = new int[capacity];
      olds = new int[capacity];
      news = new int[capacity];
      differs = new boolean[capacity];
      chosen = new int[2 * capacity];
    }
  }
}
