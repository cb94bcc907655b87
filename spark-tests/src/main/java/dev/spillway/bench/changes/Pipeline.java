package dev.spillway.bench.changes;

import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.data.DataFiles;
import dev.spillway.bench.report.Limit;
import dev.spillway.bench.report.Measurement;
import dev.spillway.bench.report.Result;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.run.Sample;
import dev.spillway.bench.run.Tally;
import dev.spillway.bench.run.Workload;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Upserts into a loaded table, then a stream that reads their changes. Stock Paimon runs with
 * {@code changelog-producer=lookup}. Further consumers show what moving the work to readers costs.
 */
public final class Pipeline implements Workload {
  private static final int WARM_UP_UPSERTS = 3;
  private static final List<Engine> ENGINES =
      List.of(Engine.SPILLWAY, Engine.STOCK_V1, Engine.STOCK_V2, Engine.NO_CHANGELOG, Engine.DELTA);

  @Override
  public String name() {
    return "pipeline";
  }

  @Override
  public Result run(Bench bench) throws Exception {
    List<Engine> engines = bench.options().engines(ENGINES, ENGINES::contains);
    var small = UpsertedTable.pipeline(bench.options().warmUpScale());
    for (Engine engine : engines) {
      new Contestant(bench, engine, small, WARM_UP_UPSERTS).runOnce(1);
    }
    var data = UpsertedTable.pipeline(bench.options().scale());
    List<Contestant> contestants = new ArrayList<>();
    for (Engine engine : engines) {
      contestants.add(new Contestant(bench, engine, data, UpsertedTable.UPSERTS));
    }
    for (int run = 0; run < bench.options().runs(); run++) {
      for (Contestant contestant : contestants) {
        contestant.runOnce(run == 0 ? bench.options().consumers() : 1);
      }
    }
    List<Measurement> measured = contestants.stream().map(Contestant::toMeasurement).toList();
    String description =
        String.format(
            Locale.ROOT,
            "%,d keys in 4 buckets; %d upserts of 1%% each, then one stream reads their changes."
                + " Stock uses `changelog-producer=lookup`. Every consumer starts cold",
            data.base().rows(),
            UpsertedTable.UPSERTS);
    return bench.result(this, description, measured, Limit.speedUp(measured, 10));
  }

  /** One engine's loaded table. Each run works on a copy of it. */
  private static final class Contestant {
    private final Bench bench;
    private final Engine engine;
    private final Path loaded;
    private final List<Dataset<Row>> upserts;
    private final Checksum expected;
    private final Tally tally;
    private DataFiles written = DataFiles.NONE;
    private String note = "";

    Contestant(Bench bench, Engine engine, UpsertedTable data, int count) throws Exception {
      this.bench = bench;
      this.engine = engine;
      this.expected = data.expectedChanges(bench, count);
      this.loaded = data.load(bench, engine);
      this.upserts =
          IntStream.rangeClosed(1, count).mapToObj(n -> data.upsert(bench, engine, n)).toList();
      this.tally = new Tally(engine);
    }

    void runOnce(int consumers) throws Exception {
      Path table = bench.copyOf(loaded);
      // Delta's version 0 creates the table, and version 1 loads it.
      long firstVersion = engine == Engine.DELTA ? 2 : Consumer.nextSnapshot(table);
      bench.spark(engine);
      Sample write =
          bench
              .meter()
              .measure(() -> upserts.forEach(rows -> UpsertedTable.apply(engine, rows, table)));
      written = DataFiles.under(table).without(DataFiles.under(loaded));
      if (engine == Engine.SPILLWAY && written.countFromSpillway() < upserts.size()) {
        throw new IllegalStateException("Spillway did not write the upserts of " + table);
      }
      if (engine == Engine.NO_CHANGELOG) {
        tally.add(write);
        note = "writes only";
      } else {
        List<Sample> reads = new ArrayList<>();
        for (int i = 0; i < consumers; i++) {
          reads.add(read(table, firstVersion));
        }
        tally.add(write.plus(reads.get(0)));
        if (note.isEmpty()) {
          note = describe(write, reads);
        }
      }
      bench.drop(table);
    }

    Measurement toMeasurement() {
      return tally.toMeasurement(written).withNote(note);
    }

    private Sample read(Path table, long firstVersion) throws Exception {
      Path copy = bench.copyOf(table);
      Sample sample = bench.meter().measure(() -> readAndCheck(copy, firstVersion));
      bench.drop(copy);
      return sample;
    }

    private void readAndCheck(Path table, long firstVersion) throws Exception {
      try (var consumer =
          new Consumer(bench, engine, table, firstVersion, Trigger.AvailableNow())) {
        consumer.awaitEnd();
        Checksum.require(engine.label() + "'s changes", expected, consumer.seen());
      }
    }

    private static String describe(Sample write, List<Sample> reads) {
      return String.format(
          Locale.ROOT,
          "first run: %.1f s to write, %.1f s to read; %.1f s in all with %d consumers",
          write.seconds(),
          reads.get(0).seconds(),
          reads.stream().reduce(write, Sample::plus).seconds(),
          reads.size());
    }
  }
}
