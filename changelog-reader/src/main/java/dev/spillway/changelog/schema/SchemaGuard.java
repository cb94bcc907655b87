package dev.spillway.changelog.schema;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.SupportedTables;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataField;

/** Checks each schema that a read meets against the one that it reads with. */
public final class SchemaGuard {
  private final SourceTable table;
  private final Map<Long, TableSchema> stored = new HashMap<>();
  private final Set<Long> accepted = new HashSet<>();
  private final Set<Long> mergingAlike = new HashSet<>();
  private final Map<Long, Boolean> compactingAlike = new HashMap<>();
  private long newestSeen;

  public SchemaGuard(SourceTable table) {
    this.table = table;
    this.newestSeen = table.schema().id();
  }

  /** Fails unless a commit made under this schema can be read. */
  public void accept(long schemaId) {
    if (accepted.contains(schemaId)) {
      return;
    }
    TableSchema schema = schema(schemaId);
    SupportedTables.check(table.name(), schema);
    if (schemaId > table.schema().id()) {
      checkColumns(schema);
    }
    checkMergeRules(schemaId);
    accepted.add(schemaId);
  }

  /** Looks for new schemas, which appear without a snapshot. */
  public void acceptNewSchemas() {
    while (table.paimon().schemaManager().schemaExists(newestSeen + 1)) {
      accept(newestSeen + 1);
      newestSeen++;
    }
  }

  /** Fails if rows that were merged under this schema would merge differently now. */
  public void checkMergeRules(long schemaId) {
    if (mergingAlike.contains(schemaId)) {
      return;
    }
    Optional<String> option = MergeRules.difference(schema(schemaId), table.schema());
    if (option.isPresent()) {
      long reading = table.schema().id();
      throw ChangeErrors.mergeOptionChanged(
          table.name(), option.get(), Math.min(schemaId, reading), Math.max(schemaId, reading));
    }
    Optional<String> column = MergeRules.reorderedColumn(schema(schemaId), table.schema());
    if (column.isPresent()) {
      throw ChangeErrors.orderChanged(table.name(), column.get());
    }
    mergingAlike.add(schemaId);
  }

  /** Whether a compaction under this schema merges, types and keeps rows as the reader does. */
  public boolean compactsAsRead(long schemaId) {
    return compactingAlike.computeIfAbsent(schemaId, id -> compactsAsRead(schema(id)));
  }

  public TableSchema schema(long schemaId) {
    return stored.computeIfAbsent(schemaId, table::storedSchema);
  }

  /** The stored options under which this snapshot was committed. */
  public CoreOptions optionsOf(Snapshot snapshot) {
    return new CoreOptions(schema(snapshot.schemaId()).options());
  }

  private boolean compactsAsRead(TableSchema schema) {
    Map<Integer, DataField> written = schema.idToFieldMap();
    return new CoreOptions(schema.options()).recordLevelExpireTime() == null
        && MergeRules.difference(schema, table.schema()).isEmpty()
        && table.schema().fields().stream()
            .allMatch(field -> written.getOrDefault(field.id(), field).type().equals(field.type()));
  }

  private void checkColumns(TableSchema newer) {
    Map<Integer, DataField> newerFields = newer.idToFieldMap();
    for (DataField field : table.schema().fields()) {
      DataField successor = newerFields.get(field.id());
      if (successor == null) {
        throw ChangeErrors.columnChanged(table.name(), field.name(), "dropped");
      }
      if (!successor.type().equals(field.type())) {
        throw ChangeErrors.columnChanged(
            table.name(), field.name(), "changed from " + field.type() + " to " + successor.type());
      }
    }
  }
}
