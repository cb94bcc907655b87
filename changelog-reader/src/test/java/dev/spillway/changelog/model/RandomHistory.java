package dev.spillway.changelog.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.changelog.Change;
import dev.spillway.changelog.ChangeReadException;
import dev.spillway.changelog.HistoryTable;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TestStream;
import dev.spillway.changelog.cache.LookupCache;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.stream.ChangeStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.tag.Tag;
import org.apache.paimon.types.DataTypes;

/** One table's random life, with a stream that follows it and batch reads that look back on it. */
final class RandomHistory {
  private static final int OPERATIONS = 12;

  /** Tiny pages and batches put their boundaries among a dozen rows. */
  private static final String STORAGE =
      "num-levels=4 num-sorted-run.compaction-trigger=3 parquet.page.row.count.limit=3 read.batch-size=4 manifest.merge-min-count=3 manifest.compression=null ";

  private static final List<String> READ_OPTIONS =
      List.of(
          "",
          "changelog-on-read.lookup-state.max-size=1",
          "lookup.cache-max-memory-size=0b lookup.cache-max-disk-size=0b",
          "lookup.cache-max-memory-size=4kb read.stream.maxFilesPerTrigger=1",
          "source.split.target-size=1b",
          "changelog-on-read.diff-compactions=always");

  /** What has happened, for the message of a failure. */
  final List<String> log = new ArrayList<>();

  private final Random random;
  private final RandomRows rows;
  private final RandomDdl ddl;
  private final HistoryTable table;
  private final Writers writers;
  private final Oracle oracle;
  private final LookupCache cache;
  private SourceTable source;
  private ChangeStream stream;
  private Position position;

  /** The oldest state that changes can still be read from. */
  private long oldest;

  /** The oldest state whose files the writers could go on from. */
  private long oldestWritable;

  private boolean onBranch;
  private long changesChecked;

  /** {@code key} is the primary key, in which {@code k} stands for the key column. */
  RandomHistory(Path directory, String key, String options, long seed) throws Exception {
    random = new Random(seed);
    rows =
        new RandomRows(
            random,
            options.contains("sequence.field"),
            !options.contains("file.format") && random.nextInt(3) > 0);
    ddl = new RandomDdl(random, rows.awkward);
    Schema.Builder columns = rows.columns(false);
    if (!key.isEmpty()) {
      columns.primaryKey(key.replace("k", rows.keyName).split(","));
    }
    if (key.isEmpty() && !options.contains("bucket=-1")) {
      columns.option("bucket-key", rows.keyName);
    }
    table = new HistoryTable(directory, columns, STORAGE + options);
    writers =
        key.isEmpty()
            ? new AppendWriters(table, rows, random)
            : new KeyedWriters(table, rows, random);
    table.keepLoaded();
    oracle = new Oracle(table);
    // Files have up to two dozen rows, so they lie on both sides of this size.
    cache = new LookupCache(random.nextInt(12));
    startOver();
  }

  /** Returns how many changes it compared. */
  long check() throws Exception {
    writers.write();
    for (int i = 0; i < OPERATIONS; i++) {
      operate();
      if (random.nextInt(6) == 0) {
        restart();
      }
      if (random.nextInt(3) == 0) {
        follow();
      }
    }
    follow();
    lookBack();
    return changesChecked;
  }

  private void operate() throws Exception {
    int choice = random.nextInt(40);
    log.add("operation " + choice + " after " + table.latest());
    switch (choice) {
      case 0, 1 -> writers.overwrite();
      case 2 -> rescale();
      case 3, 4, 5, 6, 7 -> writers.compact();
      case 8, 9, 10, 11, 12, 13 -> alter(ddl.next(table.paimon().rowType()));
      case 14 -> changeStorage();
      case 15 -> changeHowRowsMerge();
      case 16 -> replace();
      case 17 -> rollBack();
      case 18 -> branch();
      case 19 -> expire();
      default -> writers.write();
    }
  }

  private void changeStorage() throws Exception {
    alter(
        rows.awkward
            ? SchemaChange.setOption("num-sorted-run.compaction-trigger", "2")
            : SchemaChange.setOption("file.format", rows.pick(List.of("orc", "avro", "parquet"))));
  }

