package dev.spillway.spark.changes;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.cache.LookupCache;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.stream.ChangeStream;
import dev.spillway.spark.shim.CheckpointFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.connector.read.streaming.ReadAllAvailable;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.ReportsSourceMetrics;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.jspecify.annotations.Nullable;

/** Spark's view of a {@link ChangeStream}. */
final class ChangeMicroBatchStream
    implements MicroBatchStream, SupportsTriggerAvailableNow, ReportsSourceMetrics {
  /** Stands for the {@code read.stream.*} options, which Spark replaces only to lift them. */
  private static final ReadLimit FROM_OPTIONS = new ReadLimit() {};

  private record Planned(Offset start, Offset end, List<ChangeSplit> splits) {}

  private final ChangeSource source;
  private final String checkpoint;
  private final ChangeStream stream;
  private final Configuration hadoop;
  private @Nullable Planned planned;

  /** Where the consumer was last moved to. */
  private @Nullable Position released;

  ChangeMicroBatchStream(
      ChangeSource source, ChangeStream stream, String checkpoint, Configuration hadoop) {
    this.source = source;
    this.stream = stream;
    this.checkpoint = checkpoint;
    this.hadoop = hadoop;
  }

  /** Spark asks again until the first batch is committed, even after a restart. */
  @Override
  public synchronized Offset initialOffset() {
    Path file = new Path(checkpoint, "start");
    CheckpointFiles files = new CheckpointFiles(file.getParent(), hadoop);
    try {
      if (!files.exists(file)) {
        byte[] start = stream.begin().toJson().getBytes(StandardCharsets.UTF_8);
        files.createDirectory();
        files.create(file, start);
      }
      return new ChangeOffset(new String(files.read(file), StandardCharsets.UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Offset deserializeOffset(String json) {
    return new ChangeOffset(json);
  }

  @Override
  public ReadLimit getDefaultReadLimit() {
    return FROM_OPTIONS;
  }

  @Override
  public synchronized void prepareForTriggerAvailableNow() {
    stream.endAtLatest();
  }

  @Override
  public Offset latestOffset() {
    throw new IllegalStateException("Spark passes a start and a limit to sources like this one");
  }

  @Override
  public synchronized Offset latestOffset(Offset start, ReadLimit limit) {
    Position from = stream.position(start.json());
    Position to = stream.next(from, !(limit instanceof ReadAllAvailable));
    // Spark asks only once the batch before is done, but would say so only when more data comes.
    commit(start);
    return new ChangeOffset(to.toJson());
  }

  @Override
  public synchronized @Nullable Offset reportLatestOffset() {
    return stream.newest().map(position -> new ChangeOffset(position.toJson())).orElse(null);
  }

  @Override
  public synchronized InputPartition[] planInputPartitions(Offset start, Offset end) {
    // Spark may plan one micro-batch several times.
    if (planned == null || !planned.start().equals(start) || !planned.end().equals(end)) {
      if (ChangeStream.isStockOffset(end.json()) && !ChangeStream.isStockOffset(start.json())) {
        throw ChangeErrors.inexactHandOver(
            source.table().name(),
            "the offset " + end.json(),
            "its first batch was never committed, and its start was not recorded");
      }
      planned =
          new Planned(
              start, end, stream.plan(stream.position(start.json()), stream.position(end.json())));
    }
    return ChangePartition.nearTheirState(planned.splits());
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new ChangeReaderFactory(source, checkpoint);
  }

  @Override
  public synchronized void commit(Offset end) {
    if (source.table().options().has(ChangeOptions.CONSUMER_ID)
        && !ChangeStream.isStockOffset(end.json())
        && !Position.fromJson(end.json()).equals(released)) {
      moveConsumer();
    }
  }

  @Override
  public synchronized Map<String, String> metrics(Optional<Offset> consumed) {
    return consumed
        .map(Offset::json)
        .filter(json -> !ChangeStream.isStockOffset(json))
        .map(json -> stream.lag(Position.fromJson(json)))
        .map(
            lag ->
                Map.of(
                    "snapshotsBehind", Long.toString(lag.snapshots()),
                    "secondsBehind", Long.toString(lag.seconds()),
                    "rowsBehind", Long.toString(lag.rows()),
                    "bytesBehind", Long.toString(lag.bytes())))
        .orElseGet(Map::of);
  }

  @Override
  public synchronized void stop() {
    LookupCache.shared().release(checkpoint);
    if (planned != null) {
      commit(planned.end());
    }
  }

  @Override
  public String toString() {
    return "SpillwayChanges[" + source.table().name() + "]";
  }

  private void moveConsumer() {

    try {
      String committed = new CommittedOffset(new Path(checkpoint), hadoop).read().orElse(null);
      if (committed != null && !ChangeStream.isStockOffset(committed)) {
        Position position = Position.fromJson(committed);
        stream.commit(position);
        released = position;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
