package dev.spillway.changelog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.TestTable.Pool;
import dev.spillway.arrow.task.SpillDisk;
import dev.spillway.changelog.cache.LookupCache;
import dev.spillway.changelog.cache.TaskScope;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.paimon.catalog.Catalog;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.catalog.CatalogFactory;
import org.apache.paimon.catalog.Identifier;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.manifest.BucketEntry;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InternalRowUtils;

/** A real table, written and time-travelled by stock Paimon. Rows are compared as text. */
public final class HistoryTable {
  private static final Identifier NAME = Identifier.create("db", "t");

  public static Schema.Builder columns() {
    return withoutKey().primaryKey("p", "k");
  }

  public static Schema.Builder withoutKey() {
    return Schema.newBuilder()
        .column("p", DataTypes.INT())
        .column("k", DataTypes.INT())
        .column("v", DataTypes.BIGINT())
        .column("s", DataTypes.STRING())
        .column("ts", DataTypes.BIGINT())
        .partitionKeys("p");
  }

  public final Path local;
  public final Pool memory = new Pool();
  public boolean encrypted;
  private final org.apache.paimon.fs.Path location;
  private final CatalogContext warehouse;
  private String branch = "";
  private boolean keepsLoaded;
  private FileStoreTable loaded;

  /** The standard columns. Options are {@code key=value}, separated by spaces. */
  public HistoryTable(Path directory, String options) throws Exception {
    this(directory, columns(), options);
  }

  public HistoryTable(Path directory, Schema.Builder schema, String options) throws Exception {
    Path root = Files.createTempDirectory(directory, "table");
    local = Files.createDirectory(root.resolve("local"));
    warehouse = CatalogContext.create(new org.apache.paimon.fs.Path(root.toUri()));
    try (Catalog catalog = CatalogFactory.createCatalog(warehouse)) {
      catalog.createDatabase("db", false);
      catalog.createTable(
          NAME, schema.options(TestTable.options("bucket=1 " + options)).build(), false);
      location = ((FileStoreTable) catalog.getTable(NAME)).location();
    }
  }

  public static GenericRow row(RowKind kind, int p, int k, Long v, String s, long ts) {
    return GenericRow.ofKind(kind, p, k, v, s == null ? null : BinaryString.fromString(s), ts);
  }

  public static GenericRow put(int k, long v) {
    return row(RowKind.INSERT, 0, k, v, null, 0);
  }

  public static GenericRow delete(int k) {
    return row(RowKind.DELETE, 0, k, null, null, 0);
  }

  public FileStoreTable paimon() {
    if (keepsLoaded && loaded != null) {
      return loaded;
    }
    FileStoreTable main = FileStoreTableFactory.create(LocalFileIO.create(), location);
    loaded = branch.isEmpty() ? main : main.switchToBranch(branch);
    return loaded;
  }

  /** Saves loading the table for each call, where its schema changes only through this class. */
  public void keepLoaded() {
    keepsLoaded = true;
  }

  /** From now on, everything is done on this branch. */
  public void switchToBranch(String name) {
    branch = name;
    loaded = null;
  }

  public void replace(Schema schema) throws Exception {
    try (Catalog catalog = CatalogFactory.createCatalog(warehouse)) {
      catalog.replaceTable(NAME, schema, false);
    }
    loaded = null;
  }

  public SourceTable open(String readOptions) {
    return SourceTable.open(paimon(), TestTable.options(readOptions));
  }

  public TaskScope scope(LookupCache cache, String stream) {
    SpillDisk disk = () -> local.resolve(UUID.randomUUID() + ".blocks").toFile();
    return new TaskScope(cache, disk, encrypted, memory, stream);
  }

  public long latest() {
    return Objects.requireNonNullElse(paimon().snapshotManager().latestSnapshotId(), 0L);
  }

  public void write(GenericRow... rows) throws Exception {
    commit(prepare(paimon(), List.of(rows), 0));
  }

