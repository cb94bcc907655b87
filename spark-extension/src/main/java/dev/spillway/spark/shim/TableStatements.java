package dev.spillway.spark.shim;

import org.apache.paimon.spark.catalog.SparkBaseCatalog;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.TableSpec;
import org.apache.spark.sql.catalyst.plans.logical.TableSpecBase;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTablePlan;

/** Questions about CREATE and REPLACE statements. */
public final class TableStatements {
  private TableStatements() {}

  /** Whether the statement is resolved, and makes a Paimon table. */
  public static boolean isPaimon(V2CreateTablePlan create, TableSpecBase spec) {
    return spec instanceof TableSpec
        && create.name() instanceof ResolvedIdentifier name
        && name.catalog() instanceof SparkBaseCatalog
        && (spec.provider().isEmpty() || SparkBaseCatalog.usePaimon(spec.provider().get()));
  }
}
