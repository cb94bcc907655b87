package dev.spillway.spark.sink;

import dev.spillway.arrow.Refusal;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.Feeder.Since;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.input.JudgedQuery.Sources;
import dev.spillway.spark.settings.WriteOptions;
import dev.spillway.spark.shim.RunningQuery;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.streaming.OutputMode;

/** Where a run of a stream of changes begins, given its checkpoint and what its target holds. */
final class PipelineStart {
  /** The last micro-batch of a query whose sources cannot be steered. */
  static final String BATCH = "batch";

  enum Action {
    /** From where the checkpoint or the read's options say. */
    FOLLOW_CHECKPOINT,
    /** From the target's entry. */
    CONTINUE,
    /** From a full read, whose batch replaces the target's rows. */
    REPLACE
  }

  private static final String NAME_START =
      " If you know which version it holds, start the read at the next one, and set the write option 'checkQuery' to false.";

  final Optional<Feeder> entry;
  final String id;
  final Action action;

  private final Sources sources;
  private final FileStoreTable target;
  private final RunningQuery query;
  private final CommitJournal journal;
  private final List<SteeredStream> streams;
  private final JoinedTables joined;
  private final SourceRecord record;
  private final PipelineEntry entries;
  private final boolean checks;
  private final boolean isNew;

  /** Fails if the run can do none of the three. */
  PipelineStart(
      Sources sources,
      FileStoreTable target,
      RunningQuery query,
      CommitJournal journal,
      List<SteeredStream> streams,
      JoinedTables joined,
      boolean hasOwnEvents) {
    this.sources = sources;
    this.target = target;
    this.query = query;
    this.journal = journal;
    this.streams = streams;
    this.joined = joined;
    this.record = SourceRecord.of(target);
    this.entries = new PipelineEntry(sources, target);
    this.checks = WriteOptions.get(WriteOptions.CHECK_QUERY, query.options());
    Optional<Feeder> own =
        record.feeders().stream().filter(it -> PipelineEntry.isOf(it, query.id())).findFirst();
    this.isNew = own.isEmpty() && !journal.hasSeenRecord() && query.lastFinishedBatch() < 0;
    // A checkpoint from before the record knows best where its own query stands.
    this.entry = isNew || journal.hasSeenRecord() ? own.or(() -> entries.twin(record)) : own;
    this.id = entry.map(Feeder::id).orElseGet(() -> entries.newId(record));
    this.action =
        WriteOptions.get(WriteOptions.RESYNC, query.options())
            ? withResync(hasOwnEvents)
            : withoutResync();
  }

  /**
   * Whether the sources can start anywhere. State, and Paimon's own source, need the checkpoint.
   */
  static boolean isSteerable(Sources sources) {
    return !sources.keepsState() && sources.feeds().stream().allMatch(it -> it.changes() != null);
  }

  private Action withoutResync() {
    Optional<Refusal> obstacle = entry.isPresent() ? obstacleTo(entry.get()) : obstacleToFirstRun();
    if (obstacle.isPresent() && (checks || obstacle.get().remedy().isEmpty())) {
      boolean stored = sources.feeds().stream().anyMatch(it -> it.changes() == null);
      throw PipelineErrors.needsResync(
          target,
          obstacle.get().detail(),
          !isSteerable(sources),
          (stored ? " That needs 'readChangeFeed' on the read." : "") + obstacle.get().remedy());
    }
    return obstacle.isEmpty() && entry.filter(this::canContinue).isPresent()
        ? Action.CONTINUE
        : Action.FOLLOW_CHECKPOINT;
  }

  private Action withResync(boolean hasOwnEvents) {
    if (sources.feeds().stream().anyMatch(it -> it.changes() == null)) {
      throw PipelineErrors.resyncWithoutFeed();
    }
    List<Feeder> others = new ArrayList<>(record.feeders());
    entry.ifPresent(others::remove);
    List<Feeder> rivals = entries.rivals(record);
    boolean succeedsOne =
        entry.isEmpty() && rivals.stream().filter(PipelineEntry::isOfStream).count() == 1;
    others.removeIf(
        other -> rivals.contains(other) && (succeedsOne || !PipelineEntry.isOfStream(other)));
    others.removeIf(other -> other.sources().isEmpty() && hasOwnEvents);
    if (!others.isEmpty()) {
      throw PipelineErrors.resyncOfSharedTable(target, others);
    }
    if (entry
        .filter(it -> obstacleTo(it).isEmpty() && canContinue(it) && isReadable(it))
        .isPresent()) {
      return Action.CONTINUE;
    } else if (sources.keepsState()
        && (query.lastFinishedBatch() >= 0
            || !streams.stream().allMatch(SteeredStream::startsWithAllRows))) {
      throw PipelineErrors.resyncOfState();
    }
    return Action.REPLACE;
  }