  /**
   * Writes files without committing them, as a writer does that others may overtake. The shift
   * decides which dynamic bucket a key goes to.
   */
  public List<CommitMessage> prepare(
      FileStoreTable table, List<? extends InternalRow> rows, int bucketShift) throws Exception {
    return prepare(table.newBatchWriteBuilder(), table, rows, bucketShift);
  }

  public void overwrite(
      Map<String, String> partition, List<? extends InternalRow> rows, int bucketShift)
      throws Exception {
    FileStoreTable table = paimon().copy(Map.of("dynamic-partition-overwrite", "false"));
    BatchWriteBuilder builder = table.newBatchWriteBuilder().withOverwrite(partition);
    try (BatchTableCommit commit = builder.newCommit()) {
      commit.commit(prepare(builder, table, rows, bucketShift));
    }
  }

  public List<CommitMessage> prepareCompaction(boolean full, String options) throws Exception {
    FileStoreTable table = paimon().copy(TestTable.options("write-only=false " + options));
    try (IOManager io = IOManager.create(local.toString());
        BatchTableWrite write = table.newBatchWriteBuilder().newWrite()) {
      write.withIOManager(io);
      for (BucketEntry bucket : table.newSnapshotReader().bucketEntries()) {
        write.compact(bucket.partition(), bucket.bucket(), full);
      }
      return write.prepareCommit();
    }
  }

  public void compact() throws Exception {
    commit(prepareCompaction(true, ""));
  }

  public void commit(List<CommitMessage> messages) throws Exception {
    try (BatchTableCommit commit = paimon().newBatchWriteBuilder().newCommit()) {
      commit.commit(messages);
    }
  }

  public void alter(SchemaChange... changes) throws Exception {
    paimon().schemaManager().commitChanges(changes);
    loaded = null;
  }

  public void expireAllButLatest() {
    paimon()
        .newExpireSnapshots()
        .config(
            ExpireConfig.builder()
                .snapshotRetainMin(1)
                .snapshotRetainMax(1)
                .snapshotMaxDeletes(1000)
                .build())
        .expire();
  }

  /** The oracle: a stock batch read at this snapshot, by key. */
  public Map<String, String> rowsAt(long snapshot) throws IOException {
    RowType type = paimon().rowType();
    Map<String, String> rows = new TreeMap<>();
    for (InternalRow row : read(snapshot, type)) {
      String text = text(row, type);
      assertThat(rows.put(keyOf(text), text)).isNull();
    }
    return rows;
  }

  /** A stock batch read at this snapshot, under the latest schema. */
  public List<InternalRow> read(long snapshot, RowType type) throws IOException {
    List<InternalRow> rows = new ArrayList<>();
    if (snapshot > 0) {
      ReadBuilder read =
          paimon()
              .copyWithoutTimeTravel(Map.of("scan.snapshot-id", Long.toString(snapshot)))
              .newReadBuilder()
              .withReadType(type);
      InternalRowSerializer copier = new InternalRowSerializer(type);
      read.newRead()
          .createReader(read.newScan().plan())
          .forEachRemaining(row -> rows.add(copier.toBinaryRow(row).copy()));
    }
    return rows;
  }

  /** The first two columns. */
  public static String keyOf(String row) {
    return row.substring(0, row.indexOf(',', row.indexOf(',') + 1));
  }

  public static String text(InternalRow row, RowType type) {
    return RowText.of(row, type);
  }

  private List<CommitMessage> prepare(
      BatchWriteBuilder builder,
      FileStoreTable table,
      List<? extends InternalRow> rows,
      int bucketShift)
      throws Exception {
    try (IOManager io = IOManager.create(local.toString());
        BatchTableWrite write = builder.newWrite()) {
      write.withIOManager(io);
      for (InternalRow row : rows) {
        if (table.bucketMode() == BucketMode.HASH_DYNAMIC
            || table.bucketMode() == BucketMode.KEY_DYNAMIC) {
          write.write(
              row,
              Math.floorMod(
                  InternalRowUtils.get(row, 1, table.rowType().getTypeAt(1)).hashCode()
                      + bucketShift,
                  3));
        } else {
          write.write(row);
        }
      }
      return write.prepareCommit();
    }
  }
}
