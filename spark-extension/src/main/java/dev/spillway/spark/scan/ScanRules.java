package dev.spillway.spark.scan;

import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.ScanCopies;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.spark.PaimonScan;
import org.apache.paimon.spark.read.BaseScan;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;

/**
 * Makes Paimon's batch scans columnar. It acts on the physical plan, after Paimon's own rules,
 * which look for their own scan.
 */
public final class ScanRules extends Rule<SparkPlan> {
  private final SparkSession session;

  private ScanRules(SparkSession session) {
    this.session = session;
  }

  public static void inject(SparkSessionExtensions extensions) {
    // Adaptive plans reach the columnar rules only as they run, too late for EXPLAIN.
    extensions.injectQueryStagePrepRule(ScanRules::new);
    extensions.injectColumnar(
        session ->
            new ColumnarRule() {
              @Override
              public Rule<SparkPlan> preColumnarTransitions() {
                return new ScanRules(session);
              }

              @Override
              public Rule<SparkPlan> postColumnarTransitions() {
                return new ViewNestedValues();
              }
            });
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    return replace(plan, Optional.empty());
  }

  private SparkPlan replace(SparkPlan plan, Optional<Expression> filter) {
    if (plan instanceof BatchScanExec node
        && node.scan() instanceof PaimonScan stock
        && stock.table() instanceof FileStoreTable table
        && Settings.of(session).scan()) {
      List<String> reasons = ScanSupport.reasons(stock, table);
      if (!reasons.isEmpty()) {
        return WholeValues.pruned(node, new StockScan(SafeScans.of(stock, table), reasons));
      }
      // Without generated code, Spark would copy every row of a batch before it filters any.
      boolean givesBatches = filter.isEmpty() || ScanCopies.hasGeneratedCode(node);
      return ScanCopies.withScan(
          node,
          new ColumnarScan(
              stock, givesBatches, filter.flatMap(it -> KeyCondition.in(it, node)).orElse(null)));
    } else if (plan instanceof BatchScanExec node && node.scan() instanceof BaseScan stock) {
      Scan safe = SafeScans.of(stock, Settings.of(session).scan());
      return safe.equals(stock) ? node : WholeValues.pruned(node, safe);
    }
    Optional<Expression> own =
        plan instanceof FilterExec node ? Optional.of(node.condition()) : Optional.empty();
    return plan.mapChildren(child -> replace(child, own));
  }
}
