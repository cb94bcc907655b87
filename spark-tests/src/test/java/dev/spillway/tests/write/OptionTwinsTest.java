package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.spillway.arrow.support.AllowListTest;
import dev.spillway.arrow.support.TableSupport;
import dev.spillway.tests.TestSpark;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.CommandResultExec;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.commons.annotation.Testable;
import org.junit.platform.commons.support.AnnotationSupport;

/** The options that Spark's side of a write reads, against stock. */
class OptionTwinsTest {
  private static final String COLUMNS = "(k BIGINT, p BIGINT, v BIGINT) TBLPROPERTIES (";
  private static final String APPEND = "'partition'='p'";
  private static final String KEYED = "'partition'='p', 'primary-key'='k,p', 'bucket'='2'";
  private static final String POSTPONED = "'primary-key'='k,p', 'bucket'='-2'";
  private static final String ROWS = " $t SELECT id, id %% %d, %<d FROM range(30)";
  private static final Set<String> TRIED = new HashSet<>();
  private static final Set<Method> RUN = new HashSet<>();

  @AfterEach
  void noteTheTest(TestInfo test) {
    RUN.add(test.getTestMethod().orElseThrow());
  }

  /** Only a run of the whole class can show it. */
  @AfterAll
  static void everyOptionThatTheAllowListLeavesToSparkWasTried() {
    if (Stream.of(OptionTwinsTest.class.getDeclaredMethods())
        .filter(method -> AnnotationSupport.isAnnotated(method, Testable.class))
        .allMatch(RUN::contains)) {
      assertThat(TRIED).containsAll(AllowListTest.LEFT_TO_SPARK);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {APPEND, KEYED + ", 'full-compaction.delta-commits'='1'"})
  void aPathWriteTakesItsOptions(String table) {
    Twins twins =
        Twins.create(COLUMNS + table + ", 'partition.sink-strategy'='hash')")
            .set(Twins.USE_V2_WRITE, "false");
    twins.sql("INSERT INTO" + ROWS.formatted(3)).assertSameAndColumnar();
    twins.sql("CALL sys.create_branch('$t', 'b')");
    save(twins, "overwrite", "dynamic-partition-overwrite", "true").assertSameAndColumnar();
    save(twins, "append", "branch", "b").assertSameHistory();
    assertThat(twins.query("SELECT * FROM `$t$branch_b`")).hasSize(4);
    noteOptions(twins.spillwayTable());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'dynamic-bucket.initial-buckets'='0'",
        "'dynamic-bucket.assigner-parallelism'='2147483647', 'dynamic-bucket.max-buckets'='3'",
        "'dynamic-bucket.initial-buckets'='2147483647'",
        "'bucket'='-2', 'postpone.default-bucket-num'='0'"
      })
  void aNumberAtItsLimitGetsStocksOutcome(String option) {
    List<Boolean> failed = new ArrayList<>();
    Twins twins = new Twins(TestSpark.spillway());
    twins.write(
        (session, table) -> {
          String create =
              "CREATE TABLE %s TBLPROPERTIES ('primary-key'='id', %s) AS SELECT * FROM range(9)";
          failed.add(catchThrowable(() -> session.sql(create.formatted(table, option))) != null);
        });
    assertThat(failed).containsOnly(!option.contains("2147483647"));
    if (!failed.get(0)) {
      twins.assertSameAndColumnar();
    }
  }

  @Test
  void postponeBucketsKeepEachPartitionsCount() {
    Twins twins =
        Twins.create(COLUMNS + POSTPONED + ", 'partition'='p', 'postpone.default-bucket-num'='2')");
    twins.sql("INSERT INTO" + ROWS.formatted(1)).assertSameAndColumnar();
    twins.sql("ALTER TABLE $t SET TBLPROPERTIES ('postpone.default-bucket-num'='3')");
    twins.sql("INSERT INTO" + ROWS.formatted(2)).assertSameAndColumnar();
    assertThat(TableFiles.live(twins.spillwayTable()).stream().map(it -> it.totalBuckets()))
        .containsOnly(2, 3);
    twins.sql("INSERT OVERWRITE" + ROWS.formatted(3)).assertSameAndColumnar().assertSameHistory();
    noteOptions(twins.spillwayTable());
  }

