package dev.spillway.tests.sink;

import static dev.spillway.tests.probes.FaultyFileSystem.Operation.RENAME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.spillway.changelog.history.Position;
import dev.spillway.spark.commit.Feeder;
import dev.spillway.spark.commit.Feeder.Since;
import dev.spillway.spark.commit.SourceRecord;
import dev.spillway.spark.commit.SourceRecord.Mode;
import dev.spillway.spark.commit.SourceRecord.Overtaken;
import dev.spillway.spark.commit.SourceVersion;
import dev.spillway.tests.TestSpark;
import dev.spillway.tests.sink.Kill.Point;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.options.ExpireConfig;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.ExceptionUtils;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The record of source versions, through all that can happen to its table. */
class SourceRecordTest {
  private Lake lake;
  private String name;
  private FileStoreTable table;

  @BeforeEach
  void open(@TempDir Path directory) throws Exception {
    lake = new Lake(directory);
    name = lake.create("(k INT)", "primary-key=k; bucket=1");
    var catalog = (TableCatalog) lake.spark.sessionState().catalogManager().catalog("lake");
    var loaded = (SparkTable) catalog.loadTable(Identifier.of(new String[] {"default"}, name));
    table = (FileStoreTable) loaded.getTable();
  }

  @Test
  void itFollowsTheRowsThroughExpiryRollbackAndTruncation() {
    commit("a", 1, Mode.SHARED);
    commit("b", 7, Mode.SHARED);
    SourceRecord.of(table).commit(feeder("a", 2), Mode.SHARED, unused -> {});
    assertThat(SourceRecord.of(table).feeders()).containsExactly(feeder("b", 7), feeder("a", 2));
    assertThat(feeder("a", 2).sources().get(0).directory(table)).isEqualTo(table.location());

    table.rollbackTo(1);
    assertThat(SourceRecord.of(table).feeders()).containsExactly(feeder("a", 1));
    commit("a", 3, Mode.SHARED);
    lake.sql("CALL sys.compact(table => '" + name + "')");
    assertThat(since()).isEqualTo(Since.UNTOUCHED);
    expire();
    assertThat(SourceRecord.of(table).feeders())
        .singleElement()
        .matches(feeder("a", 3)::isSameCommitAs);
    assertThat(since()).isEqualTo(Since.UNKNOWN);
    insert(table, 9);
    assertThat(since()).isEqualTo(Since.CHANGED);
    lake.sql("INSERT OVERWRITE " + name + " VALUES (1)");
    commit("b", 8, Mode.SHARED);
    assertThat(since()).isEqualTo(Since.OVERWRITTEN);

    SourceRecord.of(table).commit(feeder("a", 4), Mode.OVERWRITE, unused -> {});
    assertThat(SourceRecord.of(table).feeders()).containsExactly(feeder("a", 4));
    assertThat(lake.rows(name)).isEmpty();
    commit("a", 5, Mode.EXCLUSIVE);
    lake.sql("TRUNCATE TABLE " + name);
    assertThat(SourceRecord.of(table).feeders()).isEmpty();
  }

  @Test
  void aCommitFailsIfWhatItReadNoLongerHolds() {
    commit("a", 1, Mode.SHARED);
    SourceRecord read = SourceRecord.of(table);
    insert(table, 9);
    assertThatThrownBy(() -> read.commit(feeder("a", 2), Mode.EXCLUSIVE, it -> insert(it, 2)))
        .isInstanceOf(Overtaken.class);
    commit("b", 1, Mode.SHARED);
    read.commit(feeder("a", 3), Mode.SHARED, it -> insert(it, 3));
    for (Mode mode : Mode.values()) {
      assertThatThrownBy(() -> read.commit(feeder("a", 4), mode, it -> insert(it, 4)))
          .isInstanceOf(Overtaken.class);
    }
    assertThat(lake.rows(name)).containsExactly("[1]", "[3]", "[9]");
  }

  @Test
  void aStoppedCommitWhoseSnapshotHasExpiredIsInDoubt() {
    commit("a", 1, Mode.SHARED);
    try (Kill kill = Kill.at(new Point(RENAME, ".committed"))) {
      commit("a", 2, Mode.SHARED);
      assertThat(kill.happened()).isTrue();
    }
    assertThat(SourceRecord.of(table).feeders()).containsExactly(feeder("a", 2));
    insert(TestSpark.table(name), 9);
    expire();
    assertThat(since()).isEqualTo(Since.IN_DOUBT);
  }

  private Since since() {
    return SourceRecord.of(table).feeder("a").orElseThrow().since();
  }

  private void expire() {
    var keepOne = ExpireConfig.builder().snapshotRetainMin(1).snapshotRetainMax(1).build();
    table.newExpireSnapshots().config(keepOne).expire();
  }

  private void commit(String id, int version, Mode mode) {
    SourceRecord.of(table).commit(feeder(id, version), mode, it -> insert(it, version));
  }

  private Feeder feeder(String id, int version) {
    var source = SourceVersion.of(table, new Position(version, "uuid", 1, 0, -1), table);
    return new Feeder(id, List.of(source), Map.of("note", "\"quoted\""));
  }

  @SuppressWarnings("try") // Paimon's close() declares Exception.
  private static void insert(FileStoreTable target, int key) {
    var builder = target.newBatchWriteBuilder();
    try (var write = builder.newWrite();
        var commit = builder.newCommit()) {
      write.write(GenericRow.of(key));
      commit.commit(write.prepareCommit());
    } catch (Exception e) {
      ExceptionUtils.rethrow(e);
    }
  }
}
