package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.tests.TestSpark;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The write node takes a columnar child's batches exactly where that changes no value. */
class ColumnarInputTest {
  private static final String PAIR = "STRUCT<x: INT, y: INT>";

  @TempDir static Path directory;
  private static String source;

  @BeforeAll
  static void writeSource() {
    String path = directory.resolve("source").toString();
    TestSpark.stock()
        .range(50)
        .selectExpr(
            "int(id) a",
            "int(id * 2) b",
            "if(id = 49, null, int(id)) gap",
            "if(id % 5 = 0, null, named_struct('m', int(id), 'n', if(id % 2 = 0, null, 1))) pair",
            "array(null, named_struct('m', int(id), 'n', 2)) pairs")
        .write()
        .parquet(path);
    source = " FROM parquet.`" + path + "`";
  }

  @ParameterizedTest(name = "{0} aqe={1}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'bucket'='-1' | true",
        "'bucket'='3', 'primary-key'='k' | true",
        "'bucket'='3', 'bucket-key'='v' | false"
      })
  void renamedAndReorderedColumnsStayColumnar(String options, boolean aqe) {
    Twins twins =
        Twins.create(
            "(k INT, v INT, w INT, s %s, l ARRAY<%s>) TBLPROPERTIES (%s)"
                .formatted(PAIR, PAIR, options));
    twins.set("spark.sql.adaptive.enabled", Boolean.toString(aqe));
    SparkPlan write = run(twins, "INSERT INTO $t SELECT b, a, b, pair, pairs" + source);

    assertThat(write.toString()).contains("input: batches").doesNotContain("ColumnarToRow");
    twins.assertSameAndColumnar();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a + 1, pair",
        "a, named_struct('m', pair.m, 'n', pair.n)",
        "a, if(pair IS NULL, null, named_struct('m', pair.n, 'n', pair.m))",
        "a, if(gap IS NULL, null, named_struct('m', pair.m, 'n', pair.n))"
      })
  void projectionsThatChangeValuesAreKept(String columns) {
    Twins twins = Twins.create("(k INT, s " + PAIR + ")");
    SparkPlan write = run(twins, "INSERT INTO $t SELECT " + columns + source);

    assertThat(write.toString()).contains("input: rows");
    twins.assertSameAndColumnar();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", 'primary-key'='required', 'bucket'='1'"})
  void aLateNullInABatchFailsAndLeavesNothing(String options, @TempDir Path home)
      throws InterruptedException {
    String late = home.resolve("late").toString();
    TestSpark.stock()
        .range(0, 40_000, 1, 1)
        .selectExpr("if(id = 39999, null, int(id)) gap", "int(id) a")
        .write()
        .parquet(late);
    Twins twins =
        Twins.create(
            "(required INT NOT NULL, v INT) TBLPROPERTIES ('write-buffer-size'='256kb',"
                + " 'target-file-row-num'='3000'%s)".formatted(options));
    String insert =
        "INSERT INTO %s SELECT * FROM parquet.`%s`".formatted(twins.spillwayName(), late);
    assertThat(WritePlans.explain(twins.spillwaySession(), insert)).contains("input: batches");

    assertThatThrownBy(() -> twins.spillwaySession().sql(insert)).hasMessageContaining("required");

    FailedWriteTest.assertNothingWritten(twins);
    // Only a data file makes this directory. With buckets, the null stops the shuffle instead.
    Path bucket = Path.of(twins.spillwayTable().location().toUri().getPath(), "bucket-0");
    assertThat(Files.exists(bucket)).isEqualTo(options.isEmpty());
  }

  @Test
  void theWriteNodeReportsWhatItWrote() {
    Twins twins = Twins.create("(k BIGINT, v STRING, p BIGINT) PARTITIONED BY (p)");
    twins.spillwaySession().conf().set("spark.paimon.write-buffer-size", "256kb");
    SparkPlan write =
        run(twins, "INSERT INTO $t SELECT id, sha2(string(id), 256), id % 12 FROM range(40000)");

    var files = TableFiles.live(twins.spillwayTable());
    assertThat(metric(write, "numOutputRows")).isEqualTo(40_000);
    assertThat(metric(write, "numFiles")).isEqualTo(files.size());
    assertThat(metric(write, "numOutputBytes"))
        .isEqualTo(files.stream().mapToLong(entry -> entry.file().fileSize()).sum());
    assertThat(metric(write, "numSpills")).isPositive();
    assertThat(metric(write, "spillSize")).isPositive();
    assertThat(metric(write, "peakMemory")).isPositive();
    assertThat(metric(write, "encodeTime")).isPositive();
  }

  private static long metric(SparkPlan write, String name) {
    return write.metrics().apply(name).value();
  }

  private static SparkPlan run(Twins twins, String insert) {
    return WritePlans.executedBy(twins.spillwaySession(), () -> twins.sql(insert));
  }
}
