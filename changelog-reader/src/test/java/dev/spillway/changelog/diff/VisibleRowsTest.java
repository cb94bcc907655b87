package dev.spillway.changelog.diff;

import static dev.spillway.changelog.HistoryTable.delete;
import static dev.spillway.changelog.HistoryTable.put;
import static dev.spillway.changelog.HistoryTable.row;
import static dev.spillway.changelog.HistoryTable.withoutKey;
import static org.apache.paimon.types.RowKind.DELETE;
import static org.apache.paimon.types.RowKind.INSERT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.changelog.AppendEdits;
import dev.spillway.changelog.Change;
import dev.spillway.changelog.HistoryTable;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TestStream;
import dev.spillway.changelog.cache.LookupCache;
import dev.spillway.changelog.cache.ReadMetrics;
import dev.spillway.changelog.plan.BatchRange;
import dev.spillway.changelog.plan.SplitFilter;
import dev.spillway.changelog.split.ChangeSplit;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.manifest.ManifestEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** When each kind of table shows a change, and what reading it costs. */
class VisibleRowsTest {
  private static final String VECTORS = "deletion-vectors.enabled=true ";
  private static final String SMALL_PAGES = "parquet.page.row.count.limit=1000 ";
  private static final int LARGE = 100_000;

  @TempDir Path directory;
  private HistoryTable table;

  /** Writes one large file that does not compress, and returns it. */
  private ManifestEntry load() throws Exception {
    SplittableRandom random = new SplittableRandom(1);
    table.write(
        IntStream.range(0, LARGE)
            .mapToObj(k -> put(k, random.nextLong()))
            .toArray(GenericRow[]::new));
    return table.paimon().store().newScan().plan().files().get(0);
  }

  private static void assertReadsFewPages(TestStream stream, long fileSize) {
    assertThat(stream.total(ReadMetrics::historicalBytes)).isBetween(1L, fileSize / 50);
    // Ranges that are less than 256 KiB apart are fetched as one.
    assertThat(stream.total(ReadMetrics::inputBytes)).isBetween(1L, fileSize / 2);
  }

  @Test
  void aChangeUnderVectorsBelongsToTheCompactionThatShowsIt() throws Exception {
    table = new HistoryTable(directory, VECTORS + "write-only=true");
    TestStream stream = new TestStream(table, "");
    table.write(put(1, 1), put(2, 2));
    assertThat(stream.drain()).isEmpty();
    assertThat(stream.metrics).as("a hidden commit runs no task").isEmpty();

    table.compact();
    assertThat(table.paimon().snapshot(2).deltaRecordCount()).as("a bare upgrade").isZero();
    assertThat(stream.drain()).extracting(Change::snapshot).containsExactly(2L, 2L);
    table.write(delete(1));
    table.compact();
    assertThat(stream.brief()).containsExactly("-D(1,1)");
  }

  @Test
  void anUpdateUnderVectorsReadsItsPagesUntilACopyPays() throws Exception {
    table = new HistoryTable(directory, VECTORS + SMALL_PAGES);
    long fileSize = load().file().fileSize();
    TestStream stream = new TestStream(table, "scan.mode=latest");
    table.write(
        IntStream.range(500, 600).mapToObj(HistoryTable::delete).toArray(GenericRow[]::new));
    assertThat(stream.drain()).hasSize(100);
    assertReadsFewPages(stream, fileSize);

    for (int commit = 1; commit <= 4; commit++) {
      int offset = commit;
      table.write(
          IntStream.range(0, 50)
              .mapToObj(i -> put(2000 * i + offset, 0))
              .toArray(GenericRow[]::new));
      assertThat(stream.drain())
          .hasSize(100)
          .containsExactlyElementsOf(TestStream.batch(table, "startingVersion=" + table.latest()));
    }
    assertThat(stream.total(ReadMetrics::hits)).isPositive();
    assertThat(stream.total(ReadMetrics::inputBytes)).isLessThan(fileSize / 10);
  }

  @Test
  void aDeleteFromAnAppendFileReadsItsPages() throws Exception {
    table = new HistoryTable(directory, withoutKey(), VECTORS + SMALL_PAGES + "bucket=-1");
    ManifestEntry file = load();
    TestStream stream = new TestStream(table, "scan.mode=latest");
    table.commit(List.of(new AppendEdits(table).mark(file, row -> row / 100 == 700)));

    assertThat(stream.drain())
        .extracting(change -> change.kind().shortString() + change.key())
        .containsExactlyElementsOf(
            IntStream.range(70_000, 70_100).mapToObj(k -> "-D0," + k).toList());
    assertReadsFewPages(stream, file.file().fileSize());
  }

