package dev.spillway.bench.write;

import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.data.Input;
import dev.spillway.bench.report.Limit;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Result;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.run.Tally;
import dev.spillway.bench.run.Workload;
import dev.spillway.spark.write.TaskSpec;
import dev.spillway.spark.write.exec.TaskWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.spark.SparkInternalRowWrapper;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.spark.SparkUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * The sink without the scan, the shuffle or the planner: one task takes rows that are already in
 * memory, and is timed from the first row through commit and close.
 */
@SuppressWarnings("try") // Paimon's close() methods declare any Exception.
public record SinkOnly(String codec) implements Workload {
  // The task runs in this JVM, and reads the rows from here so that they are not serialized.
  private static final AtomicReference<List<InternalRow>> ROWS = new AtomicReference<>(List.of());

  @Override
  public String name() {
    return "sink-" + codec;
  }

  @Override
  public Result run(Bench bench) throws Exception {
    Insert insert =
        Insert.of(Input.nested(131_072))
            .partitionedBy("p")
            .with("bucket", "4")
            .with("bucket-key", "id")
            .with("write-buffer-size", "1mb")
            .with("spill-compression", codec)
            .scaled(bench.options().scale());
    var source = insert.input().read(bench, Engine.SCAN);
    List<InternalRow> rows = List.of(source.queryExecution().executedPlan().executeCollect());
    List<Engine> both = List.of(Engine.SPILLWAY, Engine.STOCK_V2);
    Map<Engine, Tally> tallies = new EnumMap<>(Engine.class);
    List<Measurement> measured = new ArrayList<>();
    for (int run = 0; run <= bench.options().runs(); run++) {
      for (Engine engine : bench.options().engines(both, both::contains)) {
        Target target = new Target(bench, engine, insert);
        FileStoreTable table =
            FileStoreTableFactory.create(LocalFileIO.create(), new Path(target.path().toString()));
        ROWS.set(
            run == 0
                ? rows.subList(
                    0,
                    (int)
                        (rows.size()
                            * Math.min(1, bench.options().warmUpScale() / bench.options().scale())))
                : rows);
        var context = JavaSparkContext.fromSparkContext(bench.spark(engine).sparkContext());
        var sample =
            bench
                .meter()
                .measure(
                    () -> context.parallelize(List.of(engine), 1).foreach(it -> write(it, table)));
        Tally tally = tallies.computeIfAbsent(engine, Tally::new);
        if (run > 0) {
          tally.add(sample);
        }
        if (run == bench.options().runs()) {
          target.checkAgainst(Checksum.of(source));
          measured.add(tally.toMeasurement(target.files()));
        }
      }
    }
    ROWS.set(List.of());
    return bench.result(this, "One task, " + insert, measured, Limit.speedUp(measured, 1));
  }

  private static void write(Engine engine, FileStoreTable table) throws Exception {
    try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
      commit.commit(engine == Engine.SPILLWAY ? writeColumnar(table) : writeStock(table));
    }
  }

  private static List<CommitMessage> writeColumnar(FileStoreTable table) throws IOException {
    try (TaskWriter writer = new TaskWriter(new TaskSpec(table, "benchmark", false, false))) {
      for (InternalRow row : Objects.requireNonNull(ROWS.get())) {
        writer.write(row);
      }
      return writer.finish();
    }
  }

  private static List<CommitMessage> writeStock(FileStoreTable table) throws Exception {
    var wrapper =
        new SparkInternalRowWrapper(
            SparkTypeUtils.fromPaimonRowType(table.rowType()), table.rowType().getFieldCount());
    try (IOManager disk = SparkUtils.createIOManager();
        BatchTableWrite write = table.newBatchWriteBuilder().newWrite()) {
      write.withIOManager(disk);
      for (InternalRow row : Objects.requireNonNull(ROWS.get())) {
        write.write(wrapper.replace(row));
      }
      return write.prepareCommit();
    }
  }
}