  /** What Paimon's own source has read is not known to the row. */
  private boolean canContinue(Feeder held) {
    return !overwrites() && isSteerable(sources) != held.properties().containsKey(BATCH);
  }

  private boolean isReadable(Feeder held) {
    return !isSteerable(sources)
        || IntStream.range(0, streams.size())
            .allMatch(i -> streams.get(i).canReadFrom(held.sources().get(i).position()));
  }

  private Optional<Refusal> obstacleTo(Feeder held) {
    boolean isOthers = !PipelineEntry.isOf(held, query.id());
    if (overwrites()) {
      return isOthers ? Optional.empty() : changeSince(held);
    } else if (held.since() == Since.IN_DOUBT) {
      return obstacle(PipelineErrors.IN_DOUBT, "");
    } else if (isOthers && sources.keepsState()) {
      return obstacle(
          "a run with another checkpoint filled it, and the query's state is in that checkpoint",
          " To write this run's results on top of that one's, set the write option 'checkQuery' to false.");
    } else if (isOthers && !(isSteerable(sources) && canContinue(held))) {
      return obstacle(
          "a run with another checkpoint filled it, and only that checkpoint knows how far it read",
          NAME_START);
    } else if (isOthers && held.since() == Since.OVERWRITTEN) {
      return obstacle("it was overwritten after the last run of this query", NAME_START);
    } else if (!isSteerable(sources)) {
      long ahead =
          Long.parseLong(held.properties().getOrDefault(BATCH, "-2")) - query.lastFinishedBatch();
      if (ahead < 0 || ahead > 1) {
        return obstacle(
            ahead < 0 ? PipelineErrors.LOST : "it has later batches than the checkpoint", "");
      }
    }
    return changeSince(held);
  }

  private Optional<Refusal> changeSince(Feeder held) {
    if (!checks) {
      return Optional.empty();
    }
    return joined
        .changeSince(held.properties())
        .or(() -> new SourceColumns(sources, target).changeSince(held))
        .flatMap(cause -> obstacle(cause, PipelineErrors.KEEP_ROWS));
  }

  private Optional<Refusal> obstacleToFirstRun() {
    CommitJournal.Entry last = journal.latest();
    // First, since asking a stream for its start makes it keep one.
    boolean resumesConsumer = streams.stream().anyMatch(SteeredStream::resumesConsumer);
    if (overwrites()) {
      return Optional.empty();
    } else if (journal.hasSeenRecord()
        || (last != null && last.afterSnapshot() > record.snapshot())) {
      return obstacle(PipelineErrors.LOST, "");
    } else if (!isNew) {
      return Optional.empty();
    } else if (!entries.rivals(record).isEmpty()) {
      return obstacle(
          "another query has filled it from the same source",
          " If this query is meant to add its rows to that one's, set the write option 'checkQuery' to false.");
    } else if (record.feeders().isEmpty()
        && wasFilledByStream()
        && streams.stream().allMatch(SteeredStream::startsWithAllRows)) {
      return obstacle(
          "a stream filled it without recording a version, and this one would read all rows again",
          NAME_START);
    }
    boolean repeatsCount =
        target.primaryKeys().isEmpty()
            || target.coreOptions().mergeEngine() == CoreOptions.MergeEngine.AGGREGATE;
    if (resumesConsumer && repeatsCount && record.feeders().isEmpty() && wasFilledByStream()) {
      return obstacle(
          "a stream filled it without recording a version, and its 'consumer-id' can be a batch behind",
          " Or run the old checkpoint once, which starts the record.");
    }
    boolean isEmpty = target.latestSnapshot().filter(it -> it.totalRecordCount() > 0).isEmpty();
    return isEmpty && !target.primaryKeys().isEmpty() && resumesConsumer
        ? obstacle(
            "it is empty, and 'consumer-id' would start the query after rows that it lacks",
            " Or set 'consumer.ignore-progress'='true' on the read.")
        : Optional.empty();
  }

  /** Streams are meant to share the rows of a partial-update table. */
  private boolean wasFilledByStream() {
    var snapshots = target.snapshotManager();
    boolean shared = target.coreOptions().mergeEngine() == CoreOptions.MergeEngine.PARTIAL_UPDATE;
    for (long id = record.snapshot(); !shared && snapshots.snapshotExists(id); id--) {
      Snapshot snapshot = snapshots.snapshot(id);
      if (snapshot.totalRecordCount() == 0) {
        break;
      } else if (snapshot.commitUser().contains(MicroBatchCommit.USER_PREFIX)) {
        return !snapshot.commitUser().contains(query.id());
      }
    }
    return false;
  }

  private boolean overwrites() {
    return query.outputMode().equals(OutputMode.Complete());
  }

  /** Takes what to do instead of a resync. Where there is nothing, no option lifts the refusal. */
  private static Optional<Refusal> obstacle(String cause, String otherRemedy) {
    return Optional.of(new Refusal(WriteOptions.RESYNC.name(), cause, otherRemedy));
  }
}
