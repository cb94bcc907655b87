package dev.spillway.spark.changes.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.SupportedTables;
import dev.spillway.spark.changes.ChangeLayout;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.spark.SparkSource;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.Table;
import org.apache.paimon.table.system.AuditLogTable;
import org.apache.paimon.table.system.BinlogTable;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;

/**
 * A batch or a stream over a Paimon table or one of its logs, as the user wrote it.
 *
 * @param loaded has the table's properties and the session's settings
 * @param catalog empty, as is {@code identifier}, for a table that was loaded by its path
 */
record PaimonRead(
    Table loaded,
    Map<String, String> options,
    Optional<CatalogPlugin> catalog,
    Optional<Identifier> identifier) {

  /** The table as the change reader takes it, if it is one that has changes. */
  static SourceTable open(Table table, Map<String, String> readOptions) {
    if (table instanceof FileStoreTable data) {
      return SourceTable.open(data, readOptions);
    }
    throw ChangeErrors.unsupported(
        table.name(), "it is a system or format table", "Name the table that holds the rows.");
  }

  /** The options of this read alone. */
  ChangeOptions given() {
    return new ChangeOptions(options);
  }

  ChangeOptions all() {
    return new ChangeOptions(loaded.options(), options);
  }

  boolean wantsFeed() {
    boolean feed = given().get(ChangeOptions.READ_CHANGE_FEED);
    if (feed && given().get(ChangeOptions.READ_CHANGELOG)) {
      throw ChangeErrors.conflictingOptions(
          ChangeOptions.READ_CHANGE_FEED.name(), ChangeOptions.READ_CHANGELOG.name());
    }
    return feed;
  }

  /** The columns in which this read would get a changelog that Paimon had stored. */
  ChangeLayout changelogLayout() {
    if (loaded instanceof BinlogTable) {
      return ChangeLayout.BINLOG;
    }
    return isLog() || given().get(ChangeOptions.READ_CHANGELOG)
        ? ChangeLayout.ROW_KIND
        : ChangeLayout.AFTER_IMAGES;
  }

  /** Paimon gives {@code read.changelog} its audit log only where the table is read by path. */
  Optional<SparkTable> auditLog() {
    return loaded instanceof FileStoreTable table
            && !table.primaryKeys().isEmpty()
            && given().get(ChangeOptions.READ_CHANGELOG)
        ? Optional.of(SparkTable.of(new AuditLogTable(table)))
        : Optional.empty();
  }

  boolean isLog() {
    return loaded instanceof AuditLogTable;
  }

  /** The table that holds the rows, also where the read names a log. */
  SourceTable open() {
    return open(isLog() ? underLog() : loaded, options);
  }

  /** The same, if on-read stands in for its changelog producer. */
  Optional<SourceTable> openOnRead() {
    if (!(isLog() || loaded instanceof FileStoreTable) || !all().onRead()) {
      return Optional.empty();
    }
    var table = (FileStoreTable) (isLog() ? underLog() : loaded);
    boolean canHaveIt =
        SupportedTables.refusals(table.schema()).isEmpty()
            && OnReadDdl.canHaveOnRead(table.primaryKeys(), all());
    if (!canHaveIt && !given().onRead() && !storesOnRead(table)) {
      // A setting of the session is meant only for the tables that can have it.
      return Optional.empty();
    }
    SupportedTables.checkAsProducer(table.fullName(), table.primaryKeys(), all());
    return Optional.of(SourceTable.open(table, options));
  }

  private static boolean storesOnRead(FileStoreTable table) {
    return new ChangeOptions(OnReadDdl.storedOptions(table)).onRead();
  }

  /** Loads the table under a log, which does not give it out. */
  private Table underLog() {
    if (catalog.isEmpty() || identifier.isEmpty()) {
      Map<String, String> plain = new HashMap<>(options);
      OnReadSpelling.remove(plain, ChangeOptions.READ_CHANGELOG.name());
      return Plans.paimonTable(
              new SparkSource().getTable(new StructType(), new Transform[0], plain))
          .orElseThrow();
    }
    Identifier log = identifier.get();
    String name = log.name().substring(0, log.name().lastIndexOf('$'));
    try {
      return Plans.paimonTable(
              ((TableCatalog) catalog.get()).loadTable(Identifier.of(log.namespace(), name)))
          .orElseThrow();
    } catch (NoSuchTableException e) {
      throw new IllegalStateException("The table of " + log + " was dropped meanwhile", e);
    }
  }
}
