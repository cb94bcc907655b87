package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.tests.TestSpark;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Unshredded variants, from Spark's vectors and rows. */
class VariantWriteTest {
  @TempDir static Path directory;
  private static String source;

  @BeforeAll
  static void writeSource() {
    String path = directory.resolve("source").toString();
    TestSpark.stock()
        .range(0, 300, 1, 1)
        .selectExpr(
            "int(id % 200) k",
            "parse_json(elt(int(id % 7) + 1, NULL, 'null', '1.50', '\"é\"', '[]',"
                + " concat('{\"a\": [', id, ', {\"b\": true}]}'), repeat('9', 30))) v")
        .selectExpr("k", "v", "array(v, NULL, variant_get(v, '$.a[1]')) l", "struct(v) s")
        .write()
        .parquet(path);
    source = "SELECT * FROM parquet.`" + path + "`";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'bucket'='-1'                                                    | batches
          'bucket'='-1'                                                    | rows
          'primary-key'='k', 'bucket'='2', 'merge-engine'='partial-update' | batches
          """)
  void variantsAreStoredAsStockStoresThem(String options, String input) {
    Twins twins =
        Twins.create(
            "(k INT, v VARIANT, l ARRAY<VARIANT>, s STRUCT<v: VARIANT>) TBLPROPERTIES (%s)"
                .formatted(options));
    String insert = "INSERT INTO $t " + source + (input.equals("rows") ? " WHERE k + 1 > 0" : "");
    assertThat(
            WritePlans.explain(twins.spillwaySession(), insert.replace("$t", twins.spillwayName())))
        .contains("input: " + input);

    twins.sql(insert).assertSameAndColumnar();

    assertThat(
            twins.query(
                "SELECT variant_get(v, '$.a[0]', 'int'), to_json(l[2]) FROM $t WHERE k = 103"))
        .containsExactly("[103, '{\"b\":true}']");
  }
}
