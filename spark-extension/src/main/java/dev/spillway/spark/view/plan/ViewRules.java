package dev.spillway.spark.view.plan;

import org.apache.spark.sql.SparkSessionExtensions;

/** Registers the statements and rules of materialized views. */
public final class ViewRules {
  private ViewRules() {}

  public static void inject(SparkSessionExtensions extensions) {
    extensions.injectParser((session, parser) -> new ViewParser(parser));
    extensions.injectHintResolutionRule(FreshSources::new);
    extensions.injectHintResolutionRule(GuardViews::new);
    extensions.injectHintResolutionRule(HideHelpers::new);
    // For names that only resolution gives, and for reads by path.
    extensions.injectResolutionRule(GuardViews::new);
    extensions.injectResolutionRule(HideHelpers::new);
  }
}
