package dev.spillway.changelog.schema;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.split.BucketFile;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import org.apache.paimon.Snapshot;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.DataField;
import org.apache.paimon.utils.SnapshotManager;

/**
 * {@code REPLACE TABLE} keeps a table's history but numbers its columns afresh. Files from the
 * other side of it, mapped by field id, would show their values under the wrong columns.
 */
public final class ReusedFieldIds {
  /** How Paimon names the commit that empties a table which it is about to replace. */
  private static final String REPLACING_USER = "replace-table-";

  private final SourceTable table;
  private final SchemaGuard schemas;
  private final History history;
  private final Set<Long> checked = new HashSet<>();

  public ReusedFieldIds(SourceTable table, SchemaGuard schemas, History history) {
    this.table = table;
    this.schemas = schemas;
    this.history = history;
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
      } else if (snapshot.commitUser().startsWith(REPLACING_USER)) {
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
      check(schemaId, (older, newer) -> wasReplaced(older));
      if (!keyIds(schemas.schema(schemaId)).equals(keyIds(table.schema()))) {
        throw ChangeErrors.mergeOptionChanged(
            table.name(), "primary-key", schemaId, table.schema().id());
      }
      checked.add(schemaId);
    }
  }

  /** The same for a tag, where the record of a replacement may have expired. */
  public void checkExpired(Snapshot tagged) {
    check(tagged.schemaId(), ReusedFieldIds::exceedsOneAlter);
  }

  private void check(long schemaId, BiPredicate<TableSchema, TableSchema> isReplacement) {
    if (agree(schemas.schema(schemaId), table.schema())) {
      return;
    }
    long reading = table.schema().id();
    for (long id = Math.min(schemaId, reading); id < Math.max(schemaId, reading); id++) {
      TableSchema older = schemas.schema(id);
      TableSchema newer = schemas.schema(id + 1);
      if (newer.highestFieldId() < older.highestFieldId()
          || (!older.fields().equals(newer.fields()) && isReplacement.test(older, newer))) {
        throw ChangeErrors.replaced(table.name(), id + 1);
      }
    }
  }

  private boolean wasReplaced(TableSchema schema) {
    Snapshot last = history.lastUnder(schema.id());
    return last != null && last.commitUser().startsWith(REPLACING_USER);
  }

  private static List<Integer> keyIds(TableSchema schema) {
    return schema.primaryKeysFields().stream().map(DataField::id).toList();
  }

  /** SQL renames one column at a time. */
  private static boolean exceedsOneAlter(TableSchema older, TableSchema newer) {
    Map<Integer, DataField> olderFields = older.idToFieldMap();
    return newer.fields().stream()
            .filter(
                field -> !olderFields.getOrDefault(field.id(), field).name().equals(field.name()))
            .count()
        > 1;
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
