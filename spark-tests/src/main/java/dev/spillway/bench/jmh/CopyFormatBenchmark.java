package dev.spillway.bench.jmh;

import dev.spillway.changelog.index.BlockStore;
import dev.spillway.changelog.index.IndexedCursor;
import dev.spillway.changelog.index.IndexedFile;
import dev.spillway.changelog.index.IndexedFileWriter;
import dev.spillway.changelog.records.RecordSource;
import dev.spillway.changelog.records.RowLayout;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.apache.paimon.KeyValue;
import org.apache.paimon.compression.CompressOptions;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.serializer.RowCompactedSerializer;
import org.apache.paimon.io.cache.CacheManager;
import org.apache.paimon.lookup.sort.SortLookupStoreFactory;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.FileIOUtils;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** The lookup cache's file beside Paimon's SST file: both on disk, in LZ4 blocks of 8 KiB. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
// JMH calls the set-up first.
@SuppressWarnings("NullAway.Init")
public class CopyFormatBenchmark {
  private static final int ROWS = 500_000;
  private static final int STRIDE = 100;
  private static final RowType TYPE =
      RowType.of(DataTypes.BIGINT(), DataTypes.BIGINT(), DataTypes.STRING());
  private static final RowLayout LAYOUT =
      new RowLayout(TYPE, List.of(0), Comparator.comparingLong(key -> key.getLong(0)));

  private final RowCompactedSerializer keys = new RowCompactedSerializer(LAYOUT.keyType());
  private final RowCompactedSerializer values = new RowCompactedSerializer(TYPE);
  private final GenericRow[] rows = new GenericRow[ROWS];
  private Path directory;
  private IndexedFile indexed;

  @Setup
  public void buildBoth() throws IOException {
    var random = new SplittableRandom(1);
    for (int id = 0; id < ROWS; id++) {
      BinaryString note = BinaryString.fromString("note " + Long.toHexString(random.nextLong()));
      rows[id] = GenericRow.of((long) id, random.nextLong(100_000), note);
    }
    directory = Files.createTempDirectory("spillway-copies");
    indexed = buildIndexed();
    buildSst();
  }

  @TearDown
  public void deleteBoth() {
    FileIOUtils.deleteDirectoryQuietly(directory.toFile());
  }

  @Benchmark
  public final IndexedFile buildIndexed() throws IOException {
    Path file = directory.resolve("indexed");
    Files.deleteIfExists(file);
    var writer =
        new IndexedFileWriter(
            LAYOUT, new BlockStore.OnDisk(file, false), (memory, disk) -> true, true);
    return Objects.requireNonNull(writer.write(new Records()));
  }

  @Benchmark
  public final void buildSst() throws IOException {
    Files.deleteIfExists(sstFile().toPath());
    try (var writer = sstFactory().createWriter(sstFile(), null)) {
      for (GenericRow row : rows) {
        writer.put(
            keys.serializeToBytes(GenericRow.of(row.getLong(0))), values.serializeToBytes(row));
      }
    }
  }

  @Benchmark
  public long findIndexed() throws IOException {
    long sum = 0;
    try (var cursor = new IndexedCursor(indexed, LAYOUT, 0, null)) {
      for (long id = 0; id < ROWS; id += STRIDE) {
        sum += Objects.requireNonNull(cursor.find(GenericRow.of(id))).value().getLong(1);
      }
    }
    return sum;
  }

  @Benchmark
  public long findSst() throws IOException {
    long sum = 0;
    try (var reader = sstFactory().createReader(sstFile())) {
      for (long id = 0; id < ROWS; id += STRIDE) {
        sum +=
            values.deserialize(reader.lookup(keys.serializeToBytes(GenericRow.of(id)))).getLong(1);
      }
    }
    return sum;
  }

  private File sstFile() {
    return directory.resolve("sst").toFile();
  }

  private SortLookupStoreFactory sstFactory() {
    var cache = new CacheManager(MemorySize.ofMebiBytes(64), 0.25);
    return new SortLookupStoreFactory(
        keys.createSliceComparator(), cache, 8 << 10, new CompressOptions("lz4", 1));
  }

  private final class Records implements RecordSource {
    private final KeyValue record = new KeyValue();
    private int position = -1;

    @Override
    public @Nullable KeyValue next() {
      position++;
      return position == ROWS
          ? null
          : record.replace(rows[position], position, RowKind.INSERT, rows[position]);
    }

    @Override
    public long position() {
      return position;
    }

    @Override
    public void close() {}
  }
}
