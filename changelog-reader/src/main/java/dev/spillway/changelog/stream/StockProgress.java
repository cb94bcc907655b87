package dev.spillway.changelog.stream;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.history.History;
import dev.spillway.changelog.history.Position;
import dev.spillway.changelog.schema.SchemaGuard;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.ChangelogProducer;
import org.apache.paimon.Snapshot;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.shade.jackson2.com.fasterxml.jackson.databind.JsonNode;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.source.ScanMode;

/** Takes over from Paimon's own source, where its consumer holds exactly one snapshot's rows. */
final class StockProgress {
  private final SourceTable table;
  private final History history;
  private final SchemaGuard schemas;

  StockProgress(SourceTable table, SchemaGuard schemas) {
    this.table = table;
    this.history = new History(table);
    this.schemas = schemas;
  }

  static boolean isStockOffset(String json) {
    JsonNode offset = Position.parse(json);
    return offset.has("snapshotId") && offset.has("index") && offset.has("scanSnapshot");
  }

  Position fromOffset(String json) {
    JsonNode offset = Position.parse(json);
    String source = "the offset " + json;
    long id = offset.path("snapshotId").asLong();
    long splitsRead = offset.path("index").asLong() + 1;
    boolean fullRead = offset.path("scanSnapshot").asBoolean();
    if (splitsRead == 0) {
      return fullRead
          ? history.at(history.require(id)).withBucketsRead(0)
          : fromNextSnapshot(id, source);
    }
    Snapshot snapshot = history.require(id);
    long splits =
        offset.has("totalSplits")
            ? offset.path("totalSplits").asLong()
            : countSplits(snapshot, fullRead);
    if (splitsRead != splits) {
      throw ChangeErrors.inexactHandOver(
          table.name(), source, "it stops part of the way through snapshot " + id);
    }
    return after(snapshot, source);
  }

  /** The position of a consumer whose next snapshot is {@code id}. */
  Position fromNextSnapshot(long id, String source) {
    Snapshot previous = history.find(id - 1);
    if (previous != null) {
      return after(previous, source);
    }
    if (id > Snapshot.FIRST_SNAPSHOT_ID && dependsOnCompaction(history.require(id))) {
      throw history.gone(id - 1);
    }
    return history.before(id);
  }

  private Position after(Snapshot snapshot, String source) {
    CoreOptions options = schemas.optionsOf(snapshot);
    boolean unreported =
        dependsOnCompaction(snapshot)
            && table.paimon().store().newScan().withSnapshot(snapshot).plan().files().stream()
                .anyMatch(entry -> awaitsCompaction(options, entry));
    if (unreported) {
      throw ChangeErrors.inexactHandOver(
          table.name(),
          source,
          "snapshot " + snapshot.id() + " has rows that no changelog had reported yet");
    }
    return Position.at(snapshot, snapshot.schemaId());
  }

  /** Whether Paimon's stream, or a read of the table, shows new rows only after a compaction. */
  private boolean dependsOnCompaction(Snapshot snapshot) {
    CoreOptions options = schemas.optionsOf(snapshot);
    ChangelogProducer producer = options.changelogProducer();
    return !table.schema().primaryKeys().isEmpty()
        && (producer == ChangelogProducer.LOOKUP
            || producer == ChangelogProducer.FULL_COMPACTION
            || options.batchScanSkipLevel0()
            || options.bucket() == BucketMode.POSTPONE_BUCKET);
  }

  private static boolean awaitsCompaction(CoreOptions options, ManifestEntry entry) {
    if (options.changelogProducer() == ChangelogProducer.FULL_COMPACTION) {
      return entry.level() < options.numLevels() - 1;
    }
    boolean needsLevel =
        options.changelogProducer() == ChangelogProducer.LOOKUP || options.batchScanSkipLevel0();
    return entry.bucket() == BucketMode.POSTPONE_BUCKET || (needsLevel && entry.level() == 0);
  }

  private int countSplits(Snapshot snapshot, boolean fullRead) {
    boolean fromChangelog =
        schemas.optionsOf(snapshot).changelogProducer() != ChangelogProducer.NONE;
    ScanMode changes = fromChangelog ? ScanMode.CHANGELOG : ScanMode.DELTA;
    return table
        .paimon()
        .newSnapshotReader()
        .withSnapshot(snapshot)
        .withMode(fullRead ? ScanMode.ALL : changes)
        .read()
        .splits()
        .size();
  }
}
