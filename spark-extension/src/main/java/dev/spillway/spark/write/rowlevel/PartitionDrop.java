package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Scala;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.partition.PartitionPredicate;
import org.apache.paimon.spark.catalyst.plans.logical.TruncatePaimonTableWithFilter;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.InternalRowPartitionComputer;

/**
 * A DELETE of whole partitions, or of all rows. Paimon's commit takes partitions as text, and its
 * own statement uses their folders' names, in which a blank value is the same as NULL.
 */
record PartitionDrop(FileStoreTable table, TruncatePaimonTableWithFilter plan) {
  /** Does nothing, and returns false, if no text stands for one of the partitions. */
  @SuppressWarnings("try") // Paimon's close() declares Exception.
  boolean run(RowCounts counts) {
    Optional<List<BinaryRow>> partitions =
        Scala.optional(plan.partitionPredicate())
            .map(filter -> table.newSnapshotReader().withPartitionFilter(filter).partitions());
    List<Map<String, String>> texts =
        partitions.orElse(List.of()).stream().map(this::asText).toList();
    if (partitions.isPresent() && !areReadBackAs(texts, partitions.get())) {
      return false;
    }
    count(counts);
    try (BatchTableCommit commit = table.newBatchWriteBuilder().newCommit()) {
      if (partitions.isEmpty()) {
        commit.truncateTable();
      } else if (texts.isEmpty()) {
        commit.commit(List.of());
      } else {
        commit.truncatePartitions(texts);
      }
    } catch (Exception e) {
      ExceptionUtils.rethrow(e);
    }
    return true;
  }

  /** Rows that need a merge could only be counted by reading them. */
  private void count(RowCounts counts) {
    ReadBuilder read = table.newReadBuilder().dropStats();
    Scala.optional(plan.partitionPredicate()).ifPresent(read::withPartitionFilter);
    for (Split split : read.newScan().plan().splits()) {
      split
          .mergedRowCount()
          .ifPresentOrElse(rows -> counts.add(RowKind.DELETE, rows), counts::markDeletedUncounted);
    }
  }

  private Map<String, String> asText(BinaryRow partition) {
    CoreOptions options = table.coreOptions();
    RowType type = table.schema().logicalPartitionType();
    String[] names = table.partitionKeys().toArray(String[]::new);
    Map<String, String> text =
        new InternalRowPartitionComputer(options.partitionDefaultName(), type, names, false)
            .generatePartValues(partition);
    for (int i = 0; i < names.length; i++) {
      if (type.getTypeAt(i).is(DataTypeFamily.CHARACTER_STRING) && !partition.isNullAt(i)) {
        text.put(names[i], partition.getString(i).toString());
      }
    }
    return text;
  }

  private boolean areReadBackAs(List<Map<String, String>> texts, List<BinaryRow> partitions) {
    return PartitionPredicate.createBinaryPartitions(
            texts,
            table.schema().logicalPartitionType(),
            table.coreOptions().partitionDefaultName())
        .equals(partitions);
  }
}
