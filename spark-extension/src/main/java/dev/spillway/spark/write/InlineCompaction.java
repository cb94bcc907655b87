package dev.spillway.spark.write;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.compact.CompactionSupport;
import dev.spillway.spark.commit.OwedWork;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.table.FileStoreTable;

/** What EXPLAIN says of the compaction that a columnar write sets off. */
public final class InlineCompaction {
  private InlineCompaction() {}

  /** Empty if there is none, or if it runs in columns. */
  public static Optional<String> fallbackOf(FileStoreTable table) {
    List<Refusal> reasons =
        OwedWork.writesCompact(table) ? CompactionSupport.reasons(table) : List.of();
    return reasons.isEmpty()
        ? Optional.empty()
        : Optional.of("compaction: Paimon's own " + reasons);
  }
}
