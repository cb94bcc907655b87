package dev.spillway.spark.write.plan;

import dev.spillway.arrow.support.TableSupport;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.TableStatements;
import dev.spillway.spark.write.WriterChoice;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.TableType;
import org.apache.paimon.catalog.CatalogUtils;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.spark.catalog.SparkBaseCatalog;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.TableSpec;
import org.apache.spark.sql.catalyst.plans.logical.TableSpecBase;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTablePlan;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.types.StructType;

/**
 * The Paimon table that a CTAS or RTAS is about to make. Spark plans its write only once the table
 * exists, so until then the writer is judged from the statement.
 */
record PlannedTable(
    SparkBaseCatalog catalog, Identifier name, StructType columns, Map<String, String> options) {
  private static final String SESSION_PREFIX = "spark.paimon.";

  /** Empty for any other statement, and for a kind of table that has no Paimon data files. */
  static Optional<PlannedTable> of(SparkSession session, LogicalPlan plan) {
    if (plan instanceof CreateTableAsSelect create) {
      return of(session, create, create.tableSpec(), Scala.map(create.writeOptions()));
    } else if (plan instanceof ReplaceTableAsSelect replace) {
      return of(session, replace, replace.tableSpec(), Scala.map(replace.writeOptions()));
    }
    return Optional.empty();
  }

  private static Optional<PlannedTable> of(
      SparkSession session,
      V2CreateTablePlan statement,
      TableSpecBase spec,
      Map<String, String> writeOptions) {
    if (!TableStatements.isPaimon(statement, spec)) {
      return Optional.empty();
    }
    var name = (ResolvedIdentifier) statement.name();
    var catalog = (SparkBaseCatalog) name.catalog();
    Map<String, String> options =
        new HashMap<>(CatalogUtils.tableDefaultOptions(catalog.paimonCatalog().options()));
    options.putAll(Scala.map(((TableSpec) spec).options()));
    options.putAll(Scala.map(spec.properties()));
    options.putAll(sessionOptions(session));
    options.putAll(writeOptions);
    TableType type = new CoreOptions(options).type();
    return type == TableType.TABLE || type == TableType.MATERIALIZED_TABLE
        ? Optional.of(
            new PlannedTable(catalog, name.identifier(), statement.tableSchema(), options))
        : Optional.empty();
  }

  /** Who will write this table, as far as the statement shows. */
  WriterChoice choice(Settings settings) {
    return WriterChoice.of(
        settings,
        name.toString(),
        TableSupport.check(
                options.containsKey(CoreOptions.PRIMARY_KEY.key()),
                (RowType) SparkTypeUtils.toPaimonType(columns),
                options)
            .stream()
            .toList());
  }

  private static Map<String, String> sessionOptions(SparkSession session) {
    Map<String, String> options = new HashMap<>();
    Scala.map(session.sessionState().conf().getAllConfs())
        .forEach(
            (key, value) -> {
              if (key.startsWith(SESSION_PREFIX)) {
                options.put(key.substring(SESSION_PREFIX.length()), value);
              }
            });
    return options;
  }
}
