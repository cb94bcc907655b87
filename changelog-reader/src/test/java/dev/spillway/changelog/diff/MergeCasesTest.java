package dev.spillway.changelog.diff;

import static dev.spillway.changelog.HistoryTable.delete;
import static dev.spillway.changelog.HistoryTable.put;
import static dev.spillway.changelog.HistoryTable.row;
import static org.apache.paimon.types.RowKind.DELETE;
import static org.apache.paimon.types.RowKind.INSERT;
import static org.apache.paimon.types.RowKind.UPDATE_BEFORE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.changelog.Change;
import dev.spillway.changelog.HistoryTable;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TestStream;
import dev.spillway.changelog.cache.LookupCache;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.split.ChangeSplit;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What each kind of record and commit means for the rows that a reader sees. */
class MergeCasesTest extends FollowedTable {
  private static final String EXPIRY = "record-level.expire-time=1d record-level.time-field=ts";

  @Test
  void aKeyCanComeBackAfterADelete() throws Exception {
    create("");
    table.write(put(1, 1));
    table.write(delete(1));
    table.write(put(1, 1));
    assertThat(stream.brief()).containsExactly("+I(1,1)", "-D(1,1)", "+I(1,1)");
  }

  @Test
  void writesThatChangeNothingEmitNothing() throws Exception {
    create("");
    assertThat(commit(put(1, 1))).containsExactly("+I(1,1)");
    assertThat(commit(put(1, 1))).isEmpty();
    assertThat(commit(delete(2))).isEmpty();
    assertThat(commit(put(3, 3), delete(3))).isEmpty();
  }

  @Test
  void anEmptyFirstSnapshotIsPassed() throws Exception {
    table = new HistoryTable(directory, "");
    table.overwrite(Map.of(), List.of(), 0);
    assertThat(table.latest()).isEqualTo(1);
    stream = new TestStream(table, "");
    assertThat(stream.brief()).isEmpty();
    assertThat(commit(put(1, 1))).containsExactly("+I(1,1)");
  }

  @Test
  void aLateRowLosesUntilCompactionDropsTheTombstoneThatHidesIt() throws Exception {
    create("sequence.field=ts write-only=true");
    assertThat(commit(row(INSERT, 0, 1, 8L, null, 8))).containsExactly("+I(1,8)");
    assertThat(commit(row(INSERT, 0, 1, 6L, null, 6))).isEmpty();
    assertThat(commit(row(DELETE, 0, 1, null, null, 10))).containsExactly("-D(1,8)");

    List<CommitMessage> compaction = table.prepareCompaction(true, "");
    assertThat(commit(row(INSERT, 0, 1, 5L, null, 5))).isEmpty();
    table.commit(compaction);
    assertThat(stream.brief()).containsExactly("+I(1,5)");
  }

  @Test
  void retractionsAreAggregated() throws Exception {
    create(SUM);
    commit(put(1, 10));
    assertThat(commit(row(UPDATE_BEFORE, 0, 1, 3L, null, 0), row(DELETE, 0, 1, 2L, null, 0)))
        .containsExactly("-U(1,10)", "+U(1,5)");
  }

  @Test
  void aPartialUpdateGivesWholeRows() throws Exception {
    create("merge-engine=partial-update");
    commit(row(INSERT, 0, 1, 1L, "old", 0));
    table.write(row(INSERT, 0, 1, null, "new", 0));
    assertThat(stream.drain())
        .extracting(Change::row)
        .containsExactly("0,1,1,old,0", "0,1,1,new,0");
  }

  @Test
  void aColumnMayHoldTheRowKind() throws Exception {
    create("rowkind.field=s");
    assertThat(commit(row(INSERT, 0, 1, 1L, "+I", 0))).containsExactly("+I(1,1)");
    assertThat(commit(row(INSERT, 0, 1, 9L, "-D", 0))).containsExactly("-D(1,1)");
  }

