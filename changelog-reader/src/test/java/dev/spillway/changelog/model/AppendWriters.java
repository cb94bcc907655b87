package dev.spillway.changelog.model;

import dev.spillway.changelog.AppendEdits;
import dev.spillway.changelog.HistoryTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.JoinedRow;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;

/** The writers of an append table. */
record AppendWriters(HistoryTable table, RandomRows rows, Random random) implements Writers {
  @Override
  public void write() throws Exception {
    AppendEdits edits = new AppendEdits(table);
    List<ManifestEntry> files = edits.files();
    if (files.isEmpty() || random.nextInt(3) == 0) {
      table.commit(table.prepare(table.paimon(), fresh(2), 0));
    } else {
      merge(edits, rows.pick(files));
    }
  }

  @Override
  public void compact() throws Exception {
    if (table.paimon().coreOptions().bucket() > 0) {
      table.compact();
      return;
    }
    AppendEdits edits = new AppendEdits(table);
    int partition = random.nextInt(2);
    List<ManifestEntry> files =
        edits.files().stream().filter(file -> file.partition().getInt(0) == partition).toList();
    if (files.size() > 1) {
      edits.compact(files);
    }
  }

  @Override
  public void overwrite() throws Exception {
    table.overwrite(Map.of("p", "0"), fresh(1), 0);
  }

  @Override
  public void rescale() throws Exception {
    if (table.paimon().coreOptions().bucket() > 0) {
      table.alter(SchemaChange.setOption("bucket", Integer.toString(1 + random.nextInt(3))));
    }
    List<InternalRow> all = new ArrayList<>(table.read(table.latest(), table.paimon().rowType()));
    Collections.shuffle(all, random);
    table.overwrite(Map.of(), all, 0);
  }

  /** Deletes and updates some of a file's rows, by a vector or by writing the others again. */
  private void merge(AppendEdits edits, ManifestEntry file) throws Exception {
    FileStoreTable paimon = table.paimon();
    boolean vectors = paimon.coreOptions().deletionVectorsEnabled();
    List<InternalRow> written = new ArrayList<>();
    List<Boolean> touched = new ArrayList<>();
    // A row that an earlier vector deleted must not come back under its id.
    boolean mayUpdate = !vectors || !paimon.coreOptions().rowTrackingEnabled() || isUntouched(file);
    for (BinaryRow row : edits.rowsOf(file)) {
      int fate = random.nextInt(mayUpdate ? 5 : 2);
      touched.add(fate == 0 || fate > 2);
      if (fate == 3) {
        written.add(updated(row, paimon));
      } else if (fate == 4 || (fate > 0 && !vectors)) {
        written.add(row);
      }
    }
    if (random.nextBoolean()) {
      Collections.shuffle(written, random);
    }
    List<CommitMessage> messages = new ArrayList<>(edits.write(written));
    messages.add(
        vectors ? edits.mark(file, position -> touched.get((int) position)) : edits.remove(file));
    if (random.nextBoolean()) {
      messages.addAll(table.prepare(paimon.copy(Map.of("write-only", "true")), fresh(2), 0));
    }
    table.commit(messages);
  }

  private boolean isUntouched(ManifestEntry file) {
    return table.paimon().store().newIndexFileHandler().scanEntries().stream()
        .noneMatch(entry -> entry.indexFile().dvRanges().containsKey(file.fileName()));
  }

  private InternalRow updated(BinaryRow old, FileStoreTable paimon) {
    GenericRow row = rows.row(paimon.rowType(), old.getInt(0), random.nextInt(RandomRows.KEYS));
    return paimon.coreOptions().rowTrackingEnabled()
        ? new JoinedRow(row, GenericRow.of(old.getLong(row.getFieldCount()), null))
        : row;
  }

  private List<GenericRow> fresh(int partitions) {
    return rows.rows(table.paimon().rowType(), partitions, false);
  }
}
