package dev.spillway.bench.changes;

import dev.spillway.bench.data.Checksum;
import dev.spillway.bench.data.DataFiles;
import dev.spillway.bench.run.Bench;
import dev.spillway.bench.run.Engine;
import dev.spillway.bench.run.Sample;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Something that a job does to a table that already has rows. */
public interface Scenario {
  /** Makes the table, untimed. Spillway writes it for every engine, so that all start alike. */
  Trial prepare(Bench bench, Engine engine, double scale) throws Exception;

  /** The timed step. */
  interface Step {
    /** Returns a checksum of what it read, or nothing if it writes the table. */
    Optional<Checksum> run(Path copy) throws Exception;
  }

  /** A prepared table. Each run works on a copy that no cache has seen. */
  record Trial(Engine engine, Path table, Step step) {
    /** One run, with what it read or left in the table, and the data files that it made. */
    record Outcome(Sample sample, Checksum rows, DataFiles written, double bytesPerRecord) {}

    Outcome run(Bench bench) throws Exception {
      Path copy = bench.copyOf(table);
      List<Checksum> read = new ArrayList<>();
      bench.spark(engine);
      Sample sample = bench.meter().measure(() -> step.run(copy).ifPresent(read::add));
      DataFiles written = DataFiles.under(copy).without(DataFiles.under(table));
      if (read.isEmpty()) {
        Checksum.require(
            engine.label() + "'s files with Spillway's footer",
            engine == Engine.SPILLWAY ? Math.max(1, written.count()) : 0,
            written.countFromSpillway());
        read.add(Checksum.of(bench.spark(Engine.STOCK_V1).table(Scenarios.nameOf(copy))));
      }
      var outcome = new Outcome(sample, read.get(0), written, written.bytesPerRecord());
      bench.drop(copy);
      return outcome;
    }
  }
}