  @Test
  void overlappingFilesOfOneCommitGiveOneChangePerKey() throws Exception {
    create("write-only=true write-buffer-size=256kb write-buffer-spillable=false");
    List<GenericRow> rows = IntStream.range(0, 20_000).mapToObj(i -> put(i % 100, i)).toList();
    table.commit(table.prepare(table.paimon(), rows, 0));

    assertThat(table.paimon().store().newScan().plan().files()).hasSizeGreaterThan(2);
    assertThat(stream.drain())
        .containsExactlyInAnyOrderElementsOf(Change.between(1, Map.of(), table.rowsAt(1)));
  }

  @Test
  void recordLevelExpiryIsADelete() throws Exception {
    create(EXPIRY);
    writeAnOldAndANewRow();
    table.compact();
    assertThat(stream.brief()).containsExactly("-D(1,1)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", SUM, "metadata.stats-mode=none", "deletion-vectors.enabled=true"})
  void expiryThatOnlyTheCompactionJobKnowsIsADeleteToo(String options) throws Exception {
    create(options);
    writeAnOldAndANewRow();
    table.commit(table.prepareCompaction(true, EXPIRY));
    assertThat(stream.brief()).containsExactly("-D(1,1)");
  }

  @Test
  void aCompactionThatKeepsTheOldestTimeRunsNoTask() throws Exception {
    create("");
    writeAnOldAndANewRow();
    TestStream thorough =
        new TestStream(table, "scan.mode=latest Changelog-On-Read.diff-compactions=ALWAYS");
    table.compact();
    assertThat(stream.brief()).isEmpty();
    assertThat(stream.metrics).isEmpty();
    assertThat(thorough.brief()).isEmpty();
    assertThat(thorough.metrics).isNotEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", SUM, "sequence.field=ts", "bucket=2 sort-engine=min-heap"})
  void sequenceTiesFollowTimeTravel(String options) throws Exception {
    create(
        "write-only=true num-sorted-run.compaction-trigger=3 sort-spill-threshold=99 " + options);
    Random random = new Random(options.hashCode());
    for (int round = 0; round < 6; round++) {
      int first = random.nextInt(12);
      List<List<CommitMessage>> writers = new ArrayList<>();
      for (int writer = random.nextInt(3); writer >= 0; writer--) {
        List<GenericRow> rows =
            IntStream.range(first, first + 3 + random.nextInt(2))
                .mapToObj(k -> put(k, random.nextInt(99)))
                .toList();
        writers.add(table.prepare(table.paimon(), rows, 0));
      }
      List<CommitMessage> compaction = table.prepareCompaction(round == 4, "");
      if (round % 2 == 0) {
        writers.add(compaction);
      }
      for (List<CommitMessage> writer : writers) {
        long before = table.latest();
        table.commit(writer);
        List<Change> expected =
            Change.between(table.latest(), table.rowsAt(before), table.rowsAt(table.latest()));
        assertThat(stream.drain()).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(TestStream.batch(table, "startingVersion=" + (before + 1)))
            .containsExactlyInAnyOrderElementsOf(expected);
      }
    }
  }

  @Test
  void aKeyThatTwoWritersPutInTwoDynamicBucketsIsNotMergedIntoOne() throws Exception {
    create("bucket=-1");
    commit(put(1, 1));
    table.commit(table.prepare(table.paimon(), List.of(put(1, 2)), 1));
    assertThat(stream.brief()).containsExactly("+I(1,2)");
    table.overwrite(Map.of(), List.of(), 0);
    assertThatThrownBy(stream::drain).hasMessageContaining("one key in two buckets");
  }

  @Test
  void aRescaleEmitsOnlyRealChanges() throws Exception {
    create("bucket=2");
    commit(put(1, 1), put(2, 2), put(3, 3), put(4, 4), put(5, 5));
    table.alter(SchemaChange.setOption("bucket", "5"));
    table.overwrite(Map.of(), List.of(put(1, 1), put(2, 2), put(3, 3), put(4, 40)), 0);
    assertThat(stream.brief()).containsExactly("-U(4,4)", "+U(4,40)", "-D(5,5)");
  }

  @Test
  void aKeyThatReturnsToAnotherDynamicBucketStaysInOrder() throws Exception {
    create("bucket=-1");
    table.write(put(1, 1));
    table.write(delete(1));
    table.compact();
    table.overwrite(Map.of(), List.of(put(1, 2)), 1);
    assertThat(stream.brief()).containsExactly("+I(1,1)", "-D(1,1)", "+I(1,2)");
  }

  @Test
  void anExpiredPartitionIsDeleted() throws Exception {
    create("");
    commit(row(INSERT, 20000101, 1, 1L, null, 0), row(INSERT, 29990101, 2, 2L, null, 0));
    FileStoreTable expiring =
        table
            .paimon()
            .copy(
                TestTable.options(
                    "partition.expiration-time=1d partition.expiration-check-interval=0s"
                        + " partition.timestamp-formatter=yyyyMMdd"));
    expiring.store().newPartitionExpire("expiry", expiring).expire(Long.MAX_VALUE);
    assertThat(stream.brief()).containsExactly("-D(1,1)");
  }

  @Test
  void aBranchHasItsOwnChanges() throws Exception {
    create("");
    commit(put(1, 1));
    table.paimon().createTag("fork");
    table.paimon().createBranch("side", "fork");
    TestStream branch = new TestStream(table, "branch=side scan.mode=latest");
    FileStoreTable side = table.paimon().switchToBranch("side");
    try (BatchTableCommit commit = side.newBatchWriteBuilder().newCommit()) {
      commit.commit(table.prepare(side, List.of(put(1, 2)), 0));
    }

    assertThat(commit(put(1, 3))).containsExactly("-U(1,1)", "+U(1,3)");
    assertThat(branch.brief()).containsExactly("-U(1,1)", "+U(1,2)");
  }

  @Test
  void aKeyMayBeNull() throws Exception {
    create("primary-key.nullable=true");
    commit(GenericRow.of(0, null, 1L, null, 0L), put(1, 1));
    assertThat(commit(GenericRow.of(0, null, 2L, null, 0L)))
        .containsExactly("-U(null,1)", "+U(null,2)");
  }

  private void writeAnOldAndANewRow() throws Exception {
    long now = Instant.now().getEpochSecond();
    assertThat(commit(row(INSERT, 0, 1, 1L, null, now - 200_000), row(INSERT, 0, 2, 2L, null, now)))
        .hasSize(2);
    assertThat(commit(row(INSERT, 0, 2, 3L, null, now))).hasSize(2);
  }

  @Test
  void theTypesOfOtherEnginesHaveChangesToo() throws Exception {
    Schema.Builder columns =
        Schema.newBuilder()
            .column("t", DataTypes.TIME())
            .column("m", DataTypes.MULTISET(DataTypes.INT().notNull()))
            .primaryKey("t");
    table = new HistoryTable(directory, columns, "");
    table.write(GenericRow.of(5, new GenericMap(Map.of(1, 2))), GenericRow.of(6, null));
    table.write(GenericRow.of(5, new GenericMap(Map.of(1, 3))), GenericRow.of(6, null));

    SourceTable source = table.open("startingVersion=2");
    ChangeSplit split = BatchRange.fromOptions(source, TestStream.UTC).plan(SplitFilter.ALL).get(0);
    try (var reader = new ChangeReader(source, split, table.scope(new LookupCache(), null))) {
      assertThat(Change.allOf(reader, (RowType) PhysicalType.heldAs(table.paimon().rowType())))
          .extracting(Change::row)
          .containsExactly("5,{1=2}", "5,{1=3}");
    }
  }
}
