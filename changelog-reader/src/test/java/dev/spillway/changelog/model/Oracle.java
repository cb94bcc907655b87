package dev.spillway.changelog.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.changelog.Change;
import dev.spillway.changelog.HistoryTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;

/** The changes that a read must give, from Paimon's time travel under the table's latest schema. */
final class Oracle {
  private final HistoryTable table;

  /** Each snapshot's rows: by key, by row id, or by a name that no other row ever has. */
  private final Map<Long, Map<String, String>> states = new HashMap<>();

  Oracle(HistoryTable table) {
    this.table = table;
  }

  /** Call it when the schema changes, or snapshot ids may be used again. */
  void forget() {
    states.clear();
  }

  /** Each commit's changes, after one snapshot and up to another. */
  List<Change> commits(long after, long last) throws IOException {
    List<Change> changes = new ArrayList<>();
    for (long id = after + 1; id <= last; id++) {
      changes.addAll(net(id - 1, id));
    }
    return changes;
  }

  List<Change> net(long from, long to) throws IOException {
    List<Change> changes = Change.between(to, rowsAt(from), rowsAt(to));
    if (table.paimon().primaryKeys().isEmpty()) {
      for (Change change : List.copyOf(changes)) {
        if (change.kind() == RowKind.DELETE
            && changes.remove(new Change(to, RowKind.INSERT, change.row()))) {
          changes.remove(change);
        }
      }
    }
    return changes;
  }

  Map<String, String> rowsAt(long snapshot) throws IOException {
    if (!states.containsKey(snapshot)) {
      states.put(snapshot, read(snapshot));
    }
    return states.get(snapshot);
  }

  private Map<String, String> read(long snapshot) throws IOException {
    FileStoreTable paimon = table.paimon();
    RowType type = paimon.rowType();
    boolean tracked = paimon.coreOptions().rowTrackingEnabled();
    Map<String, String> rows = new TreeMap<>();
    for (InternalRow row :
        table.read(snapshot, tracked ? SpecialFields.rowTypeWithRowId(type) : type)) {
      String text = HistoryTable.text(row, type);
      String name =
          paimon.primaryKeys().isEmpty() ? snapshot + "/" + rows.size() : HistoryTable.keyOf(text);
      assertThat(rows.put(tracked ? "id " + row.getLong(type.getFieldCount()) : name, text))
          .as("a second row of one identity in snapshot %d", snapshot)
          .isNull();
    }
    return rows;
  }
}
