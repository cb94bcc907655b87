package dev.spillway.spark.changes;

import dev.spillway.changelog.cache.LookupCache;
import dev.spillway.changelog.cache.TaskScope;
import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.spark.task.LocalDisk;
import dev.spillway.spark.task.Shipped;
import dev.spillway.spark.task.TaskMemory;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Opens splits on executors. {@code stream} owns their lookup state, and is null in a batch. */
record ChangeReaderFactory(Shipped<ChangeSource> shipped, @Nullable String stream)
    implements PartitionReaderFactory {
  ChangeReaderFactory(ChangeSource source, @Nullable String stream) {
    this(new Shipped<>(source), stream);
  }

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    ChangeReader changes = open(partition);
    return new ChangePartitionReader<>(
        changes, new ChangeRows(source(), changes), source().forShell());
  }

  @Override
  public boolean supportColumnarReads(InputPartition partition) {
    return source().columnar();
  }

  @Override
  public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
    ChangeReader changes = open(partition);
    return new ChangePartitionReader<>(
        changes, new ChangeBatches(source(), changes), source().forShell());
  }

  private ChangeSource source() {
    return shipped.get();
  }

  private ChangeReader open(InputPartition partition) {
    TaskScope scope =
        new TaskScope(
            LookupCache.shared(),
            new LocalDisk(),
            SparkEnv.get().serializerManager().encryptionEnabled(),
            new TaskMemory(TaskContext.get().taskMemoryManager()),
            stream);
    return new ChangeReader(
        source().table(),
        ((ChangePartition) partition).split(),
        scope,
        source().columns(),
        source().layout().shownKinds());
  }
}
