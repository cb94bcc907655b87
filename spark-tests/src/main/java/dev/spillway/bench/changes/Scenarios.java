package dev.spillway.bench.changes;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import dev.spillway.bench.changes.Scenario.Trial;
import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.data.Input;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.write.Insert;
import dev.spillway.bench.write.Target;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.table.sink.StreamTableCommit;
import org.apache.paimon.table.sink.StreamTableWrite;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.Trigger;

/** A table's life after its load. At scale 1 it has two million flat rows. */
public final class Scenarios {
  private static final int UPSERTS = 8;
  private static final int UPSERTS_BEFORE_COMPACTION = 4;
  private static final int BUCKETS = 4;
  private static final Map<String, String> DYNAMIC = Map.of("primary-key", "id");

  private Scenarios() {}

  /** One MERGE that updates or deletes 5% of the keys, and inserts as many. */
  public static Trial merge(Bench bench, Engine engine, double scale) throws Exception {
    UpsertedTable data = data(scale);
    Dataset<Row> known = data.upsert(bench, engine, 1);
    Dataset<Row> fresh =
        data.upsert(bench, engine, 2).withColumn("id", col("id").plus(data.base().rows()));

    String merge =
        """
        MERGE INTO %s t USING changes s ON t.id = s.id
        WHEN MATCHED AND s.p < 16 THEN DELETE
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT *
        """;
    return writing(
        engine,
        load(bench, data, keyed(), 0),
        copy -> {
          known.union(fresh).createOrReplaceTempView("changes");
          bench.spark(engine).sql(merge.formatted(nameOf(copy)));
        });
  }

  public static Trial upserts(Bench bench, Engine engine, double scale) throws Exception {
    return upserts(bench, engine, data(scale), keyed(), UPSERTS);
  }

  public static Trial upsertsWithVectors(Bench bench, Engine engine, double scale)
      throws Exception {
    return upserts(bench, engine, data(scale), keyed("deletion-vectors.enabled", "true"), UPSERTS);
  }

  public static Trial dynamicUpsert(Bench bench, Engine engine, double scale) throws Exception {
    return upserts(bench, engine, data(scale), DYNAMIC, 1);
  }

  public static Trial compact(Bench bench, Engine engine, double scale) throws Exception {
    String call = "CALL paimon.sys.compact(table => 'default.%s')";
    return writing(
        engine,
        uncompacted(bench, scale),
        copy -> bench.spark(engine).sql(call.formatted(copy.getFileName())));
  }

  /** A grouped aggregate that reads every column. */
  public static Trial scanMerged(Bench bench, Engine engine, double scale) throws Exception {
    String query =
        """
        SELECT p, sum(id), sum(customer), sum(quantity), sum(price), sum(discount), sum(weight), max(day),
          max(created), count_if(status = 'open'), count_if(mode = 'air'), sum(octet_length(note))
        FROM %s GROUP BY p
        """;
    return new Trial(
        engine,
        uncompacted(bench, scale),
        copy -> {
          List<Row> groups = bench.spark(engine).sql(query.formatted(nameOf(copy))).collectAsList();
          return Optional.of(
              new Checksum(groups.size(), groups.stream().mapToLong(Row::hashCode).sum()));
        });
  }

  /** The new rows of an overwrite that changes 5% of them. Stock's diff gives no others. */
  public static Trial diff(Bench bench, Engine engine, double scale) throws Exception {
    UpsertedTable data = data(scale);
    Path table = load(bench, data, keyed(), 0);
    long overwrite = Consumer.nextSnapshot(table);
    data.base()
        .read(bench, Engine.SPILLWAY)
        .withColumn("quantity", expr("quantity + int(customer % 20 = 0)"))
        .write()
        .mode(SaveMode.Overwrite)
        .insertInto(nameOf(table));
    String ours =
        "SELECT * FROM paimon_changes('%s', %d, %<d) WHERE _change_type != 'update_preimage'";
    return new Trial(
        engine,
        table,
        copy ->
            Optional.of(
                engine.isStock()
                    ? Checksum.of(
                        bench
                            .spark(engine)
                            .read()
                            .option("incremental-between", (overwrite - 1) + "," + overwrite)
                            .option("incremental-between-scan-mode", "diff")
                            .table(nameOf(copy)))
                    : Consumer.checksum(
                        bench.spark(engine).sql(ours.formatted(nameOf(copy), overwrite)))));
  }

  /** From one append table into another. */
  public static Trial copy(Bench bench, Engine engine, double scale) throws Exception {
    UpsertedTable data = data(scale);
    String source = nameOf(load(bench, data, Map.of(), 0));
    Path empty = new Target(bench, Engine.SPILLWAY, Insert.of(data.base())).path();
    return writing(
        engine,
        empty,
        copy ->
            bench.spark(engine).sql("INSERT INTO " + nameOf(copy) + " SELECT * FROM " + source));
  }

  /** A stream applies each upsert to a second table in a micro-batch of its own. */
  public static Trial replicate(Bench bench, Engine engine, double scale) throws Exception {
    UpsertedTable data = data(scale);
    Path source =
        load(bench, data, keyed("changelog-producer", engine.isStock() ? "lookup" : "on-read"), 0);
    long first = Consumer.nextSnapshot(source);
    upsert(bench, Engine.SPILLWAY, data, source, UPSERTS);
    return writing(
        engine,
        load(bench, data, keyed(), 0),
        copy -> {
          String coldSource = bench.copyOf(source).toString();
          DataStreamWriter<Row> changes =
              bench
                  .spark(engine)
                  .readStream()
                  .format("paimon")
                  .option("read.changelog", true)
                  .option("scan.mode", "from-snapshot")
                  .option("scan.snapshot-id", first)
                  .option("read.stream.maxFilesPerTrigger", BUCKETS)
                  .load(coldSource)
                  .writeStream()
                  .option("checkpointLocation", bench.newTablePath().toString())
                  .trigger(Trigger.AvailableNow());
          VoidFunction2<Dataset<Row>, Long> byMerge = (batch, id) -> mergeChanges(batch, copy);
          (engine.isStock()
                  ? changes.foreachBatch(byMerge).start()
                  : changes.format("paimon").start(copy.toString()))
              .awaitTermination();
        });
  }

