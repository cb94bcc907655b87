package dev.spillway.tests.write;

import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.spillway.spark.shim.Scala;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.scan.Scans;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.apache.spark.sql.Observation;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.util.QueryExecutionListener;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The queries of a MERGE: Spark sees them all, and none holds a large side in memory. */
class RowLevelJoinsTest {
  private static final String KEYED = "'primary-key'='k', 'bucket'='1'";
  private static final String COPY_ON_WRITE = "'bucket'='-1'";
  private static final String VECTORS = "'deletion-vectors.enabled'='true'";
  private static final String UPSERT =
      " WHEN MATCHED THEN UPDATE SET v = s.v WHEN NOT MATCHED THEN INSERT *";

  private final SparkSession session = TestSpark.spillway();
  private final String table = TestSpark.uniqueName("joins");

  @ParameterizedTest
  @ValueSource(strings = {KEYED, COPY_ON_WRITE, VECTORS})
  void anObservedSourceReportsItsRows(String options) {
    sql("CREATE TABLE $t (k BIGINT, v BIGINT) TBLPROPERTIES (" + options + ")");
    // The first has an empty target, whose join Spark drops.
    for (String clauses : List.of(" WHEN MATCHED THEN DELETE", UPSERT, UPSERT)) {
      var observation = new Observation();
      session
          .sql("SELECT id k, id v FROM range(3)")
          .observe(observation, count(lit(1)).as("rows"))
          .createOrReplaceTempView("s");
      sql("MERGE INTO $t t USING s ON t.k = s.k" + clauses);
      assertThat(assertTimeoutPreemptively(Duration.ofSeconds(5), observation::getAsJava))
          .isEqualTo(Map.of("rows", 3L));
    }
  }

  @Test
  void listenersSeeTheScansAndJoinsOfATableWithDeletionVectors() {
    fill(VECTORS, 6);
    String plans =
        plansOf("MERGE INTO $t t USING (SELECT id k, 0 j, 'n' v FROM range(77)) s ON t.k = s.k");
    assertThat(plans).contains("Range (0, 77", "BatchScan", "Join");
  }

  @ParameterizedTest
  @ValueSource(strings = {KEYED, COPY_ON_WRITE, VECTORS})
  void withoutAnEqualityTheSmallerSideIsBroadcast(String options) {
    fill(options, 6);
    session.conf().set("spark.sql.autoBroadcastJoinThreshold", 1);
    String merge =
        "MERGE INTO $t t USING (SELECT id + 5 k, %s j, repeat('n', 500) v FROM range(0, 200, 1, 2)) s"
            + " ON t.k = s.k OR t.j = s.j";
    assertThatThrownBy(() -> sql(merge.formatted("if(id = 199, 5, -1)") + UPSERT))
        .hasMessageContaining("more than one source rows");

    List<String> broadcasts =
        plansOf(merge.formatted("-1"))
            .lines()
            .filter(line -> line.contains("BroadcastNestedLoopJoin"))
            .toList();
    // The source is on the left of an anti join.
    assertThat(broadcasts)
        .isNotEmpty()
        .allMatch(join -> join.contains(join.contains("LeftAnti") ? "BuildRight" : "BuildLeft"));
    assertThat(session.table(table).where("length(v) = 500").count()).isEqualTo(200);
    assertThat(session.table(table).count()).isEqualTo(205);
  }

  @Test
  void anEqualityThatOnlyTheOptimizerFindsIsNoReasonToBroadcast() {
    fill(VECTORS, 6);
    session.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    assertThat(
            plansOf(
                "MERGE INTO $t t USING (SELECT k, j, 'n' v FROM $t) s"
                    + " ON t.j = s.j OR (t.j IS NULL AND s.j IS NULL)"))
        .contains("SortMergeJoin")
        .doesNotContain("Broadcast");
  }

  @Test
  void aSourceThatIsLargerThanItsEstimateIsNotBroadcast() {
    fill(KEYED, 6);
    session.conf().set("spark.sql.autoBroadcastJoinThreshold", "100k");
    session.conf().set("spark.sql.adaptive.autoBroadcastJoinThreshold", -1);
    assertThat(
            plansOf(
                "MERGE INTO $t t USING (SELECT id k, repeat(string(id), 9999) v FROM range(50)) s"
                    + " ON t.k = s.k OR t.j = s.k",
                " WHEN MATCHED THEN UPDATE SET v = s.v WHEN NOT MATCHED BY SOURCE THEN DELETE"))
        .contains("BuildLeft")
        .doesNotContain("BuildRight");
  }

  /** A right or full outer join keeps all target rows of one key on the heap. */
  @ParameterizedTest
  @ValueSource(strings = {KEYED, COPY_ON_WRITE, VECTORS})
  void aTargetWhoseJoinKeyRepeatsIsStreamed(String options) {
    fill(options, 9);
    session.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    assertThat(
            plansOf(
                "MERGE INTO $t t USING (VALUES (20, 0, 'n'), (21, 7, 'i') AS x(k, j, v)) s"
                    + " ON t.j % 3 = s.j",
                UPSERT + " WHEN NOT MATCHED BY SOURCE AND t.k > 1 THEN DELETE"))
        .contains("LeftOuter")
        .doesNotContain("RightOuter", "FullOuter");
    assertThat(Twins.rows(session, "SELECT k, v FROM " + table))
        .containsExactly("[0, 'n']", "[1, 'o']", "[21, 'i']", "[3, 'n']", "[6, 'n']");
  }

