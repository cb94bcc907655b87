package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.HashIndexes;
import dev.spillway.tests.TestSpark;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.spark.data.SparkInternalRow;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Two tables from one definition. Stock Paimon's V2 write, the oracle, fills one and Spillway the
 * other. In SQL given to this class, {@code $t} stands for the table's name.
 */
public final class Twins {
  public static final String USE_V2_WRITE = "spark.paimon.write.use-v2-write";

  private final String stockName = TestSpark.uniqueName("stock");
  private final String spillwayName = TestSpark.uniqueName("ours");
  private final SparkSession stock = TestSpark.stock();
  private final SparkSession spillway;
  private long snapshotBeforeLastWrite;

  /** Names for two tables that the first write creates. */
  public Twins(SparkSession spillway) {
    this.spillway = spillway;
    stock.conf().set(USE_V2_WRITE, "true");
  }

  /** Creates both tables from what follows the name in CREATE TABLE. */
  public static Twins create(String definition) {
    return new Twins(TestSpark.spillway()).define(definition);
  }

  public Twins define(String definition) {
    stockSession().sql("CREATE TABLE " + stockName + " " + definition);
    stockSession().sql("CREATE TABLE " + spillwayName + " " + definition);
    return this;
  }

  /** Changes a setting in both sessions. */
  public Twins set(String key, String value) {
    stock.conf().set(key, value);
    spillway.conf().set(key, value);
    return this;
  }

  /** Runs a statement on each twin, in that twin's session. */
  public Twins sql(String statement) {
    return write((session, table) -> session.sql(statement.replace("$t", table)));
  }

  /** Runs an action on each twin, with that twin's session and table name. */
  public Twins write(BiConsumer<SparkSession, String> action) {
    action.accept(stockSession(), stockName);
    snapshotBeforeLastWrite =
        stock.catalog().tableExists(spillwayName)
            ? Objects.requireNonNullElse(spillwayTable().snapshotManager().latestSnapshotId(), 0L)
            : 0;
    action.accept(spillwaySession(), spillwayName);
    return this;
  }

  /** The twins are equal, and Spillway encoded the files of the last write. */
  public Twins assertSameAndColumnar() {
    assertThat(lastWriteIsSpillways()).as("spillway.version in new files").containsOnly(true);
    return assertSame();
  }

  /** The twins are equal, and stock Paimon encoded the files of the last write. */
  public Twins assertSameAndStock() {
    assertThat(lastWriteIsSpillways()).as("spillway.version in new files").containsOnly(false);
    return assertSame();
  }

  /**
   * The same columns, and the same rows in the same partitions and buckets, as stock reads them. A
   * dynamic bucket may differ, so long as the hash index agrees with it.
   */
  public Twins assertSame() {
    assertThat(spillwayTable().rowType()).isEqualTo(stockTable().rowType());
    assertThat(placedRows(spillwayTable())).isEqualTo(placedRows(stockTable()));
    assertThat(directories(spillwayTable())).isEqualTo(directories(stockTable()));
    if (isDynamic(spillwayTable())) {
      HashIndexes.assertSound(spillwayTable());
    }
    return this;
  }

  /** The same kinds of snapshot, for the same operations, in the same order. */
  public Twins assertSameHistory() {
    assertThat(history(spillwayTable())).isEqualTo(history(stockTable()));
    return this;
  }

  /** The sorted result of a query on Spillway's twin, after checking it against stock's twin. */
  public List<String> query(String sql) {
    List<String> rows = rows(stockSession(), sql.replace("$t", spillwayName));
    assertThat(rows).as(sql).isEqualTo(rows(stockSession(), sql.replace("$t", stockName)));
    return rows;
  }

  public SparkSession stockSession() {
    SparkSession.setActiveSession(stock);
    return stock;
  }

  public SparkSession spillwaySession() {
    SparkSession.setActiveSession(spillway);
    return spillway;
  }

  public String stockName() {
    return stockName;
  }

  public String spillwayName() {
    return spillwayName;
  }

  public FileStoreTable stockTable() {
    stockSession();
    return TestSpark.table(stockName);
  }

  public FileStoreTable spillwayTable() {
    stockSession();
    return TestSpark.table(spillwayName);
  }

  /** A query's rows as sorted text, in which binary values and nested nulls are told apart. */
  public static List<String> rows(SparkSession session, String sql) {
    return session.sql(sql).collectAsList().stream().map(Twins::render).sorted().toList();
  }

  public static String render(Object value) {
    if (value instanceof Row row) {
      return renderAll(row.toSeq());
    } else if (value instanceof scala.collection.Iterable<?> items) {
      return renderAll(items);
    } else if (value instanceof scala.Tuple2<?, ?> entry) {
      return render(entry._1()) + "=" + render(entry._2());
    } else if (value instanceof byte[] bytes) {
      return "0x" + HexFormat.of().formatHex(bytes);
    }
    return value instanceof String text ? "'" + text + "'" : String.valueOf(value);
  }

  private static String renderAll(scala.collection.Iterable<?> items) {
    return CollectionConverters.asJavaCollection(items).stream()
        .map(Twins::render)
        .toList()
        .toString();
  }

  private List<Boolean> lastWriteIsSpillways() {
    FileStoreTable table = spillwayTable();
    return TableFiles.writtenAfter(table, snapshotBeforeLastWrite).stream()
        .map(entry -> TableFiles.isSpillways(table, entry))
        .toList();
  }

  /**
   * Through Paimon's own API: its {@code __paimon_bucket} column fails on rows that need a merge.
   */
  private static List<String> placedRows(FileStoreTable table) {
    var toScala =
        CatalystTypeConverters.createToScalaConverter(
            SparkTypeUtils.fromPaimonRowType(table.rowType()));
    SparkInternalRow sparkRow = SparkInternalRow.create(table.rowType());
    ReadBuilder read = table.newReadBuilder();
    List<String> rows = new ArrayList<>();
    for (Split split : read.newScan().plan().splits()) {
      String place = " in bucket " + comparedBucket(table, ((DataSplit) split).bucket());
      try {
        read.newRead()
            .createReader(split)
            .forEachRemaining(
                row -> rows.add(render(toScala.apply(sparkRow.replace(row))) + place));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return rows.stream().sorted().toList();
  }

  private static List<String> directories(FileStoreTable table) {
    return TableFiles.live(table).stream()
        .map(
            entry ->
                table
                        .store()
                        .pathFactory()
                        .relativeBucketPath(
                            entry.partition(), comparedBucket(table, entry.bucket()))
                    + " of "
                    + entry.totalBuckets())
        .distinct()
        .sorted()
        .toList();
  }

  private static int comparedBucket(FileStoreTable table, int bucket) {
    return isDynamic(table) ? 0 : bucket;
  }

  private static boolean isDynamic(FileStoreTable table) {
    return table.bucketMode() == BucketMode.HASH_DYNAMIC;
  }

  private static List<String> history(FileStoreTable table) {
    return TableFiles.snapshots(table).stream()
        .map(it -> it.commitKind() + " " + it.operation() + " " + it.commitIdentifier())
        .toList();
  }
}
