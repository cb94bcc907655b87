package dev.spillway.spark.write.plan;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.spark.catalog.WithPaimonCatalog;
import org.apache.paimon.spark.procedure.CompactProcedure;
import org.apache.paimon.spark.procedure.Procedure;
import org.apache.paimon.spark.procedure.ProcedureParameter;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * {@code CALL sys.compact_database}: a {@link ColumnarCompactProcedure} for each table. As in
 * Paimon's procedure, a table that fails is logged and counted, and the others go on.
 */
record ColumnarCompactDatabase(SparkSession session, TableCatalog catalog, Procedure paimons)
    implements Procedure {
  private static final Logger LOG = LoggerFactory.getLogger(ColumnarCompactDatabase.class);

  @Override
  public ProcedureParameter[] parameters() {
    return paimons.parameters();
  }

  @Override
  public StructType outputType() {
    return paimons.outputType();
  }

  @Override
  public InternalRow[] call(InternalRow values) {
    Map<String, String> given = new HashMap<>();
    for (int i = 0; i < values.numFields(); i++) {
      if (!values.isNullAt(i)) {
        given.put(parameters()[i].name(), values.getString(i));
      }
    }
    int compacted = 0;
    int failed = 0;
    for (Identifier table : tables(given)) {
      try {
        if (paimonCatalog().getTable(table) instanceof FileStoreTable) {
          compact(table, given.getOrDefault("options", ""));
          compacted++;
        }
      } catch (Exception failure) {
        LOG.error("Cannot compact {}", table.getFullName(), failure);
        failed++;
      }
    }
    String result = "Compact database finished. Success: " + compacted + ", Failed: " + failed;
    return new InternalRow[] {new GenericInternalRow(new Object[] {UTF8String.fromString(result)})};
  }

  private List<Identifier> tables(Map<String, String> given) {
    Pattern databases = Pattern.compile(given.getOrDefault("including_databases", ".*"));
    Pattern included = Pattern.compile(given.getOrDefault("including_tables", ".*"));
    Pattern excluded = Pattern.compile(given.getOrDefault("excluding_tables", ""));
    return paimonCatalog().listDatabases().stream()
        .filter(databases.asMatchPredicate())
        .flatMap(this::tablesOf)
        .filter(table -> included.matcher(table.getFullName()).matches())
        .filter(table -> !excluded.matcher(table.getFullName()).matches())
        .toList();
  }

  private Stream<Identifier> tablesOf(String database) {
    try {
      return paimonCatalog().listTables(database).stream()
          .map(table -> Identifier.create(database, table));
    } catch (Catalog.DatabaseNotExistException droppedMeanwhile) {
      return Stream.empty();
    }
  }

  private void compact(Identifier table, String options) {
    String name =
        Stream.of(catalog.name(), table.getDatabaseName(), table.getObjectName())
            .map(QuotingUtils::quoteIdentifier)
            .collect(Collectors.joining("."));
    Map<String, String> arguments = Map.of("table", name, "options", options);
    var compact =
        new ColumnarCompactProcedure(
            session, catalog, CompactProcedure.builder().withTableCatalog(catalog).build());
    compact.call(
        new GenericInternalRow(
            Stream.of(compact.parameters())
                .map(parameter -> UTF8String.fromString(arguments.get(parameter.name())))
                .toArray()));
  }

  private Catalog paimonCatalog() {
    return ((WithPaimonCatalog) catalog).paimonCatalog();
  }
}
