package dev.spillway.changelog.schema;

import dev.spillway.arrow.scan.ReplacedStructs;
import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.SupportedTables;
import dev.spillway.changelog.TableErrors;
import dev.spillway.changelog.split.Visibility;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataField;

/** Checks each schema that a read meets against the one that it reads with. */
public final class SchemaGuard {
  private final SourceTable table;
  private final Map<Long, TableSchema> stored = new HashMap<>();
  private final Map<Long, CoreOptions> options = new HashMap<>();
  private final Map<Long, BucketLayout> layouts = new HashMap<>();
  private final Map<Long, Visibility> visibilities = new HashMap<>();
  private final Set<Long> accepted = new HashSet<>();
  private final Set<Long> mergingAlike = new HashSet<>();
  private final Map<Long, Boolean> compactingAlike = new HashMap<>();
  private final Map<Long, Boolean> replacedStructs = new HashMap<>();

  public SchemaGuard(SourceTable table) {
    this.table = table;
  }

  /** Fails unless a commit made under this schema can be read. */
  public void accept(long schemaId) {
    if (accepted.contains(schemaId)) {
      return;
    }
    TableSchema schema = schema(schemaId);
    if (schemaId > table.schema().id()) {
      SupportedTables.check(table.name(), schema);
      checkColumns(schema);
    } else {
      SupportedTables.checkFiles(table.name(), schema);
    }
    checkMergeRules(schemaId);
    accepted.add(schemaId);
  }

  /** Fails if rows that were merged under this schema would merge differently now. */
  public void checkMergeRules(long schemaId) {
    if (mergingAlike.contains(schemaId)) {
      return;
    }
    boolean isOlder = schemaId <= table.schema().id();
    TableSchema older = isOlder ? schema(schemaId) : table.schema();
    TableSchema newer = isOlder ? table.schema() : schema(schemaId);
    Optional<String> option = MergeOptions.difference(schema(schemaId), table.schema());
    if (option.isPresent()) {
      throw ChangeErrors.mergeOptionChanged(table.name(), option.get(), older.id(), newer.id());
    }
    DataField column = Retypes.unsafe(older, newer).orElse(null);
    if (column != null) {
      throw TableErrors.retyped(
          table.name(),
          column.name(),
          older.logicalRowType().getField(column.id()).type().toString(),
          column.type().toString());
    }
    mergingAlike.add(schemaId);
  }

  /** Whether a compaction under this schema merges, types and keeps rows as the reader does. */
  public boolean compactsAsRead(long schemaId) {
    return compactingAlike.computeIfAbsent(schemaId, id -> compactsAsRead(schema(id)));
  }

  /** Whether files of this schema have none of the present fields of some struct. */
  public boolean hasReplacedStructs(long schemaId) {
    return replacedStructs.computeIfAbsent(
        schemaId,
        id ->
            ReplacedStructs.between(schema(id).logicalRowType(), table.schema().logicalRowType())
                .isPresent());
  }

  public TableSchema schema(long schemaId) {
    return stored.computeIfAbsent(schemaId, table::storedSchema);
  }

  /** The stored options under which this snapshot was committed. */
  public CoreOptions optionsOf(Snapshot snapshot) {
    return optionsOf(snapshot.schemaId());
  }

  public CoreOptions optionsOf(long schemaId) {
    return options.computeIfAbsent(schemaId, id -> new CoreOptions(schema(id).options()));
  }

  /**
   * Merge-on-read is as the table has it now: a full read may take a snapshot from before a switch.
   */
  public Visibility visibilityAt(Snapshot snapshot) {
    return visibilities.computeIfAbsent(
        snapshot.schemaId(),
        id -> {
          Options then = new Options(schema(id).options());
          then.set(
              CoreOptions.DELETION_VECTORS_MERGE_ON_READ,
              table.store().options().deletionVectorsMergeOnRead());
          return Visibility.of(table.keyed(), new CoreOptions(then));
        });
  }

  public BucketLayout bucketLayout(long schemaId) {
    return layouts.computeIfAbsent(schemaId, id -> BucketLayout.of(schema(id)));
  }

  private boolean compactsAsRead(TableSchema schema) {
    Map<Integer, DataField> written = schema.idToFieldMap();
    CoreOptions then = new CoreOptions(schema.options());
    return then.recordLevelExpireTime() == null
        && !then.scanIgnoreLostFile()
        && !then.scanIgnoreCorruptFile()
        && MergeOptions.difference(schema, table.schema()).isEmpty()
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
