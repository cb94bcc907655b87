package dev.spillway.tests.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.spark.data.SparkInternalRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;

/** {@link Twins} that are compared after each statement, wherever their buckets put a row. */
final class RowLevelTwins {
  private static final String ENABLED = "spark.spillway.write.enabled";

  private final Twins twins;
  private int columnarFiles;

  RowLevelTwins(String definition, boolean v2) {
    twins = Twins.create(definition).set(Twins.USE_V2_WRITE, Boolean.toString(v2));
  }

  Twins twins() {
    return twins;
  }

  /** Both tables get the statement from Paimon's own writer. */
  RowLevelTwins byPaimon(String statement) {
    twins.spillwaySession().conf().set(ENABLED, false);
    assertThat(run(statement)).as("columnar files of %s", statement).doesNotContain(true);
    twins.spillwaySession().conf().unset(ENABLED);
    return this;
  }

  /** Every data file that the statement writes to the second table must be Spillway's. */
  RowLevelTwins bySpillway(String statement) {
    List<Boolean> files = run(statement);
    assertThat(files).as("columnar files of %s", statement).doesNotContain(false);
    columnarFiles += files.size();
    return this;
  }

  int columnarFiles() {
    return columnarFiles;
  }

  List<String> rows() {
    return rows(twins.spillwayTable());
  }

  private List<Boolean> run(String statement) {
    long before =
        Objects.requireNonNullElse(twins.spillwayTable().snapshotManager().latestSnapshotId(), 0L);
    twins.sql(statement);
    FileStoreTable ours = twins.spillwayTable();
    FileStoreTable paimons = twins.stockTable();
    assertThat(ours.rowType()).as(statement).isEqualTo(paimons.rowType());
    assertThat(rows(ours)).as(statement).isEqualTo(rows(paimons));
    assertThat(commits(ours)).as(statement).isEqualTo(commits(paimons));
    return TableFiles.writtenAfter(ours, before).stream()
        .map(file -> TableFiles.isSpillways(ours, file))
        .toList();
  }

  /** When a compaction is due depends on the sizes of files. */
  private static List<String> commits(FileStoreTable table) {
    return TableFiles.snapshots(table).stream()
        .filter(snapshot -> snapshot.commitKind() != CommitKind.COMPACT)
        .map(snapshot -> snapshot.commitKind() + " " + snapshot.operation())
        .toList();
  }

  private static List<String> rows(FileStoreTable table) {
    var toScala =
        CatalystTypeConverters.createToScalaConverter(
            SparkTypeUtils.fromPaimonRowType(table.rowType()));
    SparkInternalRow sparkRow = SparkInternalRow.create(table.rowType());
    ReadBuilder read = table.newReadBuilder();
    List<String> rows = new ArrayList<>();
    try {
      read.newRead()
          .createReader(read.newScan().plan())
          .forEachRemaining(row -> rows.add(toScala.apply(sparkRow.replace(row)).toString()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows.stream().sorted().toList();
  }
}
