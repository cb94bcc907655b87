package dev.spillway.spark.write.plan;

import static org.apache.paimon.deletionvectors.DeletionVectorsIndexFile.DELETION_VECTORS_INDEX;

import dev.spillway.spark.commit.CompactionCommit;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.Clustering;
import dev.spillway.spark.write.rowlevel.StagedFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions.ClusteringIncrementalMode;
import org.apache.paimon.append.cluster.IncrementalClusterManager;
import org.apache.paimon.compact.CompactUnit;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.commands.PaimonSparkWriter;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.snapshot.SnapshotReader;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Rewrites files of an append table without buckets in a sorted order. The commit removes exactly
 * the files that were read, so rows that other jobs add meanwhile stay.
 */
record SortCompaction(SparkSession session, CompactScope scope) {
  /** All files of the partitions. The snapshot is an overwrite, as with Paimon's procedure. */
  void sortAll(Clustering clustering) {
    SnapshotReader.Plan plan = scope.reader().read();
    List<DataSplit> splits = plan.dataSplits();
    if (splits.isEmpty()) {
      return;
    }
    List<CommitMessage> removal = new ArrayList<>();
    for (DataSplit split : splits) {
      removal.add(
          removal(
              split.partition(),
              split.bucket(),
              split.totalBuckets(),
              split.dataFiles(),
              List.of()));
    }
    table()
        .store()
        .newIndexFileHandler()
        .scan(
            table().snapshot(plan.snapshotId()),
            DELETION_VECTORS_INDEX,
            splits.stream().map(DataSplit::partition).collect(Collectors.toSet()))
        .forEach(
            (slot, vectors) ->
                removal.add(removal(slot.getLeft(), slot.getRight(), null, List.of(), vectors)));
    rewrite(
        splits,
        clustering,
        written ->
            PaimonSparkWriter.apply(table())
                .commit(Scala.seq(Stream.concat(written.stream(), removal.stream()).toList())));
  }

  /** Under {@code clustering.incremental}: the runs that Paimon picks go to one higher level. */
  void clusterNewFiles(boolean full) {
    var manager = new IncrementalClusterManager(table(), scope.partitions());
    Map<BinaryRow, CompactUnit> units = manager.createCompactUnits(full);
    if (units.isEmpty()) {
      return;
    }
    Clustering clustering =
        Clustering.ofOptions(
            table(),
            table().partitionKeys(),
            manager.clusteringIncrementalMode() != ClusteringIncrementalMode.LOCAL_SORT);
    var inputs = manager.toSplitsAndRewriteDvFiles(units).values();
    rewrite(
        inputs.stream().flatMap(input -> input.getLeft().stream()).toList(),
        clustering,
        written -> {
          Map<BinaryRow, List<CommitMessage>> outputs =
              written.stream().collect(Collectors.groupingBy(CommitMessage::partition));
          List<CommitMessage> messages = new ArrayList<>();
          units.forEach(
              (partition, unit) ->
                  messages.add(
                      promotion(partition, unit, outputs.getOrDefault(partition, List.of()))));
          inputs.stream()
              .flatMap(input -> Stream.ofNullable(input.getRight()))
              .forEach(messages::add);
          CompactionCommit.ofCall(table(), messages);
        });
  }

  private void rewrite(
      List<DataSplit> splits, Clustering clustering, Consumer<List<CommitMessage>> commit) {
    var chosen = new SparkTable(new ChosenSplits(table(), List.copyOf(splits)));
    var relation = DataSourceV2Relation.create(chosen, Option.empty(), Option.empty());
    try (var staged = StagedFiles.forCarriedRows(session, table())) {
      staged.write(staged.carriedRows(relation), Optional.of(clustering));
      staged.commitBy(commit);
    }
  }

  private static CommitMessage removal(
      BinaryRow partition,
      int bucket,
      @Nullable Integer totalBuckets,
      List<DataFileMeta> files,
      List<IndexFileMeta> vectors) {
    var removed = new DataIncrement(List.of(), files, List.of(), List.of(), vectors);
    return new CommitMessageImpl(
        partition, bucket, totalBuckets, removed, CompactIncrement.emptyIncrement());
  }

  private CommitMessage promotion(
      BinaryRow partition, CompactUnit unit, List<CommitMessage> written) {
    List<DataFileMeta> after =
        written.stream()
            .flatMap(it -> ((CommitMessageImpl) it).newFilesIncrement().newFiles().stream())
            .map(file -> file.upgrade(unit.outputLevel()))
            .toList();
    return new CommitMessageImpl(
        partition,
        0,
        table().coreOptions().bucket(),
        DataIncrement.emptyIncrement(),
        new CompactIncrement(unit.files(), after, List.of()));
  }

  private FileStoreTable table() {
    return scope.table();
  }
}
