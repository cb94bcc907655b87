package dev.spillway.changelog.plan;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.operation.BucketSelectConverter;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.utils.TriFilter;
import org.jspecify.annotations.Nullable;

/**
 * Prunes by partition, bucket and key range. It drops whole steps only, so the changes that remain
 * are exact, but they may include keys that the filter would reject.
 */
public final class SplitFilter {
  public static final SplitFilter ALL = new SplitFilter(null, null, 0, null);

  private final @Nullable Predicate partitions;
  private final @Nullable Predicate keys;
  private final int keyArity;
  private final @Nullable TriFilter<BinaryRow, Integer, Integer> buckets;

  private SplitFilter(
      @Nullable Predicate partitions,
      @Nullable Predicate keys,
      int keyArity,
      @Nullable TriFilter<BinaryRow, Integer, Integer> buckets) {
    this.partitions = partitions;
    this.keys = keys;
    this.keyArity = keyArity;
    this.buckets = buckets;
  }

  /** The key columns, except those of types that an engine may compare otherwise than Paimon. */
  public static Set<String> prunableColumns(SourceTable table) {
    Set<DataTypeRoot> excluded =
        EnumSet.of(DataTypeRoot.FLOAT, DataTypeRoot.DOUBLE, DataTypeRoot.CHAR);
    return table.schema().primaryKeysFields().stream()
        .filter(field -> !excluded.contains(field.type().getTypeRoot()))
        .map(DataField::name)
        .collect(Collectors.toSet());
  }

  /** A filter from conjuncts over the table's row type. */
  public static SplitFilter of(SourceTable table, List<Predicate> conjuncts) {
    if (conjuncts.isEmpty()) {
      return ALL;
    }
    TableSchema schema = table.schema();
    Predicate all = PredicateBuilder.and(conjuncts);
    BucketSelectConverter bucketSelection =
        new BucketSelectConverter(
            table.paimon().bucketMode(),
            table.paimon().coreOptions().bucketFunctionType(),
            schema.logicalRowType(),
            schema.logicalPartitionType(),
            schema.logicalBucketKeyType());
    return new SplitFilter(
        over(schema, schema.partitionKeys(), all),
        over(schema, schema.trimmedPrimaryKeys(), all),
        schema.trimmedPrimaryKeys().size(),
        bucketSelection.convert(all).orElse(null));
  }

  Optional<Predicate> partitionPredicate() {
    return Optional.ofNullable(partitions);
  }

  boolean keepsPartition(BinaryRow partition) {
    return partitions == null || partitions.test(partition);
  }

  boolean mayMatch(BucketFile file) {
    BucketId id = file.bucket();
    if (buckets != null && !buckets.test(id.partition(), id.bucket(), file.totalBuckets())) {
      return false;
    }
    SimpleStats stats = file.meta().keyStats();
    return keys == null
        || stats.minValues().getFieldCount() != keyArity
        || keys.test(
            file.meta().rowCount(), stats.minValues(), stats.maxValues(), stats.nullCounts());
  }

  private static @Nullable Predicate over(TableSchema schema, List<String> columns, Predicate all) {
    List<Predicate> picked =
        PredicateBuilder.pickTransformFieldMapping(
            PredicateBuilder.splitAnd(all), schema.fieldNames(), columns);
    return picked.isEmpty() ? null : PredicateBuilder.and(picked);
  }
}
