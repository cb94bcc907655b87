package dev.spillway.changelog.schema;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TableErrors;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.split.BucketFile;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.paimon.Snapshot;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.SnapshotManager;

/**
 * {@code REPLACE TABLE} keeps a table's history but numbers its columns afresh. Files from the
 * other side of it, mapped by field id, would show their values under the wrong columns.
 */
public final class ReusedFieldIds {
  private final SourceTable table;
  private final SchemaGuard schemas;
  private final History history;
  private final Set<Long> checked = new HashSet<>();

  public ReusedFieldIds(SourceTable table, SchemaGuard schemas, History history) {
    this.table = table;
    this.schemas = schemas;
    this.history = history;
  }

  /**
   * Whether Paimon made this commit to empty a table that it was about to replace. Only its user
   * tells.
   */
  public static boolean emptiesForReplacement(Snapshot snapshot) {
    return snapshot.commitUser().startsWith("replace-table-");
  }

  /** Whether a table was replaced by one with other columns since it was loaded as {@code old}. */
  public static boolean between(FileStoreTable old, FileStoreTable latest) {
    if (agree(old.schema(), latest.schema())) {
      return false;
    }
    SnapshotManager snapshots = latest.snapshotManager();
    long id = Objects.requireNonNullElse(snapshots.latestSnapshotId(), 0L);
    for (; snapshots.snapshotExists(id); id--) {
      Snapshot snapshot = snapshots.snapshot(id);
      if (snapshot.schemaId() < old.schema().id()) {
        break;
      } else if (emptiesForReplacement(snapshot)) {
        return true;
      }
    }
    // A replacement with other partitions drops the table, whose schemas then start again.
    return latest.schema().id() <= old.schema().id();
  }

  /** Fails unless the file's columns mean what they do in the schema of this read. */
  public void check(BucketFile file) {
    long schemaId = file.meta().schemaId();
    if (!checked.contains(schemaId)) {
      check(schemaId);
      if (!keyIds(schemas.schema(schemaId)).equals(keyIds(table.schema()))) {
        throw ChangeErrors.mergeOptionChanged(
            table.name(), "primary-key", schemaId, table.schema().id());
      }
      checked.add(schemaId);
    }
  }

  /**
   * The same for a snapshot that only a tag holds, where the record of a replacement may be gone.
   */
  public void checkTagged(Snapshot snapshot) {
    if (snapshot.totalRecordCount() == 0 || snapshot.schemaId() >= table.schema().id()) {
      return;
    }
    Snapshot earliest = history.find(history.earliest());
    if (earliest == null || snapshot.id() >= earliest.id()) {
      return;
    }
    check(snapshot.schemaId());
    for (long id = snapshot.schemaId();
        id < Math.min(earliest.schemaId(), table.schema().id());
        id++) {
      if (renames(schemas.schema(id), schemas.schema(id + 1)) && !holdsFileAsOldAs(earliest, id)) {
        throw TableErrors.replacedOrRenamed(table.name(), id + 1, snapshot.id());
      }
    }
  }

  private void check(long schemaId) {
    if (agree(schemas.schema(schemaId), table.schema())) {
      return;
    }
    long reading = table.schema().id();
    for (long id = Math.min(schemaId, reading); id < Math.max(schemaId, reading); id++) {
      TableSchema older = schemas.schema(id);
      TableSchema newer = schemas.schema(id + 1);
      if (newer.highestFieldId() < older.highestFieldId()
          || (!older.fields().equals(newer.fields()) && wasReplaced(older))) {
        throw ChangeErrors.replaced(table.name(), id + 1);
      }
    }
  }

  private boolean wasReplaced(TableSchema schema) {
    Snapshot last = history.lastUnder(schema.id());
    return last != null && emptiesForReplacement(last);
  }

  private static List<Integer> keyIds(TableSchema schema) {
    return schema.primaryKeysFields().stream().map(DataField::id).toList();
  }

  /** A replacement empties the table, so no file outlives one. */
  private boolean holdsFileAsOldAs(Snapshot snapshot, long schemaId) {
    return table.store().newScan().withSnapshot(snapshot).dropStats().plan().files().stream()
        .anyMatch(entry -> entry.file().schemaId() <= schemaId);
  }

  private static boolean renames(TableSchema older, TableSchema newer) {
    Map<Integer, String> before = names(older.logicalRowType(), new HashMap<>());
    return names(newer.logicalRowType(), new HashMap<>()).entrySet().stream()
        .anyMatch(
            field ->
                !before.getOrDefault(field.getKey(), field.getValue()).equals(field.getValue()));
  }

  /** Adds the name of each field at any depth, by its id. */
  private static Map<Integer, String> names(DataType type, Map<Integer, String> names) {
    if (type instanceof RowType row) {
      row.getFields().forEach(field -> names.put(field.id(), field.name()));
    }
    if (type.is(DataTypeFamily.CONSTRUCTED)) {
      DataTypeChecks.getNestedTypes(type).forEach(nested -> names(nested, names));
    }
    return names;
  }

  /** Whether columns that share an id or a name are the same in all else. */
  private static boolean agree(TableSchema first, TableSchema second) {
    Map<Integer, DataField> byId = first.idToFieldMap();
    Map<String, DataField> byName = first.nameToFieldMap();
    for (DataField field : second.fields()) {
      DataField other = byId.getOrDefault(field.id(), byName.getOrDefault(field.name(), field));
      if (other.id() != field.id()
          || !other.name().equals(field.name())
          || !other.type().equalsIgnoreNullable(field.type())) {
        return false;
      }
    }
    return true;
  }
}
