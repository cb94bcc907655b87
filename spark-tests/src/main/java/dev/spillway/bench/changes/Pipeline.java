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
import java.util.OptionalDouble;
import java.util.function.Predicate;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.Trigger;

/**
 * Upserts into a loaded table, then a stream that reads their changes. Stock Paimon runs with
 * {@code changelog-producer=lookup}. Further consumers give more samples of the read.
 */
public final class Pipeline implements Workload {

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
      new Contestant(bench, engine, small).runOnce(bench.options().consumers());
    }
    var data = UpsertedTable.pipeline(bench.options().scale());
    List<Contestant> contestants = new ArrayList<>();
    for (Engine engine : engines) {
      contestants.add(new Contestant(bench, engine, data));
    }
    for (int run = 0; run < bench.options().runs(); run++) {
      for (Contestant contestant : contestants) {
        contestant.runOnce(bench.options().consumers());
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
    List<Limit> limits = new ArrayList<>(Limit.speedUp(measured, 12));
    OptionalDouble ours = fastestRead(contestants, Engine.SPILLWAY::equals);
    OptionalDouble lookups = fastestRead(contestants, Engine::isStock);
    if (ours.isPresent() && lookups.isPresent()) {
      limits.add(
          Limit.atMost(
              "Cold read over `lookup`'s", ours.getAsDouble() / lookups.getAsDouble(), 1.0));
    }
    return bench.result(this, description, measured, limits);
  }

  private static OptionalDouble fastestRead(List<Contestant> all, Predicate<Engine> among) {
    return all.stream()
        .filter(it -> among.test(it.engine))
        .mapToDouble(it -> median(it.reads))
        .min();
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
    private final Tally writes;
    private final Tally reads;

    Contestant(Bench bench, Engine engine, UpsertedTable data) throws Exception {
      this.bench = bench;
      this.engine = engine;
      this.expected = data.expectedChanges(bench, UpsertedTable.UPSERTS);
      this.loaded = data.load(bench, engine);
      this.upserts = data.upserts(bench, engine, UpsertedTable.UPSERTS);
      this.tally = new Tally(engine);
      this.writes = new Tally("  its writes", Measurement.Role.OTHER);
      this.reads = new Tally("  a read", Measurement.Role.OTHER);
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
      writes.add(write);
      if (engine == Engine.NO_CHANGELOG) {
        tally.add(write);
      }
      for (int i = 0; i < consumers && engine != Engine.NO_CHANGELOG; i++) {
        Sample read = read(table, firstVersion);
        reads.add(read);
        if (i == 0) {
          tally.add(write.plus(read));
        }
      }
      bench.drop(table);
    }

    Measurement toMeasurement() {
      String note =
          engine == Engine.NO_CHANGELOG
              ? "writes only"
              : String.format(
                  Locale.ROOT,
                  "medians: %.2f s to write, %.2f s to read",
                  median(writes),
                  median(reads));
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
  }

  private static double median(Tally tally) {
    return tally.toMeasurement(DataFiles.NONE).median();
  }
}