  @Test
  void rowsThatAreOnlyInsertedAreReadInTheChosenColumnsAlone() throws Exception {
    table = new HistoryTable(directory, withoutKey(), "bucket=-1");
    long fileSize = load().file().fileSize();
    SourceTable source = table.open("startingVersion=1");
    ChangeSplit split = BatchRange.fromOptions(source, TestStream.UTC).plan(SplitFilter.ALL).get(0);
    List<String> columns = List.of("ts");
    try (var reader =
        new ChangeReader(
            source, split, table.scope(new LookupCache(), null), columns, Set.of(INSERT))) {
      assertThat(Change.allOf(reader, table.paimon().rowType().project(columns))).hasSize(LARGE);
      assertThat(reader.metrics().inputBytes()).isBetween(1L, fileSize / 5);
    }
  }

  @Test
  void theCompactionOfAnAppendTableRunsNoTask() throws Exception {
    table = new HistoryTable(directory, withoutKey(), VECTORS + "bucket=-1");
    table.write(put(1, 1), put(2, 2));
    table.write(put(1, 1));
    AppendEdits edits = new AppendEdits(table);
    table.commit(List.of(edits.mark(edits.files().get(0), row -> row == 0)));
    TestStream stream = new TestStream(table, "scan.mode=latest");
    edits.compact(edits.files());

    assertThat(edits.files()).hasSize(1);
    assertThat(stream.drain()).isEmpty();
    assertThat(stream.metrics).isEmpty();
  }

  @Test
  void theVectorsOfAnExpiredSnapshotAreNotGuessed() throws Exception {
    table = new HistoryTable(directory, withoutKey(), VECTORS + "bucket=-1");
    table.write(put(1, 1), put(2, 2));
    AppendEdits edits = new AppendEdits(table);
    table.commit(List.of(edits.mark(edits.files().get(0), row -> row == 0)));
    table.expireAllButLatest();
    for (String mode : List.of("none", "netChanges")) {
      assertThatThrownBy(
              () -> TestStream.batch(table, "startingVersion=2 deduplicationMode=" + mode))
          .hasMessageContaining("snapshot 1 has expired");
    }

    table.write(put(3, 3));
    table.expireAllButLatest();
    for (String mode : List.of("none", "netChanges")) {
      assertThat(TestStream.batch(table, "startingVersion=3 deduplicationMode=" + mode))
          .extracting(Change::brief)
          .containsExactly("+I(3,3)");
    }
  }

  @Test
  void keysThatSwapPartitionsAreBothDeletedFirst() throws Exception {
    table = new HistoryTable(directory, withoutKey().primaryKey("k"), "bucket=-1");
    table.write(row(INSERT, 0, 1, 1L, null, 0), row(INSERT, 1, 2, 2L, null, 0));
    TestStream stream = new TestStream(table, "");
    assertThat(stream.drain()).hasSize(2);
    assertThat(stream.metrics).as("a full read stays parallel").hasSize(2);

    table.write(
        row(DELETE, 0, 1, 10L, null, 0),
        row(INSERT, 1, 1, 10L, null, 0),
        row(DELETE, 1, 2, 20L, null, 0),
        row(INSERT, 0, 2, 20L, null, 0));
    List<String> changes = stream.brief();
    assertThat(stream.metrics).hasSize(1);
    assertThat(changes.subList(0, 2)).containsExactlyInAnyOrder("-D(1,1)", "-D(2,2)");
    assertThat(changes.subList(2, changes.size()))
        .containsExactlyInAnyOrder("+I(1,10)", "+I(2,20)");
  }

  @Test
  void aNeverCompactedTableOpensOnlyTheFilesThatHoldAKey() throws Exception {
    table = new HistoryTable(directory, "write-only=true");
    int commits = 40;
    for (int i = 0; i < commits; i++) {
      // Each file spans all the others, and shares one key with the one before.
      table.write(put(-100 - i, 0), put(i, i), put(i + 1, i), put(100 + i, 0));
    }
    TestStream stream = new TestStream(table, "scan.snapshot-id=1");
    List<Change> changes = stream.drain();

    assertThat(changes).hasSize(5 * commits - 1);
    assertThat(changes.subList(changes.size() - 5, changes.size()))
        .containsExactlyInAnyOrderElementsOf(
            Change.between(commits, table.rowsAt(commits - 1), table.rowsAt(commits)));
    assertThat(stream.total(ReadMetrics::hits) + stream.total(ReadMetrics::misses))
        .isLessThan(2L * commits);
  }
}
