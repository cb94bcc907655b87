package dev.spillway.spark.scan;

import org.apache.paimon.spark.PaimonScan;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.types.StructType;

/** Stands where Paimon's scan did, and leaves its planning to it. */
interface WrappedScan extends SupportsRuntimeV2Filtering {
  PaimonScan stock();

  @Override
  default StructType readSchema() {
    return stock().readSchema();
  }

  @Override
  default NamedReference[] filterAttributes() {
    return stock().filterAttributes();
  }

  @Override
  default void filter(Predicate[] predicates) {
    stock().filter(predicates);
  }

  @Override
  default CustomTaskMetric[] reportDriverMetrics() {
    return stock().reportDriverMetrics();
  }
}