  private void rescale() throws Exception {
    writers.rescale();
    oldestWritable = table.latest();
  }

  private void alter(SchemaChange change) throws Exception {
    table.alter(change);
    log.add("altered to " + table.paimon().rowType());
    oracle.forget();
    restart();
  }

  private void changeHowRowsMerge() throws Exception {
    CoreOptions options = table.paimon().coreOptions();
    boolean retype = !options.sequenceField().isEmpty();
    if (!source.keyed()
        || (retype
            && source.schema().logicalRowType().getField("ts").type().equals(DataTypes.DOUBLE()))) {
      return;
    }
    follow();
    lookBack();
    if (retype) {
      alter(SchemaChange.updateColumnType("ts", DataTypes.DOUBLE()));
    } else if (options.deletionVectorsEnabled()) {
      alter(
          SchemaChange.setOption(
              "deletion-vectors.merge-on-read",
              Boolean.toString(!options.deletionVectorsMergeOnRead())));
    } else {
      alter(
          SchemaChange.setOption(
              "sequence.field.sort-order",
              options.sequenceFieldSortOrderIsAscending() ? "descending" : "ascending"));
    }
    assertThatThrownBy(this::follow).isInstanceOf(ChangeReadException.class);
    // A state is read under the options of its own commit.
    commitSomething();
    startOver();
  }

  private void replace() throws Exception {
    if (onBranch) {
      return;
    }
    TableSchema old = table.paimon().schema();
    Map<String, String> options = new HashMap<>(old.options());
    options.remove(CoreOptions.PATH.key());
    if (!ddl.hasDropped && random.nextInt(3) > 0) {
      if (old.numBuckets() > 0
          && old.logicalRowType().getTypeAt(1).equalsIgnoreNullable(DataTypes.INT())) {
        options.compute("bucket-function.type", (key, type) -> type == null ? "mod" : null);
      }
      var kept = table.read(table.latest(), old.logicalRowType());
      table.replace(
          new Schema(old.fields(), old.partitionKeys(), old.primaryKeys(), options, null));
      table.overwrite(Map.of(), kept, 0);
      writers.rescale();
      oldestWritable = table.latest();
      restart();
      return;
    }
    follow();
    lookBack();
    boolean hadRows = !oracle.rowsAt(table.latest()).isEmpty();
    boolean swap = old.fieldNames().indexOf("v") < old.fieldNames().indexOf("s");
    table.replace(rows.columns(swap).primaryKey(old.primaryKeys()).options(options).build());
    oracle.forget();
    restart();
    if (hadRows) {
      assertThatThrownBy(this::follow).isInstanceOf(ChangeReadException.class);
    }
    commitSomething();
    startOver();
  }

  private void rollBack() throws Exception {
    long first = Math.max(1, Math.max(oldest, oldestWritable));
    if (first >= table.latest()) {
      return;
    }
    long target = random.nextLong(first, table.latest());
    if (random.nextBoolean()) {
      // As in Paimon's procedure: without the tag, expiry deletes the files that come back.
      table.paimon().createTag("rollback-" + log.size(), target);
      try (TableCommitImpl commit = table.paimon().newCommit("rollback")) {
        commit.rollbackToAsLatest(
            Tag.fromSnapshotAndTagTtl(table.paimon().snapshot(target), null, null));
        // Paimon's scan misses a file that returns to a level which a manifest says it has left.
        commit.compactManifests();
      }
      return;
    }
    Snapshot undone = table.paimon().snapshot(target + 1);
    if (undone.commitUser().equals("rollback")
        && undone.commitKind() == Snapshot.CommitKind.COMPACT) {
      // Undoing that compaction of manifests would let Paimon hide a file, which the feed refuses.
      return;
    }
    table.paimon().rollbackTo(target);
    oracle.forget();
    if (position.snapshot() > target) {
      writers.write();
      assertThatThrownBy(this::follow).hasMessageContaining("A rollback");
      begin();
    }
  }

