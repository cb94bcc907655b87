package dev.spillway.spark.changes.plan;

import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import scala.Tuple3;

/** Registers the rules of the read path. */
public final class ReadRules {
  private ReadRules() {}

  public static void inject(SparkSessionExtensions extensions) {
    extensions.injectHintResolutionRule(PrepareChangeReads::new);
    extensions.injectResolutionRule(ResolveChangeReads::new);
    extensions.injectPostHocResolutionRule(session -> new OnReadDdl());
    extensions.injectPostHocResolutionRule(session -> new ChangesInViews());
    extensions.injectTableFunction(
        new Tuple3<>(
            new FunctionIdentifier(ChangesFunction.NAME),
            ChangesFunction.description(),
            new ChangesFunction()));
  }
}
