package dev.spillway.arrow.spill;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.spillway.arrow.TestTable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpillCodecsTest {
  @TempDir Path dir;

  /** Paimon looks the name up when it makes a buffer that can spill. */
  @ParameterizedTest
  @CsvSource({
    "bucket=-1, true",
    "bucket=1 bucket-key=k, true",
    "bucket=1 primary-key=k write-buffer-spillable=false, true",
    "bucket=1 primary-key=k, false"
  })
  void anUnknownNameIsTakenWhereStockTakesIt(String options, boolean taken) throws Exception {
    Schema schema =
        Schema.newBuilder()
            .column("k", DataTypes.INT())
            .options(TestTable.options(options + " spill-compression=snappy"))
            .build();
    TestTable stock = new TestTable(dir, schema);
    TestTable ours = new TestTable(dir, schema);
    List<GenericRow> rows = List.of(GenericRow.of(1));

    Throwable stocks = catchThrowable(() -> stock.writeStock(rows));
    Throwable failure = catchThrowable(() -> ours.write(rows));

    assertThat(stocks == null).isEqualTo(taken);
    assertThat(String.valueOf(failure)).isEqualTo(String.valueOf(stocks));
    assertThat(ours.rows()).isEqualTo(stock.rows());
  }

  @Test
  void lz4IsUsedUnlessTheTableChoosesACodecOrALevel() throws IOException {
    assertThat(spill(""))
        .isEqualTo(spill("spill-compression=lz4"))
        .isNotEqualTo(spill("spill-compression=zstd"));
    assertThat(spill("spill-compression.zstd-level=1")).isEqualTo(spill("spill-compression=zstd"));
  }

  private byte[] spill(String options) throws IOException {
    try (SpillFiles files =
        SpillFiles.of(
            () -> dir.resolve("spill").toFile(), new CoreOptions(TestTable.options(options)))) {
      return Files.readAllBytes(files.write(out -> out.write(ByteBuffer.allocate(1000))).toPath());
    }
  }
}
