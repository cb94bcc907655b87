package dev.spillway.changelog.diff;

import dev.spillway.arrow.merge.ChangeBatch;
import dev.spillway.arrow.merge.Diff;
import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.cache.ReadMetrics;
import dev.spillway.changelog.cache.TaskRead;
import dev.spillway.changelog.cache.TaskScope;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.Step;
import dev.spillway.changelog.split.StepParts;
import dev.spillway.changelog.split.Visibility;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.EnumSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/** Reads one split's changes in commit order. Each {@code -U} is directly before its {@code +U}. */
public final class ChangeReader implements Closeable {
  private final TaskRead task;
  private final ChangeSplit split;
  private final RowType columns;
  private final Set<RowKind> kinds;

  private final Queue<Pass> passes;
  private final ChangeBatch changes;
  private final Set<RowKind> kindsOfPass = EnumSet.noneOf(RowKind.class);
  private Pass pass;
  private @Nullable KeyedSteps keyed;
  private @Nullable Diff diff;
  private boolean closed;

  /** Every change, with all columns. */
  public ChangeReader(SourceTable table, ChangeSplit split, TaskScope scope) {
    this(table, split, scope, table.schema().fieldNames(), EnumSet.allOf(RowKind.class));
  }

  /** Whole rows decide what has changed, whichever columns are given. */
  public ChangeReader(
      SourceTable table,
      ChangeSplit split,
      TaskScope scope,
      List<String> columns,
      Set<RowKind> kinds) {
    RowType all = table.schema().logicalRowType();
    this.task = new TaskRead(table, scope);
    this.split = split;
    this.columns = all.project(columns);
    this.kinds = kinds;

    this.passes = new ArrayDeque<>(Pass.over(split));
    this.pass = passes.element();
    this.changes = new ChangeBatch(all, all.getFieldIndices(columns), task.allocator);
  }

  /** Some changes of one {@link #step}, which are valid until the next call, or null at the end. */
  public @Nullable ChangeBatch next() throws IOException {
    try {
      while (diff != null || !passes.isEmpty()) {
        Diff current = diff != null ? diff : startPass();
        diff = current;
        changes.reset(kindsOfPass);
        if (!current.next(changes)) {
          endPass();
        }
        task.chargeBuffers();
        if (changes.rows() > 0) {
          return changes;
        }
      }
      return null;
    } catch (FileNotFoundException e) {
      throw ChangeErrors.missingFile(task.table.name(), step().snapshot(), e);
    }
  }

  /** The commit that made the last changes. */
  public Step step() {
    return pass.step();
  }

  public ReadMetrics metrics() {
    return task.metrics;
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      KeyedSteps steps = keyed;
      try (task;
          changes;
          steps) {
        endPass();
      }
    }
  }

  private Diff startPass() throws IOException {
    pass = passes.remove();
    kindsOfPass.clear();
    kindsOfPass.addAll(kinds);
    kindsOfPass.retainAll(pass.kinds());
    StepParts parts = StepParts.read(step(), task.metrics.counting(task.table.paimon().fileIO()));
    if (StoredRows.explain(step(), parts, task.table)) {
      return StoredRows.of(parts, columns, task);
    }
    if (!task.table.keyed()) {
      return RewriteDiff.of(parts, step().visibility() == Visibility.TRACKED_ROWS, task);
    }
    if (keyed == null) {
      keyed = new KeyedSteps(task, split);
    }
    return keyed.diff(step(), parts, passes.size());
  }

  private void endPass() throws IOException {
    Diff open = diff;
    diff = null;
    if (open != null) {
      open.close();
    }
  }
}
