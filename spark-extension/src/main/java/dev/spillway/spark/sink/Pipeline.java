package dev.spillway.spark.sink;

import dev.spillway.changelog.history.Position;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.input.Feed;
import dev.spillway.spark.input.JudgedQuery;
import dev.spillway.spark.input.JudgedQuery.Meaning;
import dev.spillway.spark.input.JudgedQuery.Sources;
import dev.spillway.spark.input.TableInput;
import dev.spillway.spark.settings.WriteOptions;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.RunningQuery;
import dev.spillway.spark.sink.PipelineStart.Action;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.paimon.options.Options;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.streaming.OutputMode;
import org.jspecify.annotations.Nullable;

/**
 * One run of a stream from tables' changes into a table. The target's record says what it holds,
 * and each batch goes on from there. Everything here runs on the query's own thread.
 */
final class Pipeline {
  /** What is known once Spark has started the query. */
  private record Run(
      RunningQuery query,
      FileStoreTable target,
      CommitJournal journal,
      String id,
      Map<String, String> joinedAtStart) {}

  private final SparkSession session;
  private final JudgedQuery judged;
  private final Sources sources;
  private final SinkTable sink;
  private final Path checkpoint;
  private final JoinedTables joined;
  private final IdentityHashMap<Feed, SteeredStream> streams = new IdentityHashMap<>();
  private @Nullable Run run;
  private Optional<Feeder> entry = Optional.empty();
  private Action action = Action.FOLLOW_CHECKPOINT;

  Pipeline(
      SparkSession session, JudgedQuery judged, Sources sources, SinkTable sink, Path checkpoint) {
    this.session = session;
    this.judged = judged;
    this.sources = sources;
    this.sink = sink;
    this.checkpoint = checkpoint;
    this.joined = new JoinedTables(session, sources.joined());
  }

  /** The query, with each feed's stream under this pipeline's control. */
  LogicalPlan steer(LogicalPlan query) {
    Map<LogicalPlan, LogicalPlan> steered = new HashMap<>();
    for (Feed feed : sources.feeds()) {
      var leaf = (StreamingRelationV2) feed.leaf();
      var table =
          new SteeredTable(
              (SupportsRead) leaf.table(),
              (stream, folder) -> {
                streams.put(
                    feed, new SteeredStream(feed, stream, new Path(folder), session, this::open));
                return streams.get(feed);
              });
      steered.put(leaf, PlanCopies.withTable(leaf, table, leaf.output()));
    }
    return replace(query, steered);
  }

  /** Settles where the run begins, on the first call. Spark tells no rule a query's options. */
  void open() {
    if (run != null) {
      return;
    }
    RunningQuery query = RunningQuery.current(session);
    Map<String, String> options = query.options();
    WriteOptions.checkSpelling(options);
    judged.check(options);
    FileStoreTable target = sink.under(options);
    SourceRecord.finishStoppedWrites(target);
    var journal = new CommitJournal(checkpoint, query.id(), session.sessionState().newHadoopConf());
    boolean checks = WriteOptions.get(WriteOptions.CHECK_QUERY, options);
    Map<String, String> joinedAtStart = checks ? joined.properties() : Map.of();
    var start =
        new PipelineStart(
            sources, target, query, journal, streams(), joined, judged.meaning() == Meaning.EVENTS);
    entry = start.entry;
    action = start.action;
    for (int i = 0; i < streams().size(); i++) {
      Feed feed = sources.feeds().get(i);
      SteeredStream stream = streams().get(i);
      if (checks) {
        boolean copied =
            sources.copied().stream()
                .anyMatch(it -> it.table().location().equals(feed.table().location()));
        stream.watch(
            new SourceWatch(
                feed, copied ? target : null, TableInput.mergesSchema(Options.fromMap(options))));
      }
      if (action == Action.REPLACE) {
        stream.readAllRows(PipelineStart.isSteerable(sources));
      } else if (isSteered()) {
        stream.continueFrom(entry.orElseThrow().sources().get(i).position());
      }
    }
    if (action == Action.CONTINUE) {
      journal.noteRecord();
    }
    run = new Run(query, target, journal, start.id, joinedAtStart);
  }

