package dev.spillway.spark.write;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.TableStatements;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.catalog.CatalogUtils;
import org.apache.paimon.spark.catalog.SparkBaseCatalog;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTable;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.TableSpec;
import org.apache.spark.sql.catalyst.plans.logical.TableSpecBase;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTablePlan;
import org.apache.spark.sql.connector.catalog.Identifier;

/**
 * The Paimon table that a CREATE or REPLACE statement is about to make.
 *
 * @param given the options of the statement itself, from all of its clauses
 */
public record NewTable(V2CreateTablePlan statement, Map<String, String> given) {
  /** Empty for any other statement, and until Spark has resolved the table's name. */
  public static Optional<NewTable> of(LogicalPlan plan) {
    if (plan instanceof CreateTable create) {
      return of(create, create.tableSpec(), Map.of());
    } else if (plan instanceof ReplaceTable replace) {
      return of(replace, replace.tableSpec(), Map.of());
    } else if (plan instanceof CreateTableAsSelect create) {
      return of(create, create.tableSpec(), Scala.map(create.writeOptions()));
    } else if (plan instanceof ReplaceTableAsSelect replace) {
      return of(replace, replace.tableSpec(), Scala.map(replace.writeOptions()));
    }
    return Optional.empty();
  }

  private static Optional<NewTable> of(
      V2CreateTablePlan statement, TableSpecBase spec, Map<String, String> writeOptions) {
    if (!TableStatements.isPaimon(statement, spec)) {
      return Optional.empty();
    }
    Map<String, String> given = Scala.mutable(spec.properties());
    given.putAll(writeOptions);
    given.putAll(Scala.map(((TableSpec) spec).options()));
    return Optional.of(new NewTable(statement, given));
  }

  public SparkBaseCatalog catalog() {
    return (SparkBaseCatalog) ((ResolvedIdentifier) statement.name()).catalog();
  }

  public Identifier name() {
    return statement.tableName();
  }

  /** The catalog's {@code table-default.} options, without that prefix. */
  public Map<String, String> defaults() {
    return CatalogUtils.tableDefaultOptions(catalog().paimonCatalog().options());
  }

  /** The options that the table will have: the statement's, over the catalog's defaults. */
  public Map<String, String> options() {
    Map<String, String> options = new HashMap<>(defaults());
    options.putAll(given);
    return options;
  }

  public List<String> primaryKeys() {
    return columnsIn(CoreOptions.PRIMARY_KEY.key());
  }

  public List<String> partitionKeys() {
    List<String> clause =
        Scala.list(statement.partitioning()).stream()
            .flatMap(transform -> Arrays.stream(transform.references()))
            .map(column -> asDeclared(String.join(".", column.fieldNames())))
            .toList();
    return clause.isEmpty() ? columnsIn(CoreOptions.PARTITION.key()) : clause;
  }

  /** Paimon takes the keys from the statement before it adds the catalog's defaults. */
  private List<String> columnsIn(String option) {
    return Arrays.stream(given.getOrDefault(option, "").split(","))
        .map(String::strip)
        .filter(column -> !column.isEmpty())
        .map(this::asDeclared)
        .toList();
  }

  private String asDeclared(String column) {
    return Arrays.stream(statement.tableSchema().fieldNames())
        .filter(column::equalsIgnoreCase)
        .findFirst()
        .orElse(column);
  }
}
