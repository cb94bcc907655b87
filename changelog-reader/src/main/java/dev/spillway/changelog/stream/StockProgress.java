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
    if (id > Snapshot.FIRST_SNAPSHOT_ID && reportsAtCompaction(history.require(id))) {
      throw history.gone(id - 1);
    }
    return history.before(id);
  }

  private Position after(Snapshot snapshot, String source) {
    boolean unreported =
        reportsAtCompaction(snapshot)
            && table.store().newScan().withSnapshot(snapshot).plan().files().stream()
                .anyMatch(entry -> awaitsCompaction(snapshot, entry));
    if (unreported) {
      throw ChangeErrors.inexactHandOver(
          table.name(),
          source,
          "snapshot " + snapshot.id() + " has rows that no changelog had reported yet");
    }
    return Position.at(snapshot, snapshot.schemaId());
  }

  private boolean reportsAtCompaction(Snapshot snapshot) {
    ChangelogProducer producer = schemas.optionsOf(snapshot).changelogProducer();
    return producer == ChangelogProducer.LOOKUP || producer == ChangelogProducer.FULL_COMPACTION;
  }

  private boolean awaitsCompaction(Snapshot snapshot, ManifestEntry entry) {
    CoreOptions options = schemas.optionsOf(snapshot);
    return options.changelogProducer() == ChangelogProducer.LOOKUP
        ? entry.level() == 0
        : entry.level() < options.numLevels() - 1;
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
