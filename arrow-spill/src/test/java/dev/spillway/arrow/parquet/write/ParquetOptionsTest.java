package dev.spillway.arrow.parquet.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.TestTable;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each numeric Parquet option at its limits has the outcome that it has in stock Paimon. */
class ParquetOptionsTest {
  @TempDir Path dir;

  static Stream<Arguments> limits() {
    return Stream.of(
            "parquet.block.size",
            "parquet.page.size",
            "parquet.page.row.count.limit",
            "parquet.dictionary.page.size",
            "parquet.compression.codec.zstd.level")
        .flatMap(
            key ->
                Stream.of(
                        "-2147483649",
                        "-1",
                        "0",
                        "1",
                        "63",
                        " 0x40 ",
                        "1kb",
                        "3000000000",
                        "4294967297",
                        "9223372036854775807",
                        "9223372036854775808")
                    .map(value -> Arguments.of(key, value)));
  }

  @ParameterizedTest
  @MethodSource("limits")
  void bothWritersTakeTheValueOrBothRefuseIt(String key, String value) throws Exception {
    TestTable stock = table(key, value);
    TestTable ours = table(key, value);
    List<GenericRow> rows = new RandomData(1).rows(stock.table.rowType(), 40);

    if (catchThrowable(() -> stock.writeStock(rows)) == null) {
      ours.write(rows);
      assertThat(ours.rows()).isEqualTo(stock.rows());
    } else {
      assertThatThrownBy(() -> ours.write(rows))
          .isInstanceOf(SpillwayException.class)
          .hasMessageContainingAll(key, value);
      assertThat(ours.filesOnDisk()).isEmpty();
    }
  }

  /** Stock is no oracle here: it allocates a page's size up front. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "parquet.page.size",
        "parquet.page.row.count.limit",
        "parquet.dictionary.page.size"
      })
  void theLargestIntTakesNoMemoryUpFront(String key) throws Exception {
    TestTable stock = table("file.compression", "snappy");
    TestTable ours =
        new TestTable(
            dir, columns().option("file.compression", "snappy").option(key, "2147483647").build());
    List<GenericRow> rows = new RandomData(1).rows(stock.table.rowType(), 40);
    stock.writeStock(rows);

    assertThat(ours.write(rows).peakMemory()).isLessThan(2 << 20);
    assertThat(ours.rows()).isEqualTo(stock.rows());
  }

  private TestTable table(String key, String value) throws Exception {
    return new TestTable(dir, columns().option(key, value).build());
  }

  private static Schema.Builder columns() {
    return Schema.newBuilder()
        .column("n", DataTypes.BIGINT())
        .column("tags", DataTypes.ARRAY(DataTypes.STRING()));
  }
}
