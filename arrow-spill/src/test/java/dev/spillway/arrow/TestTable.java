package dev.spillway.arrow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.column.BatchInput;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.route.Routing;
import dev.spillway.arrow.task.MemoryPool;
import dev.spillway.arrow.task.SpillDisk;
import dev.spillway.arrow.write.ColumnarWriter;
import dev.spillway.arrow.write.WriteContext;
import dev.spillway.arrow.write.WriteStats;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalArray;
import org.apache.paimon.data.InternalMap;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.format.parquet.ParquetUtil;
import org.apache.paimon.index.HashBucketAssigner;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.options.Options;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.RowPartitionKeyExtractor;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.utils.InternalRowUtils;

/**
 * A real table in a directory, written by stock Paimon or by the columnar writer, and read by
 * stock.
 */
public final class TestTable {
  public final FileStoreTable table;
  public final Pool memory = new Pool();
  public final Path spillDir;

  /** A memory manager with a limit. */
  public static final class Pool implements MemoryPool {
    public long limit = Long.MAX_VALUE;
    public long used;

    @Override
    public long acquire(long bytes) {
      long granted = Math.max(0, Math.min(bytes, limit - used));
      used += granted;
      return granted;
    }

    @Override
    public void release(long bytes) {
      used -= bytes;
    }
  }

  public TestTable(Path root, Schema schema) throws Exception {
    Path home = Files.createTempDirectory(root, "table");
    spillDir = Files.createDirectory(home.resolve("spill"));
    try (Catalog catalog =
        CatalogFactory.createCatalog(
            CatalogContext.create(new org.apache.paimon.fs.Path(home.toUri())))) {
      Identifier name = Identifier.create("db", "t");
      catalog.createDatabase("db", false);
      catalog.createTable(name, schema, false);
      table = (FileStoreTable) catalog.getTable(name);
    }
  }

  private TestTable(FileStoreTable table, Path spillDir) {
    this.table = table;
    this.spillDir = spillDir;
  }

