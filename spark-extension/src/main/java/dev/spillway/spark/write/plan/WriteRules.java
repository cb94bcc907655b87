package dev.spillway.spark.write.plan;

import dev.spillway.spark.sink.SinkRules;
import dev.spillway.spark.write.exec.TakeColumnarInput;
import dev.spillway.spark.write.rowlevel.BeforeOptimizer;
import dev.spillway.spark.write.rowlevel.PrepareCharColumns;
import org.apache.spark.sql.SparkSessionExtensions;

/** Registers the rules of the write path. */
public final class WriteRules {
  private WriteRules() {}

  public static void inject(SparkSessionExtensions extensions) {
    SinkRules.inject(extensions);
    extensions.injectHintResolutionRule(ColumnarCompaction::new);
    PrepareCharColumns.inject(extensions);
    extensions.injectPlanNormalizationRule(BeforeOptimizer::new);
    extensions.injectPostHocResolutionRule(ExplainPlannedWriter::new);
    extensions.injectPreCBORule(ChooseWriter::new);
    extensions.injectPlannerStrategy(WriteStrategy::new);
    extensions.injectColumnar(session -> new TakeColumnarInput());
  }
}
