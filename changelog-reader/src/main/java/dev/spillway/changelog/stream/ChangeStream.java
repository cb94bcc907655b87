package dev.spillway.changelog.stream;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.plan.ChangePlanner;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.ChangeSplit;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;

/** The driver's side of a stream: where it starts, where each micro-batch ends, and its splits. */
public final class ChangeStream {
  private final SourceTable table;
  private final History history;
  private final SchemaGuard schemas;
  private final ChangePlanner planner;
  private final StockProgress stock;
  private final StreamStart start;
  private final TriggerLimits limits;
  private final Optional<ConsumerPin> pin;
  private final Duration delay;
  private long lastSnapshot = Long.MAX_VALUE;
  private long latestSeen;
  private long lastBatchMillis;

  /** Fails on options that no stream could start with. */
  public static void checkOptions(SourceTable table, ZoneId zone) {
    new ChangeStream(table, zone);
  }

  /** {@code zone} applies to timestamps that name none. */
  public ChangeStream(SourceTable table, ZoneId zone) {
    this.table = table;
    this.history = new History(table);
    this.schemas = new SchemaGuard(table);
    this.planner = new ChangePlanner(table, schemas, SplitFilter.ALL);
    this.stock = new StockProgress(table, schemas);
    this.start = new StreamStart(table, zone);
    this.limits = TriggerLimits.of(table.options());
    this.pin = ConsumerPin.of(table);
    this.delay = table.options().duration("streaming.read.snapshot.delay").orElse(Duration.ZERO);
  }

  /** Where a query without a checkpoint starts now. The caller must store the answer. */
  public Position begin() {
    Position position =
        pin.filter(unused -> !table.options().flag("consumer.ignore-progress"))
            .flatMap(consumer -> consumer.progress(history, stock))
            .orElseGet(start::position);
    pin.ifPresent(consumer -> consumer.moveTo(position));
    return position;
  }

  /** Whether Paimon's own source wrote this offset. */
  public static boolean isStockOffset(String json) {
    return StockProgress.isStockOffset(json);
  }

  /** Reads an offset of this source, or one of Paimon's own where that is exact. */
  public Position position(String json) {
    return isStockOffset(json) ? stock.fromOffset(json) : Position.fromJson(json);
  }

  /** Makes the stream end at the snapshot that is the latest now. */
  public void endAtLatest() {
    lastSnapshot = history.latest();
  }

  /**
   * The end of the micro-batch that starts at {@code from}, or {@code from} if there is none yet.
   *
   * @param limited whether the {@code read.stream.*} options apply
   */
  public Position next(Position from, boolean limited) {
    history.verify(from);
    pin.ifPresent(consumer -> consumer.hold(from));
    schemas.checkMergeRules(from.schema());
    schemas.acceptNewSchemas();
    latestSeen = history.latest();
    long last = lastReadable(from.snapshot());
    Position end;
    if (limited && !limits.equals(TriggerLimits.NONE)) {
      end = from.loading() ? nextInitialPart(from) : nextCommits(from, last);
    } else {
      end = last > from.snapshot() ? history.at(history.require(last)) : from.withBucketsRead(-1);
    }
    if (!end.equals(from)) {
      lastBatchMillis = System.currentTimeMillis();
    }
    return end;
  }

  /** The same positions always give the same changes. */
  public List<ChangeSplit> plan(Position from, Position to) {
    pin.ifPresent(consumer -> consumer.hold(from));
    List<ChangeSplit> splits = from.equals(to) ? List.of() : planner.plan(from, to);
    boolean last = to.snapshot() >= lastSnapshot && !to.loading();
    return last ? splits.stream().map(ChangeSplit::asLast).toList() : splits;
  }

  /** Reports that the changes up to this position will never be asked for again. */
  public void commit(Position position) {
    pin.ifPresent(consumer -> consumer.moveTo(position));
  }

  /** How many snapshots were not yet fully read at this position, as of the last trigger. */
  public long snapshotsBehind(Position position) {
    return Math.max(0, latestSeen - position.snapshot()) + (position.loading() ? 1 : 0);
  }

  private long lastReadable(long read) {
    long last = Math.min(latestSeen, lastSnapshot);
    if (!delay.isZero()) {
      long newestMillis = System.currentTimeMillis() - delay.toMillis();
      long oldEnough = read;
      while (oldEnough < last && history.require(oldEnough + 1).timeMillis() <= newestMillis) {
        oldEnough++;
      }
      last = oldEnough;
    }
    // Such a catalog undoes the latest compaction by itself when a commit conflicts with it.
    if (table.paimon().catalogEnvironment().supportsVersionManagement()
        && last > read
        && last == latestSeen
        && history.require(last).commitKind() == CommitKind.COMPACT) {
      last--;
    }
    return last;
  }

  private Position nextInitialPart(Position from) {
    Collection<List<BucketFile>> buckets = planner.initialBuckets(from).values();
    TriggerLimits.Tally tally = new TriggerLimits.Tally(limits);
    int read = from.bucketsRead();
    for (var unread = buckets.stream().skip(read).iterator(); unread.hasNext(); read++) {
      if (tally.full()) {
        return from.withBucketsRead(read);
      }
      tally.addSplit(unread.next().stream());
    }
    return from.withBucketsRead(-1);
  }

  private Position nextCommits(Position from, long last) {
    TriggerLimits.Tally tally = new TriggerLimits.Tally(limits);
    Position end = from;
    for (long id = from.snapshot() + 1; id <= last; id++) {
      Snapshot snapshot = history.require(id);
      // A compaction brings no new rows, so it travels with the commit before it.
      if (snapshot.commitKind() != CommitKind.COMPACT) {
        if (tally.full()) {
          break;
        }
        planner.commit(snapshot).deltas().values().forEach(delta -> tally.addSplit(delta.files()));
      }
      end = history.at(snapshot);
    }
    boolean mayWait =
        lastSnapshot == Long.MAX_VALUE
            && System.currentTimeMillis() - lastBatchMillis <= limits.maxDelayMillis();
    return mayWait && tally.worthWaitingForMore() ? from : end;
  }
}
