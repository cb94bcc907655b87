package dev.spillway.spark.input;

import dev.spillway.spark.input.ChangeInput.Spelling;
import dev.spillway.spark.shim.RunningQuery;
import dev.spillway.spark.shim.Scala;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.ChangelogProducer;
import org.apache.paimon.Snapshot;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;
import org.apache.paimon.table.system.AuditLogTable;
import org.apache.paimon.table.system.BinlogTable;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.utils.Pair;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.StreamingDataSourceV2ScanRelation;
import org.jspecify.annotations.Nullable;

/**
 * A leaf of a query whose rows are a table's changes.
 *
 * @param changes null for a changelog that Paimon stored, which has no versions
 */
public record Feed(
    LogicalPlan leaf, FileStoreTable table, @Nullable ChangeFeed changes, String kindColumn) {
  /** Empty for any other node. */
  public static Optional<Feed> of(LogicalPlan node) {
    if (node instanceof StreamingRelationV2 stream) {
      return of(node, stream.table());
    } else if (node instanceof StreamingDataSourceV2ScanRelation running) {
      return of(node, running.relation().table());
    }
    return node instanceof DataSourceV2Relation batch ? of(node, batch.table()) : Optional.empty();
  }

  private static Optional<Feed> of(LogicalPlan leaf, Table read) {
    if (read instanceof ChangeFeed changes) {
      return changes
          .kindColumn()
          .map(kind -> new Feed(leaf, changes.source().paimon(), changes, kind));
    }
    if (read instanceof SparkTable paimon
        && paimon.getTable() instanceof AuditLogTable log
        && !(log instanceof BinlogTable)
        && (leaf.isStreaming() || isIncremental(log, ((DataSourceV2Relation) leaf).options()))) {
      TableSchema schema = log.schemaManager().latest().orElseThrow().copy(log.options());
      FileStoreTable table = FileStoreTableFactory.create(log.fileIO(), log.location(), schema);
      return Optional.of(new Feed(leaf, table, null, Spelling.CHANGELOG.column));
    }
    return Optional.empty();
  }

  /** Whether any leaf is a feed, or may be a stream's batch of one. */
  static boolean isIn(LogicalPlan plan) {
    return Scala.list(plan.collectLeaves()).stream()
        .anyMatch(leaf -> of(leaf).isPresent() || RunningQuery.behind(leaf).isPresent());
  }

  /** Any other batch read of an audit log gives the table's rows. */
  private static boolean isIncremental(AuditLogTable log, Map<String, String> options) {
    return Stream.concat(log.options().keySet().stream(), options.keySet().stream())
        .anyMatch(key -> key.startsWith("incremental-"));
  }

  public String name() {
    return table.fullName();
  }

  /** An overwrite that a batch of Paimon's stored changes passes over without a word. */
  public Optional<Snapshot> skippedOverwrite() {
    if (changes != null || !(leaf instanceof DataSourceV2Relation batch)) {
      return Optional.empty();
    }
    Map<String, String> given = new HashMap<>(table.options());
    given.putAll(batch.options().asCaseSensitiveMap());
    CoreOptions options = new CoreOptions(given);
    Pair<String, String> ends = options.incrementalBetween();
    boolean betweenTags = ends != null && table.tagManager().tagExists(ends.getLeft());
    if (options.incrementalBetweenScanMode() == CoreOptions.IncrementalBetweenScanMode.DIFF
        || options.incrementalToAutoTag() != null
        || (betweenTags && !options.incrementalBetweenTagToSnapshot())) {
      return Optional.empty();
    }
    // Only snapshot ids narrow the search.
    boolean byIds = ends != null && !betweenTags;
    long after = byIds ? Long.parseLong(ends.getLeft()) : 0;
    long last = byIds ? Long.parseLong(ends.getRight()) : Long.MAX_VALUE;
    try {
      return table.snapshotManager().safelyGetAllSnapshots().stream()
          .filter(it -> it.id() > after && it.id() <= last)
          .filter(it -> it.commitKind() == Snapshot.CommitKind.OVERWRITE)
          .findFirst();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  boolean isKeyed() {
    return !table.primaryKeys().isEmpty();
  }

  /** The kinds of change that are sure to show. Only a producer that looks has the old rows. */
  Set<RowKind> kinds() {
    Set<RowKind> kinds = EnumSet.allOf(RowKind.class);
    ChangelogProducer producer = table.coreOptions().changelogProducer();
    if (changes == null
        && isKeyed()
        && (producer == ChangelogProducer.NONE || producer == ChangelogProducer.INPUT)) {
      kinds.remove(RowKind.UPDATE_BEFORE);
    }
    return kinds;
  }

  Spelling spelling() {
    return kindColumn.equals(Spelling.CHANGELOG.column) ? Spelling.CHANGELOG : Spelling.CHANGE_FEED;
  }

  /** Whether the leaf's column of this name is the version of each change. */
  boolean isVersion(String column) {
    return spelling() == Spelling.CHANGE_FEED && column.equals(ChangeInput.VERSION);
  }

  boolean isTime(String column) {
    return spelling() == Spelling.CHANGE_FEED && column.equals(ChangeInput.TIMESTAMP);
  }
}
