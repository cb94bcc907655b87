package dev.spillway.spark.view;

import dev.spillway.SpillwayException;
import dev.spillway.spark.commit.SourceRecord;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.Snapshot;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogUtils;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;

/** A view that exists: its table, and the definition in that table's options. */
public record StoredView(ViewName name, FileStoreTable table, ViewDefinition definition) {
  /** The view's id among the feeders of its table. */
  public static final String FEEDER = "view";

  /** Empty if the name is free. Fails if something else has it. */
  public static Optional<StoredView> find(ViewName name) {
    return name.load()
        .map(
            found -> {
              if (found instanceof FileStoreTable table && ViewDefinition.isIn(table.options())) {
                return new StoredView(name, table, ViewDefinition.read(name, table.options()));
              }
              throw ViewErrors.notAView(name);
            });
  }

  public static StoredView require(ViewName name) {
    return find(name).orElseThrow(() -> ViewErrors.missing(name));
  }

  public static StoredView create(ViewName name, Schema schema) {
    try {
      name.catalog().paimonCatalog().createTable(name.inPaimon(), schema, false);
    } catch (Catalog.TableAlreadyExistException | Catalog.DatabaseNotExistException e) {
      throw new SpillwayException(
          "Cannot create the materialized view " + name + ": " + e.getMessage(), e);
    }
    return require(name);
  }

  /** Fails if the view's table is empty for another reason than that its query gave no rows. */
  public static void checkFilled(FileStoreTable table) {
    if (table.latestSnapshot().map(Snapshot::totalRecordCount).orElse(0L) == 0
        && SourceRecord.of(table).feeder(FEEDER).isEmpty()) {
      throw ViewErrors.unfilled(table.fullName());
    }
  }

  public void drop() {
    name.catalog().dropTable(name.identifier());
  }

  /** The view under another schema. Its rows stay where Paimon can alter the table to that. */
  public StoredView reshaped(Schema next) {
    Catalog catalog = name.catalog().paimonCatalog();
    CatalogUtils.tableDefaultOptions(catalog.options()).forEach(next.options()::putIfAbsent);
    Optional<List<SchemaChange>> changes = SchemaChanges.between(table.schema(), next);
    try {
      if (changes.isPresent()) {
        if (!changes.get().isEmpty()) {
          catalog.alterTable(name.inPaimon(), changes.get(), false);
        }
      } else if (table.partitionKeys().equals(next.partitionKeys())) {
        catalog.replaceTable(name.inPaimon(), next, false);
      } else {
        // Paimon cannot partition a table anew.
        drop();
        return create(name, next);
      }
    } catch (Catalog.TableNotExistException
        | Catalog.ColumnAlreadyExistException
        | Catalog.ColumnNotExistException e) {
      throw ViewErrors.cannot(
          "change",
          name,
          "another statement changed it first (" + e.getMessage() + ")",
          "Run this one again.");
    }
    return require(name);
  }
}
