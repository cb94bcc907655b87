package dev.spillway.arrow.parquet.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.TestTable;
import java.nio.file.Path;
import java.util.List;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Unshredded variants at any depth, written by stock Paimon and by the columnar writer. */
class VariantTwinsTest {
  @TempDir Path dir;

  @ParameterizedTest
  @ValueSource(strings = {"append", "deduplicate", "partial-update"})
  void filesHaveStocksRowsSchemaAndStatistics(String engine) throws Exception {
    Schema.Builder schema =
        Schema.newBuilder()
            .column("k", DataTypes.INT().notNull())
            .column("v", DataTypes.VARIANT())
            .column("required", DataTypes.VARIANT().notNull())
            .column("list", DataTypes.ARRAY(DataTypes.VARIANT()))
            .column("map", DataTypes.MAP(DataTypes.INT(), DataTypes.ROW(DataTypes.VARIANT())));
    if (!engine.equals("append")) {
      schema.primaryKey("k").option("bucket", "1").option("merge-engine", engine);
    }
    TestTable stock = new TestTable(dir, schema.build());
    TestTable ours = new TestTable(dir, schema.build());
    RandomData random = new RandomData(1);
    List<GenericRow> rows = random.rows(stock.table.rowType(), 300);
    for (GenericRow row : rows) {
      row.setField(0, random.below(100));
      row.setField(1, random.value(DataTypes.VARIANT()));
    }

    stock.writeStock(rows);
    ours.write(rows);

    assertThat(ours.rows()).isEqualTo(stock.rows());
    assertThat(ours.rows().toString()).contains("[1.5,{}]");
    assertThat(ours.manifests()).isEqualTo(stock.manifests());
    assertThat(footer(ours)).isEqualTo(footer(stock));
  }

  private static String footer(TestTable table) throws Exception {
    try (ParquetFileReader file = table.open(table.files().get(0))) {
      return file.getFileMetaData().getSchema()
          + file.getRowGroups().get(0).getColumns().stream()
              .map(chunk -> chunk.getStatistics().toString())
              .toList()
              .toString();
    }
  }
}