  /** The two matches come from the first and the last map task of a part that AQE would split. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "FLOAT|false|t.j = s.j|" + KEYED,
        "DOUBLE|false|t.j = s.j|" + VECTORS,
        "DOUBLE|true|t.j = s.j|" + VECTORS,
        "DOUBLE|false|t.j = s.j|'primary-key'='j', 'bucket'='1'",
        "INT|false|t.j = s.j AND t.k = s.k AND t.k = 1|" + KEYED
      })
  void aRepeatedMatchIsFoundUnderSkew(String type, boolean v2, String on, String options) {
    sql("CREATE TABLE $t (k INT, j " + type + ", v BIGINT) TBLPROPERTIES (" + options + ")");
    sql("INSERT INTO $t VALUES (1, 1, 0), (2, 2, 0)");
    Map.of(
            "spark.sql.autoBroadcastJoinThreshold", "-1",
            "spark.sql.shuffle.partitions", "4",
            "spark.sql.adaptive.forceOptimizeSkewedJoin", "true",
            "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "1k",
            "spark.sql.adaptive.advisoryPartitionSizeInBytes", "1k")
        .forEach(session.conf()::set);
    session.conf().set(Twins.USE_V2_WRITE, v2);
    String merge =
        """
        MERGE INTO $t t USING (SELECT if(id < 0, 0, 1) k, %s(if(id < 0, 0, 1)) j, id v
          FROM range(0, 4000, 1, 4)) s
        ON %s AND s.v %% 3999 <= t.v WHEN MATCHED THEN UPDATE SET v = s.v
        """
            .formatted(type, on);
    for (String more : List.of("", "WHEN NOT MATCHED AND s.v < 0 THEN INSERT *")) {
      assertThatThrownBy(() -> sql(merge + more)).hasMessageContaining("more than one source rows");
    }
  }

  /**
   * Few rows of the target are decoded, whether its files overlap or not. A value must first be
   * merged.
   */
  @ParameterizedTest
  @CsvSource({"1, k, true", "2, k, true", "1, j, true", "2, j, false"})
  void aMergeReadsKeysFirst(int commits, String column, boolean skips) {
    fill(KEYED, 1000);
    if (commits == 2) {
      sql("INSERT INTO $t VALUES (1, 1, 'p'), (2, -2, 'p')");
    }

    List<SparkPlan> plans =
        executed(
            "MERGE INTO $t t USING (SELECT id k, id j, 'n' v FROM range(1, 3)) s ON t.%s = s.%<s WHEN MATCHED THEN UPDATE SET v = t.v || s.v"
                .formatted(column));

    long skipped =
        plans.stream()
            .flatMap(Scans::nodes)
            .flatMap(node -> Scala.optional(node.metrics().get("skippedRows")).stream())
            .mapToLong(SQLMetric::value)
            .sum();
    assertThat(skipped).isBetween(skips ? 800L : 0L, skips ? 2000L : 0L);
    assertThat(Twins.rows(session, "SELECT v FROM " + table + " WHERE k IN (1, 2) OR v <> 'o'"))
        .containsExactlyInAnyOrder(
            commits == 1 ? "['on']" : "['pn']",
            commits == 1 ? "['on']" : skips ? "['pn']" : "['p']");
  }

  private void fill(String options, int rows) {
    sql("CREATE TABLE $t (k BIGINT, j BIGINT, v STRING) TBLPROPERTIES (" + options + ")");
    sql("INSERT INTO $t SELECT id, id, 'o' FROM range(0, " + rows + ", 1, 1)");
  }

  private String plansOf(String merge) {
    return plansOf(merge, UPSERT);
  }

  private String plansOf(String merge, String clauses) {
    return executed(merge + clauses).stream()
        .map(SparkPlan::toString)
        .collect(Collectors.joining("\n"));
  }

  /** The executed plans of the statement's nested queries, as a listener is given them. */
  private List<SparkPlan> executed(String statement) {
    List<SparkPlan> plans = new CopyOnWriteArrayList<>();
    var listener =
        new QueryExecutionListener() {
          @Override
          public void onSuccess(String name, QueryExecution execution, long nanos) {
            if (!execution.executedPlan().nodeName().equals("SpillwayRowLevel")) {
              plans.add(execution.executedPlan());
            }
          }

          @Override
          public void onFailure(String name, QueryExecution execution, Exception failure) {}
        };
    WritePlans.drainEvents(session);
    session.listenerManager().register(listener);
    sql(statement);
    WritePlans.drainEvents(session);
    session.listenerManager().unregister(listener);
    return plans;
  }

  private void sql(String statement) {
    session.sql(statement.replace("$t", table));
  }
}
