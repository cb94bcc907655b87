package dev.spillway.tests.scan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.parquet.read.ParquetBatches;
import dev.spillway.arrow.scan.ReadContext;
import dev.spillway.arrow.scan.SplitReader;
import dev.spillway.tests.SharedData;
import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.arrow.memory.RootAllocator;
import org.apache.commons.io.FileUtils;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.format.FormatReaderContext;
import org.apache.paimon.format.parquet.ParquetReaderFactory;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.options.Options;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tables and Parquet files that other programs wrote read as they do with stock. */
class OtherWritersTest {
  private final FileIO local = LocalFileIO.create();

  @TempDir Path dir;

  @Test
  void everySnapshotOfEveryTable() throws Exception {
    Map<String, Long> decoded = new TreeMap<>();
    for (Path original : list(SharedData.folder("other-writers/tables"))) {
      Path copy = dir.resolve(original.getFileName());
      FileUtils.copyDirectory(original.toFile(), copy.toFile());
      FileStoreTable latest = FileStoreTableFactory.create(local, pathOf(copy));
      for (long id : latest.snapshotManager().snapshotIdStream().toList()) {
        FileStoreTable table = latest.copyWithoutTimeTravel(Map.of("scan.snapshot-id", "" + id));
        decoded.merge(copy.getFileName().toString(), assertReadsAsStock(table), Long::sum);
      }
    }
    assertThat(decoded.values()).filteredOn(rows -> rows > 0).hasSizeGreaterThan(15);
  }

  @Test
  void everyColumnOfEveryParquetFile() throws IOException {
    List<String> decoded = new ArrayList<>();
    for (String folder : List.of("parquet-testing", "more-sources")) {
      for (Path file : list(SharedData.folder(folder))) {
        if (file.toString().endsWith(".parquet")) {
          for (DataField column : columnsOf(file)) {
            if (decodesAsStock(file, column)) {
              decoded.add(file.getFileName().toString().replace(".parquet", ""));
            }
          }
        }
      }
    }
    assertThat(decoded)
        .contains(
            "alltypes_tiny_pages",
            "datapage_v2.snappy",
            "delta_binary_packed",
            "delta_byte_array",
            "delta_length_byte_array",
            "lz4_raw_compressed_larger",
            "nested_lists.snappy",
            "nullable.impala",
            "old_list_structure",
            "rle_boolean_encoding");
  }

  /** Returns how many rows our decoder gave. */
  private long assertReadsAsStock(FileStoreTable table) throws Exception {
    RowType type = table.rowType();
    List<Split> splits = table.newScan().plan().splits();
    try (RootAllocator allocator = new RootAllocator();
        ReadContext context = new ReadContext(allocator, new TestTable.Pool());
        IOManager disk = IOManager.create(dir.toString())) {
      assertThat(rows(new SplitReader(table, splits, type, List.of(), context, disk), type))
          .as(table.name())
          .isEqualTo(rows(table.newRead().createReader(splits), type));
      return context.decodedRows();
    }
  }

  /** False if the column is left to Paimon's reader. Its type is the one that Spark sees. */
  private boolean decodesAsStock(Path file, DataField column) throws IOException {
    RowType type = RowType.of(column);
    long size = Files.size(file);
    try (RootAllocator allocator = new RootAllocator()) {
      var request = new ParquetBatches.Request(type, type, List.of(), null, false);
      Optional<ParquetBatches> ours =
          ParquetBatches.open(local, pathOf(file), size, request, allocator);
      if (ours.isPresent()) {
        var stock = new ParquetReaderFactory(new Options(), type, 1024, null);
        assertThat(rows(ours.get(), type))
            .as("%s of %s", column.name(), file)
            .isEqualTo(
                rows(
                    stock.createReader(
                        new FormatReaderContext(local, pathOf(file), size, null, null)),
                    type));
      }
      return ours.isPresent();
    }
  }

  private static List<DataField> columnsOf(Path file) {
    return SparkTypeUtils.toPaimonRowType(
            TestSpark.stock().read().parquet(file.toString()).schema())
        .getFields();
  }

  private static List<String> rows(BatchSource source, RowType type) throws IOException {
    RowType held = (RowType) PhysicalType.heldAs(type);
    List<String> rows = new ArrayList<>();
    try (source) {
      for (Batch batch = source.next(); batch != null; batch = source.next()) {
        for (int row = 0; row < batch.rows(); row++) {
          rows.add(TestTable.render(PaimonValues.row(batch.columns(), held, row), held));
        }
      }
    }
    return rows;
  }

  private static List<String> rows(RecordReader<InternalRow> reader, RowType type)
      throws IOException {
    List<String> rows = new ArrayList<>();
    reader.forEachRemaining(row -> rows.add(TestTable.render(row, PhysicalType.heldAs(type))));
    return rows;
  }

  private static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.sorted().toList();
    }
  }

  private static org.apache.paimon.fs.Path pathOf(Path path) {
    return new org.apache.paimon.fs.Path(path.toString());
  }
}
