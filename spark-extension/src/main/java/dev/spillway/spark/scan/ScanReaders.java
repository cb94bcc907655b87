package dev.spillway.spark.scan;

import dev.spillway.spark.shim.Scala;
import java.util.List;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.spark.PaimonInputPartition;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.ReadBuilder;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** What a task needs to read its splits. {@code filters} are those that {@code read} has. */
record ScanReaders(FileStoreTable table, ReadBuilder read, List<Predicate> filters)
    implements PartitionReaderFactory {
  @Override
  public boolean supportColumnarReads(InputPartition partition) {
    return true;
  }

  @Override
  public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
    return new ScanReader(this, Scala.list(((PaimonInputPartition) partition).splits()));
  }

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    throw new IllegalStateException("Spark asks a columnar scan only for batches");
  }
}
