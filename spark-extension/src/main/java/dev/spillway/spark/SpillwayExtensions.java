package dev.spillway.spark;

import dev.spillway.spark.changes.plan.ReadRules;
import dev.spillway.spark.scan.ScanRules;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.ListedSettings;
import dev.spillway.spark.shim.VersionCheck;
import dev.spillway.spark.support.StatusFunction;
import dev.spillway.spark.support.SupportFunction;
import dev.spillway.spark.support.VersionFunction;
import dev.spillway.spark.view.plan.ViewRules;
import dev.spillway.spark.write.plan.WriteRules;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** The entry for {@code spark.sql.extensions}, listed beside Paimon's own in either order. */
public final class SpillwayExtensions extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    // First, since the rules link against Paimon as soon as they load.
    VersionCheck.check(SpillwayExtensions.class.getClassLoader());
    // Spark runs post-columnar rules last to first, and the scans' must see what the writes take.
    ScanRules.inject(extensions);
    WriteRules.inject(extensions);
    ReadRules.inject(extensions);
    ViewRules.inject(extensions);
    SupportFunction.inject(extensions);
    StatusFunction.inject(extensions);
    VersionFunction.inject(extensions);
    ListedSettings.add(Settings.ALL);
    return BoxedUnit.UNIT;
  }
}
