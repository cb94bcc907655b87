package dev.spillway.spark.write.exec;

import org.apache.spark.sql.execution.SparkPlan;

/** A physical node that takes the table's rows from its child, as batches if it can. */
sealed interface InputNode permits SpillwayRouteExec, SpillwayWriteExec {
  SparkPlan child();

  Input input();

  SparkPlan withInput(SparkPlan newChild, Input newInput);
}
