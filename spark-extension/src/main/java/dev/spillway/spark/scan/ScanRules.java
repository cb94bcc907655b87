package dev.spillway.spark.scan;

import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.ScanCopies;
import org.apache.paimon.spark.PaimonScan;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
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
    if (plan instanceof BatchScanExec node
        && node.scan() instanceof PaimonScan stock
        && Settings.of(session).scan()
        && ScanSupport.takes(stock)) {
      return ScanCopies.withScan(node, new ColumnarScan(stock));
    }
    return plan.mapChildren(this::apply);
  }
}
