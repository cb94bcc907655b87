package dev.spillway.changelog.diff;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.merge.ChangeBatch;
import dev.spillway.arrow.merge.Diff;
import dev.spillway.arrow.record.OrderedBytes;
import dev.spillway.arrow.record.ValueEquality;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.cache.TaskRead;
import dev.spillway.changelog.split.FilePart;
import dev.spillway.changelog.split.StepParts;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.IntArrayList;

/**
 * A step of an append table in which rows both go and come. Those that do not cancel {@link InStep}
 * are sorted. Updates are paired first, where rows have ids. Of the rest, equal rows cancel, and
 * the deletes are given before the inserts.
 */
final class RewriteDiff implements Diff {
  private final InStep.Side gone;
  private final InStep.Side come;
  private final List<Closeable> resources = new ArrayList<>();
  private final ValueEquality equality;
  private final SortedRows goneById;
  private final SortedRows comeById;
  private final SortedRows goneByValue;
  private final SortedRows comeByValue;
  private final SortedRows inserts;
  private boolean started;

  // What a stretch of a join found: the rows without a partner, and the pairs.
  private final IntArrayList onlyGone = new IntArrayList(64);
  private final IntArrayList onlyCome = new IntArrayList(64);
  private final IntArrayList olds = new IntArrayList(64);
  private final IntArrayList news = new IntArrayList(64);

  /** Takes over both sources, which have the table's columns and, if it is tracked, the row id. */
  RewriteDiff(
      BatchSource goneRows,
      long goneCount,
      BatchSource comeRows,
      long comeCount,
      boolean tracked,
      TaskRead task) {
    RowType stored = (RowType) PhysicalType.heldAs(storedType(task.table, tracked));
    List<DataType> types = stored.getFieldTypes();
    OrderedBytes id =
        new OrderedBytes(stored, tracked ? List.of(SpecialFields.ROW_ID.name()) : List.of(), false);
    OrderedBytes value =
        OrderedBytes.ofValues(types.subList(0, task.table.schema().fields().size()));
    this.equality = new ValueEquality(stored);
    this.goneById = new SortedRows(types, id, task);
    this.comeById = new SortedRows(types, id, task);
    this.goneByValue = new SortedRows(types, value, task);
    this.comeByValue = new SortedRows(types, value, task);
    this.inserts = new SortedRows(types, OrderedBytes.ofValues(List.of()), task);
    this.gone = new InStep.Side(goneRows, goneCount, (tracked ? goneById : goneByValue)::add);
    this.come = new InStep.Side(comeRows, comeCount, (tracked ? comeById : comeByValue)::add);
    resources.addAll(
        List.of(goneRows, comeRows, goneById, comeById, goneByValue, comeByValue, inserts));
  }

  static RewriteDiff of(StepParts parts, boolean tracked, TaskRead task) {
    RowType stored = storedType(task.table, tracked);
    return new RewriteDiff(
        task.scans.rows(parts.gone(), stored, true),
        parts.gone().stream().mapToLong(FilePart::rows).sum(),
        task.scans.rows(parts.come(), stored, false),
        parts.come().stream().mapToLong(FilePart::rows).sum(),
        tracked,
        task);
  }

  @Override
  public boolean next(ChangeBatch changes) throws IOException {
    if (!started) {
      started = true;
      InStep.cancel(gone, come, equality);
    }
    if (join(goneById, comeById)) {
      addUpdates(changes);
      goneByValue.add(goneById.block(), onlyGone.toArray(), onlyGone.size());
      comeByValue.add(comeById.block(), onlyCome.toArray(), onlyCome.size());
    } else if (join(goneByValue, comeByValue)) {
      for (int row : onlyGone.toArray()) {
        changes.choose(RowKind.DELETE, row);
      }
      changes.takeChosen(goneByValue.block().columns());
      inserts.add(comeByValue.block(), onlyCome.toArray(), onlyCome.size());
    } else if (inserts.load()) {
      while (inserts.hasRow()) {
        changes.choose(RowKind.INSERT, inserts.take());
      }
      changes.takeChosen(inserts.block().columns());
    } else {
      return false;
    }
    return true;
  }

  @Override
  public void close() throws IOException {
    Closing.all(resources);
  }

  /** Only a rewritten file stores the id. Otherwise the reader derives it from the position. */
  private static RowType storedType(SourceTable table, boolean tracked) {
    List<DataField> columns = new ArrayList<>(table.schema().fields());
    if (tracked) {
      columns.add(SpecialFields.ROW_ID.copy(true));
    }
    return new RowType(columns);
  }

  /** Joins both sides until the block of one ends. Returns false if neither had a row left. */
  private boolean join(SortedRows before, SortedRows after) throws IOException {
    List.of(onlyGone, onlyCome, olds, news).forEach(IntArrayList::clear);
    boolean hasBefore = before.load();
    boolean hasAfter = after.load();
    while ((hasBefore || hasAfter) && before.hasRow() == hasBefore && after.hasRow() == hasAfter) {
      int order = hasBefore && hasAfter ? before.compareTo(after) : (hasBefore ? -1 : 1);
      if (order < 0) {
        onlyGone.add(before.take());
      } else if (order > 0) {
        onlyCome.add(after.take());
      } else {
        olds.add(before.take());
        news.add(after.take());
      }
    }
    return hasBefore || hasAfter;
  }

  private void addUpdates(ChangeBatch changes) {
    List<Column> before = goneById.block().columns();
    List<Column> after = comeById.block().columns();
    boolean[] differs = new boolean[olds.size()];
    equality.compare(before, olds.toArray(), after, news.toArray(), differs.length, differs);
    for (int i = 0; i < differs.length; i++) {
      if (differs[i]) {
        changes.choose(RowKind.UPDATE_BEFORE, olds.get(i));
        changes.takeChosen(before);
        changes.choose(RowKind.UPDATE_AFTER, news.get(i));
        changes.takeChosen(after);
      }
    }
  }
}
