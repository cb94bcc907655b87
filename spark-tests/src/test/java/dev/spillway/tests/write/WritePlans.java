package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.util.QueryExecutionListener;

/** The physical plans of writes. */
final class WritePlans {
  private WritePlans() {}

  static String explain(SparkSession session, String statement) {
    return session.sql("EXPLAIN " + statement).first().getString(0);
  }

  /** The one Spillway write node that an action runs, after it has run. */
  static SparkPlan executedBy(SparkSession session, Runnable action) {
    return executionOf(session, action).executedPlan();
  }

  /** The statement whose top node that is. */
  static QueryExecution executionOf(SparkSession session, Runnable action) {
    List<QueryExecution> writes = new CopyOnWriteArrayList<>();
    var listener =
        new QueryExecutionListener() {
          @Override
          public void onSuccess(String name, QueryExecution execution, long nanos) {
            if (execution.executedPlan().nodeName().equals("SpillwayWrite")) {
              writes.add(execution);
            }
          }

          @Override
          public void onFailure(String name, QueryExecution execution, Exception failure) {}
        };
    drainEvents(session);
    session.listenerManager().register(listener);
    try {
      action.run();
      drainEvents(session);
    } finally {
      session.listenerManager().unregister(listener);
    }
    assertThat(writes).hasSize(1);
    return writes.get(0);
  }

  static void drainEvents(SparkSession session) {
    try {
      session.sparkContext().listenerBus().waitUntilEmpty(60_000);
    } catch (TimeoutException e) {
      throw new IllegalStateException(e);
    }
  }
}
