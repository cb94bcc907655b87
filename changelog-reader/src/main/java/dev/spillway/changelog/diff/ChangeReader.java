package dev.spillway.changelog.diff;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.cache.TaskScope;
import dev.spillway.changelog.records.CommitParts;
import dev.spillway.changelog.records.ReadMemory;
import dev.spillway.changelog.records.ReadMetrics;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.Step;
import dev.spillway.changelog.split.StoredInserts;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Reads one split's changes in commit order, with each {@code -U} directly before its {@code +U}.
 */
public final class ChangeReader implements Closeable {
  private final SourceTable table;
  private final Queue<Pass> passes;
  private final ReadMetrics metrics = new ReadMetrics();
  private final ReadMemory memory;
  private final Differ differ;
  private Pass pass;

  /** Whether the pass may have more changes. */
  private boolean inPass;

  private @Nullable Diff diff;
  private RowKind kind = RowKind.INSERT;
  private boolean closed;

  public ChangeReader(SourceTable table, ChangeSplit split, TaskScope scope) {
    this.table = table;
    this.passes = new ArrayDeque<>(Pass.over(split));
    this.pass = passes.element();
    this.memory = new ReadMemory(scope.memory());
    this.differ =
        table.keyed()
            ? new KeyedDiffer(table, split, scope, memory, metrics)
            : new AppendDiffer(table, scope.disk(), memory, metrics);
  }

  /** Moves to the next change of any step, which invalidates the previous row. */
  public boolean next() throws IOException {
    while (!nextInStep()) {
      if (!nextStep()) {
        return false;
      }
    }
    return true;
  }

  /** Moves to before the first change of the next step. */
  public boolean nextStep() throws IOException {
    endPass();
    inPass = !passes.isEmpty();
    if (inPass) {
      pass = passes.remove();
    }
    return inPass;
  }

  /**
   * If the step only inserts rows as they are stored: Paimon's splits for exactly those. They can
   * be read, as columns for one, in place of {@link #nextInStep}. Otherwise the list is empty.
   */
  public List<DataSplit> storedInserts() {
    return StoredInserts.of(pass.step(), table);
  }

  /** Moves to the step's next change, which invalidates the previous row. */
  public boolean nextInStep() throws IOException {
    if (kind == RowKind.UPDATE_BEFORE) {
      kind = RowKind.UPDATE_AFTER;
      return true;
    }
    try {
      if (inPass && diff == null) {
        diff = openDiff();
      }
      while (diff != null && diff.next()) {
        if (diff.after() == null ? pass.deletes() : pass.others()) {
          kind = kindOf(diff);
          return true;
        }
      }
    } catch (FileNotFoundException e) {
      throw ChangeErrors.missingFile(table.name(), step().snapshot(), e);
    }
    endPass();
    return false;
  }

  public RowKind kind() {
    return kind;
  }

  /** The table's columns, by position. The row's own kind and field count mean nothing. */
  public InternalRow row() {
    Diff current = Objects.requireNonNull(diff);
    return Objects.requireNonNull(kind.isAdd() ? current.after() : current.before());
  }

  /** The commit that made the change. */
  public Step step() {
    return pass.step();
  }

  public ReadMetrics metrics() {
    return metrics;
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      try (memory;
          differ) {
        endPass();
      }
    }
  }

  private @Nullable Diff openDiff() throws IOException {
    CommitParts parts = CommitParts.read(step(), metrics.counting(table.paimon().fileIO()));
    return differ.diff(step(), parts, passes.size());
  }

  private static RowKind kindOf(Diff change) {
    if (change.before() == null) {
      return RowKind.INSERT;
    }
    return change.after() == null ? RowKind.DELETE : RowKind.UPDATE_BEFORE;
  }

  private void endPass() throws IOException {
    Diff open = diff;
    diff = null;
    inPass = false;
    kind = RowKind.INSERT;
    if (open != null) {
      open.close();
    }
  }
}