  /** Whether the next batch replaces the target's rows. */
  boolean replaces() {
    return action == Action.REPLACE;
  }

  /** Whether the current batch has nothing that the target lacks. */
  boolean isDone(long batchId, MicroBatchCommit commit, FileStoreTable table) {
    RunningQuery query = Objects.requireNonNull(run).query();
    if (isSteered()) {
      return streams().stream()
          .noneMatch(stream -> stream.reads(query.start(stream), query.end(stream)));
    } else if (action == Action.CONTINUE) {
      boolean done =
          Long.toString(batchId).equals(entry.orElseThrow().properties().get(PipelineStart.BATCH));
      if (done) {
        // It fails if the batch was planned again from other offsets.
        commit.finishEarlierRun(table);
      }
      return done;
    }
    return action == Action.FOLLOW_CHECKPOINT && commit.finishEarlierRun(table);
  }

  /** Empty for a batch that Paimon's own source planned before the query moved to Spillway's. */
  Optional<Progress> progress(long batchId, FileStoreTable bound) {
    Run started = Objects.requireNonNull(run);
    RunningQuery query = started.query();
    List<Position> reached =
        streams().stream()
            .flatMap(it -> it.reached(query.start(it), query.end(it)).stream())
            .toList();
    if (reached.size() < streams.size()) {
      return Optional.empty();
    }
    Map<String, String> properties = new HashMap<>(started.joinedAtStart());
    properties.put(PipelineEntry.QUERY_ID, query.id());
    if (!PipelineStart.isSteerable(sources)) {
      properties.put(PipelineStart.BATCH, Long.toString(batchId));
    }
    return Optional.of(
        new Batch(
            started, new PipelineEntry(sources, bound).at(started.id(), reached, properties)));
  }

  private boolean isSteered() {
    return action != Action.FOLLOW_CHECKPOINT && PipelineStart.isSteerable(sources);
  }

  private List<SteeredStream> streams() {
    return sources.feeds().stream().map(feed -> Objects.requireNonNull(streams.get(feed))).toList();
  }

  private static LogicalPlan replace(LogicalPlan node, Map<LogicalPlan, LogicalPlan> leaves) {
    return node.children().isEmpty()
        ? leaves.getOrDefault(node, node)
        : node.mapChildren(child -> replace(child, leaves));
  }

  private final class Batch implements Progress {
    private final Run started;
    private final Feeder next;

    Batch(Run started, Feeder next) {
      this.started = started;
      this.next = next;
    }

    @Override
    public Feeder after(SourceRecord record) {
      Optional<Feeder> now = record.feeder(next.id());
      boolean same =
          entry.isEmpty() ? now.isEmpty() : now.filter(entry.get()::isSameCommitAs).isPresent();
      if (!same && !started.query().outputMode().equals(OutputMode.Complete())) {
        throw PipelineErrors.needsResync(
            started.target(),
            "while this query ran, it was rolled back, emptied or made again, or another run wrote to it",
            !PipelineStart.isSteerable(sources),
            " If it can go on from what the table holds now, it does so instead.");
      }
      return next;
    }

    @Override
    public void checkJoins() {
      Optional<String> change = joined.changeSince(started.joinedAtStart());
      if (change.isPresent()) {
        throw PipelineErrors.needsResync(
            started.target(), change.get(), sources.keepsState(), PipelineErrors.KEEP_ROWS);
      }
    }

    @Override
    public void committed(Feeder committed) {
      if (action != Action.CONTINUE) {
        started.journal().noteRecord();
      }
      entry = Optional.of(committed);
      boolean overwrites = started.query().outputMode().equals(OutputMode.Complete());
      action = overwrites ? Action.FOLLOW_CHECKPOINT : Action.CONTINUE;
      for (int i = 0; i < streams.size(); i++) {
        streams().get(i).continueFrom(isSteered() ? committed.sources().get(i).position() : null);
      }
    }
  }
}
