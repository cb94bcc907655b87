package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.RandomData;
import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PaimonValues;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.format.parquet.writer.ParquetRowDataBuilder;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.shade.org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetWriter;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.paimon.shade.org.apache.parquet.io.LocalOutputFile;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/** A file that parquet-java wrote, with the rows that went into it. */
record SampleFile(Path path, RowType type, List<GenericRow> rows) {
  static final List<CompressionCodecName> CODECS =
      List.of(
          CompressionCodecName.UNCOMPRESSED,
          CompressionCodecName.ZSTD,
          CompressionCodecName.SNAPPY,
          CompressionCodecName.GZIP,
          CompressionCodecName.LZ4,
          CompressionCodecName.LZ4_RAW);

  /** The variant picks the page version and the encodings. The sizes are left to chance. */
  static SampleFile write(
      Path path,
      RowType type,
      List<GenericRow> rows,
      int variant,
      CompressionCodecName codec,
      RandomData random)
      throws IOException {
    ParquetRowDataBuilder builder = new ParquetRowDataBuilder(new LocalOutputFile(path), type);
    builder
        .withWriterVersion(variant % 2 == 0 ? WriterVersion.PARQUET_1_0 : WriterVersion.PARQUET_2_0)
        .withDictionaryEncoding(variant / 2 % 2 == 0)
        .withByteStreamSplitEncoding(variant / 4 % 2 == 1)
        .withCompressionCodec(codec)
        .withPageWriteChecksumEnabled(codec != CompressionCodecName.UNCOMPRESSED)
        .withPageRowCountLimit(random.pick(List.of(7, 300, 20_000, 20_000)))
        .withDictionaryPageSize(random.pick(List.of(400, 1 << 20)))
        .withRowGroupSize(random.pick(List.of(100L << 10, 128L << 20)));
    for (String name : type.getFieldNames()) {
      builder.withBloomFilterEnabled(name, random.below(4) == 0).withBloomFilterNDV(name, 500);
    }
    try (ParquetWriter<InternalRow> writer = builder.build()) {
      for (GenericRow row : rows) {
        writer.write(row);
      }
    }
    return new SampleFile(path, type, rows);
  }

  String text(int position) {
    return TestTable.render(rows.get(position), type);
  }

  /** The rows as text, by position. */
  Map<Integer, String> read(List<Predicate> filters, @Nullable BitSet wanted) throws IOException {
    Map<Integer, String> found = new LinkedHashMap<>();
    try (RootAllocator allocator = new RootAllocator();
        ParquetBatches batches = open(filters, wanted, allocator).orElseThrow()) {
      // About half of the samples are read as from an object store.
      if (Files.size(path) % 2 == 0) {
        batches.sweepRowGroups();
      }
      for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
        FixedColumn positions = (FixedColumn) batch.column(type.getFieldCount());
        for (int row = 0; row < batch.rows(); row++) {
          String text = TestTable.render(PaimonValues.row(batch.columns(), type, row), type);
          found.merge((int) positions.longAt(row), text, (first, second) -> "twice");
        }
      }
    }
    return found;
  }

  Optional<ParquetBatches> open(
      List<Predicate> filters, @Nullable BitSet wanted, RootAllocator allocator)
      throws IOException {
    return ParquetBatches.open(
        LocalFileIO.create(),
        new org.apache.paimon.fs.Path(path.toString()),
        Files.size(path),
        new ParquetBatches.Request(type, type, filters, wanted, true),
        allocator);
  }
}
