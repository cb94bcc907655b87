package dev.spillway.changelog.stream;

import static dev.spillway.changelog.HistoryTable.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.changelog.Change;
import dev.spillway.changelog.ChangeReadException;
import dev.spillway.changelog.HistoryTable;
import dev.spillway.changelog.TestStream;
import dev.spillway.changelog.history.Position;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where reads start, stop and resume. */
class PositionsTest {
  @TempDir Path directory;

  /** Key 1 has the value N at snapshot N, for N up to 3. Each commit has a time of its own. */
  private HistoryTable threeCommits() throws Exception {
    HistoryTable table = new HistoryTable(directory, "write-only=true");
    for (int v = 1; v <= 3; v++) {
      table.write(put(1, v));
      Thread.sleep(2);
    }
    return table;
  }

  private static long timeOf(HistoryTable table, long snapshot) {
    return table.paimon().snapshot(snapshot).timeMillis();
  }

  @Test
  void everyStartModeBeginsWhereItSays() throws Exception {
    HistoryTable table = threeCommits();
    List<String> third = List.of("-U(1,2)", "+U(1,3)");
    Map<String, List<String>> expected =
        Map.of(
            "scan.mode=LATEST-FULL",
            List.of("+I(1,3)"),
            "scan.mode=compacted-full",
            List.of("+I(1,3)"),
            "scan.mode=latest",
            List.of(),
            "startingVersion=latest",
            List.of(),
            "scan.snapshot-id=4",
            List.of(),
            "scan.snapshot-id=3",
            third,
            "scan.timestamp-millis=" + timeOf(table, 3),
            third,
            "startingTimestamp=" + Instant.ofEpochMilli(timeOf(table, 2) + 1),
            third,
            "scan.mode=from-snapshot-full scan.snapshot-id=2",
            List.of("+I(1,2)", "-U(1,2)", "+U(1,3)"),
            "scan.snapshot-id=1 streaming.read.snapshot.delay=1h",
            List.of());
    for (var start : expected.entrySet()) {
      assertThat(new TestStream(table, start.getKey()).brief())
          .as(start.getKey())
          .isEqualTo(start.getValue());
    }

    table.compact();
    table.write(put(1, 4));
    assertThat(new TestStream(table, "scan.mode=compacted-full").brief())
        .containsExactly("+I(1,3)", "-U(1,3)", "+U(1,4)");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "scan.snapshot-id=1 | snapshot 1 has expired and the table has versions 3 to 3",
        "scan.snapshot-id=9 | version 9, which does not exist",
        "scan.timestamp-millis=5 | may have expired",
        "startingTimestamp=2999-01-01T00:00 | no commit was made",
        "startingTimestamp=yesterday | a timestamp such as",
        "scan.mode=from-snapshot | needs 'scan.snapshot-id'",
        "scan.mode=latest scan.snapshot-id=3 | cannot be used together",
        "scan.mode=from-file-creation-time | It accepts default or",
        "endingVersion=2 | version 2 has expired",
        "startingVersion=3 endingVersion=2 | starts after its end",
        "endingVersion=nightly | neither a version nor a tag",
        "changelog-on-read.on-added-column=skip | continue or stop",
        "deduplicationMode=netChanges | does not apply to a stream",
        "read.stream.minRowsPerTrigger=5 | needs 'read.stream.maxTriggerDelayMs'",
        "consumer-id=../x | a name without slashes",
        "consumer-id=a consumer.changelog-only=true | consumer.changelog-only",
        "changelog-on-read.size=1 | Unknown option 'changelog-on-read.size'",
        "changelog-on-read.lookup-state.max-size=0 | a whole number of at least 1",
        "changelog-on-read.diff-compactions=never | auto or always",
        "lookup.cache-max-disk-size=lots | a size such as"
      })
  void aBadStartSaysWhy(String options, String message) throws Exception {
    HistoryTable table = threeCommits();
    table.expireAllButLatest();
    assertThatThrownBy(() -> new TestStream(table, options))
        .isInstanceOf(ChangeReadException.class)
        .hasMessageContaining(message);
  }

  @Test
  void theOldestSnapshotIsReadableUnlessTheRowsItReplacedAreGone() throws Exception {
    HistoryTable table = threeCommits();
    table.expireAllButLatest();
    for (String mode : List.of("none", "netChanges")) {
      assertThat(TestStream.batch(table, "startingVersion=3 deduplicationMode=" + mode))
          .extracting(Change::brief)
          .containsExactly("-U(1,2)", "+U(1,3)");
    }

    table.overwrite(Map.of(), List.of(put(2, 2)), 0);
    table.expireAllButLatest();
    for (String mode : List.of("none", "netChanges")) {
      assertThatThrownBy(
              () -> TestStream.batch(table, "startingVersion=4 deduplicationMode=" + mode))
          .hasMessageContaining("snapshot 3 has expired");
    }
  }

  @Test
  void aRollbackIsNoticedBeforeAndAfterItsIdsAreReused() throws Exception {
    HistoryTable table = threeCommits();
    TestStream stream = new TestStream(table, "");
    stream.drain();
    table.paimon().rollbackTo(1);
    assertThatThrownBy(stream::drain).hasMessageContaining("rollback");

    for (int k = 0; k < 3; k++) {
      table.write(put(k, 0), put(k + 10, 0));
    }
    assertThatThrownBy(stream::drain).hasMessageContaining("rollback");
    table.expireAllButLatest();
    assertThatThrownBy(stream::drain).hasMessageContaining("rollback");
  }

  @Test
  void aStreamDeliversNothingPastItsEnd() throws Exception {
    HistoryTable table = threeCommits();
    table.paimon().createTag("second", 2);
    for (String end :
        List.of(
            "endingVersion=2",
            "endingVersion=second",
            "endingTimestamp=" + Instant.ofEpochMilli(timeOf(table, 3) - 1))) {
      assertThat(new TestStream(table, end).brief()).as(end).containsExactly("+I(1,2)");
      assertThat(new TestStream(table, end + " startingVersion=2 maxFilesPerTrigger=1").brief())
          .as(end)
          .containsExactly("-U(1,1)", "+U(1,2)");
    }

    TestStream stream = new TestStream(table, "endingVersion=4");
    assertThat(stream.brief()).containsExactly("+I(1,3)");
    table.write(put(1, 4));
    table.write(put(1, 5));
    assertThat(stream.brief()).containsExactly("-U(1,3)", "+U(1,4)");
    table.write(put(1, 6));
    table.expireAllButLatest();
    assertThat(stream.brief()).isEmpty();
  }

  @Test
  void anAddedColumnStopsAStreamThatAsksForIt() throws Exception {
    HistoryTable table = threeCommits();
    String options = "changelog-on-read.on-added-column=STOP";
    TestStream stream = new TestStream(table, options);
    stream.drain();
    table.alter(SchemaChange.renameColumn("s", "text"));
    assertThat(stream.drain()).isEmpty();
    table.alter(SchemaChange.addColumn("note", DataTypes.INT()));
    table.write(GenericRow.of(0, 1, 3L, null, 0L, 77));
    assertThatThrownBy(stream::drain).hasMessageContainingAll("'note' was added", "stays valid");

    stream.restart(options);
    assertThat(stream.drain())
        .extracting(Change::row)
        .containsExactly("0,1,3,null,0,null", "0,1,3,null,0,77");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFastForwardThatDiscardsASchemaIsARollback(boolean branchHasItsOwn) throws Exception {
    HistoryTable table = threeCommits();
    table.paimon().createTag("third", 3);
    table.paimon().createBranch("x", "third");
    table.alter(SchemaChange.addColumn("note", DataTypes.INT()));
    TestStream stream = new TestStream(table, "");
    stream.drain();
    if (branchHasItsOwn) {
      table
          .paimon()
          .switchToBranch("x")
          .schemaManager()
          .commitChanges(SchemaChange.addColumn("other", DataTypes.STRING()));
    }
    table.paimon().fastForward("x");

    assertThatThrownBy(stream::drain).hasMessageContainingAll("schema 1", "fast-forward");
    if (!branchHasItsOwn) {
      stream.restart("");
      assertThatThrownBy(stream::drain).hasMessageContainingAll("schema 1", "fast-forward");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"snapshot/snapshot-2", "tag/tag-first", "consumer/consumer-job"})
  void aFileThatDoesNotOpenIsNotTakenForGone(String name) throws Exception {
    HistoryTable table = threeCommits();
    table.paimon().createTag("first", 1);
    Path file = Path.of(table.paimon().location().toUri().getPath(), name);
    // Java reports a directory as it does "permission denied" and "too many open files".
    Files.deleteIfExists(file);
    Files.createDirectories(file);

    assertThatThrownBy(() -> new TestStream(table, "consumer-id=job startingVersion=first").drain())
        .isInstanceOf(UncheckedIOException.class)
        .hasMessageContainingAll("Cannot read", name);
  }

  @Test
  void aDirectoryThatCannotBeListedIsNotAnEmptyTable() throws Exception {
    HistoryTable table = threeCommits();
    Path snapshots = Path.of(table.paimon().location().toUri().getPath(), "snapshot");
    Files.move(snapshots, snapshots.resolveSibling("elsewhere"));
    Files.createFile(snapshots);
    assertThatThrownBy(() -> TestStream.batch(table, "startingVersion=1"))
        .hasMessageContaining("Cannot list");
  }

  @Test
  void theLagCountsWhatIsUnread() throws Exception {
    HistoryTable table = threeCommits();
    ChangeStream stream = new ChangeStream(table.open("startingVersion=2"), TestStream.UTC);
    Position start = stream.begin();
    Thread.sleep(Math.max(0, timeOf(table, 2) + 1000 - System.currentTimeMillis()));
    Position end = stream.next(start, true);

    Lag lag = stream.lag(start);
    assertThat(List.of(lag.snapshots(), lag.rows())).containsExactly(2L, 2L);
    assertThat(lag.seconds()).isBetween(1L, 60L);
    assertThat(stream.lag(start.withBucketsRead(0)).rows()).isEqualTo(3);
    assertThat(stream.lag(end)).isEqualTo(new Lag(0, 0, 0, 0));
  }

  @Test
  void aSmallBatchWaitsForTheMinimum() throws Exception {
    HistoryTable table = threeCommits();
    TestStream stream =
        new TestStream(
            table, "read.stream.minRowsPerTrigger=2 read.stream.maxTriggerDelayMs=3600000");
    stream.drain();
    table.write(put(2, 2));
    assertThat(stream.nextBatch()).isNull();
    table.write(put(3, 3));
    assertThat(stream.nextBatch()).hasSize(2);
  }

  @Test
  void aConsumerPinsFromTheStartAndResumesWithoutACheckpoint() throws Exception {
    HistoryTable table = threeCommits();
    TestStream stream = new TestStream(table, "consumer-id=job");
    assertThat(table.paimon().consumerManager().consumers()).isEqualTo(Map.of("job-base", 3L));

    table.overwrite(Map.of(), List.of(put(1, 4)), 0);
    table.expireAllButLatest();
    assertThat(stream.brief()).containsExactly("+I(1,3)", "-U(1,3)", "+U(1,4)");

    table.overwrite(Map.of(), List.of(put(1, 5)), 0);
    table.expireAllButLatest();
    assertThat(table.paimon().snapshotManager().earliestSnapshotId()).isEqualTo(4);
    assertThat(new TestStream(table, "consumer-id=job").brief())
        .containsExactly("-U(1,4)", "+U(1,5)");
    assertThat(new TestStream(table, "consumer-id=job consumer.ignore-progress=true").brief())
        .containsExactly("+I(1,5)");
  }

  @Test
  void anIdleStreamRenewsItsPin() throws Exception {
    HistoryTable table = threeCommits();
    TestStream stream = new TestStream(table, "consumer-id=job consumer.expiration-time=1ns");
    stream.drain();
    table.paimon().consumerManager().deleteConsumer("job-base");
    stream.drain();
    assertThat(table.paimon().consumerManager().consumers()).containsEntry("job-base", 3L);
  }

  @Test
  void aStockOffsetIsResumedOnlyAtTheEndOfASnapshot() throws Exception {
    HistoryTable table = new HistoryTable(directory, "bucket=2");
    table.write(IntStream.range(0, 10).mapToObj(k -> put(k, 0)).toArray(GenericRow[]::new));
    table.write(put(1, 1));
    TestStream stream = new TestStream(table, "");

    for (String offset : List.of(stock(1, 1, false), stock(1, 1, true), stock(2, -1, false))) {
      stream.resumeFrom(offset);
      assertThat(stream.brief()).as(offset).containsExactly("-U(1,0)", "+U(1,1)");
    }
    stream.resumeFrom(stock(1, 0, false));
    assertThatThrownBy(stream::drain).hasMessageContaining("part of the way through snapshot 1");
  }

  @Test
  void aLookupOffsetWithUnreportedRowsIsRefused() throws Exception {
    HistoryTable table = new HistoryTable(directory, "changelog-producer=lookup write-only=true");
    table.write(put(1, 1));
    List<CommitMessage> compaction = table.prepareCompaction(false, "");
    table.write(put(1, 2));
    table.commit(compaction);
    TestStream stream = new TestStream(table, "");

    stream.resumeFrom(stock(3, 0, false));
    assertThatThrownBy(stream::drain).hasMessageContaining("no changelog had reported yet");
  }

  @Test
  void theFirstOffsetFormatStaysReadable() {
    String json =
        "{\"version\":1,\"snapshot\":7,\"identity\":\"a\",\"records\":40,\"schema\":2,\"bucketsRead\":3}";
    assertThat(Position.fromJson(json)).isEqualTo(new Position(7, "a", 40, 2, 3));
    assertThat(Position.fromJson(json).toJson()).isEqualTo(json);
    for (String bad : List.of(json.replace(":1,", ":2,"), "{\"version\":1}", "{", "")) {
      assertThatThrownBy(() -> Position.fromJson(bad)).hasMessageContaining("newer Spillway");
    }
  }

  @Test
  void planningAWarmCommitReadsOnlyItsOwnDelta() throws Exception {
    HistoryTable table = threeCommits();
    TestStream stream = new TestStream(table, "scan.snapshot-id=1");
    stream.drain();
    Path manifests = Path.of(table.paimon().location().toUri().getPath(), "manifest");
    List<Path> older;
    try (Stream<Path> files = Files.list(manifests)) {
      older = files.toList();
    }
    table.write(put(1, 4));
    for (Path manifest : older) {
      Files.delete(manifest);
    }
    assertThat(stream.brief()).containsExactly("-U(1,3)", "+U(1,4)");
  }

  private static String stock(long snapshot, int index, boolean fullRead) {
    return "{\"snapshotId\":%d,\"index\":%d,\"scanSnapshot\":%b}"
        .formatted(snapshot, index, fullRead);
  }
}
