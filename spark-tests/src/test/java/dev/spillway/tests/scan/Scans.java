package dev.spillway.tests.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import dev.spillway.tests.write.Twins;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import scala.jdk.javaapi.CollectionConverters;

/** One table, read with Spillway and without. */
public final class Scans {
  final String table = TestSpark.uniqueName("scanned");
  private final SparkSession stock = TestSpark.stock();
  private final SparkSession spillway = TestSpark.spillway();

  Scans set(String key, String value) {
    stock.conf().set(key, value);
    spillway.conf().set(key, value);
    return this;
  }

  /** Runs statements with stock Paimon, in which {@code $t} is the table. */
  Scans given(String... statements) {
    for (String statement : statements) {
      stock(statement);
    }
    return this;
  }

  Dataset<Row> stock(String sql) {
    SparkSession.setActiveSession(stock);
    return stock.sql(sql.replace("$t", table));
  }

  Dataset<Row> spillway(String sql) {
    SparkSession.setActiveSession(spillway);
    return spillway.sql(sql.replace("$t", table));
  }

  /** Checks that the query gives stock's rows, all from our decoder, and returns it, run. */
  Dataset<Row> assertDecoded(String sql) {
    Dataset<Row> query = assertColumnar(sql);
    assertThat(metric(query, "paimonRows")).as(sql).isZero();
    assertThat(metric(query, "decodedRows") + metric(query, "skippedRows")).as(sql).isPositive();
    return query;
  }

  /** The same, where Paimon's reader must have read some of the rows. */
  Dataset<Row> assertCopied(String sql) {
    Dataset<Row> query = assertColumnar(sql);
    assertThat(metric(query, "paimonRows")).as(sql).isPositive();
    return query;
  }

  /** The rows of a query with Spillway, as sorted text. */
  List<String> rows(String sql) {
    return text(spillway(sql));
  }

  /** The sum over a query's scans, after it has run. */
  static long metric(Dataset<Row> query, String name) {
    return scansOf(query).stream().mapToLong(scan -> scan.metrics().apply(name).value()).sum();
  }

  private Dataset<Row> assertColumnar(String sql) {
    Dataset<Row> query = assertSameRows(sql);
    assertThat(scansOf(query)).as(sql).isNotEmpty().allMatch(BatchScanExec::supportsColumnar);
    return query;
  }

  Dataset<Row> assertSameRows(String sql) {
    List<String> expected = text(stock(sql));
    Dataset<Row> query = spillway(sql);
    assertThat(text(query)).as(sql).isEqualTo(expected);
    return query;
  }

  static List<BatchScanExec> scansOf(Dataset<Row> query) {
    return nodes(query.queryExecution().executedPlan())
        .filter(BatchScanExec.class::isInstance)
        .map(BatchScanExec.class::cast)
        .toList();
  }

  public static Stream<SparkPlan> nodes(SparkPlan plan) {
    if (plan instanceof AdaptiveSparkPlanExec adaptive) {
      return nodes(adaptive.executedPlan());
    } else if (plan instanceof QueryStageExec stage) {
      return nodes(stage.plan());
    }
    return Stream.concat(
        Stream.of(plan),
        CollectionConverters.asJava(plan.children()).stream().flatMap(Scans::nodes));
  }

  static List<String> text(Dataset<Row> query) {
    return query.collectAsList().stream().map(Twins::render).sorted().toList();
  }
}
