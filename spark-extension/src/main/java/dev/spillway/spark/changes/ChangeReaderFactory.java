package dev.spillway.spark.changes;

import dev.spillway.changelog.cache.LookupCache;
import dev.spillway.changelog.cache.TaskScope;
import dev.spillway.changelog.diff.ChangeReader;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.jspecify.annotations.Nullable;

/** Opens splits on executors. {@code stream} owns their lookup state, and is null in a batch. */
record ChangeReaderFactory(ChangeSource source, @Nullable String stream)
    implements PartitionReaderFactory {

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    TaskScope scope = new TaskScope(LookupCache.shared(), source.spark().localDirectory(), stream);
    ChangeReader changes =
        new ChangeReader(source.table(), ((ChangePartition) partition).split(), scope);
    return new ChangePartitionReader(
        changes,
        source.spark().rows(source.table(), source.layout(), changes),
        source.layout() != ChangeLayout.AFTER_IMAGES);
  }
}
