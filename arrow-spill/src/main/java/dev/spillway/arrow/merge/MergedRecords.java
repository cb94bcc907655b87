package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Batch;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The records of a merge that reports no changes. */
public final class MergedRecords implements KeyedRecords {
  private static final long KEPT_BYTES = 16 << 20;

  private final KeyGroups groups;
  private final KeyReducer reducer;

  MergedRecords(KeyGroups groups, KeyReducer reducer) {
    this.groups = groups;
    this.reducer = reducer;
  }

  @Override
  public @Nullable Batch next() throws IOException {
    Batch records = reducer.records();
    records.reset(KEPT_BYTES);
    while (records.rows() == 0 && groups.next()) {
      reducer.add(groups.block(), groups.rows(), groups.count(), false);
    }
    return records.rows() > 0 ? records : null;
  }

  @Override
  public long retainedBytes() {
    return groups.retainedBytes();
  }

  @Override
  public void close() throws IOException {
    reducer.close();
    groups.close();
  }
}