  /** Reads {@code key=value} pairs with spaces between them. */
  public static Map<String, String> options(String text) {
    Map<String, String> options = new HashMap<>();
    text.lines()
        .flatMap(line -> Arrays.stream(line.split(" ", -1)))
        .filter(pair -> !pair.isEmpty())
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> options.put(pair[0], pair[1]));
    return options;
  }

  /** The same table with dynamic options, and a memory pool of its own. */
  public TestTable with(String options) {
    return new TestTable(table.copy(options(options)), spillDir);
  }

  public void writeStock(List<GenericRow> rows) throws Exception {
    writeStock(rows, false);
  }

  public void compactFully() throws Exception {
    writeStock(List.of(), true);
  }

  /** Writes and commits, and checks that neither memory nor a spill file is left. */
  public WriteStats write(List<GenericRow> rows) throws Exception {
    WriteStats stats;
    try (ColumnarWriter writer = newWriter(false)) {
      feed(writer, rows);
      commit(writer.finish());
      stats = writer.stats();
    }
    assertThat(memory.used).isZero();
    assertThat(spillFiles()).isEmpty();
    return stats;
  }

  public ColumnarWriter newWriter(boolean fullCompaction) {
    return newWriter(fullCompaction, this::newSpillFile);
  }

  public ColumnarWriter newWriter(boolean fullCompaction, SpillDisk disk) {
    return new ColumnarWriter(
        table, Routing.ofOneTask(table, false), context(fullCompaction, disk));
  }

  public ColumnarWriter newWriter(Routing routing) {
    return new ColumnarWriter(table, routing, context(false, this::newSpillFile));
  }

  public File newSpillFile() {
    return spillDir.resolve(UUID.randomUUID().toString()).toFile();
  }

  public void feed(BatchInput sink, List<GenericRow> rows) throws IOException {
    for (GenericRow row : rows) {
      PaimonValues.appendRow(sink.input().columns(), table.rowType(), row);
      sink.flushIfFull();
    }
  }

  public void commit(List<CommitMessage> messages) throws Exception {
    try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
      commit.commit(messages);
    }
  }

  /** The rows of each partition and bucket, in the order in which stock reads them. */
  public Map<String, List<String>> rows() throws IOException {
    Map<String, List<String>> rows = new TreeMap<>();
    for (Split split : table.newReadBuilder().newScan().plan().splits()) {
      String slot = slotName(((DataSplit) split).partition(), ((DataSplit) split).bucket());
      table
          .newRead()
          .createReader(split)
          .forEachRemaining(
              row ->
                  rows.computeIfAbsent(slot, key -> new ArrayList<>())
                      .add(render(row, table.rowType())));
    }
    return rows;
  }

  /** The rows of all buckets together. */
  public List<String> sortedRows() throws IOException {
    return rows().values().stream().flatMap(List::stream).sorted().toList();
  }

  public List<ManifestEntry> files() {
    return table.store().newScan().plan().files().stream()
        .sorted(
            Comparator.comparing(
                    (ManifestEntry entry) -> slotName(entry.partition(), entry.bucket()))
                .thenComparing(entry -> entry.file().minSequenceNumber()))
        .toList();
  }

  /** All that the manifests say of each file, apart from its name, size and time. */
  public List<String> manifests() {
    return files().stream().map(this::describe).toList();
  }

  public ParquetFileReader open(ManifestEntry entry) throws IOException {
    var path =
        table
            .store()
            .pathFactory()
            .createDataFilePathFactory(entry.partition(), entry.bucket())
            .toPath(entry.file());
    return ParquetUtil.getParquetReader(
        table.fileIO(), path, entry.file().fileSize(), new Options());
  }

  public List<Path> filesOnDisk() throws IOException {
    try (Stream<Path> all = Files.walk(Path.of(table.location().toUri().getPath()))) {
      return all.filter(path -> path.toString().endsWith(".parquet")).sorted().toList();
    }
  }

  public List<Path> spillFiles() throws IOException {
    try (Stream<Path> all = Files.list(spillDir)) {
      return all.toList();
    }
  }

  private void writeStock(List<GenericRow> rows, boolean compact) throws Exception {
    try (BatchTableWrite write = table.newBatchWriteBuilder().newWrite()) {
      write.withIOManager(compactionDisk());
      ToIntFunction<GenericRow> buckets = stockBuckets();
      for (GenericRow row : rows) {
        write.write(row, buckets.applyAsInt(row));
      }
      for (ManifestEntry entry : compact ? files() : List.<ManifestEntry>of()) {
        write.compact(entry.partition(), entry.bucket(), true);
      }
      commit(write.prepareCommit());
    }
  }

  /** Dynamic buckets as a job with one assigner gives them, or -1 to leave it to the writer. */
  private ToIntFunction<GenericRow> stockBuckets() {
    if (table.bucketMode() != BucketMode.HASH_DYNAMIC) {
      return row -> -1;
    }
    var keys = new RowPartitionKeyExtractor(table.schema());
    var assigner =
        new HashBucketAssigner(
            table.snapshotManager(),
            "stock",
            table.store().newIndexFileHandler(),
            1,
            1,
            0,
            table.coreOptions().dynamicBucketTargetRowNum(),
            table.coreOptions().dynamicBucketMaxBuckets());
    return row -> assigner.assign(keys.partition(row), keys.trimmedPrimaryKey(row).hashCode());
  }

  private WriteContext context(boolean fullCompaction, SpillDisk disk) {
    return new WriteContext(
        "test", false, fullCompaction, true, memory, disk, compactionDisk(), () -> {});
  }

  private IOManager compactionDisk() {
    return IOManager.create(spillDir.resolveSibling("compaction").toString());
  }

  private String slotName(BinaryRow partition, int bucket) {
    return HexFormat.of().formatHex(partition.toBytes()) + "/" + bucket;
  }

  private String describe(ManifestEntry entry) {
    DataFileMeta file = entry.file();
    return Stream.of(
            slotName(entry.partition(), entry.bucket()),
            entry.totalBuckets(),
            file.rowCount(),
            file.deleteRowCount(),
            file.level(),
            file.schemaId(),
            file.fileSource(),
            file.minSequenceNumber(),
            file.maxSequenceNumber(),
            file.valueStatsCols(),
            file.minKey(),
            file.maxKey(),
            file.keyStats().minValues(),
            file.keyStats().maxValues(),
            HexFormat.of().formatHex(file.keyStats().nullCounts().toBytes()),
            file.valueStats().minValues(),
            file.valueStats().maxValues(),
            HexFormat.of().formatHex(file.valueStats().nullCounts().toBytes()))
        .map(
            part ->
                part instanceof BinaryRow row
                    ? HexFormat.of().formatHex(row.toBytes())
                    : String.valueOf(part))
        .collect(Collectors.joining(" "));
  }

  /** A value as text that tells nulls, bytes and the two zeros apart. */
  public static String render(Object value, DataType type) {
    if (value instanceof InternalRow row) {
      List<DataType> fields = PhysicalType.childTypes(type);
      return IntStream.range(0, fields.size())
          .mapToObj(i -> render(InternalRowUtils.get(row, i, fields.get(i)), fields.get(i)))
          .toList()
          .toString();
    } else if (value instanceof InternalArray array) {
      return renderAll(array, PhysicalType.childTypes(type).get(0));
    } else if (value instanceof InternalMap map) {
      return renderAll(map.keyArray(), ((MapType) type).getKeyType())
          + "->"
          + renderAll(map.valueArray(), ((MapType) type).getValueType());
    }
    return value == null
        ? "null"
        : "'" + (value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value) + "'";
  }

  private static String renderAll(InternalArray array, DataType element) {
    return IntStream.range(0, array.size())
        .mapToObj(i -> render(InternalRowUtils.get(array, i, element), element))
        .toList()
        .toString();
  }
}
