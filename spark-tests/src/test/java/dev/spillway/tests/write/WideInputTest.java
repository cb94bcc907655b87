package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files with more columns than Spark generates code for. */
class WideInputTest {
  @TempDir static Path directory;
  private static String source;

  @BeforeAll
  static void writeSource() {
    source = directory.resolve("source").toString();
    TestSpark.stock()
        .range(0, 200, 1, 1)
        .selectExpr(
            IntStream.range(0, 120)
                .mapToObj(
                    i -> (i % 2 == 0 ? "id * %d + id c%d" : "string(id %% %d) c%d").formatted(i, i))
                .toArray(String[]::new))
        .write()
        .partitionBy("c3")
        .parquet(source);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'bucket'='-1'                    | spark.sql.adaptive.enabled               | true  | batches
          'primary-key'='c0', 'bucket'='2' | spark.sql.adaptive.enabled               | true  | batches
          'primary-key'='c0', 'bucket'='2' | spark.sql.adaptive.enabled               | false | batches
          'bucket'='-1'                    | spark.sql.parquet.enableVectorizedReader | false | rows
          """)
  void theScanStillGivesBatchesIfItDecodesThem(
      String options, String setting, String value, String input) {
    String columns = TestSpark.stock().read().parquet(source).schema().toDDL();
    Twins twins = Twins.create("(%s) TBLPROPERTIES (%s)".formatted(columns, options));
    twins.set(setting, value);

    SparkPlan write =
        WritePlans.executedBy(
            twins.spillwaySession(),
            () -> twins.sql("INSERT INTO $t SELECT * FROM parquet.`" + source + "` WHERE c3 > 0"));

    assertThat(write.toString()).contains("input: " + input, "Batched: " + input.equals("batches"));
    assertThat(twins.spillwaySession().conf().get("spark.sql.codegen.maxFields")).isEqualTo("100");
    twins.assertSameAndColumnar();
  }
}
