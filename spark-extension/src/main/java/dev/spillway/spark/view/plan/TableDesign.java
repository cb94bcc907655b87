package dev.spillway.spark.view.plan;

import dev.spillway.changelog.ChangeOptions;
import dev.spillway.spark.view.Source;
import dev.spillway.spark.view.ViewDefinition;
import dev.spillway.spark.view.ViewErrors;
import dev.spillway.spark.view.ViewName;
import dev.spillway.spark.view.ViewProperties;
import dev.spillway.spark.view.ViewQuery;
import dev.spillway.spark.view.delta.Maintenance;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.manifest.PartitionEntry;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.expressions.Attribute;

/** What a user says of a view's table. The query gives the rest. */
record TableDesign(
    List<String> partitionKeys, Optional<String> comment, Map<String, String> properties) {
  private static final long BYTES_IN_A_BUCKET = 64 << 20;
  private static final long MOST_BUCKETS = 256;
  private static final String BUCKET = CoreOptions.BUCKET.key();
  private static final String PRODUCER = CoreOptions.CHANGELOG_PRODUCER.key();

  static TableDesign of(FileStoreTable table) {
    return new TableDesign(
        table.partitionKeys(), table.comment(), ViewProperties.givenIn(table.schema().options()));
  }

  /**
   * With the partition keys as the query spells them. Fails unless a table can have its columns.
   */
  TableDesign checkedAgainst(ViewName view, ViewQuery query) {
    Map<String, String> names = new HashMap<>();
    for (Attribute column : query.columns()) {
      String name = column.name().toLowerCase(Locale.ROOT);
      if (name.startsWith(ViewDefinition.HELPER) || names.put(name, column.name()) != null) {
        throw ViewErrors.cannot(
            "store",
            view,
            "the name of its column '%s' is taken, by another or by Spillway"
                .formatted(column.name()),
            "Give it another name with AS.");
      }
      try {
        SparkTypeUtils.toPaimonType(column.dataType());
      } catch (UnsupportedOperationException e) {
        throw ViewErrors.cannot(
            "store",
            view,
            "Paimon has no type for its column '%s', of %s"
                .formatted(column.name(), column.dataType().sql()),
            "Cast the column.");
      }
    }
    List<String> keys = new ArrayList<>();
    for (String key : partitionKeys) {
      String name = names.get(key.toLowerCase(Locale.ROOT));
      if (name == null) {
        throw ViewErrors.cannot(
            "partition",
            view,
            "its query has no column '" + key + "'",
            "Partition it by a column of the query.");
      }
      keys.add(name);
    }
    return new TableDesign(keys, comment, properties);
  }

  /**
   * The table's schema.
   *
   * @param existing the view's table, whose buckets stay unless others are asked for
   */
  Schema schema(ViewQuery query, Maintenance maintenance, Optional<FileStoreTable> existing) {
    List<String> key = maintenance.primaryKey();
    Map<String, String> options = new HashMap<>(properties);
    options.putAll(query.definition().toOptions());
    // Said outright, since a catalog's defaults are meant for other tables.
    options.putIfAbsent(PRODUCER, "none");
    if (options.get(PRODUCER).strip().equalsIgnoreCase("on-read")) {
      options.putAll(Map.of(PRODUCER, "none", ChangeOptions.ON_READ, "true"));
    }
    if (key.isEmpty()) {
      options.putAll(Map.of(BUCKET, "-1", PRODUCER, "none"));
      options.remove(ChangeOptions.ON_READ);
    } else {
      options.put(CoreOptions.MERGE_ENGINE.key(), "deduplicate");
      options.computeIfAbsent(
          BUCKET,
          unused ->
              existing
                  .filter(table -> !table.primaryKeys().isEmpty())
                  .map(table -> table.options().get(BUCKET))
                  .orElseGet(() -> Long.toString(buckets(query))));
    }
    Schema.Builder schema = Schema.newBuilder();
    for (Attribute column : maintenance.columns()) {
      schema.column(
          column.name(), SparkTypeUtils.toPaimonType(column.dataType()).copy(column.nullable()));
      if (column.nullable() && key.contains(column.name())) {
        options.put("primary-key.nullable", "true");
      }
    }
    return schema
        .options(options)
        .primaryKey(key)
        .partitionKeys(partitionKeys)
        .comment(comment.orElse(null))
        .build();
  }

  /** As if the view were as large as its largest source, and partitioned like it. */
  private long buckets(ViewQuery query) {
    long most = 0;
    for (Source source : query.sources()) {
      List<PartitionEntry> partitions = source.paimon().newSnapshotReader().partitionEntries();
      long bytes = partitions.stream().mapToLong(PartitionEntry::fileSizeInBytes).sum();
      most =
          Math.max(most, partitionKeys.isEmpty() ? bytes : bytes / Math.max(1, partitions.size()));
    }
    return Math.min(MOST_BUCKETS, 1 + most / BYTES_IN_A_BUCKET);
  }
}
