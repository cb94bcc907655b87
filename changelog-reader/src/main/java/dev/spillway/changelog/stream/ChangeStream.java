package dev.spillway.changelog.stream;

import dev.spillway.changelog.ChangeOptions;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.history.Timestamps;
import dev.spillway.changelog.plan.ChangePlanner;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.ChangeSplit;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.table.BucketMode;

/** The driver's side of a stream: where it starts, where each micro-batch ends, and its splits. */
public final class ChangeStream {
  private final SourceTable table;
  private final History history;
  private final SchemaGuard schemas;
  private final SchemaWatch schemaWatch;
  private final ChangePlanner planner;
  private final Backlog backlog;
  private final StockProgress stock;
  private final StreamStart start;
  private final StreamEnd end;
  private final TrailingCompaction trailingCompaction;
  private final TriggerLimits limits;
  private final Optional<ConsumerPin> pin;
  private final Duration delay;

  /** Where this run of the query stops. */
  private long lastSnapshot = Long.MAX_VALUE;

  /** The newest snapshot that the stream is to deliver, as of the last trigger. */
  private long newest;

  private long lastBatchMillis;

  /** Fails on options that no stream could start with. */
  public static void checkOptions(SourceTable table, Timestamps times) {
    new ChangeStream(table, times);
  }

  public ChangeStream(SourceTable table, Timestamps times) {
    this.table = table;
    this.history = new History(table);
    this.schemas = new SchemaGuard(table);
    this.schemaWatch = new SchemaWatch(table, schemas);
    this.planner = new ChangePlanner(table, schemas, SplitFilter.ALL);
    this.backlog = new Backlog(history, planner);
    this.stock = new StockProgress(table, schemas);
    this.start = new StreamStart(table, times);
    this.end = new StreamEnd(table, times);
    this.trailingCompaction = new TrailingCompaction(table, schemas);
    this.limits = TriggerLimits.of(table.options());
    this.pin = ConsumerPin.of(table);
    this.delay = table.options().get(ChangeOptions.SNAPSHOT_DELAY);
  }

  /** Where a query without a checkpoint starts now. The caller must store the answer. */
  public Position begin() {
    Position position =
        pin.filter(unused -> !table.options().get(ChangeOptions.IGNORE_PROGRESS))
            .flatMap(consumer -> consumer.progress(history, stock))
            .orElseGet(() -> start.position(end));
    pin.ifPresent(consumer -> consumer.moveTo(position));
    return position;
  }

  /** Where a read of the current rows would start, whatever the options and the consumer say. */
  public Position fullRead() {
    long last = end.lastSnapshot();
    return last == 0
        ? history.before(Snapshot.FIRST_SNAPSHOT_ID)
        : history.at(history.require(last)).withBucketsRead(0);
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
    if (end.isReachedAt(from)) {
      newest = from.snapshot();
      return from;
    }
    history.verify(from);
    pin.ifPresent(consumer -> consumer.hold(from));
    long latest = history.latest();
    // After the snapshots, so that no commit is taken whose schema has not been seen.
    schemaWatch.checkNoneDiscarded(from.schema());
    planner.checkRowsStillHold(from, null);
    schemaWatch.acceptNewSchemas();
    backlog.forgetUpTo(from.snapshot());

    newest = end.lastAfter(from.snapshot(), latest);
    if (newest == latest && newest > from.snapshot() && trailingCompaction.isLeftUnread(latest)) {
      newest--;
    }
    long last = Math.min(newest, lastSnapshot);
    if (!delay.isZero()) {
      last = history.lastAtOrBefore(Instant.now().minus(delay), from.snapshot(), last);
    }
    if (limited && from.loading() && table.paimon().bucketMode() == BucketMode.KEY_DYNAMIC) {
      // Commits that may move keys are read by one task, which should not get the full read too.
      last = from.snapshot();
    }
    Position to;
    if (limited && !limits.equals(TriggerLimits.NONE)) {
      to = from.loading() ? nextInitialPart(from) : nextCommits(from, last);
    } else {
      to = last > from.snapshot() ? history.at(history.require(last)) : from.withBucketsRead(-1);
    }
    if (!to.equals(from)) {
      lastBatchMillis = System.currentTimeMillis();
    }
    return to;
  }

  /** The same positions always give the same changes. */
  public List<ChangeSplit> plan(Position from, Position to) {
    pin.ifPresent(consumer -> consumer.hold(from));
    if (from.equals(to)) {
      return List.of();
    }
    schemaWatch.checkNoneDiscarded(to.schema());
    List<ChangeSplit> splits = planner.plan(from, to);
    boolean last = to.snapshot() >= lastSnapshot && !to.loading();
    return last ? splits.stream().map(ChangeSplit::asLast).toList() : splits;
  }

  /** Reports that the changes up to this position will never be asked for again. */
  public void commit(Position position) {
    pin.ifPresent(consumer -> consumer.moveTo(position));
  }

  /** Where a stream without limits would have got to at the last trigger, if there was data. */
  public Optional<Position> newest() {
    return Optional.ofNullable(history.find(newest)).map(history::at);
  }

  /** What was still unread at this position, as of the last trigger. */
  public Lag lag(Position position) {
    return backlog.lag(position, Math.max(newest, position.snapshot()));
  }

  private Position nextInitialPart(Position from) {
    Volume taken = Volume.NONE;
    int read = from.bucketsRead();
    for (var unread = backlog.unreadBuckets(from).iterator(); unread.hasNext(); read++) {
      if (limits.isFull(taken)) {
        return from.withBucketsRead(read);
      }
      taken = taken.plus(unread.next());
    }
    return from.withBucketsRead(-1);
  }

  private Position nextCommits(Position from, long last) {
    Volume taken = Volume.NONE;
    Position to = from;
    for (long id = from.snapshot() + 1; id <= last; id++) {
      Snapshot snapshot = history.require(id);
      // A compaction travels with the commit before it, whose rows it may be the first to show.
      if (snapshot.commitKind() != CommitKind.COMPACT && limits.isFull(taken)) {
        break;
      }
      taken = taken.plus(backlog.volumeOf(snapshot));
      to = history.at(snapshot);
    }
    boolean mayWait =
        lastSnapshot == Long.MAX_VALUE
            && System.currentTimeMillis() - lastBatchMillis <= limits.maxDelayMillis();
    return mayWait && limits.isWorthWaitingAfter(taken) ? from : to;
  }
}
