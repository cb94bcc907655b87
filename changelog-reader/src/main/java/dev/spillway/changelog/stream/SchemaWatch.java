package dev.spillway.changelog.stream;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.MetadataFiles;
import dev.spillway.changelog.schema.SchemaGuard;
import java.util.Optional;
import org.apache.paimon.schema.SchemaManager;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataField;

/** Follows the schemas under a running stream. They come and go without a snapshot. */
final class SchemaWatch {
  private final SourceTable table;
  private final SchemaManager files;
  private final SchemaGuard guard;
  private final boolean stopsOnAddedColumn;
  private TableSchema newest;

  SchemaWatch(SourceTable table, SchemaGuard guard) {
    this.table = table;
    this.files = table.paimon().schemaManager();
    this.guard = guard;
    this.stopsOnAddedColumn = table.options().get(ChangeOptions.ON_ADDED_COLUMN).equals("stop");
    this.newest = table.schema();
  }

  /** Fails if a schema that shaped the stream's rows was discarded, as by a fast-forward. */
  void checkNoneDiscarded(long positionSchema) {
    if (positionSchema > newest.id() && stored(positionSchema).isEmpty()) {
      throw ChangeErrors.schemaDiscarded(table.name(), positionSchema);
    }
    // Schemas are discarded from the newest down, and their ids are used again.
    if (stored(newest.id()).filter(this::isNewest).isEmpty()) {
      throw ChangeErrors.schemaDiscarded(table.name(), newest.id());
    }
  }

  /** Fails unless the stream can go on under every schema that has appeared. */
  void acceptNewSchemas() {
    while (files.schemaExists(newest.id() + 1)) {
      guard.accept(newest.id() + 1);
      TableSchema next = guard.schema(newest.id() + 1);
      if (stopsOnAddedColumn) {
        checkNoColumnAdded(next);
      }
      newest = next;
    }
  }

  private void checkNoColumnAdded(TableSchema schema) {
    for (DataField field : schema.fields()) {
      if (!table.schema().idToFieldMap().containsKey(field.id())) {
        throw ChangeErrors.columnChanged(table.name(), field.name(), "added");
      }
    }
  }

  private boolean isNewest(TableSchema schema) {
    return schema.timeMillis() == newest.timeMillis() && schema.fields().equals(newest.fields());
  }

  private Optional<TableSchema> stored(long id) {
    return MetadataFiles.read(
        table.paimon().fileIO(), files.toSchemaPath(id), () -> files.tryGetSchema(id));
  }
}