  /** The history goes on in a branch, and the stream with it. */
  private void branch() throws Exception {
    if (!onBranch) {
      commitSomething();
      follow();
      lookBack();
      table.paimon().createTag("fork");
      table.paimon().createBranch("side", "fork");
      writers.overwrite();
      table.switchToBranch("side");
      onBranch = true;
      oldest = table.latest();
      restart();
    }
  }

  /** Expires every snapshot before the stream's, as its consumer would allow. */
  private void expire() throws Exception {
    if (position.snapshot() > 0 && !position.loading() && !onBranch) {
      int kept = (int) (table.latest() - position.snapshot() + 1);
      table
          .paimon()
          .newExpireSnapshots()
          .config(
              ExpireConfig.builder()
                  .snapshotRetainMin(kept)
                  .snapshotRetainMax(kept)
                  .snapshotMaxDeletes(99)
                  .build())
          .expire();
      oldest = Math.max(oldest, position.snapshot());
    }
  }

  private void commitSomething() throws Exception {
    for (long before = table.latest(); table.latest() == before; ) {
      writers.write();
    }
  }

  private void startOver() throws Exception {
    oracle.forget();
    oldest = table.latest();
    begin();
  }

  private void begin() throws Exception {
    restart();
    position = stream.begin();
    follow();
  }

  private void restart() {
    String options = rows.pick(READ_OPTIONS);
    log.add("restart with '" + options + "'");
    source = table.open(options);
    stream = new ChangeStream(source, TestStream.UTC);
    table.encrypted = random.nextBoolean();
    table.memory.limit = random.nextInt(3) == 0 ? 0 : Long.MAX_VALUE;
  }

  /** Lets the stream catch up, and compares what it gave. */
  private void follow() throws Exception {
    Position start = position;
    List<Change> streamed = new ArrayList<>();
    Tasks tasks = new Tasks(source, table.scope(cache, "stream"), random);
    for (Position to = stream.next(position, true);
        !to.equals(position);
        to = stream.next(position, true)) {
      streamed.addAll(tasks.read(stream.plan(position, to)));
      position = Position.fromJson(to.toJson());
    }
    assertThat(position.snapshot()).isEqualTo(table.latest());
    List<Change> expected = oracle.commits(start.snapshot(), position.snapshot());
    if (start.loading()) {
      expected.addAll(oracle.net(0, start.snapshot()));
    }
    compare(streamed, expected, "a stream from " + start);
  }

  /** Reads what is left of the history cold, with the stream's cache, net, and as one state. */
  private void lookBack() throws Exception {
    long latest = table.latest();
    if (oldest < latest) {
      long first = random.nextLong(oldest + 1, (oldest + latest) / 2 + 2);
      long last = random.nextLong(Math.max(first, (oldest + latest) / 2), latest + 1);
      String range = "startingVersion=" + first + " endingVersion=" + last;
      LookupCache cold = new LookupCache(random.nextInt(12));
      compare(batch(range, cold), oracle.commits(first - 1, last), range);
      assertThat(cold.usage()).isEqualTo(new LookupCache.Usage(0, 0, 0, 0));
      compare(batch(range, cache), oracle.commits(first - 1, last), "cached " + range);
      compare(
          batch(range + " deduplicationMode=netChanges", cache),
          oracle.net(first - 1, last),
          "net " + range);
    }
    begin();
  }

  private List<Change> batch(String options, LookupCache with) throws Exception {
    SourceTable read =
        table.open(
            options
                + " "
                + rows.pick(READ_OPTIONS).replace("read.stream.maxFilesPerTrigger=1", ""));
    return new Tasks(read, table.scope(with, null), random)
        .read(BatchRange.fromOptions(read, TestStream.UTC).plan(SplitFilter.ALL));
  }

  private void compare(List<Change> actual, List<Change> expected, String what) {
    List<Change> missing = new ArrayList<>(expected);
    List<Change> extra = actual.stream().filter(change -> !missing.remove(change)).toList();
    assertThat(extra).as("extra in %s, which also lacks %s", what, missing).isEmpty();
    assertThat(missing).as("missing in %s", what).isEmpty();
    assertThat(table.memory.used).isZero();
    changesChecked += expected.size();
  }
}
