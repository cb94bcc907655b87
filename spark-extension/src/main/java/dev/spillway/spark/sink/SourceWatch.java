package dev.spillway.spark.sink;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.spark.commit.LatestSchema;
import dev.spillway.spark.input.Feed;
import java.util.List;
import java.util.Objects;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.spark.sources.PaimonSourceOffset;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.SnapshotManager;
import org.apache.spark.sql.connector.read.streaming.Offset;
import org.jspecify.annotations.Nullable;

/** Stops a running pipeline before its source does something that the stream would not show. */
final class SourceWatch {
  private final Feed feed;
  private final boolean mergesSchema;
  private @Nullable FileStoreTable target;
  private FileStoreTable source;
  private long checkedSnapshot;

  /**
   * Watches one feed.
   *
   * @param target null unless the query gives it all of this source's columns
   */
  SourceWatch(Feed feed, @Nullable FileStoreTable target, boolean mergesSchema) {
    this.feed = feed;
    this.source = feed.table();
    this.target = target;
    this.mergesSchema = mergesSchema;
  }

  void check(Offset start) {
    if (target != null) {
      checkColumns(target);
    }
    if (start instanceof PaimonSourceOffset stock
        && !source.coreOptions().streamingReadOverwrite()) {
      boolean unread =
          stock.index() == PaimonSourceOffset.INIT_OFFSET_INDEX() && !stock.scanSnapshot();
      checkOverwritesAfter(stock.snapshotId() - (unread ? 1 : 0));
    }
  }

  /** A running query's columns are fixed, so a target that wants a new one would get nulls. */
  private void checkColumns(FileStoreTable known) {
    source = LatestSchema.of(source);
    for (List<String> path : SourceColumns.added(feed.table().rowType(), source.rowType())) {
      target = LatestSchema.of(known);
      if (mergesSchema || SourceColumns.has(target.rowType(), path)) {
        throw ChangeErrors.columnChanged(feed.name(), String.join(".", path), "added");
      }
    }
  }

  private void checkOverwritesAfter(long read) {
    SnapshotManager snapshots = source.snapshotManager();
    long latest = Objects.requireNonNullElse(snapshots.latestSnapshotId(), 0L);
    for (long id = Math.max(read, checkedSnapshot) + 1; id <= latest; id++) {
      if (snapshots.snapshotExists(id)
          && snapshots.snapshot(id).commitKind() == CommitKind.OVERWRITE) {
        throw PipelineErrors.overwriteNotInChangelog(feed, id);
      }
      checkedSnapshot = id;
    }
  }
}
