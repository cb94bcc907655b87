package dev.spillway.spark.sink;

import dev.spillway.changelog.ResyncRequiredException;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.stream.ChangeStream;
import dev.spillway.spark.input.Feed;
import dev.spillway.spark.shim.CheckpointFiles;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.spark.sources.PaimonSourceOffset;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.ReportsSourceMetrics;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.jspecify.annotations.Nullable;

/**
 * A feed's stream in a pipeline. Once it knows what the target holds, each batch starts there,
 * whatever offset Spark has. Until then, it leaves everything to the source.
 */
final class SteeredStream
    implements MicroBatchStream, SupportsTriggerAvailableNow, ReportsSourceMetrics {
  private final Feed feed;
  private final MicroBatchStream source;
  private final SupportsTriggerAvailableNow paced;
  private final Path folder;
  private final SparkSession session;
  private final Runnable open;
  private @Nullable SourceWatch watch;
  private @Nullable Position held;

  /** Whether the next batch is a resync, which must be one commit, and even if it has no rows. */
  private boolean replacing;

  /** The end of the batch that was planned from {@link #held}. Any other is a replay. */
  private @Nullable String answered;

  /**
   * Wraps a source.
   *
   * @param open settles where the pipeline begins, before the source is asked anything
   */
  SteeredStream(
      Feed feed, MicroBatchStream source, Path folder, SparkSession session, Runnable open) {
    this.feed = feed;
    this.source = source;
    this.paced = (SupportsTriggerAvailableNow) source;
    this.folder = folder;
    this.session = session;
    this.open = open;
  }

  void watch(SourceWatch columnsAndOverwrites) {
    watch = columnsAndOverwrites;
  }

  /** Null leaves the next batch's start to Spark. */
  void continueFrom(@Nullable Position position) {
    held = position;
    replacing = false;
    answered = null;
  }

  /** A source that is not steered must have a full read as its own start. */
  void readAllRows(boolean steered) {
    held = steered ? Objects.requireNonNull(feed.changes()).fullRead() : null;
    replacing = true;
  }

  boolean canReadFrom(Position position) {
    try {
      Offset start = offset(position);
      source.planInputPartitions(start, paced.latestOffset(start, ReadLimit.allAvailable()));
      return true;
    } catch (ResyncRequiredException e) {
      return false;
    }
  }

  /** Whether the source's own start, for a new checkpoint, gives every row. */
  boolean startsWithAllRows() {
    Offset start = source.initialOffset();
    if (start instanceof PaimonSourceOffset stock) {
      return stock.scanSnapshot() || stock.snapshotId() <= Snapshot.FIRST_SNAPSHOT_ID;
    }
    Position position = Position.fromJson(start.json());
    return position.loading() || position.snapshot() == 0;
  }

  /** Whether a new checkpoint would start where an earlier query's consumer stands. */
  boolean resumesConsumer() {
    CoreOptions options = feed.table().coreOptions();
    var files = new CheckpointFiles(folder, session.sessionState().newHadoopConf());
    return options.consumerId() != null
        && !options.consumerIgnoreProgress()
        && !files.exists(new Path(folder, "start"))
        && feed.table()
            .consumerManager()
            .consumer(options.consumerId())
            .filter(consumer -> consumer.nextSnapshot() > Snapshot.FIRST_SNAPSHOT_ID)
            .isPresent();
  }

  /** Whether Spark's batch between these offsets is read, from what the target holds. */
  boolean reads(String start, String end) {
    if (held == null || end.equals(answered)) {
      return true;
    } else if (replacing
        || start.equals(end)
        || ChangeStream.isStockOffset(start)
        || !Position.fromJson(start).equals(held)) {
      return false;
    }
    // A replay that a rollback of the source has overtaken gives way to a new batch.
    Position to = Position.fromJson(end);
    Snapshot last =
        new History(Objects.requireNonNull(feed.changes()).source()).find(to.snapshot());
    return last != null && History.identity(last).equals(to.identity());
  }

  /** What the target holds after that batch. Empty if Paimon's own source planned it. */
  Optional<Position> reached(String start, String end) {
    if (!reads(start, end)) {
      return Optional.ofNullable(held);
    } else if (source.deserializeOffset(end) instanceof PaimonSourceOffset stock) {
      return Optional.of(Position.unverified(stock.snapshotId(), feed.table().schema().id()));
    }
    return ChangeStream.isStockOffset(end) ? Optional.empty() : Optional.of(Position.fromJson(end));
  }

  @Override
  public Offset initialOffset() {
    open.run();
    return held == null ? source.initialOffset() : offset(held);
  }

  @Override
  public @Nullable Offset latestOffset(Offset start, ReadLimit limit) {
    open.run();
    Offset from = held == null ? start : offset(held);
    Offset end = paced.latestOffset(from, replacing ? ReadLimit.allAvailable() : limit);
    // After the snapshots, so that no commit is taken that the watch has not seen.
    if (watch != null) {
      watch.check(from);
    }
    if (held == null) {
      return end;
    } else if (!replacing && end.equals(from)) {
      return start;
    }
    // Spark plans a batch only if its end differs from the last one's.
    answered = end.equals(start) ? end.json().replaceFirst("}$", ",\"again\":true}") : end.json();
    return source.deserializeOffset(answered);
  }

  @Override
  public InputPartition[] planInputPartitions(Offset start, Offset end) {
    open.run();
    return reads(start.json(), end.json())
        ? source.planInputPartitions(held == null ? start : offset(held), end)
        : new InputPartition[0];
  }

  @Override
  public Offset latestOffset() {
    return source.latestOffset();
  }

  @Override
  public ReadLimit getDefaultReadLimit() {
    return paced.getDefaultReadLimit();
  }

  @Override
  public void prepareForTriggerAvailableNow() {
    paced.prepareForTriggerAvailableNow();
  }

  @Override
  public @Nullable Offset reportLatestOffset() {
    return paced.reportLatestOffset();
  }

  @Override
  public Map<String, String> metrics(Optional<Offset> consumed) {
    return source instanceof ReportsSourceMetrics reporting
        ? reporting.metrics(held == null ? consumed : Optional.of(offset(held)))
        : Map.of();
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return source.createReaderFactory();
  }

  @Override
  public Offset deserializeOffset(String json) {
    return source.deserializeOffset(json);
  }

  @Override
  public void commit(Offset end) {
    source.commit(end);
  }

  @Override
  public void stop() {
    source.stop();
  }

  @Override
  public String toString() {
    return source.toString();
  }

  private Offset offset(Position position) {
    return source.deserializeOffset(position.toJson());
  }
}
