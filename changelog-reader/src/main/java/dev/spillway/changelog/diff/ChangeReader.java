package dev.spillway.changelog.diff;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.cache.SplitFiles;
import dev.spillway.changelog.cache.TaskScope;
import dev.spillway.changelog.records.ReadMetrics;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.CommitFiles;
import java.io.Closeable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Comparator;
import java.util.Iterator;
import java.util.Objects;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Reads one split's changes in commit order, with each {@code -U} directly before its {@code +U}.
 */
public final class ChangeReader implements Closeable {
  private final String tableName;
  private final Iterator<CommitFiles> steps;
  private final boolean streaming;
  private final BeforeAfterMerger merger;
  private final Comparator<InternalRow> keyOrder;
  private final SplitFiles files;
  private CommitFiles step;
  private @Nullable CommitDiff diff;
  private RowKind kind = RowKind.INSERT;
  private boolean closed;

  public ChangeReader(SourceTable table, ChangeSplit split, TaskScope scope) {
    this.tableName = table.name();
    this.steps = split.steps().iterator();
    this.step = split.steps().get(0);
    this.streaming = scope.stream() != null;
    this.merger = new BeforeAfterMerger(table);
    this.keyOrder = table.store().newKeyComparator();
    this.files = new SplitFiles(table, split, scope);
  }

  /** Moves to the next change, which invalidates the previous row. */
  public boolean next() throws IOException {
    if (kind == RowKind.UPDATE_BEFORE) {
      kind = RowKind.UPDATE_AFTER;
      return true;
    }
    try {
      while (diff == null || !diff.next()) {
        closeDiff();
        if (!steps.hasNext()) {
          return false;
        }
        step = steps.next();
        diff = new CommitDiff(step, streaming || steps.hasNext(), files, merger, keyOrder);
      }
    } catch (FileNotFoundException e) {
      throw ChangeErrors.missingFile(tableName, step.snapshot(), e);
    }
    if (diff.before() == null) {
      kind = RowKind.INSERT;
    } else {
      kind = diff.after() == null ? RowKind.DELETE : RowKind.UPDATE_BEFORE;
    }
    return true;
  }

  public RowKind kind() {
    return kind;
  }

  /** The table's columns, by position. The row's own kind and field count mean nothing. */
  public InternalRow row() {
    CommitDiff current = Objects.requireNonNull(diff);
    return Objects.requireNonNull(kind.isAdd() ? current.after() : current.before());
  }

  /** The commit that made the change. */
  public CommitFiles step() {
    return step;
  }

  public ReadMetrics metrics() {
    return files.metrics();
  }

  @Override
  public void close() throws IOException {
    if (!closed) {
      closed = true;
      try (files) {
        closeDiff();
      }
    }
  }

  private void closeDiff() throws IOException {
    CommitDiff open = diff;
    diff = null;
    if (open != null) {
      open.close();
    }
  }
}