  /** The changes of a copy-on-write DELETE of 5% of an append table's rows. */
  public static Trial appendChanges(Bench bench, Engine engine, double scale) throws Exception {
    Path table = load(bench, data(scale), Map.of(), 0);
    long delete = Consumer.nextSnapshot(table);
    bench.spark(Engine.SPILLWAY).sql("DELETE FROM " + nameOf(table) + " WHERE customer % 20 = 0");
    return readingChanges(bench, engine, table, delete);
  }

  /** The changes of 200 commits of 1,000 scattered keys into a table that is never compacted. */
  @SuppressWarnings("try") // Paimon's close() declares Exception.
  public static Trial uncompactedChanges(Bench bench, Engine engine, double scale)
      throws Exception {
    Path table = bench.newTablePath();
    bench
        .spark(engine)
        .sql(
            "CREATE TABLE %s (id BIGINT, v BIGINT) TBLPROPERTIES ('primary-key'='id', 'bucket'='1', 'write-only'='true')"
                .formatted(nameOf(table)));
    var builder = Consumer.open(table).newStreamWriteBuilder();
    var keys = new Random(1);
    try (StreamTableWrite write = builder.newWrite();
        StreamTableCommit commit = builder.newCommit()) {
      for (long number = 0; number < Math.max(1, 200 * scale); number++) {
        for (int row = 0; row < 1_000; row++) {
          write.write(GenericRow.of((long) keys.nextInt(100_000), number));
        }
        commit.commit(number, write.prepareCommit(true, number));
      }
    }
    return readingChanges(bench, engine, table, 1);
  }

  /** A stream's first read of a table of 10,000 partition-buckets. */
  public static Trial manyBuckets(Bench bench, Engine engine, double scale) throws Exception {
    Input rows = Input.flat(400_000, (int) Math.max(1, 2_500 * scale)).scaled(scale);
    var target =
        new Target(
            bench,
            engine,
            Insert.of(rows)
                .partitionedBy("p")
                .with("primary-key", "p,id")
                .with("bucket", "" + BUCKETS)
                .with("changelog-producer", "on-read"));
    target.write();
    return new Trial(
        engine,
        target.path(),
        copy -> {
          try (var consumer = new Consumer(bench, engine, copy, 1, Trigger.AvailableNow())) {
            consumer.awaitEnd();
            Checksum.require("The inserts", rows.rows(), consumer.seen().rows());
            return Optional.of(consumer.seen());
          }
        });
  }

  static String nameOf(Path table) {
    return "paimon.default." + table.getFileName();
  }

  interface Write {
    void into(Path table) throws Exception;
  }

  static Trial writing(Engine engine, Path table, Write write) {
    return new Trial(
        engine,
        table,
        copy -> {
          write.into(copy);
          return Optional.empty();
        });
  }

  private static Trial readingChanges(Bench bench, Engine engine, Path table, long first) {
    String query = "SELECT * FROM paimon_changes('%s', %d)";
    return new Trial(
        engine,
        table,
        copy ->
            Optional.of(
                Consumer.checksum(bench.spark(engine).sql(query.formatted(nameOf(copy), first)))));
  }

  static Trial upserts(
      Bench bench, Engine engine, UpsertedTable data, Map<String, String> options, int count)
      throws Exception {
    List<Dataset<Row>> upserts = data.upserts(bench, engine, count);
    return writing(
        engine,
        load(bench, data, options, 0),
        copy -> upserts.forEach(rows -> UpsertedTable.apply(engine, rows, copy)));
  }

  private static void mergeChanges(Dataset<Row> changes, Path table) {
    changes.where("rowkind != '-U'").createOrReplaceTempView("batch");
    changes
        .sparkSession()
        .sql(
            """
        MERGE INTO %s t USING batch s ON t.id = s.id
        WHEN MATCHED AND s.rowkind = '-D' THEN DELETE
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED AND s.rowkind != '-D' THEN INSERT *
        """
                .formatted(nameOf(table)));
  }

  static UpsertedTable data(double scale) {
    Input base = Input.flat(2_000_000, 64).scaled(scale);
    return new UpsertedTable(base, (int) (base.rows() / 20));
  }

  private static Map<String, String> keyed() {
    return keyed("write-only", "false");
  }

  static Map<String, String> keyed(String option, String value) {
    return Map.of("primary-key", "id", "bucket", "" + BUCKETS, option, value);
  }

  private static Path uncompacted(Bench bench, double scale) throws Exception {
    return load(bench, data(scale), keyed("write-only", "true"), UPSERTS_BEFORE_COMPACTION);
  }

  static Path load(Bench bench, UpsertedTable data, Map<String, String> options, int upserts)
      throws Exception {
    var target =
        new Target(bench, Engine.SPILLWAY, new Insert(data.base(), List.of(), options, false));
    target.write();
    upsert(bench, Engine.SPILLWAY, data, target.path(), upserts);
    return target.path();
  }

  private static void upsert(
      Bench bench, Engine engine, UpsertedTable data, Path table, int count) {
    data.upserts(bench, engine, count).forEach(rows -> UpsertedTable.apply(engine, rows, table));
  }
}
