package dev.spillway.changelog.diff;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.merge.ChangeBatch;
import dev.spillway.arrow.merge.Diff;
import dev.spillway.arrow.record.DecimalSums;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.cache.TaskRead;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.FilePart;
import dev.spillway.changelog.split.KeyRanges;
import dev.spillway.changelog.split.Step;
import dev.spillway.changelog.split.StepParts;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;

/** A step that only adds rows as they are stored, or only takes such away. Nothing is compared. */
record StoredRows(BatchSource rows, RowKind kind, DecimalSums sums) implements Diff {
  /** Whether each record of the step is a row that comes, or each a row that goes. */
  static boolean explain(Step step, StepParts parts, SourceTable table) {
    if (step.contest() != null
        || !parts.shared().isEmpty()
        || !(parts.gone().isEmpty() || parts.come().isEmpty())) {
      return false;
    }
    if (!step.visibility().keyed()) {
      return true;
    }
    List<BucketFile> files =
        Stream.concat(parts.gone().stream(), parts.come().stream()).map(FilePart::file).toList();
    // The rows that a vector takes from a file are looked for again and again, and worth a copy.
    return (parts.gone().isEmpty() || step.added().isEmpty())
        && files.stream().noneMatch(BucketFile::mayHoldTombstones)
        && (!new KeyRanges(table).anyOverlap(files)
            || (!step.visibility().merges() && wereLookedUp(files, table)));
  }

  /** Whether each file was written under the table's rule that leaves a key only one record. */
  private static boolean wereLookedUp(List<BucketFile> files, SourceTable table) {
    boolean vectors = table.store().options().deletionVectorsEnabled();
    return files.stream()
        .map(file -> file.meta().schemaId())
        .distinct()
        .allMatch(
            id ->
                new CoreOptions(table.storedSchema(id).options()).deletionVectorsEnabled()
                    == vectors);
  }

  /** Reads only these columns. */
  static StoredRows of(StepParts parts, RowType columns, TaskRead task) {
    boolean deletes = parts.come().isEmpty();
    return new StoredRows(
        task.scans.rows(deletes ? parts.gone() : parts.come(), columns, deletes),
        deletes ? RowKind.DELETE : RowKind.INSERT,
        new DecimalSums(task.table.store().options(), columns));
  }

  @Override
  public boolean next(ChangeBatch changes) throws IOException {
    Batch batch = changes.wants(kind) ? rows.next() : null;
    if (batch != null) {
      sums.hideOverflows(batch.columns());
      changes.show(kind, batch);
    }
    return batch != null;
  }

  @Override
  public void close() throws IOException {
    rows.close();
  }
}