  @Test
  void postponeBucketsWithoutAKnownCountGoToStock() {
    Twins twins = Twins.create(COLUMNS + POSTPONED + ")");
    twins.sql("INSERT INTO" + ROWS.formatted(1)).assertSameAndStock();
    twins.sql("INSERT INTO" + ROWS.formatted(2)).assertSameAndColumnar();
    for (String option :
        List.of(
            "'postpone.batch-write-fixed-bucket'='false'",
            "'postpone.target-row-num-per-bucket'='1'",
            "'postpone.target-size-per-bucket'='1b'",
            "'postpone.batch-write-fixed-bucket.rescale-load-factor'='1'")) {
      String[] pair = option.replace("'", "").split("=", 2);
      assertThat(TableSupport.reasons(twins.spillwayTable().copy(Map.of(pair[0], pair[1])), false))
          .singleElement()
          .matches(it -> it.remedy().contains(pair[0]));
      TRIED.add(pair[0]);
    }
    twins.sql("INSERT OVERWRITE" + ROWS.formatted(3)).assertSameAndStock();
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "-1"})
  void keysMayBeNull(String bucket) {
    Twins twins =
        Twins.create(
            COLUMNS
                + "'primary-key'='k', 'primary-key.nullable'='true', 'bucket'='"
                + bucket
                + "')");
    twins.sql("INSERT INTO $t SELECT nullif(id % 9, 3), 0, id FROM range(0, 30, 1, 1)");
    twins.sql("INSERT INTO $t VALUES (null, 1, 1), (0, 1, 1)").assertSameAndColumnar();
    assertThat(twins.query("SELECT * FROM $t")).hasSize(9).contains("[null, 1, 1]");
  }

  @Test
  void anAppendTableRefusesARetractionFromItsKindField() {
    Twins.create("(k INT, op STRING) TBLPROPERTIES ('rowkind.field'='op')")
        .sql("INSERT INTO $t VALUES (1, '+I'), (2, '+U')")
        .assertSameAndColumnar()
        .write(
            (session, table) ->
                assertThatThrownBy(() -> session.sql("INSERT INTO " + table + " VALUES (1, '-D')"))
                    .hasStackTraceContaining("can not accept row with RowKind DELETE"))
        .assertSame();
  }

  @Test
  void theWriteNodeHasStocksMetricsWhoeverWrites() {
    Twins twins = Twins.create(COLUMNS + KEYED + ")").set(Twins.USE_V2_WRITE, "true");
    List<Map<String, Long>> metrics = new ArrayList<>();
    BiConsumer<SparkSession, String> insert =
        (session, table) -> {
          String sql = "INSERT INTO" + ROWS.formatted(3).replace("$t", table);
          var result = (CommandResultExec) session.sql(sql).queryExecution().executedPlan();
          Map<String, Long> values = new HashMap<>();
          result
              .commandPhysicalPlan()
              .metrics()
              .foreach(it -> values.put(it._1(), it._2().value()));
          metrics.add(values);
        };
    twins.write(insert).set("spark.paimon.file.format", "avro").write(insert);

    assertThat(metrics.get(3).keySet()).isEqualTo(metrics.get(2).keySet()).contains("numWriters");
    assertThat(metrics.get(1))
        .containsKeys(metrics.get(0).keySet().toArray(String[]::new))
        .containsAllEntriesOf(
            Map.of(
                "insertedRecords", 30L,
                "deletedRecords", 0L,
                "addedTableFiles", 6L,
                "partitionsWritten", 3L,
                "bucketsWritten", 6L,
                "numWriters", 6L));
  }

  private static void noteOptions(FileStoreTable table) {
    TRIED.addAll(table.options().keySet());
    if (!table.partitionKeys().isEmpty()) {
      TRIED.add("partition");
    }
    if (!table.primaryKeys().isEmpty()) {
      TRIED.add("primary-key");
    }
  }

  private static Twins save(Twins twins, String mode, String key, String value) {
    TRIED.add(key);
    return twins.write(
        (session, table) ->
            session
                .sql("SELECT id k, 0L p, 9L v FROM range(4)")
                .write()
                .format("paimon")
                .mode(mode)
                .option(key, value)
                .option("path", TestSpark.table(table).location().toString())
                .save());
  }
}
