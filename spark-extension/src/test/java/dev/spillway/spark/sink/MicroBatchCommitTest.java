package dev.spillway.spark.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.TestTable;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.TableCommitImpl;
import org.apache.paimon.types.DataTypes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The table of records and outcomes in {@code docs/formats.md}. */
class MicroBatchCommitTest {
  private static final long BATCH = 1;
  private static final long PLANNED_AT = 100;

  @TempDir Path directory;
  private FileStoreTable table;

  @BeforeEach
  void createTable() throws Exception {
    table =
        new TestTable(directory, Schema.newBuilder().column("k", DataTypes.INT()).build()).table;
  }

  /**
   * The events after the record are snapshots of {@code ours}, of {@code other} users or of batch
   * {@code ten}; a {@code staged} commit or a {@code rescale} by Paimon's postpone writer; and an
   * {@code expiry} of all but the last.
   */
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          ,            100, other,                   write
          0.committed, 100, other,                   write
          0.pending,   100, other other expiry,      write
          1.committed, 100, other other expiry,      skip
          1.pending,   100, ours other,              skip
          1.pending,   100, other ours expiry,       skip
          1.pending,   100, rescale staged,          skip
          1.pending,   100, ,                        write
          1.pending,   100, other ten rescale,       write
          1.pending,   999, other,                   write
          1.pending,   100, ours other expiry,       Cannot tell whether batch 1
          1.pending,   100, other other expiry,      Cannot tell whether batch 1
          1.pending,   999, ours,                    has already sent it batch 1
          1.committed, 999, ,                        has already sent it batch 1
          2.pending,   100, ,                        has already sent it batch 2
          2.committed, 100, ,                        has already sent it batch 2
          """)
  void theRecordDecides(String record, long plannedAt, String events, String outcome)
      throws Exception {
    if (record != null) {
      Files.writeString(
          Files.createDirectories(records()).resolve(record),
          "{\"version\":1,\"plannedAt\":" + plannedAt + ",\"afterSnapshot\":0}");
    }
    for (String event : events == null ? new String[0] : events.split(" ", -1)) {
      happen(event);
    }

    switch (outcome) {
      case "write" -> assertThat(reopened().finishEarlierRun(table)).isFalse();
      case "skip" -> {
        assertThat(reopened().finishEarlierRun(table)).isTrue();
        assertThat(recordNames()).containsExactly("1.committed");
      }
      default ->
          assertThatThrownBy(() -> reopened().finishEarlierRun(table))
              .isInstanceOf(SpillwayException.class)
              .hasMessageContaining(outcome);
    }
  }

  @Test
  void aCommitIsPendingWhileItRunsAndReplacesOlderRecords() throws Exception {
    Files.writeString(
        Files.createDirectories(records()).resolve("0.committed"),
        "{\"version\":1,\"plannedAt\":1,\"afterSnapshot\":0}");
    Runnable failing =
        () -> {
          throw new IllegalStateException("no space");
        };
    assertThatThrownBy(() -> reopened().commit(table, List.of(), failing)).hasMessage("no space");
    assertThat(recordNames()).containsExactly("1.pending");

    happen("other");
    reopened().commit(table, List.of(), () -> {});
    assertThat(recordNames()).containsExactly("1.committed");
    assertThat(records().resolve("1.committed"))
        .hasContent("{\"version\":1,\"plannedAt\":100,\"afterSnapshot\":1}");
  }

  private void happen(String event) throws Exception {
    switch (event) {
      case "ours" -> commit("team_spillway-v1-query-1", false);
      case "ten" -> commit("spillway-v1-query-10", false);
      case "staged" -> commit("spillway-v1-query-1_random", false);
      case "rescale" -> commit("spillway-v1-query-1_random", true);
      case "other" -> commit("other", false);
      case "expiry" ->
          table
              .newExpireSnapshots()
              .config(ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).build())
              .expire();
      default -> throw new IllegalArgumentException(event);
    }
  }

  @SuppressWarnings("try") // Paimon's close() declares Exception.
  private void commit(String user, boolean overwrite) throws Exception {
    try (TableCommitImpl commit = table.newCommit(user)) {
      commit.withOverwrite(overwrite ? Map.of() : null).ignoreEmptyCommit(false).commit(List.of());
    }
  }

  private MicroBatchCommit reopened() {
    var checkpoint = new org.apache.hadoop.fs.Path(directory.resolve("checkpoint").toUri());
    var journal = new CommitJournal(checkpoint, "query", new Configuration());
    return new MicroBatchCommit(journal, "query", BATCH, PLANNED_AT, false);
  }

  private Path records() {
    return directory.resolve("checkpoint/spillway/query");
  }

  private String[] recordNames() {
    return records().toFile().list((File unused, String name) -> !name.startsWith("."));
  }
}
