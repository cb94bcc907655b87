package dev.spillway.spark.scan;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.task.Shipped;
import dev.spillway.spark.vector.NestedView;
import dev.spillway.spark.vector.SparkBatches;
import java.util.List;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.spark.PaimonInputPartition;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.jspecify.annotations.Nullable;

/** What a task needs to read its splits. */
record ScanReaders(
    Shipped<FileStoreTable> table,
    RowType type,
    List<Predicate> filters,
    @Nullable KeyCondition keys)
    implements PartitionReaderFactory {
  @Override
  public ScanReader createColumnarReader(InputPartition partition) {
    return new ScanReader(this, Scala.list(((PaimonInputPartition) partition).splits()));
  }

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    return new ScanRows(
        createColumnarReader(partition), new NestedView(SparkBatches.sparkType(type)));
  }
}
