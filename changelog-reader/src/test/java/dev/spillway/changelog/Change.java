package dev.spillway.changelog;

import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.merge.ChangeBatch;
import dev.spillway.changelog.diff.ChangeReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;

/** One emitted change, with its row as text. */
public record Change(long snapshot, RowKind kind, String row) {

  /** All that a reader has left, whose rows have this type. */
  public static List<Change> allOf(ChangeReader reader, RowType type) throws IOException {
    List<Change> all = new ArrayList<>();
    for (ChangeBatch batch = reader.next(); batch != null; batch = reader.next()) {
      for (int row = 0; row < batch.rows(); row++) {
        String text =
            HistoryTable.text(PaimonValues.row(batch.values().columns(), type, row), type);
        all.add(new Change(reader.step().snapshot(), batch.kind(row), text));
      }
    }
    return all;
  }

  /** The changes that lead from one time-travel read to another. */
  public static List<Change> between(
      long snapshot, Map<String, String> before, Map<String, String> after) {
    Set<String> keys = new TreeSet<>(before.keySet());
    keys.addAll(after.keySet());
    List<Change> changes = new ArrayList<>();
    for (String key : keys) {
      String old = before.get(key);
      String current = after.get(key);
      if (old == null) {
        changes.add(new Change(snapshot, RowKind.INSERT, current));
      } else if (current == null) {
        changes.add(new Change(snapshot, RowKind.DELETE, old));
      } else if (!old.equals(current)) {
        changes.add(new Change(snapshot, RowKind.UPDATE_BEFORE, old));
        changes.add(new Change(snapshot, RowKind.UPDATE_AFTER, current));
      }
    }
    return changes;
  }

  public String key() {
    return HistoryTable.keyOf(row);
  }

  /** The kind, {@code k} and {@code v} of a standard row, as in {@code +I(1,4)}. */
  public String brief() {
    String[] columns = row.split(",");
    return kind.shortString() + "(" + columns[1] + "," + columns[2] + ")";
  }
}
