package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Constants beside a scan's columns do not turn its batches into rows. */
class ConstantInputTest {
  @ParameterizedTest
  @ValueSource(strings = {"", "TBLPROPERTIES ('primary-key'='id,day')"})
  void staticPartitionsLiteralsAndMissingColumns(String options, @TempDir Path directory) {
    Twins twins =
        Twins.create(
            """
            (id BIGINT, b BOOLEAN, y TINYINT, f FLOAT, small DECIMAL(5, 2), wide DECIMAL(30, 2),
             t TIMESTAMP, n TIMESTAMP_NTZ, x BINARY, v VARCHAR(5), s STRUCT<a: INT>, m MAP<INT, INT>,
             l ARRAY<INT>, absent STRING, day DATE) PARTITIONED BY (day)
            """
                + options);
    String source = directory.resolve("source").toString();
    twins.stockSession().range(5000).write().parquet(source);
    String insert =
        """
        INSERT INTO $t PARTITION (day = '2026-01-02') (id, b, y, f, small, wide, t, n, x, v)
        SELECT id, true, -3Y, 1.5F, 1.25, -123456789012345678901.25, timestamp'2026-01-02 03:04:05.6',
          timestamp_ntz'1960-01-02 03:04:05.6', x'00FF', 'é' FROM parquet.`%s`
        """
            .formatted(source);

    assertThat(
            WritePlans.explain(twins.spillwaySession(), insert.replace("$t", twins.spillwayName())))
        .contains("input: batches");
    twins.sql(insert).assertSameAndColumnar();
    // The scan then has no column at all.
    twins.sql(insert.replace("SELECT id,", "SELECT 7L,")).assertSameAndColumnar();
  }
}
