package dev.spillway.changelog.diff;

import dev.spillway.arrow.task.SpillDisk;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.records.AppendScans;
import dev.spillway.changelog.records.CommitParts;
import dev.spillway.changelog.records.FilePart;
import dev.spillway.changelog.records.ReadMemory;
import dev.spillway.changelog.records.ReadMetrics;
import dev.spillway.changelog.records.RowEncoder;
import dev.spillway.changelog.records.RowSource;
import dev.spillway.changelog.split.Step;
import dev.spillway.changelog.split.Visibility;
import java.util.List;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.RowType;

/** Diffs the steps of an append table, whose rows have no key. */
final class AppendDiffer implements Differ {
  private final AppendScans scans;
  private final ReadMemory.Share openFiles;
  private final RowMatcher.Rules byValue;
  private final RowMatcher.Rules byId;
  private final int idColumn;

  AppendDiffer(SourceTable table, SpillDisk disk, ReadMemory memory, ReadMetrics metrics) {
    RowType columns = table.schema().logicalRowType();
    this.scans = new AppendScans(table, metrics);
    this.openFiles = memory.newShare();
    this.idColumn = columns.getFieldCount();
    RowEquality values = new RowEquality(columns);
    RowEncoder encoder = new RowEncoder(scans.rowType(), 0);
    this.byValue =
        new RowMatcher.Rules(
            new RowHash(columns)::of, values::same, (a, b) -> true, encoder, memory, disk);
    this.byId =
        new RowMatcher.Rules(
            row -> Long.hashCode(idOf(row)),
            (a, b) -> idOf(a) == idOf(b),
            values::same,
            encoder,
            memory,
            disk);
  }

  @Override
  public Diff diff(Step step, CommitParts parts, int stepsLeft) {
    openFiles.resize(largestOpen(parts.gone()) + largestOpen(parts.come()));
    RowSource gone = scans.scan(parts.gone(), true);
    RowSource come = scans.scan(parts.come(), false);
    if (parts.gone().isEmpty() || parts.come().isEmpty()) {
      return new RowMatcher(gone, come, byValue);
    }
    boolean tracked = step.visibility() == Visibility.TRACKED_ROWS;
    return new RewriteDiff(gone, come, tracked ? byId : null, byValue);
  }

  @Override
  public void close() {
    openFiles.close();
  }

  private long largestOpen(List<FilePart> parts) {
    return parts.stream()
        .mapToLong(part -> ReadMemory.ofOpen(part.file(), scans.rowType()))
        .max()
        .orElse(0);
  }

  private long idOf(InternalRow row) {
    return row.isNullAt(idColumn) ? -1 : row.getLong(idColumn);
  }
}
