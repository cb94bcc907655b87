package dev.spillway.bench.jmh;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.parquet.write.EncoderScratch;
import dev.spillway.arrow.parquet.write.ParquetEncoder;
import dev.spillway.arrow.parquet.write.ParquetFile;
import dev.spillway.arrow.parquet.write.ParquetSettings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.format.FileFormat;
import org.apache.paimon.format.FormatWriter;
import org.apache.paimon.format.FormatWriterFactory;
import org.apache.paimon.fs.PositionOutputStream;
import org.apache.paimon.options.Options;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Nanoseconds a row to make one column a zstd Parquet file, beside stock's record writer. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(EncoderBenchmark.ROWS)
@Warmup(iterations = 2, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(1)
@SuppressWarnings("NullAway.Init") // JMH fills the fields.
public class EncoderBenchmark {
  static final int ROWS = 200_000;

  @Param({"unique-longs", "few-decimals", "few-strings", "unique-strings", "arrays"})
  public String column;

  private BufferAllocator allocator;
  private EncoderScratch workspace;
  private ParquetEncoder encoder;
  private Batch batch;
  private List<GenericRow> rows;
  private FormatWriterFactory stock;

  @Setup
  public void prepare() {
    Random random = new Random(1);
    RowType type = RowType.of(type());
    rows = IntStream.range(0, ROWS).mapToObj(i -> GenericRow.of(value(random))).toList();
    allocator = new RootAllocator();
    batch = Batch.of(type.getFieldTypes(), allocator);
    rows.forEach(row -> PaimonValues.appendRow(batch.columns(), type, row));
    workspace =
        new EncoderScratch(ParquetSettings.of(new CoreOptions(Map.of()), "zstd"), List.of());
    encoder = new ParquetEncoder(type, workspace);
    stock = FileFormat.fromIdentifier("parquet", new Options()).createWriterFactory(type);
  }

  @TearDown
  public void release() {
    workspace.close();
    batch.close();
    allocator.close();
  }

  @Benchmark
  public long spillway() throws IOException {
    CountingStream out = new CountingStream();
    ParquetFile file = encoder.open(out);
    file.write(batch, 0, ROWS);
    file.finish();
    return out.getPos();
  }

  @Benchmark
  public long stock() throws IOException {
    CountingStream out = new CountingStream();
    try (FormatWriter writer = stock.create(out, "zstd")) {
      for (GenericRow row : rows) {
        writer.addElement(row);
      }
    }
    return out.getPos();
  }

  private DataType type() {
    return switch (column) {
      case "unique-longs" -> DataTypes.BIGINT();
      case "few-decimals" -> DataTypes.DECIMAL(12, 2);
      case "arrays" -> DataTypes.ARRAY(DataTypes.INT());
      default -> DataTypes.STRING();
    };
  }

  private Object value(Random random) {
    return switch (column) {
      case "unique-longs" -> random.nextLong(1L << 32);
      case "few-decimals" -> Decimal.fromUnscaledLong(random.nextInt(1000), 12, 2);
      case "few-strings" -> BinaryString.fromString("mode-" + random.nextInt(7));
      case "arrays" -> new GenericArray(random.ints(random.nextInt(6), 0, 1000).toArray());
      default -> BinaryString.fromString("order-comment-" + Long.toHexString(random.nextLong()));
    };
  }

  private static final class CountingStream extends PositionOutputStream {
    private long position;

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void write(int value) {
      position++;
    }

    @Override
    public void write(byte[] bytes) {
      position += bytes.length;
    }

    @Override
    public void write(byte[] bytes, int from, int length) {
      position += length;
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
  }
}
