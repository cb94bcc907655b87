package dev.spillway.spark.write.plan;

import java.util.List;
import java.util.Map;
import org.apache.paimon.manifest.PartitionEntry;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.DelegatedFileStoreTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataTableScan;
import org.apache.paimon.table.source.InnerTableScan;
import org.apache.paimon.table.source.Split;
import org.jspecify.annotations.Nullable;

/**
 * A table whose scan gives the same splits, whatever is committed meanwhile. Paimon's own table of
 * known splits is read row by row.
 */
public final class ChosenSplits extends DelegatedFileStoreTable {
  private static final long serialVersionUID = 1L;

  /** Tasks get the table too, but only their own splits. */
  private final transient List<Split> splits;

  ChosenSplits(FileStoreTable table, List<Split> splits) {
    super(table);
    this.splits = splits;
  }

  @Override
  public DataTableScan newScan() {
    return new DataTableScan() {
      @Override
      public Plan plan() {
        return () -> splits;
      }

      @Override
      public InnerTableScan withFilter(@Nullable Predicate skipsNothing) {
        return this;
      }

      @Override
      public DataTableScan withShard(int index, int count) {
        throw new UnsupportedOperationException("Spark shares out the splits");
      }

      @Override
      public List<PartitionEntry> listPartitionEntries() {
        throw new UnsupportedOperationException("Only rows are read");
      }
    };
  }

  @Override
  public FileStoreTable copy(Map<String, String> options) {
    return new ChosenSplits(wrapped.copyWithoutTimeTravel(options), splits);
  }

  @Override
  public FileStoreTable copy(TableSchema schema) {
    return new ChosenSplits(wrapped.copy(schema), splits);
  }

  @Override
  public FileStoreTable copyWithoutTimeTravel(Map<String, String> options) {
    return copy(options);
  }

  @Override
  public FileStoreTable copyWithLatestSchema() {
    return new ChosenSplits(wrapped.copyWithLatestSchema(), splits);
  }

  @Override
  public FileStoreTable switchToBranch(String branch) {
    throw new UnsupportedOperationException("The splits are of one branch");
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return super.equals(other)
        && other instanceof ChosenSplits chosen
        && splits.equals(chosen.splits);
  }

  @Override
  public int hashCode() {
    return location().hashCode();
  }
}
