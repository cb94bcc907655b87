package dev.spillway.bench.jmh;

import dev.spillway.arrow.merge.ChangeBatch;
import dev.spillway.arrow.task.MemoryPool;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.cache.LookupCache;
import dev.spillway.changelog.cache.TaskScope;
import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.changelog.history.Bound;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.split.ChangeSplit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.utils.FileIOUtils;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Reads one commit of 1,000 scattered updates from one bucket, without Spark. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(1)
@Warmup(iterations = 2, time = 2)
@Measurement(iterations = 3, time = 1)
// JMH calls the set-up first, and Paimon's close() methods declare any Exception.
@SuppressWarnings({"NullAway.Init", "try"})
public class LookupBenchmark {
  private static final int UPDATES = 1_000;

  @Param({"50000", "5000000"})
  public int keys;

  private Path directory;
  private SourceTable table;
  private ChangeSplit split;
  private final LookupCache warmCache = new LookupCache();

  @Setup
  public void writeTable() throws Exception {
    directory = Files.createTempDirectory("spillway-lookup");
    FileStoreTable paimon = createTable();
    commit(paimon, LongStream.range(0, keys), 0);
    commit(paimon, new SplittableRandom(1).longs(0, keys).distinct().limit(UPDATES), 1);
    table = SourceTable.open(paimon, Map.of());
    split =
        BatchRange.of(table, new Bound.Version(2), new Bound.Latest(), false)
            .plan(SplitFilter.ALL)
            .get(0);
  }

  @TearDown
  public void deleteTable() {
    FileIOUtils.deleteDirectoryQuietly(directory.toFile());
  }

  /** A running stream, whose state holds the old rows. */
  @Benchmark
  public long warm() throws IOException {
    return read(scope(warmCache, "stream"));
  }

  /** A stream's first micro-batch, which builds that state. */
  @Benchmark
  public long coldStream() throws IOException {
    LookupCache cache = new LookupCache();
    long sum = read(scope(cache, "stream"));
    cache.release("stream");
    return sum;
  }

  /** A batch read, which scans and keeps nothing. */
  @Benchmark
  public long coldBatch() throws IOException {
    return read(scope(new LookupCache(), null));
  }

  /** The yardstick for a cold read: stock Paimon's scan of the bucket. */
  @Benchmark
  public long stockScan() throws IOException {
    ReadBuilder read = table.paimon().newReadBuilder();
    long[] sum = {0};
    read.newRead()
        .createReader(read.newScan().plan())
        .forEachRemaining(row -> sum[0] += consume(row));
    return sum[0];
  }

  private long read(TaskScope scope) throws IOException {
    long sum = 0;
    int changes = 0;
    try (ChangeReader reader = new ChangeReader(table, split, scope)) {
      for (ChangeBatch batch = reader.next(); batch != null; batch = reader.next()) {
        changes += batch.rows();
        sum += batch.values().bytes();
      }
    }
    if (changes != 2 * UPDATES) {
      throw new IllegalStateException(changes + " changes for " + UPDATES + " updates");
    }
    return sum;
  }

  private static long consume(InternalRow row) {
    return row.getLong(0) + row.getInt(1) + row.getLong(2) + row.getString(3).getSizeInBytes();
  }

  private FileStoreTable createTable() throws Exception {
    Schema schema =
        Schema.newBuilder()
            .column("id", DataTypes.BIGINT())
            .column("version", DataTypes.INT())
            .column("amount", DataTypes.BIGINT())
            .column("note", DataTypes.STRING())
            .primaryKey("id")
            .option("bucket", "1")
            .option("write-only", "true")
            .option("write-buffer-size", "1 gb")
            .build();
    var warehouse = new org.apache.paimon.fs.Path(directory.toUri());
    try (Catalog catalog = CatalogFactory.createCatalog(CatalogContext.create(warehouse))) {
      Identifier name = Identifier.create("db", "t");
      catalog.createDatabase("db", false);
      catalog.createTable(name, schema, false);
      return (FileStoreTable) catalog.getTable(name);
    }
  }

  private static void commit(FileStoreTable table, LongStream ids, int version) throws Exception {
    BatchWriteBuilder builder = table.newBatchWriteBuilder();
    try (BatchTableWrite write = builder.newWrite();
        BatchTableCommit commit = builder.newCommit()) {
      for (var each = ids.iterator(); each.hasNext(); ) {
        long id = each.nextLong();
        long hash = new SplittableRandom(id).nextLong();
        BinaryString note = BinaryString.fromString("note " + Long.toHexString(hash));
        write.write(GenericRow.of(id, version, hash % 100_000, note));
      }
      commit.commit(write.prepareCommit());
    }
  }

  private TaskScope scope(LookupCache cache, @Nullable String stream) {
    return new TaskScope(
        cache,
        () -> directory.resolve(UUID.randomUUID().toString()).toFile(),
        /* encrypted= */ false,
        new Unlimited(),
        stream);
  }

  private static final class Unlimited implements MemoryPool {
    @Override
    public long acquire(long bytes) {
      return bytes;
    }

    @Override
    public void release(long bytes) {}
  }
}
